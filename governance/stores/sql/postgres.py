"""PostgreSQL: snapshots and row locks let the application write while a batch is deleted."""

import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from threading import Thread
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSON, JSONB

from governance.errors import Busy, GovernanceError, StoreError
from governance.extras import require
from governance.stores.sql import database
from governance.stores.sql.catalog import Catalog, ColumnInfo, Family, ForeignKey, TableInfo
from governance.stores.sql.database import Database, Expression, Query, RawId, Test, Value

_CONFLICTS = {"40001", "40P01", "55P03"}  # concurrent update, deadlock, lock time-out
_CAUSES = {
    "22P02": "a column that the mapping reads as JSON holds something else",
    "23503": "a foreign key of an ignored table refuses the delete; map that table",
    "42501": "the role lacks a privilege on a mapped table, or row security hides rows from it",
    "53100": "the disk is full",
}
_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(["text", "varchar"], "text"),
    **dict.fromkeys(["int2", "int4", "int8"], "integer"),
    **dict.fromkeys(["timestamp", "timestamptz"], "time"),
    **dict.fromkeys(["json", "jsonb"], "json"),
    "uuid": "uuid",
    "bytea": "bytes",
}
_SPELLINGS = {
    "integer": re.compile(r"0|-?[1-9][0-9]{0,18}"),
    "uuid": re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
}
_SETTINGS = (
    "SET LOCAL row_security = off",  # fail rather than overlook feedback
    "SET LOCAL DateStyle = ISO",
    "SET LOCAL jit = off",
    "SET LOCAL work_mem = '128MB'",
    "SET LOCAL cursor_tuple_fraction = 1",
)
# The planner takes a batch's rows to be scattered, and would scan the table for each. They are
# neighbours, and a bitmap scan visits each of their pages once.
_BITMAP_SCANS = ("SET LOCAL enable_seqscan = off", "SET LOCAL enable_indexscan = off")
_INDEX_PREFIX = "governance_temporary_"
PART_PAGES = 8192

_PAGES = sa.text(
    "SELECT pg_relation_size(CAST(:table AS regclass)) / current_setting('block_size')::bigint"
)
_COLUMNS = """
SELECT relname, attname, typname, NOT attnotnull
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
WHERE relkind IN ('r', 'p') AND NOT relispartition AND attnum > 0 AND NOT attisdropped
  AND pg_table_is_visible(c.oid) AND relnamespace <> 'pg_catalog'::regnamespace
ORDER BY relname, attnum
"""
_NAMES = """ARRAY(
  SELECT attname::text FROM unnest({1}) WITH ORDINALITY AS k(number, place)
  LEFT JOIN pg_attribute ON attrelid = {0} AND attnum = number ORDER BY place
)"""
_INDEXES = f"""
SELECT relname, {_NAMES.format("indrelid", "indkey[0:indnkeyatts - 1]")}, indisunique, indisprimary
FROM pg_index JOIN pg_class c ON c.oid = indrelid
WHERE pg_table_is_visible(c.oid) AND indisvalid AND indpred IS NULL
"""
_FOREIGN_KEYS = f"""
SELECT CASE WHEN pg_table_is_visible(c.oid) THEN c.relname ELSE c.oid::regclass::text END,
  {_NAMES.format("conrelid", "conkey")},
  CASE WHEN pg_table_is_visible(r.oid) THEN r.relname ELSE r.oid::regclass::text END,
  {_NAMES.format("confrelid", "confkey")},
  CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT'
    WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END
FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_class r ON r.oid = confrelid
WHERE contype = 'f' AND conparentid = 0
"""
_TEMPORARY_INDEXES = f"""
SELECT oid::regclass::text FROM pg_class
WHERE relkind = 'i' AND starts_with(relname, '{_INDEX_PREFIX}') AND pg_table_is_visible(oid)
"""


