"""Feedback, holds and people that reach a trace by something other than its id."""

import json
from pathlib import Path

import pytest

import governance
from governance.retention.sweeper import Sweeper
from tests.retention.conftest import OLD, YOUNG
from tests.support import read_lines, run, write_lines

STEP = {
    "trace_id": "trace-1",
    "span_id": "4444444444444444",
    "response_id": "chatcmpl-1",
    "session_id": "s-1",
    "user_id": "alice",
    "timestamp": OLD,
    "prompt": "alice's words",
}


def erase(user, *options, expect=0):
    return run("subject", "erase", "--user", user, "--apply", *options, expect=expect)


@pytest.mark.parametrize(
    "vote",
    [
        {"span_id": "4444444444444444", "rating": 0},
        {"trace_id": "0" * 32, "response_id": "chatcmpl-1", "rating": 1},
        {"trace_id": "of-the-feedback-request", "response_id": "chatcmpl-1", "rating": 1},
        {"session_id": "s-1", "rating": 1, "timestamp": YOUNG, "content": "great chat"},
        {"trace_id": "trace-1", "timestamp": OLD, "feedback_score": 0},
    ],
    ids=str,
)
def test_feedback_finds_its_trace(site, vote):
    site.write(STEP, vote)
    assert site.sweep(expect=None)["traces"]["exempt"] == 1


def test_feedback_finds_a_span_in_a_batch(site):
    span = {
        "traceId": "d" * 32,
        "spanId": "4444444444444444",
        "endTimeUnixNano": "1768206099210000000",
    }
    site.write(
        {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]},
        {"span_id": span["spanId"], "rating": 0},
    )
    assert site.sweep()["traces"]["exempt"] == 1


@pytest.mark.parametrize(
    "command",
    [
        ["feedback", "add", "chatcmpl-1", "--rating", "1"],
        ["feedback", "add", "s-1", "--rating", "1"],
        ["hold", "add", "--trace", "chatcmpl-1", "--reason", "case 7"],
    ],
    ids=" ".join,
)
def test_any_id_of_a_trace_keeps_it(site, command):
    site.write(STEP)
    run(*command)
    assert site.sweep()["traces"]["deleted"] == 0


def test_a_hold_that_matches_nothing_is_pointed_out(site):
    site.write(STEP | {"timestamp": YOUNG})
    holds = [governance.place_hold("case 7", user=user).id for user in ("alice", "alise")]
    assert [[id in note for id in holds] for note in site.sweep()["notes"]] == [[False, True]]


def test_a_hold_on_a_reviewer_covers_what_they_rated_by_response_id(site):
    site.write(STEP, {"response_id": "chatcmpl-1", "reviewer": "rita", "rating": 0})
    governance.place_hold("case 7", user="rita")
    erase("alice", expect=3)
    assert len(site.traces()) == 2


def test_a_text_log_keeps_the_traces_that_it_names(site):
    site.write(STEP, STEP | {"trace_id": "trace-2"})
    Path("logs/current").write_text("ts=1 event=feedback trace_id=trace-1 rating=1\n")
    site.sweep(expect=3)
    assert site.traces() == ["trace-1"]


@pytest.mark.parametrize(
    "times",
    [
        {"timestamp": 639345312000000000},
        {"timestamp": 820540800.5},
        {"messages": [{"role": "user", "timestamp": YOUNG}]},
    ],
    ids=["ticks", "seconds since 2001", "a later message"],
)
def test_a_recent_record_is_not_taken_for_an_old_one(site, times):
    site.write(STEP | times)
    assert site.sweep(expect=None)["traces"]["deleted"] == 0


def append(text):
    with Path("logs/a.jsonl").open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    "change",
    [
        lambda: Path("logs/b.jsonl").rename("logs/b.jsonl.1"),
        lambda: append('{"trace_id":"trace-1","rating":1,"comment":"half a li'),
        lambda: append(json.dumps(STEP) + "\n"),
    ],
    ids=["rotation", "half a line", "a late old step"],
)
def test_a_trace_that_changes_during_the_sweep_stays_whole(site, monkeypatch, change):
    first = site.write(STEP).read_bytes()
    site.write(STEP, name="b.jsonl")
    apply = Sweeper.apply
    monkeypatch.setattr(Sweeper, "apply", lambda *arguments: (change(), apply(*arguments)))
    assert site.sweep(expect=3)["traces"]["deleted"] == 0
    assert [path.read_bytes().startswith(first) for path in Path("logs").glob("[ab].*")] == [
        True
    ] * 2


