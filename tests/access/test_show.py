import json
import re
from pathlib import Path

import pytest

from governance.access.show import show
from tests.access.helpers import BASICS, EVERYTHING, step, write_config, write_policy
from tests.support import ANSWERS, SAMPLES, all_text, planted_values, run, write_lines

RATED, FAILING = ANSWERS["traces"][1], ANSWERS["traces"][3]
SPANS = SAMPLES / "uipath"
FILES = [*sorted(SAMPLES.glob("newrelic/*")), *sorted(SAMPLES.glob("palantir/*"))]
FOLDERS = [SAMPLES / name for name in ("uipath", "otlp", "langsmith", "mlflow")]


def all_steps(steps):
    return [one for step in steps for one in (step, *all_steps(step["steps"]))]


def shown_steps(*arguments):
    traces = run("show", *arguments, "--json").json["traces"]
    return [step for trace in traces for step in all_steps([*trace["steps"], *trace["feedback"]])]


@pytest.mark.parametrize("logs", [*FOLDERS, *FILES], ids=lambda path: path.name)
def test_a_view_holds_only_what_the_export_holds(logs):
    run("sanitize", logs, "--role", "analyst", "-o", "out")
    exported = "\n".join(
        all_text(text) for file in Path("out").glob("made-*") for text in _documents(file)
    )
    steps = shown_steps(logs, "--session", RATED["session"], "--role", "analyst")
    values = [str(field["value"]) for step in steps for field in step["fields"]]
    assert any("refund is on its way" in value for value in values)
    assert [value for value in values if value not in exported] == []
    assert not [value for value in planted_values() if value in "\n".join(values)]


def _documents(file):
    text = file.read_text()
    return text.splitlines() if file.suffix == ".jsonl" else [text]


def test_a_trace_is_a_tree_with_durations_failures_and_what_was_withheld():
    out = run("show", SPANS, "--trace", FAILING["trace_id"], "--role", "external").out
    assert "\n  - billing_agent  2026-03-09 22:17:30  1,400 ms\n" in out
    assert "\n    - tool lookup_account  2026-03-09 22:17:30  100 ms  FAILED\n" in out
    assert re.search(r"Withheld from external:\n(.*\n)*  redact +context, error, prompt", out)


def test_a_role_learns_nothing_from_fields_that_it_may_not_see():
    write_policy({"r": {"fields": {"prompt": "keep"}}})
    options = [SPANS, "--session", FAILING["session"], "--role", "r", "--policy", "policy.yaml"]
    report = run("show", *options, "--json").json
    [trace] = report["traces"]  # that there are two is a fact about trace ids
    assert (trace["id"], trace["session"], trace["user"]) == (None, None, None)
    for one in trace["steps"]:
        assert not any(one[fact] for fact in one if fact not in ("texts", "fields")), one
    assert "error" not in report["withheld"]["drop"]
    assert "charged twice" in run("show", *options).out


def test_a_redacted_error_field_is_not_taken_for_a_failure():
    logs = write_lines("a.jsonl", [step(error=False)])
    assert "FAILED" not in run("show", logs, "--trace", "t-1", "--role", "external").out


def test_calls_after_a_failure_of_the_same_tool_are_retries():
    calls = [("pay", "error"), ("look", "ok"), ("pay", "error"), ("pay", "ok"), ("pay", "ok")]
    records = [
        step(second=n, tool=tool, status=status, duration_ms=20)
        for n, (tool, status) in enumerate(calls)
    ]
    steps = shown_steps(write_lines("a.jsonl", records[::-1]), "--trace", "t-1", "--role", "admin")
    assert [one["retry"] for one in steps] == [0, 0, 1, 2, 0]


def test_a_name_that_another_trace_of_the_session_reveals_is_hidden():
    write_lines("logs/a.jsonl", [step("t-1", session_id="s-1", prompt="is it the brown parcel")])
    assert "brown" in run("show", "logs", "--trace", "t-1", "--role", "analyst").out
    reveals = step("t-2", session_id="s-1", tool_output={"last_name": "Brown"}, prompt="other")
    write_lines("logs/b.jsonl", [reveals])
    out = run("show", "logs", "--trace", "t-1", "--role", "analyst").out
    assert "it the person_" in out and "other" not in out


@pytest.mark.parametrize(
    "id",
    [
        "FD3447C1AB9BFDF55A8B0BA597748BFB",
        "0xfd3447c1ab9bfdf55a8b0ba597748bfb",
        "fd3447c1-ab9b-fdf5-5a8b-0ba597748bfb",
        "/TRHwaub/fVaiwull3SL+w==",
    ],
)
def test_a_trace_is_found_by_any_spelling_with_its_feedback(id):
    [trace] = show(SPANS, "admin", trace=id).traces
    assert [one.facts["rating"] for one in trace.feedback] == [False]


def test_a_session_is_found_by_the_pseudonym_in_an_export():
    logs = SAMPLES / "palantir" / "made-events.jsonl"
    exported = run("sanitize", logs, "--role", "external", "--recipient", "acme").out
    pseudonym = re.search(r"session_[0-9a-f]{20}", exported)[0]
    traces = show(logs, "external", session=pseudonym, recipient="acme").traces
    assert [trace.id for trace in traces] == [ANSWERS["traces"][n]["trace_id"] for n in (0, 3)]
    run("show", logs, "--session", pseudonym, "--role", "external", expect=2)


