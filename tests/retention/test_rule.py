"""Which traces a sweep deletes."""

import json
import shutil
from pathlib import Path

import pytest

import governance
from tests.retention.conftest import NOW, OLD, YOUNG
from tests.support import event, feedback, run


def step(trace, time=OLD, **more):
    return {"trace_id": trace, "timestamp": time, "prompt": "hello", **more}


def test_a_preview_changes_nothing_and_counts_what_apply_does(site):
    path = site.write(
        event("old", OLD), event("rated", OLD), event("young", YOUNG), feedback("rated")
    )
    before = path.read_bytes()
    preview = run("sweep", "--now", NOW, "--json").json
    assert path.read_bytes() == before
    applied = site.sweep()
    assert (
        preview["traces"] == applied["traces"] == {"deleted": 1, "exempt": 1, "held": 0, "live": 1}
    )
    assert preview["stores"] == applied["stores"]
    assert path.read_bytes() == before.split(b"\n", 1)[1]
    assert applied["stores"][0]["bytes"] == len(before) - len(path.read_bytes())
    assert [one["trace"] for one in applied["oldest_exempt"]] == ["rated"]


def test_the_newest_record_in_any_file_sets_the_age(site):
    site.write(
        event("long", OLD),
        event("edge", "2026-12-02T00:00:00Z"),
        event("past", "2026-12-01T23:59:59Z"),
    )
    site.write(event("long", YOUNG), name="deep/b.jsonl")
    site.sweep()
    assert site.traces() == ["long", "edge"]


@pytest.mark.parametrize("rating", [0, False, "Bad"])
def test_feedback_in_another_store_and_spelling_keeps_a_trace_until_removed(site, rating):
    site.write(event("e2f85547dac7128c7fa739b0f1a9c47d", OLD))
    Path("votes").mkdir()
    vote = feedback("E2F85547-DAC7-128C-7FA7-39B0F1A9C47D", rating)
    Path("votes/v.jsonl").write_text(json.dumps(vote))
    site.configure(stores={"votes": {"path": "votes"}})
    run("init")
    assert site.sweep()["traces"]["exempt"] == 1
    Path("votes/v.jsonl").unlink()
    assert site.sweep()["traces"]["deleted"] == 1


@pytest.mark.parametrize("add", [["feedback", "add", "t", "--rating", "0"], ["memory", "add", "t"]])
def test_attached_signals_keep_a_trace_until_removed(site, add):
    site.write(event("t", OLD))
    run(*add)
    assert site.sweep()["traces"]["exempt"] == 1
    run(add[0], "remove", "t")
    assert site.sweep()["traces"]["deleted"] == 1


def test_feedback_on_a_session_keeps_all_its_traces(site):
    vote = {"session_id": "s", "rating": 1}
    site.write(
        step("a", session_id="s"), step("b", session_id="s"), step("c", session_id="z"), vote
    )
    site.sweep()
    assert site.traces() == ["a", "b", None]


@pytest.mark.parametrize(("keep_when", "left"), [(["feedback"], []), (["score"], ["t", "t"])])
def test_a_judges_score_keeps_a_trace_only_if_the_policy_says_so(site, keep_when, left):
    site.write(
        step("t"), {"trace_id": "t", "score": 0.9, "source": "llm_judge", "timestamp": YOUNG}
    )
    site.retain(keep_when=keep_when)
    site.sweep()
    assert site.traces() == left


def test_an_exemption_ends_at_the_cap_however_young_the_feedback(site):
    site.write(
        event("a", OLD),
        event("b", "2026-11-01T00:00:00Z"),
        feedback("a", timestamp=YOUNG),
        feedback("b"),
    )
    governance.record_feedback("a", 1, message="good")
    site.retain(keep_at_most="6mo")
    site.sweep()
    assert site.traces() == ["b", "b"]
    assert run("feedback", "list", "--json").json == {"feedback": []}


