import shutil
from pathlib import Path

import pytest
from databases import NEW, OLD, Db, expired, remove, sweep

from governance.errors import StoreError
from governance.formats.facts import session_key
from governance.stores.base import Order

pytestmark = pytest.mark.usefixtures("small_batches")

TRACES = {"traces": {"trace": "hex", "time": "time"}}
FAMILY = {
    "chats": {"kind": "sessions", "session": "name"},
    "traces": {"trace": "hex", "time": "time", "session": "chat -> chats.name"},
    "spans": {"parent": {"trace": "traces.id"}},
    "notes": {"kind": "feedback", "parent": {"span": "spans.id"}, "automatic": {"by": "bot"}},
    "chat_notes": {"kind": "feedback", "parent": {"chat": "chats.id"}, "automatic": {"by": "bot"}},
}


def create_family(db: Db, action: str | None = "CASCADE") -> None:
    """Traces a and b are in chat 1, c in chat 2, and the live d and old e in chat 3."""

    def to(table: str) -> str:
        return f"integer REFERENCES {table} ON DELETE {action}" if action else "integer"

    db.run(
        "CREATE TABLE chats (id integer PRIMARY KEY, name text)",
        f"CREATE TABLE traces (id integer PRIMARY KEY, hex text, time text, chat {to('chats')})",
        f"CREATE TABLE spans (id integer PRIMARY KEY, trace {to('traces')})",
        f'CREATE TABLE notes (span {to("spans")}, "by" text)',
        f'CREATE TABLE chat_notes (chat {to("chats")}, "by" text)',
    )
    db.add("chats", (1, "one"), (2, "two"), (3, "three"), (4, "just begun"))
    traces = [("a", OLD, 1), ("b", OLD, 1), ("c", OLD, 2), ("d", NEW, 3), ("e", OLD, 3)]
    db.add("traces", *((number, *trace) for number, trace in enumerate(traces, 1)))
    db.add("spans", *((number * 10, number) for number in range(1, 6)))


@pytest.mark.parametrize("action", ["CASCADE", "RESTRICT", None])
def test_children_and_emptied_sessions_go_with_their_traces(db: Db, action: str | None) -> None:
    create_family(db, action)
    db.add("notes", (10, "bot"), (30, "ann"))
    removal = sweep(db.store(FAMILY))
    assert (removal.records, removal.problems) == (7, [])
    assert db.column("traces", "hex") == ["c", "d"]
    assert db.column("spans", "id") == [30, 40]
    assert db.column("notes", "span") == [30]
    assert db.column("chats", "id") == [2, 3, 4]


def test_feedback_on_a_session_keeps_all_its_traces(db: Db) -> None:
    create_family(db)
    db.add("chat_notes", (1, "ann"), (2, "bot"))
    store = db.store(FAMILY)
    assert expired(store.read()) == {"c", "e"}
    remove(store, {"c", "e", session_key("two")})
    assert db.column("chats", "id") == [1, 3, 4]
    assert db.column("chat_notes", "chat") == [1]


def test_a_session_stays_while_a_remark_on_it_does(db: Db) -> None:
    create_family(db)
    db.add("chat_notes", (2, "ann"))
    remove(db.store(FAMILY), {"c"})
    assert 2 in db.column("chats", "id") and db.column("chat_notes", "chat") == [2]


def test_a_session_linked_by_name_stays_while_any_spelling_is_in_use(db: Db) -> None:
    guid = "126f4222-ca94-40b1-9408-b5ab5a4ba758"
    db.run("CREATE TABLE chats (name text)", "CREATE TABLE traces (hex text, time text, chat text)")
    db.add("chats", (guid,), ("done",))
    db.add("traces", ("a", OLD, guid), ("b", NEW, guid.upper()), ("c", OLD, "done"))
    sweep(db.store({"chats": FAMILY["chats"], "traces": TRACES["traces"] | {"session": "chat"}}))
    assert db.column("chats", "name") == [guid]


def test_feedback_two_joins_away_that_arrives_late_saves_its_trace(db: Db) -> None:
    create_family(db)
    db.add("notes", (20, "bot"))
    store = db.store(FAMILY)
    plan = expired(store.read())
    db.add("notes", (10, "ann"))
    db.run("""UPDATE notes SET "by" = 'ann' WHERE span = 20""")
    assert remove(store, plan).remaining == {"a", "b"}
    assert db.column("notes", "span") == [10, 20]


