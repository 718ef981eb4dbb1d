"""A full read of the mapped tables, and what has arrived in them since."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf

import sqlalchemy as sa

from governance.errors import Busy
from governance.formats.facts import Facts
from governance.stores.base import UNTRACED, key_of
from governance.stores.sql.database import Database
from governance.stores.sql.fields import parse_all
from governance.stores.sql.ledger import LAST_ROWID, Ledger, Stretch
from governance.stores.sql.reading import Reader, Reading
from governance.stores.sql.tables import Selection, Table

STRETCH_ROWS = 20_000
"""SQLite is read this many rows at a time, so that writers get their turn."""


class Survey:
    def __init__(self, db: Database, readers: Sequence[Reader]) -> None:
        self.db = db
        self.readers = readers
        self.ledger = Ledger()
        self.doubts: Counter[tuple[str, str, str | None]] = Counter()
        """Rows by table, by what they lack, and by key."""
        self._reported: dict[object, float] = {}
        with db.reading():
            self._began = self._signals_read = db.moment()
            self._numbering = db.numbering()

    def read(self) -> Iterator[Facts]:
        with self.db.reading():
            for reader in self.readers:
                for readings, stretch in self._in_stretches(reader):
                    for facts, raw in readings:
                        self.ledger.add(facts, raw, stretch)
                        if facts.signals:
                            self._report(facts)
                        if not (facts.trace or facts.key) or not (facts.time or facts.remark):
                            lacking = "time" if facts.key else "trace id"
                            self.doubts[reader.table.name, lacking, key_of(facts)] += facts.records
                        yield facts
                self.ledger.blanks |= reader.blanks
            if self.db.numbering() != self._numbering:
                raise Busy(f"{self.db.label}: another program rebuilt the database as it was read")

    def _in_stretches(self, reader: Reader) -> Iterator[tuple[Iterable[Reading], Stretch | None]]:
        table = reader.table
        if not table.info.has_rowid:
            yield reader.read_all(), None
            return
        rowids = sa.select(table.rowid).select_from(table.sql).order_by(table.rowid).limit(1)
        first, end = self.db.run(rowids).scalar() or 0, self._last_rowid(table)
        # Feedback is always looked for in the whole of its table.
        unindexed = not (table.parent or table.takes_remarks or _trace_is_indexed(table))
        while first <= end:
            ahead = rowids.where(table.rowid.between(first, end)).offset(STRETCH_ROWS - 1)
            last = end if (found := self.db.run(ahead).scalar()) is None else found
            readings = list(reader.read(table.rowid.between(first, last)))
            yield readings, Stretch(table.name, first, last) if unindexed else None
            first = last + 1
        if unindexed:
            self.ledger.unread_from[table.name] = min(end + 1, LAST_ROWID)

    def _last_rowid(self, table: Table) -> int:
        return self.db.run(sa.select(sa.func.max(table.rowid)).select_from(table.sql)).scalar() or 0

    def follow_rowids(self) -> None:
        """Call on each side of a delete: SQLite gives out the highest row ids again once free."""
        unread_from = self.ledger.unread_from
        if self.db.numbering() != self._numbering:
            unread_from.clear()
        for table in (reader.table for reader in self.readers):
            if table.name in unread_from:
                unread_from[table.name] = min(unread_from[table.name], self._last_rowid(table) + 1)

    def read_new(self) -> list[Facts]:
        with self.db.reading():
            now = self.db.moment()
            arrived = self._unreported(self.readers)
        for facts in arrived:
            self._report(facts)
        self._signals_read = now
        return arrived

    def _report(self, facts: Facts) -> None:
        signal = _identity(facts)
        self._reported[signal] = max(facts.time or inf, self._reported.get(signal, 0))

    def _unreported(self, readers: Sequence[Reader]) -> list[Facts]:
        return [
            facts
            for reader in readers
            if reader.signals
            and (written := self.db.written_since(self._signals_read, reader.table.sql)) is not None
            for facts, _ in reader.read(written, reader.has_signal)
            if (facts.time or inf) > self._reported.get(_identity(facts), 0)
        ]

    def changed(self, keys: Iterable[str], selection: Selection) -> set[str]:
        """Those keys whose rows differ from what was read, or that a new signal is about."""
        # Such remarks may name the trace in a new spelling, or only by a span or a session.
        late = self._unreported([r for r in self.readers if r.table.root.takes_remarks])
        if not late and not any(self._written(r.table, selection) for r in self.readers):
            return set()
        judged = {name for facts in late for name in (facts.key, *facts.targets) if name}
        sessions = {facts.session for facts in late if facts.session_wide and facts.session}
        changed: set[str | None] = set()
        now = Ledger()
        for reader in self.readers:
            for facts, raw in reader.read(reader.table.within(selection)):
                now.add(facts, raw)
                if facts.session in sessions or not judged.isdisjoint((facts.key, *facts.aliases)):
                    changed.add(key_of(facts))
        before = self.ledger.entries
        return {
            key
            for key in keys
            if key in changed
            or (key in now.entries and not now.entries[key].same_rows(before[key]))
        }

    def _written(self, table: Table, selection: Selection) -> bool:
        if (written := self.db.written_since(self._began, table.sql)) is None:
            return False
        rows = sa.select(sa.func.count()).select_from(table.sql)
        return bool(self.db.run(rows.where(written, table.within(selection))).scalar())

    def present(self, ordered: Iterable[str]) -> set[str | None]:
        """At least those of these keys that the database still holds."""
        untraced = self.ledger.select(key for key in ordered if key.startswith(UNTRACED))
        untraced.stretches.clear()
        with self.db.reading():
            keys = {facts.key for reader in self.readers for facts, _ in reader.links()}
            for reader in self.readers if untraced.untraced else ():
                keys.update(
                    key_of(facts) for facts, _ in reader.read(reader.table.within(untraced))
                )
        return keys


def _identity(facts: Facts) -> object:
    return facts.trace, facts.targets, facts.session, facts.signals


def _trace_is_indexed(table: Table) -> bool:
    path, *others = parse_all(table.mapping.trace)
    if others:
        return False
    if path.pointer:
        return path.pointer in table.info.indexed
    is_plain = not path.keys and table.info.columns[path.column].family != "bytes"
    return is_plain and path.column in table.info.indexed
