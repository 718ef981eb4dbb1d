import threading
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager, nullcontext

import pytest
from databases import EVENTS, FEEDBACK, NEW, OLD, Db, expired, remove, sweep

from governance.errors import Busy, StoreError
from governance.formats.facts import Facts, session_key, target_key
from governance.stores.base import Order, key_of

pytestmark = pytest.mark.usefixtures("small_batches")

HEX = "e2f85547dac7128c7fa739b0f1a9c47d"
RUNS = {
    "runs": {
        "trace": "trace_id",
        "time": "time",
        "session": "chat",
        "aliases": "response",
        "feedback": "rating",
    },
    "steps": {"trace": "trace_id", "time": "time"},
    "votes": {"kind": "feedback", "trace": "trace_id", "target": "response", "session": "chat"},
}


def create_runs(db: Db) -> None:
    db.run(
        "CREATE TABLE runs (trace_id text, time text, chat text, response text, rating integer)",
        "CREATE TABLE steps (trace_id text, time text)",
        "CREATE TABLE votes (trace_id text, response text, chat text)",
    )
    db.add("runs", (HEX, OLD, "c1", "r1", None), ("other", OLD, "c2", "r2", None))


@pytest.mark.parametrize("indexed", [True, False])
def test_whole_traces_go_in_several_batches_and_nothing_else_changes(db: Db, indexed: bool) -> None:
    db.create_events(
        *((f"t{n % 40}", NEW if n > 110 else OLD, "u", f"row {n}") for n in range(120))
    )
    db.add("feedback", ("t3", "bob", "Good"))
    if indexed:
        db.run("CREATE INDEX by_trace ON events (trace_id)")
    staying = {"t3", *(f"t{n}" for n in range(31, 40))}
    expected = [row for row in db.rows("SELECT * FROM events") if row[0] in staying]
    counts = []

    @contextmanager
    def confirm() -> Iterator[Set[str]]:
        yield set()
        counts.append(len(db.column("events")))

    store = db.store()
    removal = store.remove(Order(expired(store.read())), confirm)
    assert db.rows("SELECT * FROM events") == expected
    assert (removal.records, removal.remaining, removal.problems) == (90, set(), [])
    assert len(set(counts)) > 1 and counts[-1] == 30
    assert all(count % 3 == 0 for count in counts)


@pytest.mark.parametrize(
    "arrival",
    [
        f"INSERT INTO votes VALUES ('{HEX}', NULL, NULL)",
        f"INSERT INTO votes VALUES ('0x{HEX.upper()}', NULL, NULL)",
        "INSERT INTO votes VALUES ('', 'r1', NULL)",
        "INSERT INTO votes VALUES (NULL, NULL, 'c1')",
        "UPDATE runs SET rating = 0 WHERE chat = 'c1'",
        f"UPDATE runs SET time = '{NEW}' WHERE chat = 'c1'",
        f"INSERT INTO runs VALUES ('{HEX}', '{OLD}', 'c1', 'r3', NULL)",
        f"INSERT INTO steps VALUES ('{HEX}', '{NEW}')",
    ],
)
def test_what_arrives_between_plan_and_delete_saves_its_trace(db: Db, arrival: str) -> None:
    create_runs(db)
    store = db.store(RUNS)
    plan = expired(store.read())
    db.run(arrival)
    removal = remove(store, plan)
    assert set(db.column("runs")) == removal.remaining == {HEX}
    assert removal.records == 1


def test_a_late_row_is_seen_even_if_it_takes_a_freed_row_id(sqlite: Db) -> None:
    sqlite.create_events()
    # Once `a` is gone, SQLite numbers the next row 6, far from where `b` was found.
    sqlite.add("events", *((t, NEW if t == "k" else OLD, None, None) for t in "abkkkaaaa"))
    arrivals = iter([[], [("b", NEW, None, None)]])

    @contextmanager
    def confirm() -> Iterator[Set[str]]:
        for row in next(arrivals):
            sqlite.add("events", row)
        yield set()

    store = sqlite.store()
    assert store.remove(Order(expired(store.read())), confirm).remaining == {"b"}
    assert sqlite.column("events") == ["b", "b", "k", "k", "k"]


