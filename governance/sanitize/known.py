"""Values that a session has revealed, and where else they turn up."""

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

import ahocorasick

from governance.detect.decoding import lower
from governance.formats.jsontext import Malformed
from governance.sanitize.common_words import GRAMMAR
from governance.sanitize.spellings import (
    LONGEST_VALUE,
    id_spellings,
    is_name,
    is_rare,
    is_spaced_letter,
    names_software,
    parts_of_id,
    variants,
)

_FEW = 16
_SHORTEST_SECRET = 6
"""A shorter one, such as a PIN, would be met by chance in versions and codes."""
_MOST_MATCHES = 1_000_000
_SHORT_TEXT = 5000
"""Searching one this long for each id is quicker than building a matcher."""
_MIXED = re.compile(r"[a-z]\d+[a-z]|@|%40")
_NAME_PART = re.compile(r"[^\s,.・·()\"]+")


class Evidence(IntEnum):
    DETECTED = 0
    KEYED = 1
    """It stood under a key such as `first_name`."""
    ID = 2
    """It stood in a field of the class `user` or `session`, which is then its type."""


Revealed = dict[str, tuple[int, str]]
"""The evidence for each value, and its type."""


def reveal(revealed: Revealed, value: str, evidence: int, type: str) -> None:
    if len(value) <= LONGEST_VALUE and evidence > revealed.get(value, (-1,))[0]:
        revealed[value] = evidence, type


class Mention(NamedTuple):
    start: int
    end: int
    type: str
    value: str
    """The revealed value that this is a spelling or a part of, whose pseudonym it gets."""


class _Spelling(NamedTuple):
    length: int
    type: str
    value: str
    needs_capital: bool


class Known:
    def __init__(self, revealed: Mapping[str, tuple[int, str]]) -> None:
        self.revealed = revealed
        self._without: dict[str, Known] = {}

    @cached_property
    def _spellings(self) -> dict[str, _Spelling]:
        return _spellings(self.revealed)

    @cached_property
    def _automaton(self) -> Any:
        automaton = ahocorasick.Automaton()
        for text, spelling in self._spellings.items():
            automaton.add_word(text, spelling)
        automaton.make_automaton()
        return automaton

    def without(self, type: str) -> "Known":
        if type not in self._without:
            others = {value: why for value, why in self.revealed.items() if why[1] != type}
            self._without[type] = self if len(others) == len(self.revealed) else Known(others)
        return self._without[type]

    @cached_property
    def in_labels(self) -> "Known":
        """To take the password `postgres` out of the tool `postgres_query` would give it away."""
        secrets = (value for value, why in self.revealed.items() if why[1] == "SECRET")
        if telling := set(filter(names_software, secrets)):
            return Known({one: why for one, why in self.revealed.items() if one not in telling})
        return self

    @cached_property
    def never_kept(self) -> "Known":
        """What even a model's name or a tenant's id must lose: ids and secrets."""
        return Known(
            {
                value: (why, kind)
                for value, (why, kind) in self.in_labels.revealed.items()
                if why == Evidence.ID or (kind == "SECRET" and len(value) >= _SHORTEST_SECRET)
            }
        )

    def find(self, text: str) -> list[Mention]:
        """Mentions as whole words, which may overlap."""
        lowered = lower(text)
        # Most texts mention nothing, which for a few spellings plain searches tell sooner.
        if len(self._spellings) <= _FEW and not any(map(lowered.__contains__, self._spellings)):
            return []
        mentions = []
        matches = self._automaton.iter(lowered)
        for last, (length, type, value, needs_capital) in islice(matches, _MOST_MATCHES):
            start, end = last + 1 - length, last + 1
            if needs_capital and text[start].islower():
                continue
            if _is_distinctive(lowered[start:end]) or _stands_alone(text, start, end):
                mentions.append(Mention(start, end, type, value))
        if next(matches, None):
            raise Malformed(f"one text repeats its session's values over {_MOST_MATCHES:,} times")
        return mentions


def _spellings(revealed: Mapping[str, tuple[int, str]]) -> dict[str, _Spelling]:
    """Certain values claim their spellings first, then their parts, then what was detected."""
    spellings: dict[str, _Spelling] = {}

    def claim(word: str, value: str, evidence: int, type: str) -> None:
        is_person = type == "PERSON"
        if is_name(word) if is_person and evidence else is_rare(word):
            # "Hunter" may have been taken for a name wrongly, so "hunter" is left alone.
            doubtful = is_person and not evidence and word.istitle() and " " not in word
            needs_capital = doubtful or lower(word) in GRAMMAR
            for text in map(lower, variants(word, type)):
                spellings.setdefault(text, _Spelling(len(text), type, value, needs_capital))

    ranked = sorted(revealed.items(), key=lambda item: (-item[1][0], -len(item[0]), item[0]))
    for value, (evidence, type) in ranked:
        if evidence:
            claim(value, value, evidence, type)
        if type == "user" and not is_rare(value):
            spellings |= dict.fromkeys(
                id_spellings(value), _Spelling(len(value), type, value, False)
            )
    for value, (evidence, type) in ranked:
        parts = _NAME_PART.findall(value) if type == "PERSON" else []
        # Where "Mia" and "Li" are known, "Mia Li" is written as their two pseudonyms.
        if not evidence and not (parts and all(lower(part) in spellings for part in parts)):
            claim(value, value, evidence, type)
        for part in parts:
            claim(part, value, evidence, type)
    for value, (evidence, type) in ranked:
        if evidence and type in ("user", "USERNAME", "EMAIL_ADDRESS"):
            for part in parts_of_id(value):
                spellings.setdefault(part, _Spelling(len(part), type, value, False))
    return spellings


def values_within(revealed: Revealed, text: str) -> Revealed:
    """A quick first sieve: those of many values that may lie in some texts, joined by NULs."""
    text = lower(f"{text}\0{unquote(text)}" if "%" in text else text)
    longest = max(map(len, text.split("\0")))
    sought = (
        (spelling, value)
        for value, (_, type) in revealed.items()
        if type != "session" or len(value) <= longest or "\0" in value  # it has no shorter spelling
        for spelling in _sought(value, type)
    )
    if len(text) < _SHORT_TEXT:
        return {value: revealed[value] for spelling, value in sought if spelling in text}
    matcher = ahocorasick.Automaton()
    for spelling, value in sought:
        matcher.add_word(spelling, {value, *matcher.get(spelling, ())})
    matcher.make_automaton()
    matches = matcher.iter(text) if len(matcher) else ()
    return {value: revealed[value] for _, values in matches for value in values}


@lru_cache(maxsize=16384)
def _sought(value: str, type: str) -> list[str]:
    if type == "session":
        return [lower(value)] if is_rare(value) else []
    return id_spellings(value) if type == "user" else [*_spellings({value: (Evidence.KEYED, type)})]


def _is_distinctive(spelling: str) -> bool:
    """An id such as `u-81f3a9` is itself, whatever it is glued to."""
    return len(spelling) >= 8 and spelling.isascii() and bool(_MIXED.search(spelling))


def _stands_alone(text: str, start: int, end: int) -> bool:
    escaped = text[max(start - 2, 0) : start] in ("\\n", "\\t", "\\r") or (
        start >= 3 and text[start - 3] == "%"
    )
    joined_before = start > 0 and not escaped and _joined(text[start - 1], text[start])
    return not joined_before and not (end < len(text) and _joined(text[end - 1], text[end]))


def _joined(left: str, right: str) -> bool:
    if left.isdecimal() or right.isdecimal():
        return left.isdecimal() and right.isdecimal()
    return is_spaced_letter(left) and is_spaced_letter(right)
