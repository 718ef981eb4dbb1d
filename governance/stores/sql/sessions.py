"""Rows that stand for a session, which go with the last row that belongs to it."""

from collections import defaultdict
from collections.abc import Collection, Set

import sqlalchemy as sa

from governance.formats.facts import link_id
from governance.stores.sql.database import Database, RawId, Test
from governance.stores.sql.references import References
from governance.stores.sql.tables import Selection, Table, holding_rows


class Sessions:
    def __init__(self, db: Database, tables: Collection[Table], references: References) -> None:
        self._db, self._references = db, references
        self._tables = [table for table in tables if table.mapping.kind == "sessions"]
        self._members = [
            table for table in holding_rows(tables) if self._tables and table.session_owner
        ]
        self._spellings: dict[str | None, set[RawId]] = defaultdict(set)
        with db.reading():
            for table in self._tables + self._members:
                for raw in session_ids(table):
                    self._spellings[link_id(raw)].add(raw)
        self._spellings.pop(None, None)

    def of(self, selection: Selection) -> set[str | None]:
        """The sessions that the selected rows are in."""
        return {link_id(raw) for t in self._members for raw in session_ids(t, t.within(selection))}

    def remove_if_empty(self, sessions: Set[str | None]) -> None:
        for table in self._members:
            in_use = session_ids(table, self._among(table, sessions))
            sessions -= set(map(link_id, in_use))
        for table in self._tables:
            unreferred = self._references.unreferred(table)
            self._db.run(table.sql.delete().where(self._among(table, sessions), *unreferred))

    def _among(self, table: Table, sessions: Set[str | None]) -> Test:
        owner = table.session_owner or table
        spelled = [raw for session in sessions for raw in self._spellings.get(session, ())]
        return owner.among(owner.mapping.session, spelled)


def session_ids(table: Table, *conditions: Test) -> list[RawId]:
    owner = table.session_owner or table
    query = sa.select(owner.id(owner.mapping.session)).select_from(table.joined)
    return list(table.db.run(query.where(*conditions).distinct()).scalars())
