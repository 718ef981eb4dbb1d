"""A SQLite or PostgreSQL database as a store."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Set
from pathlib import Path
from zoneinfo import ZoneInfo

from governance.errors import StoreError
from governance.formats.facts import Facts
from governance.formats.times import LATEST_ZONE
from governance.stores.base import UNTRACED, Confirm, Order, Removal
from governance.stores.sql.catalog import Catalog
from governance.stores.sql.connect import open_database
from governance.stores.sql.documents import Row, rows
from governance.stores.sql.mapping import SqlSource
from governance.stores.sql.reading import Reader
from governance.stores.sql.references import References
from governance.stores.sql.removing import Remover
from governance.stores.sql.search import leftovers
from governance.stores.sql.survey import Survey
from governance.stores.sql.tables import Selection, Table, bind_tables, holding_rows
from governance.stores.sql.unused_sessions import UnusedSessions


class SqlStore:
    """Implements `Store`. It deletes only rows that its last `read` saw."""

    def __init__(self, name: str, source: SqlSource, base: Path) -> None:
        self.name = name
        url = source.url or os.environ.get(source.url_env or "")
        if not url:
            raise StoreError(f"store {name}: set {source.url_env} to the database's URL")
        self._db = open_database(f"store {name}", url, base, vacuum=source.vacuum)
        self._mapping = mapping = source.resolved()
        self._zone = ZoneInfo(mapping.timezone) if mapping.timezone else LATEST_ZONE
        self._last_read: tuple[Survey, References] | None = None
        self._unused: UnusedSessions

    def recover(self) -> list[str]:
        return self._db.clean_up(())

    def read(self) -> Iterator[Facts]:
        self._last_read = None
        catalog, tables = self._bind()
        references = References(self._db, catalog.foreign_keys, tables, self._mapping.ignore)
        survey = Survey(self._db, self._readers(tables))
        self._unused = UnusedSessions(self._db, tables.values(), references, self._zone)
        yield from survey.read()
        yield from self._unused.read()
        self._last_read = survey, references

    def read_new(self) -> Iterator[Facts]:
        return iter(self._last_read[0].read_new()) if self._last_read else self.read()

    def doubts(self, going: Set[str]) -> list[str]:
        staying: Counter[tuple[str, str]] = Counter()
        for (table, lacking, key), number in self._surveyed()[0].doubts.items():
            if key not in going:
                staying[table, lacking] += number
        return [
            f"store {self.name}: rows of {table} with no readable {lacking} are kept ({rows:,});"
            " correct them, or the table's mapping"
            for (table, lacking), rows in staying.items()
        ]

    def undeletable(self, keys: Set[str]) -> dict[str, str]:
        survey, references = self._surveyed()
        if not references.may_pin:
            return {}
        here = {key for key in keys if key in survey.ledger.entries}
        with self._db.reading():
            return references.pinned(survey.readers, here, survey.ledger.select(here))

    def remove(self, order: Order, confirm: Confirm) -> Removal:
        removal = Remover(*self._surveyed(), confirm).carry_out(order)
        self._unused.remove(order.keys, confirm, removal)
        return removal

    def owned_sessions(self) -> list[Facts]:
        """The session rows that name a user and have records."""
        self._surveyed()
        return self._unused.in_use()

    def leftovers(self, user: str, placed: Set[str] | None = None) -> list[str]:
        """Each column, in any table, that has this id outside the rows under the `placed` keys."""
        tables: Collection[Table] = ()
        selection = Selection()
        if placed is not None:
            survey, references = self._surveyed()
            tables = references.children_first()
            selection = survey.ledger.select(placed & survey.ledger.entries.keys())
        return list(leftovers(self._db, user, self._mapping.ignore, tables, selection))

    def rows(self, keys: Set[str]) -> Iterator[tuple[str, Row]]:
        """Each row under these keys, with its key."""
        survey, _ = self._surveyed()
        here = {key for key in keys if key in survey.ledger.entries}
        untraced = {key for key in here if key.startswith(UNTRACED)}
        with self._db.reading():
            # The children of an untraced row do not say which key they are under.
            for group in filter(None, [here - untraced, *({key} for key in sorted(untraced))]):
                selection = survey.ledger.select(group)
                selection.stretches.clear()
                for row in rows(survey.readers, selection):
                    yield row.facts.key or min(group), row

    def close(self) -> None:
        self._db.close()

    def _bind(self) -> tuple[Catalog, dict[str, Table]]:
        with self._db.reading():
            catalog = self._db.catalog()
        return catalog, bind_tables(self._db, catalog, self._mapping)

    def _readers(self, tables: dict[str, Table]) -> list[Reader]:
        return [Reader(table, self._zone) for table in holding_rows(tables.values())]

    def _surveyed(self) -> tuple[Survey, References]:
        if not self._last_read:
            for _ in self.read():
                pass
        assert self._last_read
        return self._last_read
