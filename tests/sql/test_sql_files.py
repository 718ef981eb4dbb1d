"""What stays in SQLite's files."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from databases import NEW, OLD, Db, sweep

from governance.errors import Busy, StoreError

MARKER = "zqxmarker"


def fill(db: Db, journal: str) -> None:
    db.run(f"PRAGMA journal_mode = {journal}")
    old = [(f"t{n}", OLD, MARKER, f"{MARKER} {n} " * (n % 900)) for n in range(0, 3000, 15)]
    db.create_events(*(row for one in old for row in (one, ("live", NEW, "ann", "stays"))))
    db.run("CREATE INDEX by_user ON events (uid)")


def marked_files(db: Db) -> list[str]:
    """Read by another process, since closing a file drops this one's locks on it."""
    found = subprocess.run(["grep", "-rl", MARKER, db.folder], capture_output=True, text=True)
    return found.stdout.split()


@pytest.mark.parametrize("journal", ["WAL", "DELETE", "PERSIST"])
def test_no_byte_of_a_deleted_row_stays(sqlite: Db, journal: str) -> None:
    fill(sqlite, journal)
    assert sweep(sqlite.store()).problems == []
    assert marked_files(sqlite) == []
    assert len(sqlite.column("events")) == 200
    assert sqlite.rows("PRAGMA journal_mode") == [(journal.lower(),)]
    assert not (sqlite.folder / "traces.db-unclean").exists()


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_control_a_plain_delete_leaves_them(sqlite: Db, journal: str) -> None:
    fill(sqlite, journal)
    sqlite.run("PRAGMA secure_delete = OFF", "DELETE FROM events WHERE trace_id <> 'live'")
    assert marked_files(sqlite)


def test_a_full_text_index_forgets_the_words_too(sqlite: Db) -> None:
    sqlite.create_events()
    sqlite.run(
        "CREATE VIRTUAL TABLE search USING fts5(trace_id, body)",
        "CREATE TRIGGER added AFTER INSERT ON events"
        " BEGIN INSERT INTO search VALUES (new.trace_id, new.body); END",
        "CREATE TRIGGER gone AFTER DELETE ON events"
        " BEGIN DELETE FROM search WHERE trace_id = old.trace_id; END",
    )
    sqlite.add("events", ("a", OLD, None, MARKER), ("b", NEW, None, "stays"))
    assert sweep(sqlite.store()).problems == []
    assert marked_files(sqlite) == []
    assert sqlite.rows("SELECT trace_id FROM search('stays')") == [("b",)]


@pytest.mark.usefixtures("impatient")
def test_a_reader_that_blocks_the_checkpoint_is_reported_and_the_next_run_finishes(sqlite) -> None:
    fill(sqlite, "WAL")
    with closing(sqlite3.connect(sqlite.folder / "traces.db")) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM events")
        (problem,) = sweep(sqlite.store()).problems
        assert "bytes of deleted rows remain" in problem and marked_files(sqlite)
        assert sqlite.store().recover() == [problem]
        reader.rollback()
        assert sqlite.store().recover() == []
        assert marked_files(sqlite) == []


@pytest.mark.usefixtures("impatient")
def test_a_reader_that_blocks_the_commit_makes_it_busy_and_no_lock_is_left(sqlite: Db) -> None:
    fill(sqlite, "DELETE")
    with closing(sqlite3.connect(sqlite.folder / "traces.db")) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM events")
        with pytest.raises(Busy):
            sweep(sqlite.store())
    sqlite.add("feedback", ("t0", "bob", ""))
    assert len(sqlite.column("events")) == 400


KILLED = """
import os, signal, sys
from pathlib import Path
import sqlalchemy as sa
from databases import Db, sweep

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def kill(connection, cursor, statement, *rest):
    if sys.argv[2] in statement:
        os.kill(os.getpid(), signal.SIGKILL)

sweep(Db(sys.argv[1], Path()).store())
"""


@pytest.mark.parametrize("statement", ['DELETE FROM "feedback"', "VACUUM", "wal_checkpoint"])
def test_after_a_kill_the_next_run_finishes(sqlite: Db, statement: str) -> None:
    fill(sqlite, "WAL")
    command = [sys.executable, "-c", KILLED, sqlite.url, statement]
    assert subprocess.run(command, cwd=Path(__file__).parent).returncode == -signal.SIGKILL
    assert marked_files(sqlite)
    store = sqlite.store()
    assert store.recover() == sweep(store).problems == []
    assert marked_files(sqlite) == []
    assert sqlite.column("events") == ["live"] * 200


def test_reading_changes_no_file(sqlite: Db) -> None:
    fill(sqlite, "WAL")
    sqlite.close()
    before = {path: path.read_bytes() for path in sqlite.folder.iterdir()}
    store = sqlite.store()
    assert list(store.read())
    store.close()
    assert {path: path.read_bytes() for path in sqlite.folder.iterdir()} == before


def test_a_missing_database_is_not_created(sqlite: Db) -> None:
    with pytest.raises(StoreError, match="cannot be opened"):
        list(sqlite.store().read())
    assert list(sqlite.folder.iterdir()) == []
