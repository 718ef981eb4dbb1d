"""Finds where JSON values end without building them, and edits documents in place."""

import json
import re
from functools import cache
from typing import Any

import msgspec

from governance.containers.base import OMIT, Edit
from governance.formats.jsontext import MAX_DEPTH, dumps, loads
from governance.formats.records import Address

_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
STRING = re.compile(_STRING)
SPACE = re.compile(rb"[ \t\r\n]*+")
BOUNDARY = re.compile(rb'[}\]"][ \t\r]*+\n\s*+(?=[{\["])')
"""JSON has no such line break inside a value, so it always lies between two documents."""


@cache
def _value() -> re.Pattern[bytes]:
    plain = rb'[^"\[\]{}]*+'
    nested = b""
    for _ in range(MAX_DEPTH):
        nested = rb"[\[{]%s(?:(?:%s%s)%s)*+[\]}]" % (
            plain,
            _STRING,
            nested and b"|" + nested,
            plain,
        )
    return re.compile(rb"%s|%s|[\w.+-]++(?=[\s,\]}])" % (nested, _STRING))


def value_end(data: bytes | bytearray, start: int, limit: int | None = None) -> int | None:
    """Where the value at `start` ends, going by its brackets. None if it is not whole."""
    found = _value().match(data, start, len(data) if limit is None else limit)
    return found.end() if found else None


def skip_space(data: bytes | bytearray, start: int) -> int:
    return SPACE.match(data, start).end()  # type: ignore[union-attr]


def edited_text(text: bytes, edit: Edit) -> bytes:
    """Members and items that the edit does not reach keep their bytes."""
    try:
        return dumps(_changed(msgspec.Raw(text), _changes(edit), _split_raw))
    except ValueError:  # NaN and the like, which only `json` reads and writes
        return json.dumps(edited_value(loads(text), edit), separators=(",", ":")).encode()


def edited_value(value: Any, edit: Edit) -> Any:
    """The same for a document that is not stored as JSON text."""
    return _changed(value, _changes(edit), lambda members, _: members)


def _changes(edit: Edit) -> dict[Address, Any]:
    return {**edit.replace, **dict.fromkeys(edit.remove, OMIT)}


def _split_raw(raw: msgspec.Raw, step: str | int) -> Any:
    shape = list[msgspec.Raw] if isinstance(step, int) else dict[str, msgspec.Raw]
    return msgspec.json.decode(raw, type=shape)


def _changed(value: Any, changes: dict[Address, Any], split: Any) -> Any:
    if () in changes:
        return changes[()]
    below: dict[Any, dict[Address, Any]] = {}
    for (step, *rest), change in changes.items():
        below.setdefault(step, {})[tuple(rest)] = change
    members = split(value, next(iter(below))).copy()
    for step, inner in below.items():
        members[step] = _changed(members[step], inner, split)
    if isinstance(members, list):
        return [item for item in members if item is not OMIT]
    return {key: member for key, member in members.items() if member is not OMIT}