def test_the_longest_matching_override_wins(site):
    overrides = [
        {"tenant": "acme", "ttl": "1d"},
        {"agent": "Legal", "ttl": "1y"},
        {"kind": "evaluation", "ttl": "12h"},
    ]
    site.retain(overrides=overrides)
    site.write(
        step("short", YOUNG, tenant="acme"),
        step("both", tenant="acme", agent_id="a-7", agent_name="Legal"),
        step("eval", YOUNG, kind="evaluation"),
        step("plain", YOUNG),
    )
    site.sweep()
    assert site.traces() == ["both", "plain"]


def test_the_off_switch(site):
    site.write(event("t", OLD))
    site.retain(enforce=False)
    assert site.sweep()["traces"] == {"deleted": 0, "exempt": 0, "held": 0, "live": 1}


@pytest.mark.parametrize(
    ("hold", "left"),
    [
        (["--user", "ann-1"], ["a", "nameless"]),
        (["--trace", "b"], ["b"]),
        (["--session", "s"], ["a", "nameless"]),
        (["--since", "2026-06-02", "--until", "2026-06-02"], ["b"]),
    ],
)
def test_a_hold_keeps_what_it_covers_until_released(site, hold, left):
    site.write(
        step("a", uid="ann-1", session_id="s"),
        step("nameless", session_id="s"),
        step("b", "2026-06-02T15:00:00Z", uid="ann-12"),
    )
    id = run("hold", "add", *hold, "--reason", "case 7").out.strip()
    assert site.sweep()["traces"]["held"] == len(left)
    assert site.traces() == left
    assert id in run("sweep", "--explain", left[0]).out
    run("hold", "release", id)
    site.sweep()
    assert site.traces() == []


@pytest.mark.parametrize("time", [None, 0, "", "03/04/2026", "soon"])
def test_a_record_with_no_readable_time_keeps_its_whole_trace(site, time):
    site.write(event("t", OLD), event("t", time), event("other", OLD))
    report = site.sweep(expect=3)
    assert site.traces() == ["t", "t"]
    assert report["traces"]["undecided"] == 1
    assert "logs/a.jsonl:2" in report["problems"][0]


@pytest.mark.parametrize("trace", [None, "", "0" * 32])
def test_a_record_with_no_trace_id_is_kept(site, trace):
    site.write(step(trace, uid="ann-1"), step("t"))
    assert "without a trace id" in site.sweep(expect=3)["problems"][0]
    assert site.traces() == [trace]


def test_an_unreadable_line_stays_and_keeps_the_trace_that_it_names(site):
    path = site.write(event("named", OLD), event("other", OLD))
    torn = b'{"eventType":"LlmFeedbackMessage","trace_id":"named","rat\n'
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + torn + second)
    site.sweep(expect=3)
    assert path.read_bytes() == first + torn


@pytest.mark.parametrize(("zone", "left"), [({}, ["t"]), ({"timezone": "UTC"}, [])])
def test_a_local_time_takes_its_latest_reading_unless_the_zone_is_named(site, zone, left):
    site.write(step("t", "2026-12-01T13:00:00"))
    site.configure(logs=zone)
    site.sweep()
    assert site.traces() == left


@pytest.mark.parametrize(
    ("name", "content"),
    [("x.json", b'{"verdict": "t"}'), ("x.xml", b"<votes/>"), ("x.gz", b"\x1f\x8b")],
)
def test_a_file_that_may_hold_feedback_stops_all_deletion_until_excluded(site, name, content):
    site.write(event("t", OLD))
    Path("logs/README.md").write_text("These are our logs.\n")
    Path("logs", name).write_bytes(content)
    [problem] = site.sweep(expect=3)["problems"]
    assert name in problem
    assert "exclude" in problem
    assert site.traces() == ["t"]
    site.configure(logs={"exclude": ["x.*"]})
    assert site.sweep()["traces"]["deleted"] == 1


