"""What erasure and subject exports make of the rows that belong to no trace, or to a reviewer."""

import json
from pathlib import Path

import pytest
from databases import EVENTS, NEW, OLD, Db

from tests.support import run

ANN, BOB = "ann-7c1", "ann-7c12"
FUTURE = "2099-01-01T00:00:00Z"


def erase(*options: str, user: str = ANN, expect: int = 0) -> list[str]:
    done = run("subject", "erase", "--user", user, "--apply", "--json", *options, expect=expect)
    return done.json["problems"]


def configure(db: Db, tables: dict) -> None:
    config = {"stores": {"db": {"url": db.url, "tables": tables}}}
    Path("governance.yaml").write_text(json.dumps(config))
    run("init")


@pytest.fixture
def chats(db: Db) -> Db:
    db.run(
        "CREATE TABLE chats (id integer PRIMARY KEY, user_id text, created_at timestamptz)",
        "CREATE TABLE traces (id text PRIMARY KEY, time text, chat_id integer REFERENCES chats)",
    )
    db.add("chats", (1, ANN, NEW), (2, ANN, NEW), (3, BOB, NEW), (4, BOB, NEW))
    db.add("traces", ("hers", NEW, 1), ("his", NEW, 3))
    run("init", db.url)
    return db


def test_session_rows_go_whether_or_not_they_had_a_trace(chats: Db) -> None:
    erase()
    assert chats.column("chats", "id") == [3, 4]
    chats.add("chats", (5, ANN, FUTURE))
    run("sweep", "--apply", "--now", "2027-01-01")
    assert chats.column("chats", "id") == [3, 4, 5]


def test_a_session_row_goes_after_the_remarks_on_it(db: Db) -> None:
    db.run(
        "CREATE TABLE chats (id text PRIMARY KEY, user_id text, org text)",
        "CREATE TABLE votes (chat text REFERENCES chats)",
    )
    db.create_events()
    db.add("chats", ("session-4f9a2c71", ANN, "a"), ("session-4f9a2c72", ANN, "b"))
    db.add("votes", ("session-4f9a2c71",), ("session-4f9a2c72",))
    chats = {"kind": "sessions", "session": "id", "user": "user_id", "tenant": "org"}
    configure(db, EVENTS | {"chats": chats, "votes": {"kind": "feedback", "session": "chat"}})
    erase("--tenant", "a", expect=3)
    erase("--tenant", "a", "--include-unsure")
    assert db.column("chats", "id") == db.column("votes", "chat") == ["session-4f9a2c72"]


def test_a_hold_defers_the_session_rows_too(chats: Db) -> None:
    hold = run("hold", "add", "--user", ANN, "--reason", "case 7").out.strip()
    erase(expect=3)
    assert chats.column("chats", "id") == [1, 2, 3, 4]
    run("hold", "release", hold)
    run("sweep", "--apply", "--now", "2027-01-01")
    assert chats.column("chats", "id") == [3, 4]


def test_every_other_column_with_the_id_is_reported(db: Db) -> None:
    db.create_events(("a", NEW, ANN), ("b", NEW, BOB, json.dumps({"cc": ANN})))
    db.run('CREATE TABLE "order" (buyer text, details jsonb, remark text)')
    db.add('"order"', (ANN, json.dumps({"for": [ANN]}), BOB), (BOB, "{}", f'"{ANN.upper()}"'))
    configure(db, EVENTS)
    unexported = run("subject", "export", "--user", ANN, expect=3).err
    assert "events.body" in unexported and "order.buyer" in unexported
    assert "events.uid" not in unexported
    places = sorted(problem.split()[2] for problem in erase(expect=3))
    assert places == ["events.body", "order.buyer", "order.details"]
    assert len(db.column('"order"', "buyer")) == 2
    assert "order.buyer" in run("subject", "erase", "--user", ANN, expect=2).err


