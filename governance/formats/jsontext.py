"""JSON text to values and back, with integers of any size kept exact."""

import json
from contextlib import suppress
from typing import Any

import msgspec

MAX_DEPTH = 100
"""Levels of nesting in a document, those within JSON strings included."""

NOT_JSON: Any = object()

_decode = msgspec.json.Decoder().decode
_encoder = msgspec.json.Encoder(enc_hook=lambda text: str.__str__(text))  # for `Binary`
_encode, _encode_lines = _encoder.encode, _encoder.encode_lines
_encode_anything = msgspec.json.Encoder(enc_hook=str).encode


class Malformed(ValueError):
    """A document that cannot be read. The message never quotes it."""


class TooDeep(Malformed):
    def __init__(self) -> None:
        super().__init__(f"nested deeper than the limit of {MAX_DEPTH} levels")


def loads(text: bytes | memoryview | str) -> Any:
    """Parse one value. Raises `Malformed`."""
    try:
        try:
            return _decode(text)
        except ValueError:
            # Python's logs hold NaN and JavaScript's half an emoji, which only `json` accepts.
            return json.loads(text if isinstance(text, str) else str(text, "utf-8"))
    except RecursionError:
        raise TooDeep from None
    except UnicodeDecodeError:
        raise Malformed("not UTF-8 text") from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise Malformed(f"not valid JSON ({cause} at column {error.colno})") from None
    except ValueError:
        raise Malformed("a number has too many digits") from None


def dumps(value: Any) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, separators=(",", ":"), default=str).encode()


def dump_lines(values: list[Any]) -> bytes:
    try:
        return _encode_lines(values)
    except UnicodeEncodeError:
        return b"".join(dumps(value) + b"\n" for value in values)


def plain_data(value: Any) -> Any:
    """A copy of a Python value in JSON's own types, so that no object can carry text past us."""
    try:
        return _decode(_encode_anything(value))
    except (ValueError, TypeError):
        return json.loads(json.dumps(value, default=str, skipkeys=True))


def dumps_like(value: Any, original: str) -> str:
    """JSON for the inside of a string, spaced like the text that it replaces."""
    text = dumps(value)
    if original.startswith('": ', original.find('":')):
        with suppress(ValueError):
            text = msgspec.json.format(text, indent=2 if "\n" in original.strip() else 0)
    return text.decode()


def repeats_a_key(text: str) -> bool:
    """Whether an object in this JSON, or in JSON within its strings, has a key twice."""

    def repeats(value: Any) -> bool:
        if isinstance(value, str):
            return open_string(value) is not NOT_JSON and repeats_a_key(value)
        if isinstance(value, tuple):  # the pairs of an object
            return len(dict(value)) < len(value) or any(repeats(member) for _, member in value)
        return isinstance(value, list) and any(map(repeats, value))

    return ":" in text and repeats(json.loads(text, object_pairs_hook=tuple))


def looks_like_json(text: str) -> bool:
    if text[:1] not in '{[" \t\r\n':
        return False
    text = text.strip()
    return len(text) > 1 and text[0] + text[-1] in ("{}", "[]", '""')


def open_strings(texts: list[str]) -> list[Any]:
    """As `open_string` does, but quicker where each holds an object."""
    with suppress(ValueError, RecursionError):
        if set(map(type, values := list(map(_decode, texts)))) == {dict}:
            return values
    return list(map(open_string, texts))


def open_string(text: str) -> Any:
    """The JSON inside a string, or `NOT_JSON` for anything that must be read as plain text."""
    if looks_like_json(text):
        try:
            return loads(text)
        except TooDeep:
            raise
        except ValueError:
            pass
    return NOT_JSON