@pytest.mark.parametrize(
    "options",
    [
        ["--trace", "nope"],
        ["--session", "nope"],
        ["--trace", "0000"],
        [],
        ["--trace=a", "--session=b"],
    ],
)
def test_an_id_that_matches_nothing_is_an_error(options):
    result = run("show", SPANS, "--role", "admin", *options, expect=2)
    assert not result.out and "nope" not in result.err


def test_attached_feedback_is_shown_under_the_policy():
    write_config(policy="default")
    logs = write_lines("a.jsonl", [step(prompt="hello")])
    run("feedback", "add", "t-1", "--rating", "bad", "--message", "Write to bo@example.com soon")
    analyst, external = (
        run("show", logs, "--trace", "t-1", "--role", role).out for role in ("analyst", "external")
    )
    assert "rating bad" in analyst and re.search(r"Write to email_\w+ soon", analyst)
    assert "rating bad" in external and "Write to" not in external


def test_each_view_is_audited_without_a_readable_id():
    write_policy({"r": {"fields": BASICS}})
    write_config(people={"ana.lyst": {"roles": "r"}})
    logs = write_lines("a.jsonl", [step("trace-of-mine")])
    run("show", logs, "--trace", "trace-of-mine", "--as", "ana.lyst", "--purpose", "case 4711")
    chain = Path(".governance/audit/log.jsonl").read_text()
    assert json.loads(chain.splitlines()[-1])["event"] == "view"
    assert not [text for text in ("trace-of-mine", "ana.lyst", "case 4711") if text in chain]
    listed = run("audit", "list", "--json").out
    assert "ana.lyst" in listed and "case 4711" in listed


def test_logged_text_can_neither_drive_the_terminal_nor_forge_a_step():
    record = step(span_name="a\x1b[2J\n- b", prompt="hi\x1b]0;x\x07\r\n  - forged", **{"k\x9b": 1})
    options = [write_lines("a.jsonl", [record]), "--trace", "t-1", "--role", "admin"]
    for extra in ([], ["--fields"], ["--json"]):
        out = run("show", *options, *extra).out
        assert not re.search("[\x1b\x07\r\x9b]", out) and not re.search(r"\n *- (b|forged)", out)
    assert r"hi\x1b]0;x\x07" in run("show", *options).out


def test_steps_whose_parents_form_a_cycle_are_all_shown():
    links = [("a", "b"), ("b", "a"), ("c", "c"), ("d", "missing")]
    logs = write_lines("a.jsonl", [step(span_id=span, parent_id=parent) for span, parent in links])
    steps = shown_steps(logs, "--trace", "t-1", "--role", "admin")
    assert sorted(one["span"] for one in steps) == ["a", "b", "c", "d"]


def test_records_inside_a_string_are_reported_and_not_shown_with_their_neighbours():
    records = [step("t-1", prompt="apples"), step("t-2", prompt="pears")]
    logs = write_lines("a.jsonl", [{"records": json.dumps(records)}])
    result = run("show", logs, "--trace", "t-1", "--role", "admin", expect=3)
    assert "pears" not in result.out and "1 record" in result.err


def test_a_very_long_chain_of_steps_is_shown():
    logs = write_lines(
        "a.jsonl", [step(span_id=f"s{n + 1}", parent_id=f"s{n}") for n in range(1100)]
    )
    assert len(shown_steps(logs, "--trace", "t-1", "--role", "admin")) == 1100


def test_a_line_that_cannot_be_read_is_reported():
    lines = f'{json.dumps(step(prompt="hello"))}\n{{"trace_id": "t-1", "prompt": "cut\n'
    result = run("show", "-", "--trace", "t-1", "--role", "admin", stdin=lines, expect=3)
    assert "hello" in result.out and "1 record" in result.err


def test_traces_that_the_next_sweep_would_delete_are_left_out_and_counted():
    old = {"timestamp": "2020-01-01T00:00:00Z", "session_id": "s-1"}
    records = [
        step("t-1", prompt="apples") | old,
        step("t-2", prompt="pears") | old,
        {"trace_id": "t-2", "rating": 1},
    ]
    write_lines("logs/a.jsonl", records)
    run("init", "logs")
    write_policy({"r": {"fields": EVERYTHING}}, retention={"ttl": "30d"})
    shown = run("show", "logs", "--session", "s-1", "--role", "r")
    exported = run("sanitize", "logs", "--role", "r")
    for result in (shown, exported):
        assert "pears" in result.out and "apples" not in result.out
    assert "1 expired trace" in shown.err and "expired 1" in exported.err


@pytest.mark.parametrize("duration", [10**400, "nan", "1e999"], ids=["huge", "nan", "infinite"])
def test_a_duration_that_is_no_number_is_left_out(duration):
    logs = write_lines("a.jsonl", [step(prompt="a", duration_ms=duration)])
    shown = run("show", logs, "--trace", "t-1", "--role", "admin", "--json").json
    assert shown["traces"][0]["steps"][0]["duration_ms"] is None