def test_an_unmapped_table_that_a_cascade_would_reach_stops_the_sweep(db: Db) -> None:
    create_family(db)
    db.add("notes", (10, "ann"))
    without_notes = {name: table for name, table in FAMILY.items() if name != "notes"}
    with pytest.raises(StoreError, match="table notes refers to spans and may hold feedback"):
        sweep(db.store(without_notes))
    assert db.column("notes", "span") == [10]
    sweep(db.store(without_notes, ignore="notes"))
    assert db.column("notes", "span") == []


def test_ignoring_a_table_does_not_ignore_what_hangs_from_it(db: Db) -> None:
    create_family(db)
    with pytest.raises(StoreError, match="table notes refers to spans"):
        sweep(db.store(TRACES, ignore="spans"))


def test_a_cascade_from_one_trace_never_takes_another(db: Db) -> None:
    db.run(
        "CREATE TABLE traces (id integer PRIMARY KEY, hex text, time text,"
        " follows integer REFERENCES traces ON DELETE CASCADE)"
    )
    chains = [("a", OLD, None), ("b", OLD, 1), ("c", NEW, 2), ("x", OLD, None), ("y", OLD, 4)]
    db.add("traces", *((number, *trace) for number, trace in enumerate(chains, 1)))
    store = db.store(TRACES)
    plan = expired(store.read())
    assert store.undeletable(plan).keys() == {"a", "b"}
    removal = remove(store, plan)
    assert db.column("traces", "hex") == ["a", "b", "c"]
    assert removal.problems == [
        "store db: a trace was kept, because a row of traces that stays refers to it,"
        " through follows"
    ]


def test_a_reference_that_sets_null_is_honoured(db: Db) -> None:
    db.run(
        "CREATE TABLE traces (id integer PRIMARY KEY, hex text, time text,"
        " follows integer REFERENCES traces ON DELETE SET NULL)"
    )
    db.add("traces", (1, "a", OLD, None), (2, "b", NEW, 1))
    sweep(db.store(TRACES))
    assert db.rows("SELECT hex, follows FROM traces") == [("b", None)]


def test_a_parent_must_be_unique(db: Db) -> None:
    create_family(db)
    with pytest.raises(StoreError, match="chat is not unique"):
        sweep(db.store(FAMILY | {"spans": {"parent": {"trace": "traces.chat"}}}))


def test_a_bare_foreign_key_is_indexed_only_while_the_sweep_runs(postgres: Db) -> None:
    create_family(postgres)
    indexes = "SELECT tablename FROM pg_indexes WHERE starts_with(indexname, 'governance')"
    store = postgres.store(FAMILY)

    def killed() -> None:
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.remove(Order(expired(store.read())), killed)
    assert ("spans",) in postgres.rows(indexes)
    assert store.recover() == [] and postgres.rows(indexes) == []
    assert sweep(store).records == 8 and postgres.rows(indexes) == []


def test_phoenix_keeps_what_people_annotated_and_leaves_no_orphan(sqlite: Db) -> None:
    shutil.copy(Path(__file__).with_name("made-phoenix.db"), sqlite.folder / "traces.db")
    store = sqlite.store({}, mapping="phoenix")
    assert {"u-81f3a9", "u-27c0de"} < {user for one in store.read() for user in one.subjects}
    assert sweep(store).problems == store.doubts(set()) == []
    assert sqlite.column("traces", "id") == [2, 5, 6]
    assert sqlite.column("project_sessions", "id") == [2, 3]
    assert len(sqlite.column("spans", "id")) == 12
    assert sqlite.rows("PRAGMA foreign_key_check") == []
    assert b"Quenneville" not in (sqlite.folder / "traces.db").read_bytes()


def test_a_phoenix_dataset_example_is_memory_and_an_uploaded_one_is_left_alone(sqlite: Db) -> None:
    shutil.copy(Path(__file__).with_name("made-phoenix.db"), sqlite.folder / "traces.db")
    sqlite.run(
        "CREATE TABLE dataset_examples (id integer PRIMARY KEY, created_at,"
        " span_rowid REFERENCES spans ON DELETE SET NULL)",
        "CREATE TABLE dataset_example_revisions"
        " (dataset_example_id REFERENCES dataset_examples ON DELETE CASCADE, input)",
    )
    sqlite.add("dataset_examples", (1, OLD, 2), (2, OLD, None))
    sqlite.add("dataset_example_revisions", (1, "copied"), (2, "uploaded"))
    store = sqlite.store({}, mapping="phoenix")
    sweep(store)
    assert sqlite.column("traces", "id") == [1, 2, 5, 6] and store.doubts(set()) == []
    remove(store, {"e2f85547dac7128c7fa739b0f1a9c47d"})
    assert sqlite.column("dataset_example_revisions", "input") == ["uploaded"]
