"""A SQLite file as documents: each row, with its table's name and the ids that it refers to."""

import base64
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from governance.containers.base import (
    MAX_DOCUMENT_BYTES,
    OMIT,
    BadFile,
    Block,
    Edit,
    Unreadable,
)
from governance.containers.cells import Row
from governance.containers.sqlite_copy import Rows, SqliteWriter, stored_value
from governance.containers.sqlite_schema import Schema, Table, quoted
from governance.formats.catalog import Catalog, RecordType
from governance.formats.encodings import Binary
from governance.formats.jsontext import dumps

NOT_EDITABLE = "a SQLite file is not rewritten as a file; configure it as a database store"
TABLE, JOINED = "@table", "@joined"


class SqliteFile:
    """`source` is the file's path, by which its write-ahead log is found, or else its bytes."""

    def __init__(self, source: Path | bytes, catalog: Catalog, block_bytes: int) -> None:
        self._source, self._catalog, self._block_bytes = source, catalog, block_bytes
        with self._connected() as database:
            self.schema = Schema.read(database)

    def writer(self, stream: IO[bytes]) -> SqliteWriter:
        return SqliteWriter(stream, self.schema)

    def blocks(self) -> Iterator[Block]:
        with self._connected() as database:
            database.execute("BEGIN")  # all tables as of one moment
            firsts = {t: next(self._rows(database, t), None) for t in self.schema.tables.values()}
            wanted = _tables_of_logs({t: self._kind(t, first) for t, first in firsts.items()})
            for table in filter(firsts.get, firsts):
                if table in wanted:
                    yield from self._blocks(database, table)
                else:
                    cause = f'no profile knows the table "{table.name}", so it is left empty'
                    yield SqliteBlock(table, [Unreadable(cause)], [0], 1)

    def _kind(self, table: Table, row: Row | None) -> RecordType | None:
        """Even an empty table tells by its columns whose database this is."""
        return self._catalog.top.pick(row or {column.name: 0 for column in table.columns})

    def _blocks(self, database: sqlite3.Connection, table: Table) -> Iterator[Block]:
        rows: list[Any] = []
        sizes: list[int] = []
        first, total = 1, 0
        for row in self._rows(database, table):
            rows.append(row)
            sizes.append(sum(len(cell) if isinstance(cell, str) else 8 for cell in row.values()))
            if (total := total + sizes[-1]) >= self._block_bytes:
                yield SqliteBlock(table, rows, sizes, first)
                first, rows, sizes, total = first + len(rows), [], [], 0
        if rows:
            yield SqliteBlock(table, rows, sizes, first)

    def _rows(self, database: sqlite3.Connection, table: Table) -> Iterator[Row]:
        names = [column.name for column in table.columns]
        joins, borrowed = self.schema.joins(table)
        selected = [f"t.{quoted(name)}" for name in names] + [sql for _, _, sql in borrowed]
        query = f"SELECT {', '.join(selected)} FROM {quoted(table.name)} AS t {joins}"
        for cells in database.execute(query):
            row = dict(zip(names, map(_plain, cells), strict=False))
            row[TABLE] = table.name
            for (parent, name, _), cell in zip(borrowed, cells[len(names) :], strict=True):
                if cell is not None:
                    row.setdefault(JOINED, {}).setdefault(parent, {}).setdefault(name, _plain(cell))
            yield row

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(_connect(self._source)) as database:
                database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_DOCUMENT_BYTES)
                yield database
        except (sqlite3.Error, UnicodeDecodeError) as error:  # its message may quote a cell
            code = getattr(error, "sqlite_errorname", "text that is not UTF-8")
            raise BadFile(f"the SQLite file cannot be read ({code})") from None


def _connect(source: Path | bytes) -> sqlite3.Connection:
    if isinstance(source, Path):
        # SQLite makes its working files even to read, and a folder may not allow that.
        frozen = not os.access(source.parent, os.W_OK) and not Path(f"{source}-wal").exists()
        return sqlite3.connect(f"{source.as_uri()}?mode=ro&immutable={frozen:d}", uri=True)
    database = sqlite3.connect(":memory:")
    database.deserialize(source[:18] + b"\x01\x01" + source[20:])  # memory has no write-ahead log
    return database


def _tables_of_logs(kinds: Mapping[Table, RecordType | None]) -> set[Table]:
    """In a platform's database, a table that merely has the usual names holds logins or keys."""
    known = {table: kind for table, kind in kinds.items() if kind}
    platforms = {k.profile.name for k in known.values() if not (k.profile.fallback or k.envelope)}
    wanted = {
        table
        for table, kind in known.items()
        if (kind.profile.name in platforms if platforms else kind.profile.fallback)
    }
    return wanted or set(kinds)


def _plain(cell: Any) -> Any:
    if type(cell) is not bytes:
        return cell
    return Binary(base64.b64encode(cell).decode())


@dataclass
class SqliteBlock:
    table: Table
    rows: list[Any] = field(repr=False)
    row_sizes: list[int]
    first: int

    @property
    def size(self) -> int:
        return sum(self.row_sizes)

    def content(self) -> bytes:
        return dumps(self.rows)

    def documents(self) -> list[Any]:
        return self.rows

    def sizes(self) -> list[int]:
        return self.row_sizes

    def line_of(self, index: int) -> int:
        return self.first + index

    def render(self, documents: Sequence[Any]) -> Rows:
        rows = [
            [
                stored_value(column, new.get(column.name), old[column.name])
                for column in self.table.columns
            ]
            for new, old in zip(documents, self.rows, strict=True)
            if new is not OMIT
        ]
        return Rows(self.table, rows)

    def edited(self, edits: Mapping[int, Edit]) -> Rows:
        raise BadFile(NOT_EDITABLE)
