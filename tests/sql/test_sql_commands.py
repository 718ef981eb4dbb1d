"""From `init` to a receipt, through the command line."""

import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from databases import NEW, OLD, Db
from typer.testing import CliRunner

from governance.cli import app
from governance.stores.sql.store import SqlStore

SWEEP = ("sweep", "--now", "2027-01-01T00:00:00Z", "--json")


def governance(*arguments: str, exits: int = 0) -> str:
    result = CliRunner().invoke(app, arguments)
    code = getattr(result.exception, "exit_code", result.exit_code)
    assert code == exits, (result.output, result.exception)
    return result.stdout


def counts(*options: str, exits: int = 0) -> tuple[int, ...]:
    traces = json.loads(governance(*SWEEP, *options, exits=exits))["traces"]
    return tuple(traces[fate] for fate in ("deleted", "exempt", "held", "live"))


def before_deleting(monkeypatch: pytest.MonkeyPatch, arrival: Callable[[], object]) -> None:
    remove = SqlStore.remove

    def late(*arguments: Any) -> Any:
        arrival()
        return remove(*arguments)

    monkeypatch.setattr(SqlStore, "remove", late)


@pytest.mark.usefixtures("small_batches")
def test_exactly_the_expired_unrated_traces_go(db: Db) -> None:
    chance = random.Random(1)
    rows = [
        (f"{chance.randrange(80) + 1:032x}", NEW if n % 9 == 0 else OLD, "ann", f"row {n}")
        for n in range(300)
    ]
    rated = {row[0] for row in rows[:8]}
    db.create_events(*rows)
    db.add("feedback", *((trace.upper(), "bob", "Good") for trace in rated))
    live = {trace for trace, time, _, _ in rows if time == NEW}
    expected = (len({row[0] for row in rows} - rated - live), len(rated - live), 0, len(live))
    governance("init", db.url)
    assert counts() == expected and len(db.column("events")) == 300
    assert counts("--apply") == expected
    assert db.rows("SELECT * FROM events") == sorted(r for r in rows if r[0] in rated | live)
    governance("audit", "verify")


def test_the_phoenix_sample_leaves_its_known_survivors(sqlite: Db) -> None:
    shutil.copy(Path(__file__).with_name("made-phoenix.db"), "traces.db")
    governance("init", "traces.db")
    assert counts("--apply") == (3, 1, 0, 2)
    assert sqlite.column("traces", "id") == [2, 5, 6]
    assert sqlite.column("project_sessions", "id") == [2, 3]


def test_feedback_after_the_plan_keeps_the_trace_in_every_store(db: Db, monkeypatch) -> None:
    db.create_events(("a", OLD, "ann"), ("b", OLD, "ann"))
    other = Db("sqlite:///other.db", db.folder)
    other.create_events(("a", OLD, "ann"), ("b", OLD, "ann"))
    governance("init", other.url, db.url)
    before_deleting(monkeypatch, lambda: db.add("feedback", ("a", "bob", "Late")))
    assert counts("--apply") == (1, 1, 0, 0)
    assert db.column("events") == other.column("events") == ["a"]
    other.close()


def test_erasure_leaves_nothing_of_the_person_and_all_of_the_others(db: Db) -> None:
    me, theirs = "u-0042-7c", ("b", NEW, "u-0042-7cc", "Theirs")
    db.create_events(("a", NEW, me, "Mine"), ("a", NEW, None, "Reply"), theirs)
    db.add("feedback", ("a", "bob", "On mine"), ("b", me, "My words"))
    governance("init", db.url)
    governance("subject", "export", "--user", me, "-o", "mine")
    exported = "".join(path.read_text() for path in Path("mine").iterdir())
    assert "Mine" in exported and "Reply" in exported and "Theirs" not in exported
    shutil.rmtree("mine")
    governance("subject", "erase", "--user", me, "--apply")
    assert db.rows("SELECT * FROM events") == [theirs]
    assert db.rows("SELECT * FROM feedback") == [("b", None, None)]
    db.close()
    stored = b"".join(path.read_bytes() for path in db.folder.rglob("*") if path.is_file())
    assert me.encode() not in stored.replace(b"u-0042-7cc", b"") and b"My words" not in stored


def test_a_database_that_cannot_be_read_stops_the_others(sqlite: Db) -> None:
    sqlite.create_events(("a", OLD, "ann"))
    shutil.copy("traces.db", "gone.db")
    governance("init", "traces.db", "gone.db")
    Path("gone.db").unlink()
    governance(*SWEEP, "--apply", exits=3)
    assert sqlite.column("events") == ["a"] and not Path("gone.db").exists()


@pytest.mark.usefixtures("impatient")
def test_a_locked_database_exits_as_busy(db: Db) -> None:
    db.create_events(("a", OLD, "ann"))
    governance("init", db.url)
    with db.engine.connect() as application:
        application.exec_driver_sql("INSERT INTO feedback VALUES ('z', 'bob', '')")
        governance(*SWEEP, "--apply", exits=4)
    assert counts("--apply") == (1, 0, 0, 0)
