"""The worked conflicts of docs/policies.md."""

import pytest

from governance import Sanitizer
from tests.access.helpers import policy_of, step

RECORD = step(prompt="hello", variables={"plan": {"tier": "gold", "note": "late"}})
VARIABLES = {"variables": "keep"}


def seen(roles, *held):
    roles = {name: {"fields": {"trace": "keep"}} | role for name, role in roles.items()}
    output = str(Sanitizer(policy_of(roles), held or ["r"]).record(RECORD))
    return {word for word in ("hello", "gold", "late") if word in output}


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        ({}, set()),
        ({"fields": {"content": "redact", "prompt": "keep"}}, {"hello"}),
        ({"fields": {"content": "redact"}, "paths": {"**.tier": "keep"}}, {"gold"}),
        ({"paths": {"variables.plan": "drop", "**.tier": "keep"}}, {"gold"}),
        ({"paths": {"**.tier": "drop", "variables.plan.tier": "keep"}}, {"gold"}),
        ({"paths": {"*.plan.tier": "keep", "variables.*.tier": "drop"}}, set()),
    ],
    ids=["no rule", "class", "path", "nearer", "more precise", "stricter"],
)
def test_within_one_role(role, expected):
    assert seen({"r": role}) == expected


@pytest.mark.parametrize(
    ("parent", "child", "expected"),
    [
        ({"fields": {"prompt": "drop"}}, {"fields": {"prompt": "keep"}}, {"hello"}),
        ({"fields": {"prompt": "drop"}}, {"fields": {"content": "keep"}}, {"gold", "late"}),
        ({"fields": {"prompt": "keep"}}, {"fields": {"content": "redact"}}, set()),
        ({"paths": {"**.tier": "keep"}}, {"fields": {"content": "drop"}}, {"gold"}),
        ({"paths": {"**.tier": "drop"}}, {"paths": {"**.tier": "keep"}}, {"gold"}),
    ],
    ids=["own class", "inherited class", "tightened group", "inherited path", "own path"],
)
def test_with_inheritance(parent, child, expected):
    assert seen({"p": parent, "r": child | {"extends": "p"}}) == expected


def test_one_role_takes_nothing_away_from_another():
    roles = {"r": {"fields": VARIABLES}, "s": {"paths": {"**.tier": "drop", "prompt": "keep"}}}
    assert seen(roles, "r", "s") == seen(roles, "s", "r") == {"hello", "gold", "late"}
