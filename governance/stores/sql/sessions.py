"""Rows that stand for a session, which go with the last row that belongs to it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from datetime import tzinfo

import sqlalchemy as sa

from governance.errors import Busy, StoreError
from governance.formats.facts import Facts, exact_id, link_id
from governance.formats.times import read_time
from governance.stores.base import Confirm, Removal, key_of
from governance.stores.sql import database
from governance.stores.sql.database import Database, RawId, Test
from governance.stores.sql.fields import Named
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
                for raw in _ids(table):
                    self._spellings[link_id(raw)].add(raw)
        self._spellings.pop(None, None)

    def of(self, selection: Selection) -> set[str | None]:
        """The sessions that the selected rows are in."""
        return {link_id(raw) for t in self._members for raw in _ids(t, t.within(selection))}

    def remove_if_empty(self, sessions: Set[str | None]) -> None:
        for table in self._members:
            in_use = _ids(table, self._among(table, sessions))
            sessions -= set(map(link_id, in_use))
        for table in self._tables:
            unreferred = self._references.unreferred(table)
            self._db.run(table.sql.delete().where(self._among(table, sessions), *unreferred))

    def _among(self, table: Table, sessions: Set[str | None]) -> Test:
        owner = table.session_owner or table
        spelled = [raw for session in sessions for raw in self._spellings.get(session, ())]
        return owner.among(owner.mapping.session, spelled)


class UnusedSessions:
    """Rows that name a user and have no records. Like untraced records, only erasure takes them."""

    def __init__(
        self, db: Database, tables: Collection[Table], references: References, zone: tzinfo
    ) -> None:
        self._db, self._references, self._zone = db, references, zone
        self._all = tables
        self._tables = [t for t in tables if t.mapping.kind == "sessions" and t.mapping.user]
        self._seen: set[tuple[str | None, str | None]] = set()

    def read(self) -> list[Facts]:
        with self._db.reading():
            unused = [facts for _, _, facts in self._rows()]
        self._seen = {(key_of(facts), facts.session) for facts in unused}
        return unused

    def remove(self, keys: Set[str], confirm: Confirm, removal: Removal) -> None:
        """Call it after the traces have gone, since a remark on a session may refer to its row."""
        due = {(key, session) for key, session in self._seen if key in keys}
        if not due:
            return
        names = [table.name for table in self._tables]
        try:
            self._db.prepare(self._references.enforced, ())
            with confirm() as spared, self._db.writing(names, database.WAITS[-1]):
                due = {(key, session) for key, session in due if key not in spared}
                deleted = sum(self._delete(*row) for row in self._among(due))
                left = self._among(due)
        except (Busy, StoreError) as error:
            removal.problems.append(f"{error}; run it again to finish")
            removal.remaining.update(key for key, _ in due if key)
        else:
            removal.records += deleted
            for table, _, facts in left:
                removal.remaining.add(key_of(facts) or "")
                problem = f"{self._db.label}: a row of {table.name} stays, as another refers to it"
                removal.problems += [problem] if problem not in removal.problems else []
        removal.problems += self._db.clean_up(names)

    def _among(self, due: Set[tuple[str | None, str | None]]) -> list[tuple[Table, RawId, Facts]]:
        return [row for row in self._rows() if (key_of(row[2]), row[2].session) in due]

    def _delete(self, table: Table, raw: RawId, facts: Facts) -> int:
        mapping = table.mapping
        this = [table.among(mapping.session, [raw]), *self._references.unreferred(table)]
        # Each user or tenant may count their own sessions.
        this.append(sa.or_(*(_is_one_of(table, user, facts.subjects) for user in mapping.user)))
        if facts.tenant:
            this.append(_is_one_of(table, mapping.tenant, [facts.tenant]))
        return self._db.run(table.sql.delete().where(*this)).rowcount

    def _rows(self) -> Iterator[tuple[Table, RawId, Facts]]:
        if not self._tables:
            return
        records = (t for t in self._all if t.mapping.kind == "records" and t.mapping.session)
        in_use = {link_id(raw) for table in records for raw in _ids(table)}
        for table in self._tables:
            mapping = table.mapping
            named = (mapping.session, mapping.tenant, *mapping.user, *mapping.time)
            query = sa.select(*(table.id(one).label(None) for one in named)).select_from(table.sql)
            for raw, tenant, *rest in self._db.stream(query):
                users, times = rest[: len(mapping.user)], rest[len(mapping.user) :]
                subjects = tuple(filter(None, map(exact_id, users)))
                if subjects and (session := link_id(raw)) and session not in in_use:
                    time = max(
                        filter(None, (read_time(t, self._zone) for t in times)), default=None
                    )
                    yield table, raw, Facts(None, time, session, subjects, tenant=exact_id(tenant))


def _ids(table: Table, *conditions: Test) -> list[RawId]:
    owner = table.session_owner or table
    query = sa.select(owner.id(owner.mapping.session)).select_from(table.joined)
    return list(table.db.run(query.where(*conditions).distinct()).scalars())


def _is_one_of(table: Table, field: Named, ids: Collection[str]) -> Test:
    return sa.cast(table.id(field), sa.Text).in_(ids)
