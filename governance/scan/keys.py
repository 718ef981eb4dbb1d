"""Which keys a report may print. Most are a programmer's words, but some are somebody's data."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from governance.detect.keys import type_of_key
from governance.detect.span import Span
from governance.formats.cursor import Memo
from governance.sanitize.common_words import COMMON, GRAMMAR
from governance.sanitize.scrubber import Finder, is_code_word
from governance.scan.vocabulary import BY_PERSON, NOT_PEOPLE, is_usual, snake_case

_WORDS = re.compile(r"[@$_]*[^\W\d_]+(?:[ _.:/-]+[^\W\d_]+|[_.]?\d{1,3}(?!\d)[^\W\d_]{0,2})*_*")
_LONGEST = 120
_MOST_WORDS = 4
"""Of those that spaces separate. More make a sentence."""
_MOST_KEYS, _MOST_RARE_KEYS = 300, 15
_PERSONAL = ("USER_ID", "PERSON", "USERNAME", "EMAIL_ADDRESS")


class KeyCheck:
    """Hiding a key costs little, so a suspicion is enough. A finding takes more."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._plain: Memo[str, bool] = Memo(self._is_plain)
        self._namelike: Memo[str, bool] = Memo(self._is_namelike)

    def findings(self, key: str) -> list[Span] | None:
        """What an export would replace in this key."""
        return self._finder.identifiers(key) if is_code_word(key) else self._finder.find(key)

    def may_show(self, key: str, parent: str = "") -> bool:
        """`parent` is the key above, or "" at the top of a record."""
        if not self._plain[key]:
            return False
        if _is_field_name(key):
            return True
        # One word at the top of a record is a field's name, however odd.
        is_column = not parent and "_" not in snake_case(key)
        return is_column or not (_lists_people(parent) or self._namelike[key])

    def _is_plain(self, key: str) -> bool:
        if len(key) > _LONGEST or key.count(" ") >= _MOST_WORDS or not _WORDS.fullmatch(key):
            return False
        return self.findings(key) == []

    def _is_namelike(self, key: str) -> bool:
        """`alice_smith` passes for a programmer's word until it is spelt as a name."""
        words = [word for word in snake_case(key).split("_") if not _is_field_name(word)]
        if all(word in COMMON or word in GRAMMAR or len(word) < 3 for word in words):
            return False
        return self._finder.find(" ".join(words).title()) != []


def personal_words(values: Iterable[tuple[str, str]]) -> set[str]:
    """The words in people's names and ids, given values with their types of finding."""
    own_parts = {value.partition("@")[0] for kind, value in values if kind in _PERSONAL}
    words = {word for value in own_parts for word in snake_case(value[:_LONGEST]).split("_")}
    return {word for word in words if len(word) > 1 + word.isascii() and not _is_field_name(word)}


def mentions(key: str, words: set[str]) -> bool:
    return not words.isdisjoint(snake_case(key).split("_"))


def keys_of_maps(counts: Mapping[tuple[str, ...], int]) -> set[tuple[str, ...]]:
    """Given how many values each path has, the paths that end in a key of a map."""
    members: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for path, count in counts.items():
        for depth, key in enumerate(path):
            members[path[:depth]][key] += count
    return {
        (*parent, key)
        for parent, keys in members.items()
        if _is_a_map(keys)
        for key in keys
        if not is_usual(key)
    }


def _is_a_map(keys: Mapping[str, int]) -> bool:
    """Whether an object's keys, given with their counts, are too many and rare to be fields."""
    rare = sum(count <= 2 for count in keys.values())
    too_many = rare > _MOST_RARE_KEYS or len(keys) > _MOST_KEYS
    return too_many and sum(map(_is_field_name, keys)) < len(keys) / 10


def _is_field_name(key: str) -> bool:
    return is_usual(key) or key.lower() in ("name", "value", "key") or bool(type_of_key(key))


def _lists_people(parent: str) -> bool:
    name = snake_case(parent)
    return bool(BY_PERSON.fullmatch(name)) and not NOT_PEOPLE.fullmatch(name)