def test_feedback_that_commits_while_the_batch_waits_saves_its_trace(db: Db) -> None:
    db.create_events(("a", OLD), ("b", OLD))
    store = db.store()
    plan = expired(store.read())
    with db.engine.connect() as application:
        application.exec_driver_sql("INSERT INTO feedback VALUES ('a', 'bob', 'Good')")
        (later := threading.Timer(0.3, application.commit)).start()
        remove(store, plan)
        later.join()
    assert db.column("events") == db.column("feedback") == ["a"]


def test_a_rating_that_commits_during_the_delete_saves_its_trace(postgres: Db) -> None:
    create_runs(postgres)
    store = postgres.store(RUNS)
    plan = expired(store.read())
    with postgres.engine.connect() as application:
        application.exec_driver_sql("UPDATE runs SET rating = 1 WHERE chat = 'c1'")
        (later := threading.Timer(0.3, application.commit)).start()
        remove(store, plan)
        later.join()
    assert postgres.column("runs") == [HEX]


def test_tables_with_unusual_row_ids(sqlite: Db) -> None:
    sqlite.run(
        "CREATE TABLE events (trace_id, time, uid, PRIMARY KEY (uid, time)) WITHOUT ROWID",
        "CREATE TABLE steps (trace_id, time, id integer PRIMARY KEY)",
        "CREATE TABLE shadowed (trace_id, time, rowid)",
    )
    numbers = [-(2**63), -1, 0, 5, 6, 2**40, 2**63 - 1]
    for table in ("events", "steps", "shadowed"):
        sqlite.add(table, *((f"t{n}", NEW if n in (0, 2**63 - 1) else OLD, n) for n in numbers))
    others = {name: {"trace": "trace_id", "time": "time"} for name in ("steps", "shadowed")}
    assert sweep(sqlite.store(EVENTS | others)).records == 15


def test_a_vacuum_by_someone_else_after_the_plan_misleads_nothing(sqlite: Db) -> None:
    sqlite.create_events(*[("gap", OLD)] * 9, ("a", OLD), ("b", OLD), ("b", OLD), ("c", NEW))
    sqlite.run("DELETE FROM events WHERE trace_id = 'gap'")
    store = sqlite.store()
    plan = expired(store.read())
    sqlite.run("VACUUM")
    sqlite.add("events", ("a", NEW, None, None))
    assert remove(store, plan).remaining == {"a"}
    assert sqlite.column("events") == ["a", "a", "c"]


def test_a_partitioned_table(postgres: Db) -> None:
    postgres.run(
        "CREATE TABLE events (trace_id text, time timestamptz, uid text) PARTITION BY RANGE (time)",
        "CREATE TABLE early PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2026-06-01')",
        "CREATE TABLE late PARTITION OF events DEFAULT",
    )
    postgres.add("events", ("a", OLD, None), ("b", OLD, None), ("b", NEW, None))
    assert sweep(postgres.store(EVENTS)).problems == []
    assert postgres.column("events") == ["b", "b"]


def test_a_delete_that_matches_more_than_was_planned_is_undone(postgres: Db) -> None:
    postgres.run(
        "CREATE COLLATION caseless"
        " (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        "CREATE TABLE events (trace_id text COLLATE caseless, time text, uid text)",
    )
    postgres.add("events", ("Ab", OLD, None), ("ab", NEW, None))
    with pytest.raises(StoreError, match="not in the plan and was undone"):
        sweep(postgres.store(EVENTS))
    assert len(postgres.column("events")) == 2


def test_keys_that_confirm_spares_stay(db: Db) -> None:
    db.create_events(("a", OLD), ("b", OLD))

    @contextmanager
    def confirm() -> Iterator[Set[str]]:
        yield {"b"}

    store = db.store()
    assert store.remove(Order(expired(store.read())), confirm).remaining == {"b"}
    assert db.column("events") == ["b"]


