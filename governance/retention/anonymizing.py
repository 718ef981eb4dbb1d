"""Takes a person's name and words out of feedback that they gave on someone else's trace."""

from collections.abc import Set
from functools import cached_property
from typing import Any

from governance.formats.classes import FIELD_CLASSES
from governance.formats.facts import exact_id
from governance.formats.jsontext import NOT_JSON, dumps_like, open_string
from governance.formats.records import Record
from governance.sanitize.actions import REDACTED, Keys
from governance.sanitize.built_in_roles import built_in_scrubber
from governance.sanitize.places import Places, leaves
from governance.sanitize.rewriter import Rewriter
from governance.sanitize.scrubber import Scrubber
from governance.stores.base import is_telling

# Redacted and not dropped, so that the record is still recognised and still keeps its trace.
_KEPT_IN_A_REMARK = ("operational", "time", "trace", "session")
_ROLES = {
    "remark": {one: "keep" if one in _KEPT_IN_A_REMARK else "redact" for one in FIELD_CLASSES},
    "step": {one: "redact" if one == "feedback_text" else "keep" for one in FIELD_CLASSES},
}


class Anonymizer:
    def __init__(self, keys: Keys) -> None:
        self._keys, self._places = keys, Places()

    def __reduce__(self) -> tuple[Any, ...]:
        return Anonymizer, (self._keys,)

    def __call__(self, record: Record, authors: Set[str]) -> Any:
        """Where a step carries several people's feedback, only the name is surely theirs."""
        assert record.type
        value = record.value
        if record.facts.remark or authors >= set(record.facts.authors):
            rewriter = self._rewriters["remark" if record.facts.remark else "step"]
            value = rewriter.rewrite(record.type, value)
        return _without(value, authors, self._user_keys(record))

    def _user_keys(self, record: Record) -> set[str]:
        assert record.type
        found = leaves(self._places.root(record.type), record.value)
        return {leaf.path[-1] for leaf in found if leaf.path and leaf.place.stated == "user"}

    @cached_property
    def _rewriters(self) -> dict[str, Rewriter]:
        return {
            name: Rewriter(built_in_scrubber(fields, self._keys, _Unchanging), lambda held, _: held)
            for name, fields in _ROLES.items()
        }


class _Unchanging(Scrubber):
    """What a stored record keeps must stay as it is: a changed id would link to nothing."""

    def scrub(self, text: str) -> str:
        return text

    clean = key = scrub


def _without(value: Any, authors: Set[str], user_keys: Set[str], key: str = "") -> Any:
    """An id such as 7 is an author's only under one of `user_keys`; elsewhere it is a rating."""
    if isinstance(value, dict):
        return {name: _without(member, authors, user_keys, name) for name, member in value.items()}
    if isinstance(value, list):
        return [_without(item, authors, user_keys, key) for item in value]
    if isinstance(value, str) and (inner := open_string(value)) is not NOT_JSON:
        new = _without(inner, authors, user_keys, key)
        return value if new == inner else dumps_like(new, value)
    id = exact_id(value) or ""
    return REDACTED if id in authors and (key in user_keys or is_telling(id)) else value