def test_an_unmounted_or_foreign_store_stops_all_deletion(site):
    site.write(event("t", OLD))
    Path("votes").mkdir()
    site.configure(stores={"votes": {"path": "votes"}})
    assert "mark" in site.sweep(expect=3)["problems"][0]
    Path("votes/.governance-store").write_text("0123456789abcdef\n")
    assert "another state" in site.sweep(expect=3)["problems"][0]
    run("init", expect=2)
    assert site.traces() == ["t"]


def test_what_is_refused_outright(site):
    site.write(event("t", YOUNG))
    assert run("sweep", "--now", "2099-01-01", "--json").json["traces"]["deleted"] == 1
    run("sweep", "--now", "2099-01-01", "--apply", expect=2)
    with governance.Workspace.configured().state.sweep_lock():
        run("sweep", "--apply", expect=4)
    shutil.rmtree(".governance")
    assert "no state" in run("sweep", "--apply", expect=2).err
    assert site.traces() == ["t"]


def test_the_receipt_says_when_and_why(site):
    site.write(event("wren@example.org/1", OLD))
    number = site.sweep()["receipt"]
    explained = run("sweep", "--explain", "wren@example.org/1", "--json").json
    assert (explained["fate"], explained["reason"]) == ("gone", "ttl")
    assert f"audit entry {number}" in explained["detail"]
    run("sweep", "--explain", "never-seen", expect=2)
    run("audit", "verify")
    assert not any(b"wren" in p.read_bytes() for p in Path(".governance").rglob("*") if p.is_file())


def test_an_export_leaves_out_what_the_next_sweep_would_delete(site):
    site.write(event("old", OLD), event("rated", OLD), feedback("rated"))
    report = run("sanitize", "logs", "--role", "admin", "-o", "out", "--json").json
    assert (report["records"], report["left_out"]) == (2, {"expired": 1})


@pytest.mark.parametrize(
    ("rating", "stays"),
    [
        ({"rating": None, "comment": ""}, False),
        ('{"rating": null, "tags": []}', False),
        (" ", False),
        ({"rating": 0, "comment": None}, True),
        ({"rating": None, "comment": "slow"}, True),
        ("-", True),
    ],
)
def test_feedback_that_says_nothing_keeps_nothing(site, rating, stays):
    site.write({"trace_id": "t", "timestamp": OLD, "prompt": "Hi", "feedback": rating})
    site.sweep()
    assert site.traces() == ["t"] * stays


@pytest.mark.parametrize(
    ("more", "stays"),
    [({"evt": "thumbs"}, True), ({"action": "user_rating"}, True), ({"evt": "tool.call"}, False)],
)
def test_an_event_s_name_may_say_that_it_is_feedback(site, more, stays):
    step = {"trace_id": "t", "timestamp": OLD}
    site.write(step | {"prompt": "Hi"}, step | more)
    site.sweep()
    assert site.traces() == ["t", "t"] * stays


def test_a_file_with_only_ids_and_dates_is_not_taken_for_traces(site):
    invoices = b"request_id,date,user_id,amount\ninv-1,2026-01-02,u-1,9.50\n"
    Path("logs/invoices.csv").write_bytes(invoices)
    site.write({"request_id": "r-1", "timestamp": OLD, "prompt": "Hi"})
    site.write({"request_id": "r-1", "timestamp": OLD, "bytes": 7}, name="gateway.jsonl")
    [problem] = site.sweep(expect=3)["problems"]
    assert "invoices.csv" in problem and "nothing shows that they are traces" in problem
    assert Path("logs/invoices.csv").read_bytes() == invoices
    assert site.traces() == site.traces("gateway.jsonl") == []


def test_what_cannot_be_read_is_reported_with_its_cause(site):
    rows = f"trace_id,timestamp,prompt\na,{OLD},Hi\nb,{OLD},Zoë\n"
    Path("logs/a.csv").write_bytes(rows.encode("cp1252"))
    for _ in range(2):  # the second time, that row is all that is left
        assert "save the file as CSV UTF-8" in site.sweep(expect=3)["problems"][0]