def test_another_writer_keeps_working_and_loses_nothing(db: Db) -> None:
    db.create_events(*((f"t{n}", OLD) for n in range(600)))
    done, written = threading.Event(), []

    def write() -> None:
        while not done.is_set():
            db.add("events", (f"new{len(written)}", NEW, None, None))
            written.append(f"new{len(written)}")
            time.sleep(0.01)

    @contextmanager
    def confirm() -> Iterator[Set[str]]:
        before, deadline = len(written), time.monotonic() + 5
        while len(written) == before:
            assert time.monotonic() < deadline, "the writer is locked out between batches"
            time.sleep(0.01)
        yield set()

    store = db.store()
    (writer := threading.Thread(target=write)).start()
    try:
        assert store.remove(Order(expired(store.read())), confirm).records == 600
    finally:
        done.set()
        writer.join()
    assert db.column("events") == sorted(written)


def test_remarks_that_name_no_trace_go_by_their_own_key(db: Db) -> None:
    create_runs(db)
    votes = [(None, "r1", "c2"), ("", "r1", None), ("other", "r1", "c1"), (None, "", "c1")]
    db.add("votes", *votes, (None, "r2", "c1"))
    removal = remove(db.store(RUNS), {target_key("r1"), session_key("c1")})
    assert removal.records == 3
    assert db.rows("SELECT * FROM votes") == [("other", "r1", "c1"), (None, "r2", "c1")]
    assert len(db.column("runs")) == 2


def test_feedback_among_the_records_has_an_author_and_sets_no_age(db: Db) -> None:
    db.run("CREATE TABLE events (trace_id text, time text, uid text, chat text, type text)")
    db.add(
        "events",
        ("a", OLD, "ann", "c1", "answer"),
        ("a", NEW, "ann", "c1", "vote"),
        (None, NEW, "bob", "c1", "vote"),
        (None, NEW, "ann", "c1", "login"),
    )
    mapped = {"session": "chat", "feedback_rows": {"type": "vote"}, "author": "uid"}
    store = db.store({"events": EVENTS["events"] | mapped})
    votes = {(f.key, f.remark, f.subjects, f.authors) for f in store.read() if f.signals}
    assert votes == {("a", True, (), ("ann",)), (session_key("c1"), True, (), ("bob",))}
    removal = remove(store, {session_key("c1")}, a={"ann"})
    assert (removal.records, removal.anonymized, removal.remaining) == (1, 1, set())
    assert db.rows("SELECT type, uid FROM events") == [
        ("answer", "ann"),
        ("login", "ann"),
        ("vote", None),
    ]


def test_records_with_a_user_and_no_trace_go_by_user_and_tenant(db: Db) -> None:
    staying = [("a", OLD, "ann", "x"), (None, OLD, "ann", "y"), (None, OLD, "anna", "x")]
    db.create_events(*staying, (None, OLD, "ann", "x"), ("", None, "ann", "x"))
    store = db.store({"events": EVENTS["events"] | {"tenant": "body"}})
    key = key_of(Facts(tenant="x", subjects=("ann",)))
    assert len(list(store.rows({key}))) == 2
    spared = store.remove(Order({key}), lambda: nullcontext({key}))
    assert (spared.records, spared.remaining) == (0, {key})
    removal = remove(store, {key})
    assert (removal.records, removal.remaining) == (2, set())
    assert db.rows("SELECT * FROM events") == staying


def test_a_child_whose_parent_is_gone_can_be_erased_by_its_user(db: Db) -> None:
    db.run(
        "CREATE TABLE runs (id integer PRIMARY KEY, time text)",
        "CREATE TABLE steps (run integer, uid text)",
    )
    db.add("runs", (1, OLD))
    db.add("steps", (1, "ann"), (2, "ann"), (None, "ann"), (2, "bob"))
    steps = {"parent": {"run": "runs.id"}, "user": "uid"}
    store = db.store({"runs": {"trace": "id", "time": "time"}, "steps": steps})
    assert remove(store, {key_of(Facts(subjects=("ann",)))}).records == 2
    assert db.rows("SELECT * FROM steps") == [(1, "ann"), (2, "bob")]


def test_an_erased_author_leaves_the_rating_and_other_peoples_words(db: Db) -> None:
    db.create_events(("a", NEW), ("b", NEW))
    db.add("feedback", ("a", "bob", "Mine"), ("a", "bobby", "Theirs"), ("b", "bob", "Held"))
    assert remove(db.store(), set(), a={"bob"}).anonymized == 1
    assert db.rows("SELECT * FROM feedback") == [
        ("a", "bobby", "Theirs"),
        ("a", None, None),
        ("b", "bob", "Held"),
    ]


