"""A batch that is rewritten by column comes out as if each record had been rewritten alone."""

import json
import random

import pytest

from governance import Sanitizer
from governance.sanitize.batches import BatchRewriter
from tests.formats.test_steps import disturb
from tests.support import SAMPLES, event, read_lines, run, write_lines

POLICY = """
version: 1
roles:
  external:
    fields: {operational: keep, time: coarsen, trace: keep, session: mask, user: pseudonymize}
    paths: {"content[=*hunter*]": drop, "**.tool_name": redact}
"""


def exported(*options):
    result = run(
        "sanitize", "in", "--role", "external", "-o", "out/", "--json", *options, expect=None
    )
    report = result.json
    return result.code, report | {"created": None, "id": None}, read_lines("out/a.jsonl")


def assert_same_alone(monkeypatch, *options):
    together = exported(*options)
    with monkeypatch.context() as patch:
        patch.setattr(BatchRewriter, "_by_column", lambda *_, **__: None)
        assert together == exported(*options)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.jsonl")), ids=lambda path: path.name)
def test_any_mix_of_records(path, monkeypatch):
    chance, records = random.Random(8), read_lines(path)
    for odd in (0, 1, 3, 6):
        batch = chance.choices(records, k=30)
        for at in range(odd):
            batch[at::6] = [disturb(batch[at], chance)] * 5
        write_lines("in/a.jsonl", batch)
        assert_same_alone(monkeypatch)


@pytest.mark.parametrize("tool", ["search", "mail ann@example.com", "hunter", "for u-1001-x"])
@pytest.mark.parametrize("encode", [dict, json.dumps])
def test_findings_ids_and_the_policy_s_guards(tool, encode, monkeypatch, tmp_path):
    records = [
        event(f"{n:032x}", tool_name=tool, session_rid=f"s-{n % 2}-abcdef") for n in range(9)
    ]
    write_lines("in/a.jsonl", [one | {"content": encode(one["content"])} for one in records])
    (tmp_path / "policy.yaml").write_text(POLICY)
    assert_same_alone(monkeypatch)
    assert_same_alone(monkeypatch, "--policy", tmp_path / "policy.yaml")


def test_the_caller_s_records_are_left_as_they_were():
    records = [event("t1", content="hello") for _ in range(9)]
    before = json.dumps(records)
    assert "hello" not in json.dumps(list(Sanitizer(role="external").records(records)))
    assert json.dumps(records) == before
