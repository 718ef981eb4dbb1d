"""The SQLite file that holds the registers."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from governance.errors import Busy, StoreError
from governance.state.files import check_version, damaged, owner_only

VERSION = 1

# Ids are fingerprints, every BLOB is encrypted, and a `note` column refers to `notes`.
_TABLES = """
CREATE TABLE status (revision INTEGER NOT NULL, needs_vacuum INTEGER NOT NULL);
INSERT INTO status VALUES (0, 0);
CREATE TABLE notes (ref TEXT PRIMARY KEY, text BLOB NOT NULL);
CREATE TABLE holds (
    id TEXT PRIMARY KEY, reason_note TEXT NOT NULL, user TEXT, trace TEXT, session TEXT,
    since REAL, until REAL, added REAL NOT NULL, released REAL
);
CREATE TABLE signals (
    kind TEXT NOT NULL, trace TEXT NOT NULL, span TEXT, author TEXT, time REAL NOT NULL,
    trace_id BLOB NOT NULL, verdict BLOB NOT NULL, text BLOB, revision INTEGER NOT NULL
);
CREATE INDEX signals_by_trace ON signals (trace);
CREATE TABLE exports (
    id TEXT PRIMARY KEY, time REAL NOT NULL, role TEXT NOT NULL, recipient_note TEXT,
    purpose_note TEXT, output_note TEXT NOT NULL, delete_by REAL, manifest_hash TEXT,
    policy_hash TEXT, key_id TEXT, subjects INTEGER NOT NULL, deleted REAL
);
CREATE TABLE export_subjects (
    export TEXT NOT NULL, user TEXT NOT NULL, PRIMARY KEY (export, user)
) WITHOUT ROWID;
CREATE TABLE erasures (id TEXT PRIMARY KEY, user TEXT NOT NULL, tenant BLOB, at REAL NOT NULL);
CREATE TABLE erased_traces (trace TEXT PRIMARY KEY, request TEXT NOT NULL) WITHOUT ROWID;
"""
_SETTINGS = "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY;"


class Database:
    """Each use opens its own connection, so threads and forked processes share nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        os.close(owner_only(self.path, os.O_CREAT))
        with self._connect() as connection:
            if not _version(connection):
                connection.executescript(f"BEGIN;{_TABLES}PRAGMA user_version = {VERSION};COMMIT;")

    def check(self) -> None:
        """Lost registers must never read as "no holds"."""
        if not self.path.is_file():
            raise damaged(self.path)
        with self._connect() as connection:
            if not _version(connection):
                raise damaged(self.path)
            check_version(self.path, _version(connection), VERSION)

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._connect() as connection:
            return connection.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def revision(self) -> int:
        return int(self.rows("SELECT revision FROM status")[0][0])

    def vacuum_if_needed(self) -> None:
        """`secure_delete` misses the copies that rows leave behind when pages are rearranged."""
        with self._connect() as connection:
            if connection.execute("SELECT needs_vacuum FROM status").fetchall()[0][0]:
                connection.executescript("VACUUM; UPDATE status SET needs_vacuum = 0;")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode=rw"
        try:
            connection = sqlite3.connect(address, uri=True, timeout=60, isolation_level=None)
            with closing(connection):
                connection.executescript(_SETTINGS)
                yield connection
        except sqlite3.DatabaseError as error:
            is_busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            raise (Busy if is_busy else StoreError)(f"cannot use {self.path}: {error}") from None


def insert(connection: sqlite3.Connection, table: str, **row: object) -> None:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", tuple(row.values()))


def next_revision(connection: sqlite3.Connection) -> int:
    """Tell sweeps that the holds or signals have changed."""
    connection.execute("UPDATE status SET revision = revision + 1")
    return int(connection.execute("SELECT revision FROM status").fetchall()[0][0])


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchall()[0][0])
