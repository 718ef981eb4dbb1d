import json
from datetime import datetime

import pytest
from databases import EVENTS, NEW, OLD, Db, expired, sweep

from governance.errors import StoreError
from governance.formats.facts import Facts, target_key
from governance.formats.periods import period
from governance.formats.times import LATEST_ZONE, read_time
from governance.formats.traces import TraceIndex

HEX = "e2f85547dac7128c7fa739b0f1a9c47d"
GUID = "e2f85547-dac7-128c-7fa7-39b0f1a9c47d"


def at(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()


def test_rows_that_agree_become_one_fact(db: Db) -> None:
    db.create_events(("a", OLD, "ann"), ("a", NEW, "ann"))
    db.add("feedback", ("a", "bob", "Good"))
    assert list(db.store().read()) == [
        Facts("a", at(NEW), subjects=("ann",), earliest=at(OLD), records=2),
        Facts("a", remark=True, signals=("feedback",), authors=("bob",)),
    ]


@pytest.mark.parametrize(
    "times",
    [
        ["2026-01-01T23:00:00+09:00", "2026-01-01T10:00:00-08:00", "2026-01-01T15:00:00Z"],
        ["2026-01-01T09:00:00", "2026-01-01 10:00:00.5"],
        ["2026-01-01T09:00:00Z", "2026-01-01 08:00:00"],
        ["2026-01-01 09:00:00", "2026-01-01"],
        ["1767225600000", "1799999999"],
        ["1767225600.5", "1767225601"],
        ["2026/9/1 10:00:00", "2026/10/1 10:00:00", "1767225600"],
        ["2026-01-01T09:00:00Z", "03/04/2026"],
        ["2026-01-01T09:00:00Z", "1970-01-01T00:00:00Z"],
        ["1767225600", "0"],
        ["1767225600", "nan", "1767225601"],
    ],
)
def test_the_quick_comparison_agrees_with_reading_each_time(times: list[str]) -> None:
    each = [read_time(time, LATEST_ZONE) for time in times]
    expected = (None, None) if None in each else (min(each), max(each))
    assert period(times, LATEST_ZONE) == period(times[::-1], LATEST_ZONE) == expected


def test_text_times_are_not_compared_as_text(db: Db) -> None:
    db.create_events(("a", "2026-12-02T08:00:00+09:00"), ("a", "2026-12-01T20:00:00-08:00"))
    assert expired(db.store().read()) == set()


@pytest.mark.parametrize("declared", ["text", "timestamp"])
def test_a_time_with_no_zone_takes_the_latest_reading_unless_one_is_named(db, declared) -> None:
    db.run(f"CREATE TABLE events (trace_id text, time {declared}, uid text)")
    db.add("events", ("a", "2026-12-01 20:00:00", None))
    assert next(db.store(EVENTS).read()).time == at("2026-12-01T20:00:00-12:00")
    assert next(db.store(EVENTS, timezone="Asia/Tokyo").read()).time == at("2026-12-01T11:00:00Z")


@pytest.mark.parametrize("declared", ["text", "timestamptz"])
def test_the_newest_of_several_times_counts_and_a_missing_end_is_no_doubt(db, declared) -> None:
    db.run(f"CREATE TABLE runs (id text, started {declared}, ended {declared})")
    db.add("runs", ("long", OLD, NEW), ("open", OLD, None), ("late", None, OLD), ("no", None, None))
    facts = db.store({"runs": {"trace": "id", "time": ["started", "ended"]}}).read()
    times = {one.trace: one.time for one in facts}
    assert times == {"long": at(NEW), "open": at(OLD), "late": at(OLD), "no": None}


def test_rows_with_no_time_or_trace_are_kept_and_counted(db: Db) -> None:
    db.create_events(
        ("a", OLD), ("a", None), ("b", OLD), ("b", "0"), (None, OLD), ("0000", OLD), ("c", OLD)
    )
    store = db.store()
    assert sweep(store).records == 1
    assert "c" not in db.column("events")
    assert sorted(doubt.split(";")[0] for doubt in store.doubts(set())) == [
        "store db: rows of events with no readable time are kept (4)",
        "store db: rows of events with no readable trace id are kept (2)",
    ]


@pytest.mark.parametrize("times", [[""], ["", OLD], [OLD, ""], ["", "", OLD], [OLD, "soon", OLD]])
def test_one_unreadable_time_among_others_keeps_the_trace(db: Db, times: list[str]) -> None:
    db.create_events(*(("a", time) for time in times))
    assert [facts.time for facts in db.store().read()] == [None]


def test_every_spelling_of_an_id_is_one_trace(db: Db) -> None:
    db.create_events((HEX, OLD), (GUID, OLD), (f"0x{HEX.upper()}", OLD), ("Ab", OLD), ("ab", NEW))
    assert sweep(db.store()).records == 4
    assert db.column("events") == ["ab"]


def test_ids_that_need_quoting_take_only_their_own_rows(db: Db) -> None:
    odd = ['a","b', "a\\", "\\b", "{a,b}", "'a' OR %s :b", "a\nb", "山田", "x" * 3000]
    db.create_events(*((trace, OLD) for trace in odd), ("a", NEW), ("b", NEW), ("anb", NEW))
    assert sweep(db.store()).records == len(odd)
    assert db.column("events") == ["a", "anb", "b"]


def test_ids_of_different_types_meet(postgres: Db) -> None:
    postgres.run(
        "CREATE TABLE events (trace_id uuid, time timestamptz, uid integer)",
        "CREATE TABLE steps (trace_id text, time bigint)",
        "CREATE TABLE counted (trace_id integer, time date)",
        "CREATE TABLE packed (trace_id bytea, time timestamp)",
    )
    postgres.add("events", (GUID, OLD, 7))
    postgres.add("steps", (f"tr-{HEX}", 1767225600000), ("007", 1767225600), ("9" * 19, 1767225600))
    postgres.add("counted", (7, "2026-12-30"), (8, "2026-01-01"))
    postgres.add("packed", (bytes.fromhex(HEX), "2026-01-01"))
    others = {
        name: {"trace": "trace_id", "time": "time"} for name in ("steps", "counted", "packed")
    }
    assert sweep(postgres.store(EVENTS | others)).records == 6
    assert postgres.column("counted") == [7]


def test_sqlite_conversions_and_collations_take_no_other_trace(sqlite: Db) -> None:
    sqlite.run(
        "CREATE TABLE events (trace_id text COLLATE NOCASE, time, uid)",
        "CREATE TABLE counted (trace_id integer, time)",
        "CREATE TABLE packed (trace_id blob, time)",
    )
    old, new = ["007", "Ab", "x\0y"], ["ab", "x"]
    sqlite.add("events", *((t, OLD, 1) for t in old), *((t, NEW, 1) for t in new))
    sqlite.add("counted", (7, NEW), (8, 1767225600.25))
    sqlite.add("packed", (bytes.fromhex(HEX), OLD))
    others = {name: {"trace": "trace_id", "time": "time"} for name in ("counted", "packed")}
    assert sweep(sqlite.store(EVENTS | others)).records == 4
    assert set(sqlite.column("events")) == {"ab", "x", "x\0y"}
    assert sqlite.column("counted") == [7]


@pytest.mark.parametrize("declared", ["text", "jsonb"])
def test_facts_inside_a_json_column(db: Db, declared: str) -> None:
    db.run(f'CREATE TABLE "order" ("user" {declared})')
    row = {
        "id": "a",
        "at": 1767225600,
        "tags": {"user.id": 7},
        "who": [{"team": "x"}],
        "test": True,
    }
    db.add('"order"', (json.dumps(row),))
    mapped = {
        "trace": "user.id",
        "time": "user.at",
        "user": 'user.tags."user.id"',
        "tenant": "user.who.0.team",
        "agent": "user.absent",
        "evaluation": {"user.test": True},
    }
    store = db.store({"order": mapped})
    expected = Facts("a", 1767225600, subjects=("7",), tenant="x", evaluation=True)
    assert list(store.read()) == [expected]
    assert sweep(store).records == 1


def test_a_rating_of_zero_in_the_records_own_row_is_feedback(db: Db) -> None:
    db.run("CREATE TABLE runs (id text, time text, rating integer, saved boolean, judge text)")
    db.add(
        "runs",
        ("zero", OLD, 0, False, None),
        ("saved", OLD, None, True, None),
        ("judged", OLD, 1, None, "gpt"),
        ("plain", OLD, None, False, None),
    )
    signals = {"feedback": "rating", "memory": "saved", "automatic": "judge"}
    facts = db.store({"runs": {"trace": "id", "time": "time", **signals}}).read()
    assert {one.trace: one.signals for one in facts} == {
        "zero": ("feedback",),
        "saved": ("memory",),
        "judged": ("score",),
        "plain": (),
    }


def test_feedback_from_an_unknown_source_is_a_persons(db: Db) -> None:
    db.create_events(("a", OLD), ("b", OLD), ("c", OLD))
    db.add("feedback", ("a", "bot", ""), ("b", "bob", ""), ("c", None, ""))
    feedback = {"kind": "feedback", "trace": "trace_id", "automatic": {"author": "bot"}}
    sweep(db.store(EVENTS | {"feedback": feedback}))
    assert db.column("events") == db.column("feedback") == ["b", "c"]


def test_read_new_gives_each_late_signal_once(db: Db) -> None:
    db.create_events(("a", OLD), ("b", OLD))
    db.add("feedback", ("a", "bob", ""))
    store = db.store()
    list(store.read())
    assert list(store.read_new()) == []
    db.add("feedback", ("b", "bob", ""))
    assert [facts.trace for facts in store.read_new()] == ["b"]
    assert list(store.read_new()) == []


def test_a_misspelt_name_is_refused_with_the_nearest_one(db: Db) -> None:
    db.create_events()
    with pytest.raises(StoreError, match='no column "traceid" in events; did you mean "trace_id"'):
        list(db.store({"events": {"trace": "traceid", "time": "time"}}).read())
    with pytest.raises(StoreError, match='no table "feedbak"; did you mean "feedback"'):
        list(db.store(EVENTS | {"feedbak": {"kind": "feedback", "trace": "trace_id"}}).read())


def test_the_rows_of_a_trace_and_the_remarks_on_its_spans(db: Db) -> None:
    db.run(
        "CREATE TABLE spans (trace_id text, id text, time timestamptz, body jsonb)",
        "CREATE TABLE votes (span text, up integer)",
    )
    db.add("spans", (GUID, "s1", OLD, '{"q": "hi"}'), ("b", "s2", OLD, "[]"))
    db.add("votes", ("s1", 1), ("s2", 0))
    store = db.store({
        "spans": {"trace": "trace_id", "time": "time", "aliases": "id"},
        "votes": {"kind": "feedback", "target": "span"},
    })  # fmt: skip
    (key, span), (_, vote) = store.rows({HEX, target_key("s1")})
    assert (key, span.value["body"], at(span.value["time"])) == (HEX, {"q": "hi"}, at(OLD))
    assert vote.value == {"span": "s1", "up": 1}
    assert list(store.rows(set())) == []


def test_a_table_that_is_read_in_parts_gives_every_row_once(postgres: Db) -> None:
    postgres.run(
        'CREATE TABLE "Log: rows" (trace text, time timestamptz, body text)',
        """INSERT INTO "Log: rows" SELECT 't' || mod(n, 7), '2026-01-01'::date + n, repeat('x', 500)
        FROM generate_series(1, 100) AS n""",
    )
    index = TraceIndex()
    for facts in postgres.store({"Log: rows": {"trace": "trace", "time": "time"}}).read():
        index.add(facts)
    assert sum(trace.steps for trace in index.traces.values()) == 100
    assert (index.traces["t1"].newest - index.traces["t1"].oldest) // 86400 == 98
