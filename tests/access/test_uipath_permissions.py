"""The four rows of UiPath's table of permissions, through every way of reading."""

import json

import pytest

from tests.support import ANSWERS, SAMPLES, read_lines, run

SPANS = SAMPLES / "uipath" / "made-spans.jsonl"
TRACE = ANSWERS["traces"][0]["trace_id"]
FEW = {"Id", "TraceId", "ParentId", "Name", "SpanType", "Status", "StartTime", "EndTime"}


def read(*roles, **expect):
    options = [SPANS, "--policy", "uipath", *(f"--role={role}" for role in roles)]
    return run("sanitize", *options, **expect), run(
        "show", *options, "--trace", TRACE, "--fields", **expect
    )


def kept_by_the_matrix(*roles):
    reader = "+".join(roles)
    rows = run("access", "matrix", SPANS, "--policy=uipath", "--role", reader, "--json").json[
        "paths"
    ]
    return {row["path"]: row["access"][reader][0]["action"] == "keep" for row in rows}


@pytest.mark.parametrize("roles", [("Logs.View", "Jobs.View"), ("Logs.View",)])
def test_logs_view_shows_every_attribute(roles):
    exported, shown = read(*roles)
    assert list(map(json.loads, exported.out.splitlines())) == read_lines(SPANS)
    assert "4111 1111 1111 1111" in shown.out and "Withheld" not in shown.out
    assert all(kept_by_the_matrix(*roles).values())


def test_jobs_view_alone_shows_a_few():
    exported, shown = read("Jobs.View")
    spans = [json.loads(line) for line in exported.out.splitlines()]
    assert {key for span in spans for key in span} == FEW
    assert {line.split()[0] for line in shown.out.splitlines() if " | " in line} == FEW
    assert {path for path, kept in kept_by_the_matrix("Jobs.View").items() if kept} == FEW


def test_neither_shows_nothing():
    for result in read("no-permission", expect=2):
        assert not result.out
        assert "no access" in result.err and "Logs.View" in result.err
    assert not any(kept_by_the_matrix("no-permission").values())
