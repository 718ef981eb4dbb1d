import json
import os
import shutil
from pathlib import Path
from typing import Any

import pytest
import yaml
from databases import NEW, OLD, Db, sweep

from governance.errors import GovernanceError
from governance.stores.sql.mapping import SqlSource
from governance.stores.sql.propose import propose
from governance.stores.sql.store import SqlStore
from governance.yamlfile import parse_yaml


def load(text: str) -> SqlSource:
    source = parse_yaml(text.encode(), "governance.yaml")
    return source.validate(SqlSource, source.data)


def proposed(db: Db) -> dict[str, Any]:
    """The tables of a proposal that is complete, after sweeping with it."""
    proposal = propose(db.url, db.folder)
    assert proposal.todo == []
    db.stores.append(store := SqlStore("db", load(proposal.yaml), db.folder))
    assert sweep(store).problems == store.doubts(set()) == []
    return yaml.safe_load(proposal.yaml).get("tables")


def event(trace: str, time: str) -> tuple[str]:
    content = {"event_name": "user_request", "payload": {"session_rid": "s"}}
    return (json.dumps({"time": time, "uid": "ann", "traceId": trace, "content": content}),)


def rating(trace: str) -> tuple[str]:
    head = {"eventType": "LlmFeedbackMessage", "timestamp": 1767225600000}
    return (json.dumps({**head, "trace_id": trace, "rating": 0, "message": "Noted"}),)


def test_plain_columns(db: Db) -> None:
    db.create_events(("a", OLD, "ann"), ("b", OLD, "bob"))
    db.add("feedback", ("b", "bob", "Good"))
    db.run("CREATE TABLE users (id text PRIMARY KEY, created_at text)")
    assert proposed(db) == {
        "events": {"trace": "trace_id", "time": "time", "user": "uid"},
        "feedback": {"kind": "feedback", "trace": "trace_id", "author": "author", "text": "note"},
    }
    assert db.column("events") == ["b"]


def test_one_json_column(db: Db) -> None:
    db.run("CREATE TABLE logs (line jsonb)", "CREATE TABLE feedback (line text)")
    db.add("logs", event("a", OLD), event("b", OLD), event("c", NEW))
    db.add("feedback", rating("b"))
    assert proposed(db)["logs"] == {
        "trace": "line.traceId",
        "time": "line.time",
        "user": "line.uid",
        "session": "line.content.payload.session_rid",
    }
    assert sorted(facts.trace for facts in db.stores[-1].read()) == ["b", "b", "c"]


def test_feedback_loaded_into_the_same_table_as_the_events(db: Db) -> None:
    db.run("CREATE TABLE raw (line jsonb)")
    db.add("raw", event("a", OLD), event("b", OLD), rating("b"))
    assert proposed(db)["raw"]["feedback_rows"] == {"line.eventType": ["LlmFeedbackMessage"]}
    assert [(f.trace, f.remark) for f in sorted(db.stores[-1].read(), key=lambda f: f.remark)] == [
        ("b", False),
        ("b", True),
    ]


@pytest.mark.parametrize("declared", [True, False])
def test_a_traces_table_with_children_and_sessions(db: Db, declared: bool) -> None:
    def to(table: str) -> str:
        return f"REFERENCES {table}" if declared else ""

    db.run(
        "CREATE TABLE conversations (id text PRIMARY KEY, user_id text)",
        "CREATE TABLE traces (id text PRIMARY KEY, created_at timestamptz, updated_at timestamptz,"
        f" conversation_id text {to('conversations')})",
        f"CREATE TABLE spans (id integer PRIMARY KEY, trace_id text {to('traces')})",
        f"CREATE TABLE scores (span_id integer {to('spans')}, source text)",
    )
    db.add("conversations", ("c1", "ann"), ("c2", "bob"))
    db.add("traces", ("a", OLD, NEW, "c1"), ("b", OLD, NEW, "c2"))
    db.add("spans", (1, "a"), (2, "b"))
    db.add("scores", (1, "LLM"), (2, "HUMAN"))
    assert proposed(db)["traces"]["user"] == "conversation_id -> conversations.user_id"
    assert db.column("traces", "id") == db.column("spans") == ["b"]
    assert db.column("conversations", "id") == ["c2"]


