"""Reads the facts of many documents at once, where each is one plain step of a trace.

Most steps of a trace state the same facts, apart from their times and their own ids. Those facts
are worked out once, for all of them.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from governance.formats.catalog import Catalog, RecordType
from governance.formats.cursor import Memo
from governance.formats.facts import Facts
from governance.formats.gathering import is_blank, ranked
from governance.formats.grouping import positions_of
from governance.formats.jsontext import dumps
from governance.formats.outlines import Columns, Outline
from governance.formats.periods import period
from governance.formats.records import RecordReader

Steps = tuple[Facts, list[int]]
"""Facts, and the positions of the documents that they stand for."""


class Skimmer(NamedTuple):
    kind: RecordType
    decode: Callable[[bytes], Any]
    """Parses only the facts in a line. It refuses any that might be of another kind or shape."""


class StepReader:
    """Leaves out whatever holds records, gives a signal, or lacks a trace or a readable time."""

    def __init__(self, catalog: Catalog, reader: RecordReader) -> None:
        self._top, self._reader = catalog.top, reader
        self._outlines: Memo[RecordType, Outline] = Memo(lambda k: Outline(k.trace_facts.root))
        self._row_types: dict[RecordType, Any] = {}
        self.skimmer: Skimmer | None = None
        """For lines like the documents that were read last."""

    def read(self, documents: list[Any]) -> list[Steps]:
        steps: list[Steps] = []
        kinds, self.skimmer = positions_of(map(self._top.pick, documents)), None
        for kind, positions in kinds.items():
            if kind and (rows := self._as_rows(kind, [documents[at] for at in positions])):
                for facts, own in self.fold(kind, rows):
                    steps.append((facts, [positions[row] for row in own]))
                if len(kinds) == 1:
                    self.skimmer = self._skimmer(kind)
        return steps

    def fold(self, kind: RecordType, rows: list[Any]) -> list[Steps]:
        try:
            return list(self._fold(kind, self._outlines[kind].columns(rows)))
        except (ValueError, RecursionError):
            return []  # reading them one by one tells which is malformed

    def _as_rows(self, kind: RecordType, documents: list[Any]) -> list[Any]:
        if not kind.is_plain:
            return []
        outline = self._outlines[kind]
        if outline.widen(documents) and outline.tabular:
            self._row_types[kind] = list[outline.row_type(parsed=True)]  # type: ignore[misc]
        return msgspec.convert(documents, self._row_types[kind]) if outline.tabular else []

    def _skimmer(self, kind: RecordType) -> Skimmer | None:
        outline = self._outlines[kind]
        settled, filled = self._top.settled(outline.keys) or (None, ())
        if settled is not kind:
            return None
        return Skimmer(kind, msgspec.json.Decoder(outline.row_type(False, filled)).decode)

    def _fold(self, kind: RecordType, columns: Columns) -> Iterator[Steps]:
        times = [values for _, name, values in columns.direct if name == "time" and any(values)]
        aliases = [values for _, name, values in columns.direct if name == "alias"]
        shared = [column for column in columns.direct if column[1] not in ("time", "alias")]
        zone = self._reader.zone_of(kind)
        for rows in _alike([*(values for _, _, values in shared), *columns.buried]):
            first = rows[0]
            stated = [(r, name, v[first]) for r, name, v in shared if not is_blank(v[first])]
            for buried in columns.buried:
                stated += buried[first]
            found = ranked(stated)
            if "time" in found or "feedback" in found or "memory" in found:
                continue
            for values in aliases:
                own = [values[row] for row in rows if not is_blank(values[row])]
                found.setdefault("alias", []).extend(own)
            facts = self._reader.facts(kind, found)
            oldest, facts.time = period([values[row] for values in times for row in rows], zone)
            if facts.trace and facts.time:
                facts.earliest, facts.records = oldest, len(rows)
                yield facts, rows


def _alike(columns: list[list[Any]]) -> Iterable[list[int]]:
    """The rows that agree in all columns."""
    rows: Iterable[Hashable] = zip(*columns, strict=True)
    if any(set(map(type, column)) - {str, type(None)} for column in columns):
        rows = map(dumps, rows)  # a list has no hash, and `true` would be taken for 1
    return positions_of(rows).values()
