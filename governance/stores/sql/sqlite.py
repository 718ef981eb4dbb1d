"""SQLite: one writer at a time, and deleted bytes that linger until the file is rebuilt."""

import json
import re
import sqlite3
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from governance.errors import Busy, GovernanceError, StoreError
from governance.stores.sql import database
from governance.stores.sql.catalog import Catalog, ColumnInfo, Family, ForeignKey, TableInfo
from governance.stores.sql.database import Database, Expression, RawId, Test, Value

_CAUSES = {
    "SQLITE_CANTOPEN": "cannot be opened; check its path and permissions",
    "SQLITE_CONSTRAINT": "has a constraint or trigger that refuses the change",
    "SQLITE_CORRUPT": "is damaged",
    "SQLITE_FULL": "or the temporary folder is on a full disk",
    "SQLITE_IOERR": "cannot be read or written; check the disk",
    "SQLITE_NOTADB": "is not a SQLite database",
    "SQLITE_READONLY": "or its folder is read-only",
}
_FAMILIES: dict[str, Family] = {
    "INT": "integer",
    "CHAR|CLOB|TEXT": "text",
    "BLOB": "bytes",
    "JSON": "json",
}


class Sqlite(Database):
    pause = 0.11  # a writer that was turned away tries again every 0.1 seconds

    def __init__(self, label: str, path: Path, *, vacuum: bool) -> None:
        self.path = path
        # On disk from before the first delete until its bytes are gone, so it outlives a kill.
        self._unclean = path.with_name(f"{path.name}-unclean")
        engine = sa.create_engine(
            "sqlite://", creator=self._connect, poolclass=sa.NullPool, hide_parameters=True
        )
        super().__init__(label, engine, vacuum=vacuum)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",  # never creates the file
            uri=True,
            timeout=database.WAITS[-1],
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA cache_size = -131072")  # a batch that spills locks readers out
        return connection

    def explain(self, error: BaseException | None) -> GovernanceError:
        name = getattr(error, "sqlite_errorname", "text that is not UTF-8")
        code = "_".join(name.split("_")[:2])
        if code in ("SQLITE_BUSY", "SQLITE_LOCKED"):
            return Busy(f"{self.label}: {self.path} is locked by another program")
        return StoreError(f"{self.label}: {self.path} {_CAUSES.get(code, f'failed with {name}')}")

    def catalog(self) -> Catalog:
        tables = self.run(
            "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
            " AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
        ).all()
        catalog = Catalog({name: self._describe(name, sql) for name, sql in tables})
        by_lower_case = {name.lower(): name for name in catalog.tables}
        for name in catalog.tables:
            for _, parts in groupby(self._pragma("foreign_key_list", name), lambda row: row.id):
                _, _, tables_to, columns, columns_to, _, actions, _ = zip(*parts, strict=True)
                if referred := by_lower_case.get(tables_to[0].lower()):
                    info = catalog.tables[referred]
                    spelled = {column.lower(): column for column in info.columns}
                    named = tuple(spelled.get(to.lower(), to) for to in columns_to if to)
                    catalog.foreign_keys.append(
                        ForeignKey(name, columns, referred, named or info.primary_key, actions[0])
                    )
        return catalog

    def _describe(self, name: str, sql: str) -> TableInfo:
        columns = self._pragma("table_xinfo", name)
        info = TableInfo(
            {row.name: ColumnInfo(_family(row.type), not row.notnull, row.type) for row in columns},
            tuple(row.name for row in sorted(columns, key=lambda row: row.pk) if row.pk),
            has_rowid=not re.search(r"WITHOUT\s+ROWID", sql, re.IGNORECASE)
            and all(row.name.lower() != "rowid" for row in columns),
        )
        info.add_index(list(info.primary_key), unique=True)
        for index in self._pragma("index_list", name):
            if not index.partial:
                columns = self._pragma("index_info", index.name)
                info.add_index([row.name for row in columns], unique=index.unique)
        return info

    def _pragma(self, pragma: str, name: str) -> Sequence[Any]:
        return self.connection.exec_driver_sql(f"SELECT * FROM pragma_{pragma}(?)", (name,)).all()

    def begin_reading(self) -> None:
        """No transaction: outside WAL mode, it would keep writers out for the whole read."""
        self._wait(database.WAITS[-1])

    def begin_writing(self, guarded: Collection[str], wait: float) -> None:
        self._wait(wait)
        self.run("BEGIN IMMEDIATE")
        self.run("PRAGMA defer_foreign_keys = ON")
        try:
            self._unclean.touch()
        except OSError as error:
            raise StoreError(f"{self.label}: {self._unclean}: {error.strerror}") from None

    def _wait(self, seconds: float) -> None:
        self.run(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")

    def moment(self) -> int:
        return int(self.run("PRAGMA data_version").scalar_one())

    def written_since(self, moment: int, table: sa.TableClause) -> Test | None:
        return None if self.moment() == moment else sa.true()

    def numbering(self) -> int:
        return int(self.run("PRAGMA schema_version").scalar_one())  # VACUUM raises it

    def extract(self, column: Value, keys: Sequence[str]) -> Value:
        document = sa.cast(column.sql, sa.Text)
        found = sa.func.json_extract(document, _json_path(keys))
        return Value(sa.case((sa.func.json_valid(document), found)), "text")

    def without(self, document: Expression, keys: Sequence[str]) -> Expression:
        return sa.func.json_remove(sa.cast(document, sa.Text), _json_path(keys))

    def as_id(self, value: Value) -> Expression:
        if value.family == "bytes":
            as_hex = sa.func.lower(sa.func.hex(value.sql))
            return sa.case((sa.func.typeof(value.sql) == "blob", as_hex), else_=value.sql)
        return value.sql.collate("BINARY")

    def among(self, value: Value, ids: Collection[RawId]) -> Test:
        listed = sa.select(sa.column("value", sa.types.NullType())).select_from(
            sa.func.json_each(json.dumps(list(ids)))
        )
        if value.family == "text":
            return self.as_id(value).in_(listed)
        # A numeric column would take "007" for 7. The result of a function converts nothing.
        return self.as_id(value).in_(listed) & sa.func.ifnull(self.as_id(value), None).in_(listed)

    def prepare(self, enforced: Sequence[ForeignKey], declared: Sequence[ForeignKey]) -> None:
        with self.reading():
            # Enforcing a key that has no index costs a scan for each deleted row.
            self.run(f"PRAGMA foreign_keys = {bool(enforced)}")
            self.run(f"PRAGMA secure_delete = {not self.vacuum}")

    def clean_up(self, tables: Collection[str]) -> list[str]:
        if not self._unclean.exists():
            return []
        try:
            with self.reading():
                self._drop_copies()
                if self.vacuum:
                    self.run("VACUUM")
                if self.run("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
                    raise Busy(f"{self.label}: another program is reading {self.path}")
        except (Busy, StoreError) as error:
            return [f"{error}, so bytes of deleted rows remain; the next sweep clears them"]
        self._unclean.unlink(missing_ok=True)
        return []

    def _drop_copies(self) -> None:
        """Full-text indexes and planner statistics keep words from rows that are gone."""
        for name, sql in self.run("SELECT name, sql FROM sqlite_master WHERE type = 'table'").all():
            if name == "sqlite_stat4":
                self.run("ANALYZE")
            elif re.match(r"CREATE VIRTUAL TABLE .* USING\s+fts[345]\b", sql, re.I | re.S):
                self.run(sa.table(name, sa.column(name)).insert().values({name: "optimize"}))


def _family(declared: str) -> Family:
    matching = (family for words, family in _FAMILIES.items() if re.search(words, declared.upper()))
    return next(matching, "other")


def _json_path(keys: Sequence[str]) -> str:
    return "$" + "".join(f"[{key}]" if key.isdecimal() else f'."{key}"' for key in keys)