def test_a_row_number_is_not_taken_for_a_trace_id(sqlite: Db) -> None:
    sqlite.run(
        "CREATE TABLE traces (id integer PRIMARY KEY, trace_id text, time text)",
        "CREATE TABLE feedback (trace_id integer, rating integer)",
    )
    sqlite.add("traces", (1, "a", OLD), (2, "b", OLD))
    sqlite.add("feedback", (2, 0))
    assert proposed(sqlite)["feedback"]["parent"] == {"trace_id": "traces.id"}
    assert sqlite.column("traces") == ["b"]


def test_ratings_in_the_row_and_votes_on_a_response(sqlite: Db) -> None:
    sqlite.run(
        "CREATE TABLE calls (requestId, ts, responseId, thumbs_up, user_feedback)",
        "CREATE TABLE votes (response_id, up)",
    )
    rows = [("a", "r1", 0, None), ("b", "r2", None, "Slow"), ("c", "r3", None, None)]
    sqlite.add("calls", *((id, OLD, *rest) for id, *rest in [*rows, ("d", "r4", None, None)]))
    sqlite.add("votes", ("r3", 1))
    proposed(sqlite)
    assert sqlite.column("calls", "requestId") == ["a", "b", "c"]


def test_a_shipped_mapping_is_recognised(sqlite: Db) -> None:
    shutil.copy(Path(__file__).with_name("made-phoenix.db"), sqlite.folder / "traces.db")
    proposal = propose("sqlite:///traces.db", sqlite.folder)
    assert proposal.yaml == "url: sqlite:///traces.db\nmapping: phoenix\n"


@pytest.mark.parametrize(
    ("table", "asked"),
    [
        ("invoices (trace_id, created_at)", "tables.invoices.kind"),
        ("ratings (about, stars)", "tables.ratings.trace"),
        ("steps (trace_id, shown)", "tables.steps.time"),
        ("votes (message_id)", "tables.events.aliases"),
        ("votes (thread_id)", "tables.events.session"),
        ("votes (request_id)", "tables.votes.trace"),
        ("tool_calls (run_id, time)", "tables.tool_calls.trace"),
    ],
)
def test_what_cannot_be_told_does_not_validate(sqlite: Db, table: str, asked: str) -> None:
    sqlite.create_events(("a", OLD))
    sqlite.run(f"CREATE TABLE {table}")
    proposal = propose(sqlite.url, sqlite.folder)
    assert [todo.split(":")[0] for todo in proposal.todo] == [asked]
    assert proposal.yaml.count("FILL IN") == 1
    with pytest.raises(GovernanceError, match=asked):
        load(proposal.yaml)


def test_feedback_with_two_keys_that_may_each_be_empty_is_asked_about(sqlite: Db) -> None:
    sqlite.run(
        "CREATE TABLE traces (id integer PRIMARY KEY, trace_id text, time text)",
        "CREATE TABLE spans (id integer PRIMARY KEY, trace_rowid integer)",
        "CREATE TABLE votes (trace_rowid integer, span_rowid integer)",
    )
    sqlite.add("votes", (1, None), (None, 1))
    (todo,) = propose(sqlite.url, sqlite.folder).todo
    assert todo.startswith("tables.votes.parent")


def test_a_password_is_written_nowhere(postgres: Db) -> None:
    postgres.create_events()
    password = os.environ.get("PGPASSWORD", "hunter2")
    url = postgres.engine.url.set(password=password).render_as_string(hide_password=False)
    proposal = propose(url, postgres.folder)
    assert password not in repr(proposal) + repr(SqlSource(url=url, mapping="phoenix"))
    with pytest.raises(GovernanceError, match="url_env"):
        load(proposal.yaml)
    with pytest.raises(GovernanceError, match="no connection") as raised:
        propose(url.replace("governance_test_", "absent_"), postgres.folder)
    assert password not in str(raised.value)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("tables: {a: {trace: t, time: t}}", "one of `url` and `url_env`"),
        ("url: x\nmapping: fenix", "the shipped mappings are: phoenix"),
        ("url: x\ntables: {a: {trace: t}}", "records need `trace` and `time`"),
        ("url: x\ntables: {a: {kind: feedback}}", "say what the rows are about"),
        ("url: x\ntables: {a: {parent: {x: a.id}}}", "another mapped table"),
        ("url: x\ntables: {a: {trace: t, time: a..b}}", "expected a column"),
        ("url: x\nmapping: phoenix\ntimezone: Mars", "expected a time zone"),
    ],
)
def test_a_faulty_entry_is_refused(entry: str, cause: str) -> None:
    with pytest.raises(GovernanceError, match=cause):
        load(entry)
