"""Collects the values that a profile marks in a record, visiting no key that leads to none."""

import re
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from governance.formats.cursor import Cursor, Memo
from governance.formats.encodings import ENCODINGS, Encoding
from governance.formats.jsontext import open_string

if TYPE_CHECKING:
    from governance.formats.catalog import Choice

Address = tuple[str | int, ...]
"""The keys and positions that lead from a document to a record in it."""

Found = dict[str, list[Any]]
"""The raw values of each fact, best first."""

Held = tuple["Choice", Any, Address | None]
"""A value that is a record of its own. Inside a string or a wrapping it has no address."""

_RANK = itemgetter(0)
_NO_VALUE = frozenset({"", "[]", "{}", "null", "NULL", "None", "nan", "NaN", "\\N"})
"""How programs, spreadsheets and databases write that there is nothing."""


class Mark(NamedTuple):
    """Something other than a class that a profile says of a place."""

    kind: Literal["fact", "encoding", "holds"]
    name: str
    rank: int = 0
    choice: "Choice | None" = None
    pattern: re.Pattern[str] | None = None
    """Only what this finds in the text is the fact."""


def encoding_at(cursor: Cursor[Mark]) -> Encoding | None:
    for mark in cursor.here:
        if mark.kind == "encoding":
            return ENCODINGS[mark.name]
    return None


def is_blank(value: Any) -> bool:
    """`false` and `0` are values; a rating may be either. NaN is none."""
    if type(value) is str:
        return value in _NO_VALUE
    return value is None or value != value or (not value and type(value) in (list, dict))


Stated = list[tuple[int, str, Any]]
"""Values as they were met, each after its rank and its fact."""


def ranked(stated: Stated) -> Found:
    found: Found = {}
    for _, name, member in sorted(stated, key=_RANK):
        if name in found:
            found[name].append(member)
        else:
            found[name] = [member]
    return found


class Gatherer:
    """Finds the facts under one layout, and the records that it holds."""

    def __init__(self, layout: Cursor[Mark]) -> None:
        spots: Memo[Cursor[Mark], Spot] = Memo(lambda cursor: Spot(cursor, spots))
        self.root = spots[layout]

    def gather(self, value: Any, address: Address | None) -> tuple[Found, list[Held]]:
        stated: Stated = []
        held: list[Held] = []
        self.root.visit(value, address, stated, held)
        return ranked(stated), held


class Spot:
    """A cursor, with all that can be worked out before a value is seen."""

    def __init__(self, cursor: Cursor[Mark], spots: "dict[Any, Spot]") -> None:
        self._cursor, self._spots = cursor, spots
        self._marks = [mark for mark in cursor.here if mark.kind != "encoding"]
        self._encoding = encoding_at(cursor)
        further = [mark for mark in cursor.pending if mark.kind != "encoding"]
        self._open = bool(further)
        self._leads_to_records = any(mark.choice for mark in (*cursor.here, *cursor.pending))
        self.routes: Memo[tuple[str, ...], _Route] = Memo(self._route, limit=2000)
        self.direct = not (self._marks or self._encoding or cursor.guards)
        """An object here is nothing but the way to its members."""
        self.ranks = {mark.rank for mark in (*self._marks, *further)}
        self._leaf = not (
            self._open or self._encoding or any(mark.choice or mark.pattern for mark in self._marks)
        )

    def visit(self, value: Any, address: Address | None, stated: Stated, held: list[Held]) -> None:
        if not self.direct:
            if self._encoding and type(value) is self._encoding.fits:
                value, address = self._encoding.unwrap(value), None
            if self._cursor.guards:
                self = self._spots[self._cursor.refine(value)]
            for mark in self._marks:
                if mark.choice:
                    held += [] if value is None else [(mark.choice, value, address)]
                elif mark.pattern:
                    pieces = mark.pattern.findall(value) if type(value) is str else ()
                    stated += [(mark.rank, mark.name, piece) for piece in pieces]
                elif not is_blank(value):
                    stated.append((mark.rank, mark.name, value))
            if not self._open:
                return
        while type(value) is str:
            value, address = open_string(value), None
        if not self._leads_to_records:
            address = None
        if type(value) is dict:
            leaves, branches = self.routes[tuple(value)]
            for key, rank, name in leaves:
                member = value[key]
                if member not in _NO_VALUE if type(member) is str else not is_blank(member):
                    stated.append((rank, name, member))
            for key, spot in branches:
                spot.visit(value[key], None if address is None else (*address, key), stated, held)
        elif type(value) is list:
            for index, item in enumerate(value):
                self._item.visit(item, None if address is None else (*address, index), stated, held)

    @cached_property
    def _item(self) -> "Spot":
        return self._spots[self._cursor.item]

    def _route(self, keys: tuple[str, ...]) -> "_Route":
        spots = [(key, self._spots[self._cursor.members[key]]) for key in keys]
        return _Route(
            [(key, m.rank, m.name) for key, spot in spots if spot._leaf for m in spot._marks],
            [(key, spot) for key, spot in spots if not spot._leaf and (spot._open or spot._marks)],
        )


class _Route(NamedTuple):
    """The way through an object with certain keys."""

    leaves: list[tuple[str, int, str]]
    """The keys whose values are facts as they stand, each with its rank and its fact."""
    branches: list[tuple[str, Spot]]
