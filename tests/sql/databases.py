"""Real databases for tests, and a small sweep that drives a store through its protocol."""

from collections import defaultdict
from collections.abc import Iterable, Set
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from governance.formats.facts import Facts
from governance.stores.base import Order, Removal
from governance.stores.sql.mapping import SqlSource
from governance.stores.sql.store import SqlStore

OLD, NEW = "2026-01-05T10:00:00Z", "2026-12-30T10:00:00Z"
CUT_OFF = datetime(2026, 12, 2, tzinfo=UTC).timestamp()

EVENTS = {"events": {"trace": "trace_id", "time": "time", "user": "uid"}}
FEEDBACK = {
    "feedback": {"kind": "feedback", "trace": "trace_id", "author": "author", "text": "note"}
}


class Db:
    """The application's own connection to its database."""

    def __init__(self, url: str, folder: Path) -> None:
        self.url, self.folder = url, folder
        self.is_sqlite = url.startswith("sqlite")
        self.engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        if self.is_sqlite:
            sa.event.listen(
                self.engine, "connect", lambda c, _: c.execute("PRAGMA synchronous = 0")
            )
        self.stores: list[SqlStore] = []

    def run(self, *statements: str) -> None:
        with self.engine.begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)

    def add(self, table: str, *rows: tuple[object, ...]) -> None:
        marks = ", ".join(["?" if self.is_sqlite else "%s"] * len(rows[0]))
        with self.engine.begin() as connection:
            connection.exec_driver_sql(f"INSERT INTO {table} VALUES ({marks})", list(rows))

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self.engine.connect() as connection:
            return sorted(map(tuple, connection.exec_driver_sql(query)), key=repr)

    def column(self, table: str, name: str = "trace_id") -> list[Any]:
        return [value for (value,) in self.rows(f"SELECT {name} FROM {table}")]

    def create_events(self, *rows: tuple[object, ...]) -> None:
        self.run(
            "CREATE TABLE events (trace_id text, time text, uid text, body text)",
            "CREATE TABLE feedback (trace_id text, author text, note text)",
        )
        if rows:
            self.add("events", *(row + (None,) * (4 - len(row)) for row in rows))

    def store(self, tables: dict[str, Any] | None = None, **settings: Any) -> SqlStore:
        tables = EVENTS | FEEDBACK if tables is None else tables
        source = SqlSource.model_validate({"url": self.url, "tables": tables, **settings})
        self.stores.append(SqlStore("db", source, self.folder))
        return self.stores[-1]

    def close(self) -> None:
        for store in self.stores:
            store.close()
        self.engine.dispose()


def expired(facts: Iterable[Facts]) -> set[str]:
    """Traces older than the cut-off that no person has rated or saved."""
    newest: dict[str, float] = defaultdict(float)
    names: dict[str, set[str | None]] = defaultdict(set)
    rated: set[str | None] = set()
    for one in facts:
        if {"feedback", "memory"} & set(one.signals):
            rated |= {one.trace, *one.targets, one.session if one.session_wide else None}
        if one.trace and not one.remark:
            newest[one.trace] = max(newest[one.trace], one.time or CUT_OFF)
            names[one.trace] |= {one.trace, one.session, *one.aliases} - {None}
    return {trace for trace in newest if newest[trace] < CUT_OFF and not names[trace] & rated}


def remove(store: SqlStore, keys: Set[str], **authors: Set[str]) -> Removal:
    """Removes with a `confirm` that spares nothing, so only the store's own checks act."""
    return store.remove(Order(keys, authors), lambda: nullcontext(frozenset()))


def sweep(store: SqlStore) -> Removal:
    return remove(store, expired(store.read()))
