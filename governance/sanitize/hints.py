"""What the keys above a value say that it is."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from governance.detect.keys import lists_people, may_name_someone, type_of_key
from governance.formats.jsontext import MAX_DEPTH, TooDeep
from governance.sanitize.common_words import COMMON, VERDICTS

SMALLEST_IDENTIFIER = 10_000
"""Smaller numbers are counts and measures."""

# All that lies beneath `password` or `address` is part of it. The body of an `email` is not one.
_COVERS_MEMBERS = {"SECRET", "PERSON", "STREET_ADDRESS", "DATE_OF_BIRTH", "NATIONAL_ID"}
_OF_A_PERSON = {"EMAIL_ADDRESS", "DATE_OF_BIRTH", "PHONE_NUMBER", "NATIONAL_ID"}
# A tool's definition describes its `first_name` parameter, and holds nobody's.
_SCHEMA_TYPES = ("string", "number", "integer", "object", "array", "boolean", "dict", "float")
_SCHEMA_KEYS = {"type", "description", "title", "format", "properties", "items", "required", "enum"}
_VALUE_KEYS = {"value", "Value"}
_LABEL_KEYS = ("key", "Key", "name", "Name", "field", "Field", "label")
_ROW_KEYS = {"rows", "data", "values"}
_DEPENDENT_KEYS = {"name", *_SCHEMA_KEYS, *_VALUE_KEYS, *_ROW_KEYS}
_DESCRIPTIVE_KEYS = ("type", "role", "kind")
_FORMS = {
    "EMAIL_ADDRESS": re.compile(r"[\w.+-]+@[\w.-]+"),
    "USERNAME": re.compile(r"(?=.*[A-Za-z])[\w@][\w.|\\:-]*\w|\d{5,}", re.ASCII),
    "PERSON": re.compile(r"[\u3040-\ud7af]{2,4}"),
}
_A_PROGRAM = re.compile(r"(?:[_ -](?i:agent|bot|assistant)|Agent|Bot|Assistant)$")
_MOST_WORDS_IN_A_NAME = 4
_NOBODY = COMMON | VERDICTS


@dataclass(frozen=True, eq=False, slots=True)
class Hint:
    finding: str | None = None
    """The type of finding that a value here is, whatever it looks like."""
    certain: bool = False
    """Its own key says so, rather than a key further up or beside it."""
    key: str = ""
    depth: int = 0
    columns: tuple[str, ...] = ()
    """Names for the positions of the rows beneath."""
    guessed: bool = False
    """The key only says that it may be someone, and the type is taken from the value's form."""
    _members: dict[str, "Hint"] = field(default_factory=dict, init=False, repr=False)
    """For the keys whose hint does not depend on what stands beside them."""

    def member(self, key: str, holder: dict[str, Any]) -> "Hint":
        if known := self._members.get(key):
            return known
        if may_name_someone(key) and not self.finding and (type_ := _as_someone(holder[key])):
            return _hint(type_, True, key[-200:], _below(self, None).depth, guessed=True)
        if key not in _DEPENDENT_KEYS or (key in _SCHEMA_KEYS and not self.finding):
            hint = _below(self, key[-200:])
            if len(self._members) >= 200:
                self._members.clear()
            if not may_name_someone(key):
                self._members[key] = hint
            return hint
        if key in _VALUE_KEYS:  # {"name": "customerPhone", "value": ...}
            key = next((holder[k] for k in _LABEL_KEYS if type(holder.get(k)) is str), key)
        in_schema = self.finding and key in _SCHEMA_KEYS and holder.get("type") in _SCHEMA_TYPES
        hint = _below(_hint(None, False, "", self.depth) if in_schema else self, key[-200:])
        if key == "name" and not hint.finding and _describes_a_person(holder):
            return _hint("PERSON", False, key, hint.depth)
        if key in _ROW_KEYS and type(columns := holder.get("columns")) is list:
            return replace(hint, columns=tuple(map(str, columns)))
        return hint

    def people_as_keys(self, holder: dict[str, Any]) -> list[tuple[str, "Hint"]]:
        """As in `users: {jsmith: {…}, mkovac: {…}}`, with what each key is."""
        if not lists_people(self.key) or any(type(one) is not dict for one in holder.values()):
            return []
        types = ((key, _as_someone(key)) for key in holder if not type_of_key(key))
        return [(key, _hint(of, True, "", self.depth, guessed=True)) for key, of in types if of]

    def items(self, values: list[Any]) -> list["Hint"]:
        each = _below(self, None)
        if len(values) == len(self.columns) and not any(type(item) is list for item in values):
            return [_below(self, column[-200:]) for column in self.columns]
        if (
            values and not self.columns and _is_pair(values[0]) and all(map(_is_pair, values))
        ):  # [["Authorization", ...], ...]
            return [replace(each, columns=("", name)) for name, _ in values]
        return [each] * len(values)


_hint = lru_cache(maxsize=4096)(Hint)


def top_hint() -> Hint:
    """For a whole record."""
    return _hint(None, False, "", 0)


@lru_cache(maxsize=4096)
def _below(outer: Hint, key: str | None) -> Hint:
    depth = outer.depth + 1
    if depth > MAX_DEPTH:
        raise TooDeep
    if key is None:
        return _hint(outer.finding, outer.certain, outer.key, depth, outer.columns, outer.guessed)
    own = type_of_key(key, outer.key)
    if outer.finding == "SECRET" or (
        not own and outer.finding in _COVERS_MEMBERS and key not in _DESCRIPTIVE_KEYS
    ):
        return _hint(outer.finding, outer.finding == own, key, depth)
    return _hint(own, own is not None, key, depth)


def _as_someone(value: Any) -> str | None:
    """The type of finding, if this is an id or a name, or a list that starts with one."""
    if type(value) is list and value:
        value = value[0]
    if type(value) is int:
        return "USERNAME" if value >= SMALLEST_IDENTIFIER else None
    if type(value) is not str or len(value) > 128 or value.lower() in _NOBODY:
        return None
    if _A_PROGRAM.search(value):
        return None
    words = value.replace(",", " ").replace("-", " ").split()
    if value.istitle() and len(words) <= _MOST_WORDS_IN_A_NAME and all(map(str.isalpha, words)):
        return "PERSON"
    return next((type_ for type_, form in _FORMS.items() if form.fullmatch(value)), None)


def _is_pair(value: Any) -> bool:
    return type(value) is list and len(value) == 2 and type(value[0]) is str


def _describes_a_person(holder: dict[str, Any]) -> bool:
    return any(
        type(value) is str and type_of_key(key) in _OF_A_PERSON for key, value in holder.items()
    )