def test_a_number_counts_only_in_a_column_that_is_named_for_users(db: Db) -> None:
    db.create_events(("a", NEW, "4821"))
    db.run(
        "CREATE TABLE users (id integer PRIMARY KEY)",
        "CREATE TABLE bills (id integer PRIMARY KEY, cents integer, user_id integer)",
    )
    db.add("users", (4821,))
    db.add("bills", (4821, 4821, 4821))
    configure(db, EVENTS)
    places = sorted(problem.split()[2] for problem in erase(user="4821", expect=3))
    assert places == ["bills.user_id", "users.id"]


def test_rows_with_only_a_session_of_theirs(db: Db) -> None:
    hers, his = "session-4f9a2c71", "session-4f9a2c72"
    staying = [("b", NEW, BOB, his), (None, NEW, None, his)]
    db.create_events(
        ("a", NEW, ANN, hers), ("c", NEW, None, hers), (None, NEW, None, hers), *staying
    )
    configure(db, {"events": EVENTS["events"] | {"session": "body"}})
    exported = run("subject", "export", "--user", ANN, "--include-unsure", expect=3).json
    assert len(exported["conversations"][0]["records"]) == 3
    erase(expect=3)
    assert len(db.rows("SELECT * FROM events")) == 4
    erase("--include-unsure")
    assert db.rows("SELECT * FROM events") == staying


@pytest.fixture
def owned(db: Db) -> Db:
    """Each run names its own user, if any, and each chat its owner."""
    db.run("CREATE TABLE chats (id text PRIMARY KEY, owner text)")
    db.create_events()
    db.add("chats", ("his", BOB), ("his too", BOB), ("hers", ANN))
    chats = {"kind": "sessions", "session": "id", "user": "owner"}
    configure(db, {"events": EVENTS["events"] | {"session": "body"}, "chats": chats})
    return db


def test_a_session_that_someone_else_owns_is_never_theirs(owned: Db) -> None:
    his = ("b", NEW, None, "his")
    hers = [("a", NEW, ANN, "his"), ("c", NEW, ANN, "his too"), ("d", NEW, None, "hers")]
    owned.add("events", his, *hers)
    run("subject", "export", "--user", ANN, "--include-unsure")
    erase("--include-unsure")
    assert owned.rows("SELECT * FROM events") == [his]
    assert sorted(owned.column("chats", "id")) == ["his", "his too"]


def test_a_hold_on_its_owner_keeps_a_session_from_a_sweep(owned: Db) -> None:
    his = ("b", OLD, None, "his")
    owned.add("events", his, ("a", OLD, ANN, "his too"), ("c", OLD, ANN, "hers"))
    run("hold", "add", "--user", BOB, "--reason", "case 7")
    run("sweep", "--apply", "--now", "2027-01-01")
    assert owned.rows("SELECT * FROM events") == [his]
    assert sorted(owned.column("chats", "id")) == ["his", "his too"]


def test_a_subject_export_has_no_reviewers_words(db: Db) -> None:
    db.run(
        "CREATE TABLE runs (trace_id text, time text, uid text, body text, who text, why text)",
        "CREATE TABLE votes (trace_id text, stars integer, who text, why text)",
    )
    db.add("runs", ("a", NEW, ANN, "Her question", BOB, "Inline by him"))
    db.add("runs", ("b", NEW, BOB, "Asked by him", None, None))
    db.add(
        "votes", ("a", 2, BOB, "Vote by him"), ("a", 3, ANN, "Her vote"), ("b", 4, ANN, "Her 2nd")
    )
    runs = {"trace": "trace_id", "time": "time", "user": "uid", "feedback": "why"}
    votes = {"kind": "feedback", "trace": "trace_id", "author": "who"}
    configure(db, {"runs": runs | {"author": "who", "text": "why"}, "votes": votes})
    exported = run("subject", "export", "--user", ANN).out
    assert all(own in exported for own in ("Her question", "Her vote", "Her 2nd", '"stars": 2'))
    assert "by him" not in exported and BOB not in exported