class Postgres(Database):
    def __init__(self, label: str, url: sa.URL, *, vacuum: bool) -> None:
        require("psycopg", "postgres")
        defaults = {"connect_timeout": "10", "application_name": "governance"}
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
            # Any row that others change under a batch then fails it, even through a cascade.
            isolation_level="REPEATABLE READ",
            # A generic plan would search each list of ids from the start, for every row.
            connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
            poolclass=sa.NullPool,
            hide_parameters=True,
        )
        super().__init__(label, engine, vacuum=vacuum)
        self._own_transactions: list[int] = []
        self._vacuuming: Thread | None = None

    def explain(self, error: BaseException | None) -> GovernanceError:
        state = getattr(error, "sqlstate", None) or ""
        if state in _CONFLICTS:
            return Busy(f"{self.label}: another program holds a lock on a mapped table")
        if type(error).__name__ == "OperationalError" or state.startswith(("08", "57P")):
            return StoreError(
                f"{self.label}: no connection to PostgreSQL;"
                " check that it is running, and the URL's host, database, user and password"
            )
        cause = _CAUSES.get(state, f"PostgreSQL reports {type(error).__name__}")
        return StoreError(f"{self.label}: {cause}")

    def catalog(self) -> Catalog:
        catalog = Catalog()
        for table, column, declared, nullable in self.run(_COLUMNS):
            columns = catalog.tables.setdefault(table, TableInfo()).columns
            columns[column] = ColumnInfo(_FAMILIES.get(declared, "other"), nullable, declared)
        for table, names, unique, primary in self.run(_INDEXES):
            if info := catalog.tables.get(table):
                info.add_index(names, unique=unique)
                if primary:
                    info.primary_key = tuple(names)
        for table, names, referred, referred_names, action in self.run(_FOREIGN_KEYS):
            key = ForeignKey(table, tuple(names), referred, tuple(referred_names), action)
            catalog.foreign_keys.append(key)
        return catalog

    def stream_table(
        self, table: str, query_for: Callable[[Test], Query]
    ) -> Iterator[Sequence[Any]]:
        """The server reads the next pages while we go through the last, in one snapshot."""
        pages = self.connection.execute(_PAGES, {"table": self.quote(table)}).scalar_one()
        if pages <= PART_PAGES:  # or partitioned, with no pages of its own
            yield from super().stream_table(table, query_for)
            return
        place: Expression = sa.literal_column(f"{self.quote(table)}.ctid")
        starts = [place >= sa.text(f"'({page},0)'") for page in range(0, pages, PART_PAGES)]
        parts = [*(start & ~following for start, following in pairwise(starts)), starts[-1]]
        rows: Sequence[Sequence[Any]] = ()
        with ThreadPoolExecutor(1) as background:
            for part in parts:
                coming = background.submit(self._fetch, query_for(part))
                yield from rows
                rows = coming.result()
        yield from rows

    def _fetch(self, query: Query) -> Sequence[Sequence[Any]]:
        return self.run(query).all()

    def begin_reading(self) -> None:
        self._begin(database.WAITS[-1], "SET TRANSACTION READ ONLY")

    def begin_writing(self, guarded: Collection[str], wait: float) -> None:
        # The snapshot is taken by the first query, and so after these locks are granted.
        locks = (f"LOCK {self.quote(name)} IN SHARE ROW EXCLUSIVE MODE" for name in guarded)
        self._begin(wait, *_BITMAP_SCANS, *locks)
        self._own_transactions.append(self._transaction("pg_current_xact_id()"))

    def _begin(self, wait: float, *statements: str) -> None:
        self.run(
            "; ".join([*_SETTINGS, f"SET LOCAL lock_timeout = {wait * 1000:.0f}", *statements])
        )

    def moment(self) -> int:
        """The oldest transaction that was still running."""
        return self._transaction("pg_snapshot_xmin(pg_current_snapshot())")

    def _transaction(self, expression: str) -> int:
        return int(self.run(f"SELECT {expression}::text").scalar_one())

    def written_since(self, moment: int, table: sa.TableClause) -> Test | None:
        since = range(moment, self._transaction("pg_snapshot_xmax(pg_current_snapshot())"))
        if len(since) == sum(own in since for own in self._own_transactions):
            return None
        writer: Expression = sa.literal_column(f"{self.quote(table.name)}.xmin")
        return sa.func.age(writer) <= sa.func.age(sa.literal_column(f"'{moment % 2**32}'::xid"))

    def extract(self, column: Value, keys: Sequence[str]) -> Value:
        found = column.sql if column.family == "json" else sa.cast(column.sql, JSON)
        for place, key in enumerate(keys, 1):
            step = found.op("->>" if place == len(keys) else "->")
            found = step(sa.literal(int(key) if key.isdecimal() else key)).self_group()
        return Value(found, "text")

    def without(self, document: Expression, keys: Sequence[str]) -> Expression:
        return sa.cast(document, JSONB).op("#-")(sa.literal(list(keys), ARRAY(sa.Text)))

    def as_id(self, value: Value) -> Expression:
        if value.family == "bytes":
            return sa.func.encode(value.sql, "hex")
        return sa.cast(value.sql, sa.Text).collate("C")

    def among(self, value: Value, ids: Collection[RawId]) -> Test:
        texts = [str(raw) for raw in ids]
        if spelling := _SPELLINGS.get(value.family):  # others cannot be here, and would not parse
            texts = list(filter(spelling.fullmatch, texts))
        if value.family == "integer":
            numbers = [number for number in map(int, texts) if abs(number) < 2**63]
            return value.sql == sa.any_(sa.literal(numbers, ARRAY(sa.BigInteger)))
        compared = value.sql if value.family in ("text", "uuid") else self.as_id(value)
        return compared == sa.any_(sa.literal(_array(texts), sa.types.NullType()))

    def prepare(self, enforced: Sequence[ForeignKey], declared: Sequence[ForeignKey]) -> None:
        """Index bare foreign keys for a while: each would cost a scan for every deleted row."""
        with self.reading():
            tables = self.catalog().tables
        for key in declared:
            if key.table in tables and tables[key.table].indexed.isdisjoint(key.columns):
                # Only the table's owner may. Anyone else gets the same result, slowly.
                with suppress(Busy, StoreError), self._outside_transactions() as connection:
                    connection.exec_driver_sql(
                        f"CREATE INDEX CONCURRENTLY {_INDEX_PREFIX}{secrets.token_hex(4)} ON"
                        f" {self.quote(key.table)} ({', '.join(map(self.quote, key.columns))})"
                    )

    def start_clean_up(self, tables: Collection[str]) -> bool:
        if self._vacuuming and self._vacuuming.is_alive():
            return False

        def vacuum() -> None:
            with suppress(Busy, StoreError):  # `clean_up` tries again, and reports
                self._vacuum(tables)

        self._vacuuming = Thread(target=vacuum, daemon=True)
        self._vacuuming.start()
        return True

    def clean_up(self, tables: Collection[str]) -> list[str]:
        if self._vacuuming:
            self._vacuuming.join()
        try:
            with self._outside_transactions() as connection:
                for index in connection.exec_driver_sql(_TEMPORARY_INDEXES).scalars().all():
                    connection.exec_driver_sql(f"DROP INDEX CONCURRENTLY {index}")
            self._vacuum(tables)
        except (Busy, StoreError) as error:
            return [f"{error}, so the clean-up is not finished; sweep again"]
        return []

    def _vacuum(self, tables: Collection[str]) -> None:
        if self.vacuum and tables:
            # Truncating would lock writers out; a locked table is being vacuumed already.
            names = ", ".join(map(self.quote, tables))
            with self._outside_transactions() as connection:
                connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {names}")

    @contextmanager
    def _outside_transactions(self) -> Iterator[sa.Connection]:
        with self.errors(), self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(f"SET lock_timeout = {database.WAITS[-1] * 1000:.0f}")
            yield connection


def _array(texts: Iterable[str]) -> str:
    """An array literal. The driver takes longer to make one than the server takes to use it."""
    escaped = [text.replace("\\", "\\\\").replace('"', '\\"') for text in texts]
    return '{"' + '","'.join(escaped) + '"}' if escaped else "{}"