def test_authors_are_erased_from_json_and_from_columns_that_must_be_set(db: Db) -> None:
    db.run(
        "CREATE TABLE votes (trace_id text, who text NOT NULL, extra jsonb, UNIQUE (trace_id, who))"
    )
    db.add("votes", *(("a", who, '{"by": 7, "why": "Mine", "stars": 1}') for who in "xy"))
    mapped = {"trace": "trace_id", "author": ["who", "extra.by"], "text": "extra.why"}
    store = db.store({"votes": {"kind": "feedback", **mapped}})
    assert remove(store, set(), a={"x"}).anonymized == remove(store, set(), a={"y"}).anonymized == 1
    rows = [row.value for _, row in store.rows({"a"})]
    assert [(row["who"][:7], row["extra"]) for row in rows] == [("erased-", {"stars": 1})] * 2


@pytest.mark.usefixtures("impatient")
def test_a_locked_database_is_busy_and_unchanged(db: Db) -> None:
    db.create_events(("a", OLD))
    store = db.store()
    plan = expired(store.read())
    with db.engine.connect() as application:
        application.exec_driver_sql("INSERT INTO feedback VALUES ('z', 'bob', '')")
        with pytest.raises(Busy):
            remove(store, plan)
    assert db.column("events") == ["a"]
    assert remove(store, plan).records == 1


def test_a_lost_connection_loses_nothing_and_a_rerun_finishes(postgres: Db) -> None:
    postgres.create_events(*((f"t{n % 10}", OLD) for n in range(20)), ("live", NEW))
    batches = iter([False, True])

    @contextmanager
    def confirm() -> Iterator[Set[str]]:
        if next(batches):
            postgres.run(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND application_name = 'governance'"
            )
        yield set()

    store = postgres.store()
    removal = store.remove(Order(expired(store.read())), confirm)
    assert (removal.records, len(removal.remaining)) == (2, 9)
    assert "no connection" in removal.problems[0]
    assert sweep(store).records == 18
    assert postgres.column("events") == ["live"]


def test_errors_quote_no_row(db: Db) -> None:
    db.create_events(("secret-id", OLD))
    db.run("CREATE UNIQUE INDEX one ON events (trace_id)")
    db.run("CREATE TABLE bills (trace_id text REFERENCES events (trace_id))")
    db.add("bills", ("secret-id",))
    with pytest.raises(StoreError) as raised:
        sweep(db.store(ignore="bills"))
    assert "secret" not in str(raised.value) and raised.value.__suppress_context__
    assert db.column("events") == ["secret-id"]


def test_without_an_index_sqlite_does_work_in_proportion(sqlite: Db, monkeypatch) -> None:
    """Batches are held at 100 rows, where a scan for each would be quadratic."""
    monkeypatch.setattr("governance.stores.sql.survey.STRETCH_ROWS", 100)
    monkeypatch.setattr(
        "governance.stores.sql.removing.Remover._batches",
        lambda _, keys: (keys[n : n + 100] for n in range(0, len(keys), 100)),
    )
    sqlite.create_events()

    def steps_to_sweep(rows: int) -> int:
        sqlite.add("events", *((f"t{n}", OLD, None, None) for n in range(rows)))
        store, steps = sqlite.store(EVENTS | FEEDBACK), []
        store._db.connection.connection.set_progress_handler(lambda: steps.append(1), 50)
        assert sweep(store).records == rows
        return len(steps)

    assert steps_to_sweep(5000) < 11 * steps_to_sweep(500)


@pytest.mark.parametrize("vacuum", [True, False])
def test_a_large_delete_is_vacuumed_as_it_goes_and_at_its_end(postgres: Db, vacuum: bool) -> None:
    postgres.create_events(*((f"t{n}", OLD) for n in range(40)), ("kept", NEW))
    removal = sweep(postgres.store(vacuum=vacuum))
    assert (removal.records, removal.problems) == (40, [])
    runs = dict(postgres.rows("SELECT relname, vacuum_count FROM pg_stat_user_tables"))
    assert runs["feedback"] == vacuum
    assert 1 < runs["events"] <= 10 if vacuum else not runs["events"]
