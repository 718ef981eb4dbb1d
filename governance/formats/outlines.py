"""Reads the facts of many records by column, which costs far less than a visit to each."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Raw, defstruct, field
from msgspec.json import Decoder

from governance.formats.gathering import Spot, Stated
from governance.formats.jsontext import open_string

_MOST_KEYS = 500
_FILLED = str | int | float | bool | list[Any] | dict[str, Any]


class Columns(NamedTuple):
    """What many records state, with one entry in each column for each record."""

    direct: list[tuple[int, str, list[Any]]]
    """The rank, the fact and its values, of which any may be blank."""
    buried: list[list[Stated]]
    """What lies in lists, strings and wrappings, or behind guards."""


class Outline:
    """The keys met so far at one spot, as a type into which msgspec can read such records."""

    def __init__(self, spot: Spot) -> None:
        self._spot = spot
        self.keys: tuple[str, ...] = ()
        self.tabular = spot.direct
        """It has held only objects, and the order of their keys cannot matter."""
        self._below: dict[str, Outline] = {}
        self._decode: Callable[[str], Any] | None = None

    def widen(self, values: list[Any]) -> bool:
        """Make room for these values, and tell whether that changed anything."""
        if not self.tabular:
            return False
        objects = [value for value in values if value is not None]
        if set(map(type, objects)) - {dict}:
            self.tabular = False
            return True
        keys = tuple(sorted(set(self.keys).union(*objects)))
        changed, self.keys = keys != self.keys, keys
        if changed and not self._is_plain():
            self.tabular = False
            return True
        for key, spot in self._spot.routes[keys].branches:
            if key not in self._below:
                self._below[key] = Outline(spot)
            changed |= self._below[key].widen([one.get(key) for one in objects])
        return changed

    def row_type(self, parsed: bool, filled: Collection[str] = ()) -> Any:
        """It refuses any other key. Unless the records are `parsed`, it skips all but facts."""
        wanted = {key for key, _, _ in self._spot.routes[self.keys].leaves} | self._below.keys()
        fields = []
        for number, key in enumerate(self.keys):
            if key in self._below and self._below[key].tabular:
                kind = self._below[key].row_type(parsed)
                kind = kind if key in filled else kind | None
            elif key in filled:
                kind = _FILLED
            else:
                kind = Any if parsed or key in wanted else Raw
            about = field(name=key) if key in filled else field(name=key, default=None)
            fields.append((f"f{number}", kind, about))
        return defstruct("Row", fields, kw_only=True, forbid_unknown_fields=True, gc=False)

    def columns(self, rows: list[Any]) -> Columns:
        columns = Columns([], [])
        self._read(rows, columns)
        return columns

    def _read(self, rows: list[Any], columns: Columns) -> None:
        if not self.tabular:
            if self._within_text and (objects := self._within_text._skim(rows)):
                self._within_text._read(objects, columns)
            else:
                columns.buried.append(list(self._visits(rows)))
            return
        for key, rank, name in self._spot.routes[self.keys].leaves:
            columns.direct.append((rank, name, self._column(rows, key)))
        for key, outline in self._below.items():
            outline._read(self._column(rows, key), columns)

    @cached_property
    def _within_text(self) -> "Outline | None":
        """For objects that are held as JSON text, as a table must hold them."""
        return Outline(self._spot) if self._spot.direct else None

    def _skim(self, texts: list[Any]) -> list[Any] | None:
        """Rows of the objects that these texts spell, or None if they hold anything else."""
        if not self.tabular or set(map(type, texts)) - {type(None)} != {str}:
            return None
        if rows := self._decoded(texts):
            return rows
        if self.widen([open_string(text) for text in texts if text]) and self.tabular:
            self._decode = Decoder(self.row_type(parsed=False)).decode
            return self._decoded(texts)
        return None

    def _decoded(self, texts: list[Any]) -> list[Any] | None:
        with suppress(ValueError, RecursionError):
            return self._decode and [self._decode(text) if text else None for text in texts]
        return None

    def _column(self, rows: list[Any], key: str) -> list[Any]:
        get = attrgetter(f"f{self.keys.index(key)}")
        return list(map(get, rows)) if all(rows) else [row and get(row) for row in rows]

    def _visits(self, values: list[Any]) -> Iterator[Stated]:
        for value in values:
            stated: Stated = []
            self._spot.visit(value, None, stated, [])
            yield stated

    def _is_plain(self) -> bool:
        """Whether no selector matches two of the keys, and msgspec accepts them as names."""
        if len(self.keys) > _MOST_KEYS or not all(map(_is_name, self.keys)):
            return False
        leaves, branches = self._spot.routes[self.keys]
        ranks = [rank for _, rank, _ in leaves] + [r for _, spot in branches for r in spot.ranks]
        return len(ranks) == len(set(ranks))


def _is_name(key: str) -> bool:
    return key.isprintable() and '"' not in key and "\\" not in key
