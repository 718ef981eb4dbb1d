import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from governance.containers.base import BadFile
from tests.containers.support import edited, opened
from tests.support import SAMPLES, run

MADE = SAMPLES / "phoenix" / "made-phoenix.db"


@pytest.fixture
def database():
    with closing(sqlite3.connect(shutil.copyfile(MADE, "in.db"), isolation_level=None)) as opened:
        yield opened


def exported(*options, role="external", expect=0):
    result = run("sanitize", "in.db", "--role", role, "-o", "out.db", *options, expect=expect)
    new = sqlite3.connect("out.db")
    assert new.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert new.execute("PRAGMA foreign_key_check").fetchall() == []
    return new, result


def count(database, table):
    return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_a_role_that_keeps_everything_gets_every_row(database):
    assert list(exported(role="admin")[0].iterdump()) == list(database.iterdump())


def test_an_index_into_the_attributes_still_works(database):
    user = "json_extract(attributes, '$.user.id')"
    database.execute(f"CREATE INDEX by_user ON spans({user})")
    new, _ = exported()
    users = new.execute(f"SELECT DISTINCT {user} FROM spans INDEXED BY by_user WHERE {user} > ''")
    assert [id[:5] for (id,) in users] == ["user_"] * 3


def test_unknown_tables_and_free_pages_are_not_copied(database):
    database.executescript("""
        PRAGMA secure_delete = OFF;
        CREATE TABLE users(id INTEGER PRIMARY KEY, user_id, created_at, hash);
        INSERT INTO users VALUES (1, 'ann', '2026-01-01', 'LOGIN');
        CREATE VIEW everyone AS SELECT 'VIEWED';
        ALTER TABLE trace_annotations ADD reviewer_rowid REFERENCES users(id);
        UPDATE trace_annotations SET reviewer_rowid = 1;
        CREATE TABLE old AS SELECT 'DROPPED' AS text;
        DROP TABLE old;
    """)
    assert b"DROPPED" in Path("in.db").read_bytes()
    new, result = exported(role="admin", expect=3)
    assert '"users"' in result.err
    assert (count(new, "users"), count(new, "trace_annotations")) == (0, 1)
    assert not any(word in Path("out.db").read_bytes() for word in (b"LOGIN", b"VIEWED", b"DROP"))


def test_a_platform_without_traces_still_keeps_its_other_tables_to_itself(database):
    database.executescript("""
        PRAGMA foreign_keys = ON;
        DELETE FROM traces;
        CREATE TABLE api_keys AS SELECT 1 AS user_id, '2026-01-01' AS created_at;
    """)
    new, _ = exported(expect=3)
    assert (count(new, "api_keys"), count(new, "projects")) == (0, 1)


def test_rows_that_are_still_in_the_log_are_read(database):
    database.executescript("PRAGMA journal_mode = WAL; UPDATE spans SET status_code = 'FRESH'")
    assert b"FRESH" not in Path("in.db").read_bytes()
    assert exported()[0].execute("SELECT DISTINCT status_code FROM spans").fetchall() == [
        ("FRESH",)
    ]
    Path("logs").mkdir()
    for file in Path().glob("in.db*"):
        shutil.copy(file, "logs")
    run("sanitize", "logs", "--role", "external", "-o", "copy")
    assert {file.name for file in Path("copy").iterdir()} == {"in.db", "manifest.json"}


def test_a_selection_takes_whole_traces_with_their_annotations(database):
    new, _ = exported("--since", "2026-12-01T00:00:00Z")
    tables = ("traces", "spans", "trace_annotations", "span_annotations", "projects")
    assert [count(new, table) for table in tables] == [2, 8, 1, 0, 1]


def test_a_home_made_database_gets_placeholders_where_it_must():
    with closing(sqlite3.connect("in.db")) as database:
        database.executescript("""
            CREATE TABLE calls(trace_id, prompt, note TEXT NOT NULL, picture BLOB);
            INSERT INTO calls VALUES ('t', 'hello', 'private', x'ff00');
        """)
    assert exported()[0].execute("SELECT * FROM calls").fetchall() == [
        ("t", "[REDACTED]", "", None)
    ]


def test_a_database_is_not_edited_as_a_file():
    assert not opened(MADE.read_bytes()).editable
    with pytest.raises(BadFile, match="database store"):
        edited(MADE.read_bytes(), lambda row: None)
