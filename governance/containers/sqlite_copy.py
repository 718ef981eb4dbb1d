"""Builds a new SQLite file from rows, so that no page of the old one is ever copied."""

import base64
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from governance.containers.cells import cell_text
from governance.containers.sqlite_schema import Column, Schema, Table, quoted
from governance.errors import GovernanceError
from governance.formats.encodings import Binary


class Rows(NamedTuple):
    table: Table
    cells: list[list[Any]]


def stored_value(column: Column, value: Any, old: Any) -> Any:
    """A column that must be filled gets an empty value of its kind for one that was dropped."""
    if value is None and column.required:
        if "JSON" in column.type:
            return "[]" if str(old).startswith("[") else "{}"
        return "" if isinstance(old, str) else 0
    if type(value) is Binary:
        return base64.b64decode(value)
    return cell_text(value) if isinstance(value, dict | list) else value


class SqliteWriter:
    """It builds in a file that has no name, so a kill leaves nothing behind."""

    def __init__(self, stream: IO[bytes], schema: Schema) -> None:
        self._stream, self._schema = stream, schema
        descriptor, path = tempfile.mkstemp()
        self._file = os.fdopen(descriptor, "rb")
        self._database = sqlite3.connect(path)
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON")
        Path(path).unlink()
        with _refusals("its schema"):
            for statement in schema.statements:
                self._database.execute(statement)

    def write(self, rendered: Rows) -> None:
        table = rendered.table
        names = ", ".join(quoted(column.name) for column in table.columns)
        marks = ", ".join("?" * len(table.columns))
        with _refusals(f'the table "{table.name}"'):
            insert = f"INSERT INTO {quoted(table.name)} ({names}) VALUES ({marks})"
            self._database.executemany(insert, rendered.cells)

    def close(self) -> None:
        with self._file, closing(self._database), _refusals("its references"):
            while sum(map(self._cut_loose_ends, self._schema.tables.values())):
                pass
            self._database.commit()
            shutil.copyfileobj(self._file, self._stream)

    def _cut_loose_ends(self, table: Table) -> int:
        """Empty the references to rows that were left out, or else leave out what has them."""
        changed = 0
        required = {column.name.lower() for column in table.columns if column.required}
        for column, parent, key in table.references:
            if parent.lower() in self._schema.tables:
                name, own = quoted(table.name), quoted(column)
                action = (
                    f"DELETE FROM {name}"
                    if column.lower() in required
                    else f"UPDATE {name} SET {own} = NULL"
                )
                keys = f"SELECT {quoted(key)} FROM {quoted(parent)} WHERE {quoted(key)} NOT NULL"
                loose = f"{action} WHERE {own} NOT NULL AND {own} NOT IN ({keys})"
                changed += self._database.execute(loose).rowcount
        return changed


@contextmanager
def _refusals(what: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeEncodeError) as error:
        code = getattr(error, "sqlite_errorname", type(error).__name__)
        raise GovernanceError(
            f"the sanitized SQLite file cannot be built: {what} refuses what is written ({code})"
        ) from None
