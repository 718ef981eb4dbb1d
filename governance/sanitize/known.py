"""Values that a session has revealed, and where else they turn up."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, unquote

import ahocorasick

from governance.sanitize.common_words import COMMON, GRAMMAR, NOT_A_NAME

_LONGEST = 500
_FEW = 16
_LONGEST_COMMON_WORD = max(map(len, COMMON))
_SHORT_TEXT = 5000
"""Searching one this long for each id is quicker than building a matcher."""
_USER_CUES = [
    word + gap for word in ("user", "users", "uid", "user_id", "userid") for gap in ":=/_- #"
]
_ESCAPABLE = re.compile(r"[^\w.-]", re.ASCII)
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
    if len(value) <= _LONGEST and evidence > revealed.get(value, (-1,))[0]:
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
        self.ids = {id: kind for id, (why, kind) in revealed.items() if why == Evidence.ID}
        self._spellings = _spellings(revealed)

    @cached_property
    def _automaton(self) -> Any:
        automaton = ahocorasick.Automaton()
        for text, spelling in self._spellings.items():
            automaton.add_word(text, spelling)
        automaton.make_automaton()
        return automaton

    @cached_property
    def without_sessions(self) -> "Known":
        others = {value: why for value, why in self.revealed.items() if why[1] != "session"}
        return self if len(others) == len(self.revealed) else Known(others)

    def find_ids(self, text: str) -> list[Mention]:
        return (
            [one for one in self.find(text) if one.type in ("user", "session")] if self.ids else []
        )

    def find(self, text: str) -> list[Mention]:
        """Mentions as whole words, which may overlap."""
        lowered = _lower(text)
        # Most texts mention nothing, which for a few spellings plain searches tell sooner.
        if len(self._spellings) <= _FEW and not any(map(lowered.__contains__, self._spellings)):
            return []
        mentions = []
        for last, (length, type, value, needs_capital) in self._automaton.iter(lowered):
            start, end = last + 1 - length, last + 1
            if needs_capital and text[start].islower():
                continue
            if _is_distinctive(value, length) or _stands_alone(text, start, end):
                mentions.append(Mention(start, end, type, value))
        return mentions


def _spellings(revealed: Mapping[str, tuple[int, str]]) -> dict[str, _Spelling]:
    """Certain values claim their spellings first, then their parts, then what was detected."""
    spellings: dict[str, _Spelling] = {}

    def claim(word: str, value: str, evidence: int, type: str) -> None:
        is_name = type == "PERSON"
        if _is_name(word) if is_name and evidence else _is_rare(word):
            # "Hunter" may have been taken for a name wrongly, so "hunter" is left alone.
            doubtful = is_name and not evidence and word.istitle() and " " not in word
            needs_capital = doubtful or _lower(word) in GRAMMAR
            for text in map(_lower, _variants(word, type)):
                spellings.setdefault(text, _Spelling(len(text), type, value, needs_capital))

    ranked = sorted(revealed.items(), key=lambda item: (-item[1][0], -len(item[0]), item[0]))
    for value, (evidence, type) in ranked:
        if evidence:
            claim(value, value, evidence, type)
        if type == "user" and not _is_rare(value):
            spellings |= dict.fromkeys(
                id_spellings(value), _Spelling(len(value), type, value, False)
            )
    for value, (evidence, type) in ranked:
        parts = _NAME_PART.findall(value) if type == "PERSON" else []
        # Where "Mia" and "Li" are known, "Mia Li" is written as their two pseudonyms.
        if not evidence and not (parts and all(_lower(part) in spellings for part in parts)):
            claim(value, value, evidence, type)
        for part in parts:
            claim(part, value, evidence, type)
    return spellings


@lru_cache(maxsize=16384)
def id_spellings(id: str) -> list[str]:
    """In lower case. An id such as 42 is recognised only after a word that says what it is."""
    return (
        [_lower(id)] if len(id) > 12 or _is_rare(id) else [cue + _lower(id) for cue in _USER_CUES]
    )


def ids_within(ids: Iterable[str], text: str) -> set[str]:
    """A quick first sieve: those of many ids that may lie in a text."""
    text = _lower(f"{text}\0{unquote(text)}" if "%" in text else text)
    if len(text) < _SHORT_TEXT:
        return {id for id in ids for spelling in id_spellings(id) if spelling in text}
    matcher = ahocorasick.Automaton()
    for id in ids:
        for spelling in id_spellings(id):
            matcher.add_word(spelling, {id, *matcher.get(spelling, ())})
    matcher.make_automaton()
    return {id for _, found in matcher.iter(text) for id in found} if len(matcher) else set()


def _variants(value: str, type: str) -> Iterator[str]:
    yield value
    if _ESCAPABLE.search(value):
        yield json.dumps(value)[1:-1]
        with suppress(UnicodeEncodeError):
            yield from (quote(value, safe=""), quote_plus(value))
        if type == "PERSON":
            yield "".join(value.split())
    if type == "DATE_OF_BIRTH":
        with suppress(ValueError):
            day = date.fromisoformat(value)
            yield from (f"{day:%m/%d/%Y}", f"{day:%d/%m/%Y}", f"{day:%d.%m.%Y}", f"{day:%Y/%m/%d}")
            yield from (f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%B %Y}")


def _is_name(word: str) -> bool:
    is_initial = len(word) == 1 and word.isascii()
    return not is_initial and any(map(str.isalpha, word)) and _lower(word) not in NOT_A_NAME


def _is_rare(word: str) -> bool:
    if word.isdecimal():
        return len(word) >= 5
    if len(word) > _LONGEST_COMMON_WORD and word[0].isalnum():
        return True
    shortest = 2 if not any(map(_is_spaced_letter, word)) and word.isalpha() else 3
    return len(word) >= shortest and any(map(str.isalnum, word)) and _lower(word) not in COMMON


def _is_distinctive(value: str, length: int) -> bool:
    """An id such as `u-81f3a9` is itself, whatever it is glued to."""
    return length >= 8 and value.isascii() and bool(re.search(r"[A-Za-z]\d+[A-Za-z]|@", value))


def _stands_alone(text: str, start: int, end: int) -> bool:
    escaped = text[max(start - 2, 0) : start] in ("\\n", "\\t", "\\r") or (
        start >= 3 and text[start - 3] == "%"
    )
    joined_before = start > 0 and not escaped and _joined(text[start - 1], text[start])
    return not joined_before and not (end < len(text) and _joined(text[end - 1], text[end]))


def _joined(left: str, right: str) -> bool:
    if left.isdecimal() or right.isdecimal():
        return left.isdecimal() and right.isdecimal()
    return _is_spaced_letter(left) and _is_spaced_letter(right)


def _is_spaced_letter(character: str) -> bool:
    """Thai, Chinese and Japanese put no space between words, nor Korean before particles."""
    return character.isalpha() and (character < "\u0e00" or "\u1e00" <= character < "\u2000")


def _lower(text: str) -> str:
    """Lower case of the same length, so that offsets hold."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("’", "'").lower()
