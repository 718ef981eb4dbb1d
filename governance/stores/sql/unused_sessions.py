"""Session rows that name a user and have no records. Only erasure deletes them."""

from collections.abc import Collection, Iterator, Set
from datetime import tzinfo
from typing import NamedTuple

import sqlalchemy as sa

from governance.errors import Busy, StoreError
from governance.formats.facts import Facts, exact_id, link_id
from governance.formats.times import read_time
from governance.stores.base import Confirm, Removal, key_of
from governance.stores.sql import database
from governance.stores.sql.database import Database, RawId
from governance.stores.sql.references import References
from governance.stores.sql.sessions import session_ids
from governance.stores.sql.tables import Table


class _Row(NamedTuple):
    table: Table
    key: str
    id: RawId
    users: tuple[RawId | None, ...]
    tenant: RawId | None


class UnusedSessions:
    def __init__(
        self, db: Database, tables: Collection[Table], references: References, zone: tzinfo
    ) -> None:
        self._db, self._references, self._zone = db, references, zone
        self._tables = [t for t in tables if t.mapping.kind == "sessions" and t.mapping.user]
        self._members = [t for t in tables if t.mapping.kind == "records" and t.mapping.session]
        self._seen: dict[_Row, Facts] = {}

    def read(self) -> list[Facts]:
        with self._db.reading():
            self._seen = dict(self._rows())
        return list(self._seen.values())

    def in_use(self) -> list[Facts]:
        """The other rows that name a user, which go with their last record."""
        with self._db.reading():
            return [facts for _, facts in self._rows(used=True)]

    def remove(self, keys: Set[str], confirm: Confirm, removal: Removal) -> None:
        """Call it after the traces have gone, since a remark on a session may refer to its row."""
        if not (due := {row for row in self._seen if row.key in keys}):
            return
        names = [table.name for table in self._tables]
        try:
            self._db.prepare(self._references.enforced, ())
            with confirm() as spared, self._db.writing(names, database.WAITS[-1]):
                unused = [row for row, _ in self._rows() if row in due and row.key not in spared]
                stuck = [row for row in unused if not self._delete(row)]
        except (Busy, StoreError) as error:
            removal.problems.append(f"{error}; run it again to finish")
            removal.remaining.update(row.key for row in due)
        else:
            removal.records += len(unused) - len(stuck)
            removal.remaining.update(row.key for row in due if row in stuck or row.key in spared)
            removal.problems += {
                f"{self._db.label}: a row of {row.table.name} is kept, as another refers to it"
                for row in stuck
            }
        removal.problems += self._db.clean_up(names)

    def _delete(self, row: _Row) -> bool:
        """By its user and tenant too, since each may count their own sessions."""
        table, mapping = row.table, row.table.mapping
        fields = (mapping.session, mapping.tenant, *mapping.user)
        values = zip(fields, (row.id, row.tenant, *row.users), strict=True)
        this = (table.among(field, [value]) for field, value in values if value is not None)
        delete = table.sql.delete().where(*this, *self._references.unreferred(table))
        return self._db.run(delete).rowcount > 0

    def _rows(self, used: bool = False) -> Iterator[tuple[_Row, Facts]]:
        if not self._tables:
            return
        in_use = {link_id(raw) for table in self._members for raw in session_ids(table)}
        for table in self._tables:
            mapping = table.mapping
            fields = (mapping.session, mapping.tenant, *mapping.user, *mapping.time)
            query = sa.select(*(table.id(one).label(None) for one in fields)).select_from(table.sql)
            for id, tenant, *rest in self._db.stream(query):
                if not (session := link_id(id)) or (session in in_use) != used:
                    continue
                users, stated = tuple(rest[: len(mapping.user)]), rest[len(mapping.user) :]
                times = filter(None, (read_time(time, self._zone) for time in stated))
                facts = Facts(
                    time=max(times, default=None), session=session, tenant=exact_id(tenant)
                )
                facts.subjects = tuple(filter(None, map(exact_id, users)))
                if facts.subjects and (key := key_of(facts)):
                    yield _Row(table, key, id, users, tenant), facts
