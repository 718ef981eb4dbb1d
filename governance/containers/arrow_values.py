"""Arrow columns to plain JSON data and back, with times and numbers exact."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import types

from governance.containers.cells import cell_text, columns_of
from governance.formats.encodings import Binary

Convert = Callable[[Any], Any]
_MISFIT = (pa.ArrowException, ValueError, TypeError, OverflowError)


def plain_values(array: pa.Array) -> list[Any]:
    """Times and decimals become text, bytes become text or base64, and maps become objects."""
    values: list[Any] = array.cast(_carrier(array.type)).to_pylist()
    convert = _each_leaf(array.type, _reader, lambda pairs: {cell_text(k): v for k, v in pairs})
    return list(map(convert, values)) if _has(array.type, _is_not_json) else values


def arrow_array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """The reverse. In a column of text, any other value is written as JSON."""
    if not (_is_text(kind) and set(map(type, values)) <= {str, type(None)}):
        values = list(map(_each_leaf(kind, _writer, list), values))
    array = pa.array(values, _carrier(kind))
    if types.is_dictionary(kind):
        array = array.cast(kind.value_type)
    return array.cast(kind)


def fitting_type(values: Sequence[Any], original: pa.DataType) -> pa.DataType:
    """The original type if the values still have it. Of a struct, only fields that are left."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    if not values:
        return pa.null() if _has(original, types.is_struct) else original
    if kinds == {list}:
        inner = original.value_type if _is_list(original) else pa.null()
        fitting = fitting_type([item for value in values for item in value], inner)
        return original if _is_list(original) and fitting == inner else pa.list_(fitting)
    if kinds == {dict} and types.is_map(original) and _is_text(original.key_type):
        members = [member for value in values for member in value.values()]
        return pa.map_(original.key_type, fitting_type(members, original.item_type))
    if kinds == {dict}:
        fields = {one.name: one.type for one in original} if types.is_struct(original) else {}
        left = [
            (name, fitting_type([value.get(name) for value in values], fields.get(name, pa.null())))
            for name in columns_of(values, list(fields))
        ]
        return pa.struct(left) if left else pa.null()
    if _is_text(original) or _still_fit(values, kinds, original):
        return original
    usual = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}.get(next(iter(kinds)))
    return usual if usual and _still_fit(values, kinds, usual) else pa.string()


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """A type that holds the values of both."""
    if one == other or types.is_null(other):
        return one
    if types.is_null(one):
        return other
    if types.is_struct(one) and types.is_struct(other):
        fields = {field.name: field.type for field in one}
        for field in other:
            fields[field.name] = common_type(fields.get(field.name, pa.null()), field.type)
        return pa.struct(fields)
    if _is_list(one) and _is_list(other):
        return pa.list_(common_type(one.value_type, other.value_type))
    if types.is_map(one) and types.is_map(other):
        return pa.map_(one.key_type, common_type(one.item_type, other.item_type))
    return pa.string()


def _still_fit(values: Sequence[Any], kinds: set[type], kind: pa.DataType) -> bool:
    carrier = _carrier(kind)
    expected: set[type] = set()
    if _is_text(carrier) or _is_bytes(carrier):
        expected = {str, Binary}
    elif types.is_boolean(carrier):
        expected = {bool}
    elif types.is_integer(carrier) or types.is_floating(carrier):
        expected = {int} if types.is_integer(carrier) else {float}
    try:
        return kinds <= expected and arrow_array(values, kind) is not None
    except _MISFIT:
        return False


def _carrier(kind: pa.DataType) -> pa.DataType:
    """The type to cast to on the way to Python, whose own times stop at microseconds."""
    if isinstance(kind, pa.BaseExtensionType):
        return _carrier(kind.storage_type)
    if types.is_dictionary(kind):
        return _carrier(kind.value_type)
    if types.is_struct(kind):
        return pa.struct([field.with_type(_carrier(field.type)) for field in kind])
    if types.is_map(kind):
        return pa.map_(_carrier(kind.key_type), _carrier(kind.item_type))
    if _is_list(kind):
        return pa.large_list(_carrier(kind.value_type))
    if types.is_duration(kind):
        return pa.int64()
    return pa.string() if types.is_temporal(kind) or types.is_decimal(kind) else kind


def _each_leaf(kind: pa.DataType, leaf: Callable[[Any], Convert], from_pairs: Convert) -> Convert:
    """A function that converts each plain value within a value of this type."""
    kind = _carrier(kind)
    convert: Convert
    if types.is_struct(kind):
        fields = [(field.name, _each_leaf(field.type, leaf, from_pairs)) for field in kind]

        def convert(value: Any) -> Any:
            return {name: inner(value.get(name)) for name, inner in fields}

    elif types.is_map(kind):
        key, item = (_each_leaf(t, leaf, from_pairs) for t in (kind.key_type, kind.item_type))

        def convert(value: Any) -> Any:
            pairs = value.items() if isinstance(value, dict) else value
            return from_pairs([(key(k), item(v)) for k, v in pairs])

    elif _is_list(kind):
        each = _each_leaf(kind.value_type, leaf, from_pairs)

        def convert(value: Any) -> Any:
            return list(map(each, value))

    else:
        convert = leaf(kind)
    return lambda value: None if value is None else convert(value)


def _reader(kind: pa.DataType) -> Convert:
    if types.is_fixed_size_binary(kind):  # ids
        return bytes.hex
    return _text_or_base64 if _is_bytes(kind) else _same


def _writer(kind: pa.DataType) -> Convert:
    if types.is_fixed_size_binary(kind):
        return bytes.fromhex
    if _is_bytes(kind):
        return lambda text: base64.b64decode(text) if type(text) is Binary else text.encode()
    if types.is_null(kind):
        return lambda value: None
    return cell_text if _is_text(kind) else _same


def _text_or_base64(data: bytes) -> str:
    """Some writers do not mark their text as text."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Binary(base64.b64encode(data).decode())


def _same(value: Any) -> Any:
    return value


def _has(kind: pa.DataType, test: Callable[[pa.DataType], bool]) -> bool:
    kind = _carrier(kind)
    return test(kind) or any(_has(kind.field(i).type, test) for i in range(kind.num_fields))


def _is_not_json(kind: pa.DataType) -> bool:
    return _is_bytes(kind) or bool(types.is_map(kind))


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_bytes(kind: pa.DataType) -> bool:
    sized = bool(types.is_fixed_size_binary(kind))
    return sized or kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _is_list(kind: pa.DataType) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))
