import csv
import io
from pathlib import Path

import pytest

from tests.access.helpers import BASICS, step, write_config, write_policy
from tests.support import SAMPLES, event, planted_values, run, write_lines


def matrix(*arguments):
    return run("access", "matrix", *arguments, "--json").json


def test_who_can_read_prompts():
    prompts = matrix()["classes"]["prompt"]
    actions = {name: cell["action"] for name, cell in prompts.items()}
    assert actions == {"external": "redact", "analyst": "scrub", "admin": "keep"}
    assert prompts["analyst"]["rule"] == "analyst.fields.content"
    assert "prompt redact scrub keep" in " ".join(run("access", "matrix").out.split())


def test_paths_are_counted_and_unclassified_ones_marked():
    logs = write_lines("a.jsonl", [step(prompt="a", shelf={"row": 1, "bay": 2}), step(prompt="b")])
    rows = {row["path"]: (row["count"], row["unclassified"]) for row in matrix(logs)["paths"]}
    assert rows == {
        "prompt": (2, False),
        "shelf.**": (2, True),
        "timestamp": (2, False),
        "trace_id": (2, False),
    }
    assert "unclassified (!)" in run("access", "matrix", logs).out


def test_a_guard_splits_a_cell():
    write_policy({"r": {"paths": {"[level=public].prompt": "keep"}}})
    records = [step(level=level, prompt="a") for level in ("public", "secret", "secret")]
    out = run("access", "matrix", write_lines("a.jsonl", records), "--policy", "policy.yaml").out
    assert "drop (2), keep (cleaned) (1)" in out


def test_people_are_listed_with_what_they_may_do():
    roles = {
        "viewer": {"fields": {"content": "scrub"}, "export": False, "rows": {"tenants": "acme"}},
        "clerk": {"fields": BASICS, "markings": "hr"},
    }
    write_policy(roles)
    write_lines("logs/a.jsonl", [step(prompt="a", tenant="acme")])
    stores = {"main": {"path": "logs", "markings": "hr"}}
    write_config(people={"ana": {"roles": ["viewer", "clerk"]}, "clerk": {}}, stores=stores)
    report = matrix("logs")
    readers = {reader["name"]: reader["permissions"] for reader in report["readers"]}
    assert list(readers) == ["viewer", "clerk (role)", "ana", "clerk (person)"]
    assert readers["ana"]["Export"] == "only as clerk"
    assert readers["ana"]["Traces"] == "viewer: tenants acme; clerk: all traces"
    assert readers["viewer"]["Closed to them"] == "store main"
    [prompt] = [row["access"] for row in report["paths"] if row["path"] == "prompt"]
    assert prompt["ana"][0]["action"] == "scrub"
    assert prompt["viewer"][0]["rule"] == "viewer lacks the marking hr"


def test_no_report_holds_a_logged_value_or_a_personal_key():
    keys = ["marisol.q@example.com", "u-81f3a9", "4111 1111 1111 1111", "Marisol Quenneville"]
    by_key = dict.fromkeys(keys, 1)
    keyed = event("t-1", uid="u-81f3a9", usage=by_key, content=by_key, more=by_key) | by_key
    inputs = [*(SAMPLES / name for name in ("newrelic", "otlp", "palantir", "uipath"))]
    inputs.append(write_lines("keyed.jsonl", [keyed]))
    reports = run("access", "matrix", *inputs, "--json", "--csv", "m.csv", "--html", "m.html").out
    reports += Path("m.csv").read_text() + Path("m.html").read_text()
    assert "content.payload.usage.*" in reports
    assert [text for text in [*planted_values(), "refund", "marisol"] if text in reports] == []


def test_a_key_that_the_logs_show_to_be_a_person_or_an_entry_of_a_map_is_hidden():
    owner = step(
        user_id="lanterns", prompt={"last_name": "Harbour"}, lanterns=1, harbour=2, shelf=3
    )
    entries = [step(prompt="a", usage={a + b: 1}) for a in "abcdef" for b in "uvwxz"]
    paths = {row["path"] for row in matrix(write_lines("a.jsonl", [owner, *entries]))["paths"]}
    known = {"prompt", "prompt.**", "timestamp", "trace_id", "user_id"}
    assert paths == known | {"*", "shelf", "usage.*"}


@pytest.mark.parametrize("option", ["--csv", "--html"])
def test_a_report_replaces_an_earlier_one_but_never_logs(option):
    logs = write_lines("a.jsonl", [step(prompt="a")])
    before = logs.read_bytes()
    assert "is not a matrix" in run("access", "matrix", option, logs, expect=2).err
    assert logs.read_bytes() == before
    for role in ("external", "analyst"):
        run("access", "matrix", "--role", role, option, "report")
    assert "analyst" in Path("report").read_text()


@pytest.mark.parametrize("name", ["=1+1", "+cmd(a)", "-2+3", "<script>"])
def test_a_field_named_like_a_formula_stays_text_in_the_csv(name):
    logs = write_lines("a.jsonl", [step(**{name: 1})])
    rows = list(csv.DictReader(io.StringIO(run("access", "matrix", logs, "--csv", "-").out)))
    [row] = [row for row in rows if row["path"] and row["class"] == "unclassified"]
    assert row["path"] == (name if name == "<script>" else f"'{name}")
    assert (row["count"], row["external"], row["admin"]) == ("1", "drop", "keep")


def test_input_that_cannot_be_read_is_not_passed_over():
    logs = write_lines("a.jsonl", [step(prompt="a"), {"unknown": "shape"}])
    assert "1 record" in run("access", "matrix", logs, expect=3).err
    run("access", "matrix", write_lines("b.jsonl", [{"unknown": "shape"}]), expect=2)