def test_a_trace_with_two_people_is_neither_erased_nor_disclosed_unasked(site):
    site.write(STEP, {"trace_id": "trace-1", "user_id": "rita", "timestamp": OLD, "prompt": "hers"})
    exported = run("subject", "export", "--user", "rita").out
    assert ("hers" in exported, "alice" in exported) == (True, False)
    assert "--include-shared" in erase("rita", expect=3).err
    site.retain(enforce=False)
    site.sweep()
    assert len(site.traces()) == 2
    erase("rita", "--include-shared")
    assert site.traces() == []


def test_an_erased_traces_id_may_be_used_again_by_someone_else(site):
    site.write(STEP)
    erase("alice")
    site.write(STEP | {"user_id": "zed", "timestamp": YOUNG})
    site.sweep()
    assert site.traces() == ["trace-1"]


def test_feedback_attached_by_an_alias_goes_with_its_trace(site):
    site.write(STEP)
    governance.record_feedback("chatcmpl-1", 1, message="her words")
    erase("alice")
    assert run("feedback", "list", "--json").json == {"feedback": []}


def test_erasure_in_one_tenant_takes_only_the_attached_words_there(site):
    site.write(
        *(
            STEP | {"trace_id": name, "tenant": name, "user_id": "bob"}
            for name in ("acme", "globex")
        )
    )
    for trace in ("acme", "globex"):
        governance.record_feedback(trace, 1, message="her words", author="alice")
    erase("alice", "--tenant", "acme")
    assert [one["message"] for one in run("feedback", "list", "--json").json["feedback"]] == [
        None,
        "her words",
    ]


@pytest.mark.parametrize(
    "remark",
    [
        {"trace_id": "his", "customer_id": "alice", "rating": 0, "comment": "alice's words"},
        {
            "trace_id": "his",
            "prompt": "hi",
            "feedback": {"rating": 0, "user_id": "alice", "comment": "alice's"},
        },
    ],
    ids=str,
)
def test_their_feedback_is_found_under_any_name_for_a_user(site, remark):
    site.write(STEP, {"trace_id": "his", "user_id": "bob", "timestamp": OLD}, remark)
    erase("alice")
    assert len(read_lines("logs/a.jsonl")) == 2
    assert "alice" not in Path("logs/a.jsonl").read_text()


def test_an_id_that_erasure_cannot_place_is_reported(site):
    site.write(STEP, {"trace_id": "other", "timestamp": OLD, "prompt": "hi", "owner": "alice"})
    exported = run("subject", "export", "--user", "alice", expect=3)
    assert "logs/a.jsonl:2 still has this id" in exported.err
    assert "logs/a.jsonl:1 still has this id" in erase("alice", expect=3).err


@pytest.mark.parametrize("cause", ["leftover", "hold", "no match"])
def test_the_receipt_counts_every_problem_of_an_erasure(site, cause):
    site.write(STEP, {"trace_id": "b", "timestamp": OLD, "owner": "alice" * (cause == "leftover")})
    if cause == "hold":
        governance.place_hold("case 7", user="alice")
    report = governance.erase_subject("zed" if cause == "no match" else "alice", apply=True)
    [receipt] = governance.Workspace.configured().state.audit.entries("erase")
    assert receipt.data["problems"] == len(report.problems) == 1


@pytest.mark.parametrize(
    ("folder", "time"), [("other", OLD), ("other", YOUNG), ("logs", YOUNG)], ids=str
)
def test_a_short_trace_id_does_not_make_a_distant_record_theirs(site, folder, time):
    Path("other").mkdir()
    site.configure(stores={"other": {"path": "other"}})
    site.retain(enforce=False)
    run("init")
    site.write(STEP | {"trace_id": "17"})
    far = write_lines(f"{folder}/b.jsonl", [{"trace_id": 17, "timestamp": time, "prompt": "zed's"}])
    exported = run("subject", "export", "--user", "alice", expect=3).out
    assert "alice's words" in exported and "zed's" not in exported
    assert "short id" in erase("alice", expect=3).err
    site.sweep()
    assert len(read_lines(far)) == 1
    erase("alice", "--include-unsure")
    assert read_lines(far) == site.traces() == []


@pytest.mark.parametrize(("time", "left"), [(OLD, []), (YOUNG, ["17"])])
def test_an_erased_short_id_takes_late_records_only_from_its_own_days(site, time, left):
    site.retain(enforce=False)
    site.write(STEP | {"trace_id": "17"})
    erase("alice")
    site.write({"trace_id": "17", "timestamp": time, "prompt": "hi"})
    site.sweep()
    assert site.traces() == left


def test_a_long_trace_id_joins_records_however_distant(site):
    id = "4f9a2c71d03a6b5c"
    site.write(STEP | {"trace_id": id}, {"trace_id": id, "timestamp": YOUNG, "prompt": "more"})
    erase("alice")
    assert site.traces() == []
