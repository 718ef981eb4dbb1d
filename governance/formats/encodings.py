"""Ways in which formats wrap plain data. Paths always speak of the plain data."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from governance.formats.jsontext import Malformed, dumps, loads

EncodingName = Literal["key_values", "typed_value", "json_values", "tags"]

_INTEGER = re.compile(r"-?[0-9]{1,40}")


class Binary(str):
    """Base64 text that a format declares to be bytes."""

    __slots__ = ()


class Encoding(NamedTuple):
    fits: type
    """Values of any other type are not wrapped, and are treated as they stand."""
    unwrap: Callable[[Any], Any]
    wrap: Callable[[Any], Any]


def _unwrap_pairs(pairs: list[Any]) -> dict[str, Any]:
    try:
        return {pair["key"]: unwrap_typed(pair.get("value")) for pair in pairs if pair["key"] >= ""}
    except (TypeError, KeyError):
        raise Malformed('an item of a key/value list has no "key" text') from None


def _wrap_pairs(plain: Any) -> list[Any]:
    return [
        {"key": key, "value": {"stringValue": value} if type(value) is str else _wrap_typed(value)}
        for key, value in _members(plain)
    ]


def unwrap_typed(typed: Any) -> Any:
    if type(typed) is not dict:
        return typed
    if len(typed) != 1:  # a table has a column for each kind, and fills one
        filled = {kind: value for kind, value in typed.items() if value is not None}
        return unwrap_typed(filled) if len(filled) == 1 else filled or None
    if type(text := typed.get("stringValue")) is str:
        return text
    [(kind, value)] = typed.items()
    match kind:
        case _ if value is None:
            return None
        case "stringValue" | "string_value" | "boolValue" | "bool_value":
            return value
        case "intValue" | "int_value":
            return int(value) if type(value) is str and _INTEGER.fullmatch(value) else value
        case "doubleValue" | "double_value":
            return float(value) if type(value) is int and abs(value) < 2**53 else value
        case "bytesValue" | "bytes_value":
            return Binary(value)
        case "arrayValue" | "array_value" if type(value) is dict:
            return [unwrap_typed(item) for item in value.get("values") or ()]
        case "kvlistValue" | "kvlist_value" if type(value) is dict:
            return _unwrap_pairs(value.get("values") or [])
    return typed


def _wrap_typed(plain: Any) -> dict[str, Any]:
    kind = type(plain)
    if kind is str:
        return {"stringValue": plain}
    if kind is int:
        return {"intValue": str(plain)}
    if kind is list:
        return {"arrayValue": {"values": [_wrap_typed(item) for item in plain]}}
    if kind is dict:
        return {"kvlistValue": {"values": _wrap_pairs(plain)}}
    if kind is Binary:
        return {"bytesValue": str(plain)}
    return {} if plain is None else {"boolValue" if kind is bool else "doubleValue": plain}


def _unwrap_json_values(encoded: dict[str, Any]) -> dict[str, Any]:
    plain = dict(encoded)
    for key, value in encoded.items():
        try:
            plain[key] = loads(value) if type(value) is str else value
        except ValueError:
            continue  # cut short by the producer, so it is plain text
    return plain


def _wrap_json_values(plain: Any) -> dict[str, str]:
    return {key: dumps(value).decode() for key, value in _members(plain)}


def _unwrap_tags(tags: list[Any]) -> dict[str, Any]:
    """The `type` beside each value says what the JSON says too, but for bytes."""
    plain = _unwrap_pairs(tags)
    binary = [tag["key"] for tag in tags if tag.get("type") == "binary"]
    return plain | {key: Binary(plain[key]) for key in binary}


def _wrap_tags(plain: Any) -> list[Any]:
    kinds = {bool: "bool", int: "int64", float: "float64", Binary: "binary"}
    return [
        {"key": key, "type": kinds.get(type(value), "string"), "value": value}
        for key, value in _members(plain)
    ]


def _members(plain: Any) -> Iterable[tuple[str, Any]]:
    return plain.items() if type(plain) is dict else [("encrypted", plain)]


ENCODINGS: dict[str, Encoding] = {
    "key_values": Encoding(list, _unwrap_pairs, _wrap_pairs),
    "typed_value": Encoding(dict, unwrap_typed, _wrap_typed),
    "json_values": Encoding(dict, _unwrap_json_values, _wrap_json_values),
    "tags": Encoding(list, _unwrap_tags, _wrap_tags),
}
