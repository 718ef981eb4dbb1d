"""How a mapping names a value in a row."""

import re
from dataclasses import dataclass

_NAME = r'"[^"]+"|[^".]+'
_DOTTED = re.compile(rf"(?:{_NAME})(?:\.(?:{_NAME}))*")

Named = str | tuple[str, ...] | None
"""A field of a mapping: one path, several, or none."""


@dataclass(frozen=True)
class FieldPath:
    """`uid`, `attributes.user.id`, `attributes."user.id"` or `user_id -> users.email`."""

    column: str
    keys: tuple[str, ...] = ()
    """The path inside a JSON column."""
    table: str | None = None
    """The table that `column` is in, if it is not the row's own."""
    pointer: str | None = None
    """The row's own column that holds the primary key of `table`."""

    @classmethod
    def parse(cls, text: str) -> "FieldPath":
        pointer, arrow, rest = text.rpartition(" -> ")
        names = split_names(rest)
        if not arrow:
            return cls(names[0], names[1:])
        if len(names) < 2 or len(pointers := split_names(pointer)) > 1:
            raise ValueError("write a look-up as COLUMN -> TABLE.COLUMN")
        return cls(names[1], names[2:], table=names[0], pointer=pointers[0])


def parse_all(*fields: Named) -> list[FieldPath]:
    groups = ([named] if isinstance(named, str) else named or () for named in fields)
    return [FieldPath.parse(text) for texts in groups for text in texts]


def split_names(text: str) -> tuple[str, ...]:
    if not _DOTTED.fullmatch(text := text.strip()):
        raise ValueError('expected a column or a path into one, as in attributes."user.id"')
    return tuple(name.strip('"') for name in re.findall(_NAME, text))


def join_names(*names: str) -> str:
    return ".".join(f'"{name}"' if "." in name else name for name in names)
