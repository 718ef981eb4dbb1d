from pathlib import Path

import pytest

from tests.access.helpers import step, write_config
from tests.support import run, write_lines

POLICY = """\
version: 1
roles:
  base:
    fields: {content: redact, prompt: scrub}
  support:
    extends: base
    paths:
      "**.tier": keep
      "[level=secret].prompt": drop
  lawyer:
    fields: {content: keep}
"""


@pytest.fixture(autouse=True)
def policy():
    Path("policy.yaml").write_text(POLICY)
    write_config(people={"ana": {"roles": ["support", "lawyer"]}})


def answers(*arguments):
    return [
        (one["action"], Path(one["location"]).name, [rule["rule"] for rule in one["overrode"]])
        for one in run("access", "explain", *arguments, "--json").json["answers"]
    ]


def test_a_class_names_its_rule_and_the_rules_that_it_overrode():
    assert answers("prompt", "--role", "support") == [
        ("scrub", "policy.yaml:4:31", ["base.fields.content"])
    ]
    assert "no rule for secret" in run("access", "explain", "secret", "--role", "support").out


def test_a_path_beats_its_class():
    assert answers("variables.tier", "--role", "support", "--format", "generic") == [
        ("keep", "policy.yaml:8:7", ["base.fields.content"])
    ]


def test_of_several_roles_the_one_that_shows_most_decides():
    assert answers("prompt", "--as", "ana") == [
        ("keep", "policy.yaml:11:14", ["base.fields.prompt", "base.fields.content"])
    ]


def test_a_guard_is_pointed_out_and_then_settled_by_logs():
    out = run("access", "explain", "prompt", "--role", "support", "--format", "generic").out
    assert "decides instead:\n  support.paths.[level=secret].prompt" in out
    logs = write_lines("a.jsonl", [step(level="secret", prompt="a"), step(prompt="b")])
    assert [one[0] for one in answers("prompt", logs, "--role", "support")] == ["drop", "scrub"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a..b"], "neither a class nor a path"),
        (["uid", "--format", "palantr"], 'did you mean "palantir"'),
        (["nowhere", "a.jsonl"], "no such field"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(arguments, message):
    write_lines("a.jsonl", [step(prompt="a")])
    assert message in run("access", "explain", *arguments, "--role", "base", expect=2).err
