"""An application's objects as OTLP documents, which the policy then treats as it would a file's."""

import dataclasses
from base64 import b64encode
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any

from governance.access.sanitizer import Sanitizer
from governance.formats.encodings import ENCODINGS, Binary
from governance.formats.jsontext import MAX_DEPTH, TooDeep

Document = dict[str, Any]

WITHHELD = "[WITHHELD]"
"""Stands for content that an error kept from being sanitized."""

_PAIRS, _TYPED = ENCODINGS["key_values"], ENCODINGS["typed_value"]
_sanitizing = ContextVar("sanitizing", default=False)


class Reentered(Exception):
    """Something that sanitizing has called is logging or tracing in its turn."""


@contextmanager
def once() -> Iterator[None]:
    """Guards against endless recursion, as through a `__str__` that logs."""
    if _sanitizing.get():
        raise Reentered
    token = _sanitizing.set(True)
    try:
        yield
    finally:
        _sanitizing.reset(token)


def plain(value: Any, depth: int = 0) -> Any:
    """A copy in JSON's types that keeps keys, since they tell what a value is. The rest is text."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if depth > MAX_DEPTH:
        raise TooDeep
    if isinstance(value, Mapping):
        return {str(key): plain(member, depth + 1) for key, member in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict(), depth + 1)
    if isinstance(value, list | tuple | Set):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, bytes | bytearray):
        return Binary(b64encode(value).decode())
    if isinstance(value, Enum):
        return plain(value.value, depth + 1)
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            shown = (field.name for field in dataclasses.fields(value) if field.repr)
            return plain({name: getattr(value, name) for name in shown}, depth + 1)
        if hasattr(type(value), "model_dump"):  # pydantic
            return plain(value.model_dump(), depth + 1)
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    return str(value)


def has_parts(value: Any) -> bool:
    """Whether `plain` takes it apart."""
    is_model = dataclasses.is_dataclass(value) or hasattr(type(value), "model_dump")
    return is_model or isinstance(value, Mapping | list | tuple | Set)


def to_pairs(attributes: Mapping[str, Any] | None) -> Any:
    return _PAIRS.wrap(plain(attributes or {}))


def attributes_of(holder: Document) -> Document:
    """A policy may have dropped them, or put a placeholder in their place."""
    pairs = holder.get("attributes")
    return _PAIRS.unwrap(pairs) if type(pairs) is list else {}


def sanitize_log(
    sanitizer: Sanitizer, attributes: Mapping[str, Any], body: Any = None, **more: Any
) -> Document:
    """One log record as the reader may see it, with a plain `body` and `attributes`."""
    record = {"attributes": to_pairs(attributes), **more}
    if body is not None:
        record["body"] = _TYPED.wrap(plain(body))
    batch = {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
    batch = sanitizer.record(batch, remember=True)
    [record] = batch["resourceLogs"][0]["scopeLogs"][0]["logRecords"]
    return {
        **record,
        "attributes": attributes_of(record),
        "body": _TYPED.unwrap(record.get("body")),
    }
