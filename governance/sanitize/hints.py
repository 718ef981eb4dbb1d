"""What the keys above a value say that it is."""

from functools import lru_cache
from typing import Any, NamedTuple

from governance.detect.keys import type_of_key
from governance.formats.jsontext import MAX_DEPTH, TooDeep

# All that lies beneath `password` or `address` is part of it. The body of an `email` is not one.
_COVERS_MEMBERS = {"SECRET", "PERSON", "STREET_ADDRESS", "DATE_OF_BIRTH", "NATIONAL_ID"}
_OF_A_PERSON = {"EMAIL_ADDRESS", "DATE_OF_BIRTH", "PHONE_NUMBER", "NATIONAL_ID"}
_SCHEMA_TYPES = (
    "string",
    "number",
    "integer",
    "object",
    "array",
    "boolean",
    "dict",
    "float",
    "any",
)
_DESCRIPTIVE_KEYS = ("type", "role", "kind")


class Hint(NamedTuple):
    finding: str | None = None
    """The type of finding that a value here is, whatever it looks like."""
    certain: bool = False
    """Its own key says so, rather than a key further up or beside it."""
    key: str = ""
    depth: int = 0

    def member(self, key: str, holder: dict[str, Any]) -> "Hint":
        if key == "value":  # {"name": "customerPhone", "value": ...}
            label = holder.get("key") or holder.get("name")
            key = label if type(label) is str else key
        outer = Hint(depth=self.depth) if self.finding and _is_schema(holder) else self
        hint = _below(outer, key if len(key) < 200 else key[-200:])
        if key == "name" and not hint.finding and _describes_a_person(holder):
            return hint._replace(finding="PERSON")
        return hint

    def item(self) -> "Hint":
        return _below(self, None)


@lru_cache(maxsize=16384)
def _below(outer: Hint, key: str | None) -> Hint:
    depth = outer.depth + 1
    if depth > MAX_DEPTH:
        raise TooDeep
    if key is None:
        return outer._replace(depth=depth)
    own = type_of_key(key, outer.key)
    if outer.finding == "SECRET" or (
        not own and outer.finding in _COVERS_MEMBERS and key not in _DESCRIPTIVE_KEYS
    ):
        return Hint(outer.finding, outer.finding == own, key, depth)
    return Hint(own, own is not None, key, depth)


def _is_schema(holder: dict[str, Any]) -> bool:
    """A tool's definition describes its `first_name` parameter, and holds nobody's."""
    return holder.get("type") in _SCHEMA_TYPES and "value" not in holder


def _describes_a_person(holder: dict[str, Any]) -> bool:
    return any(
        type(value) is str and type_of_key(key) in _OF_A_PERSON for key, value in holder.items()
    )
