from pathlib import Path

import pytest

from governance.access.diff import access_diff
from tests.access.helpers import BASICS, EVERYTHING, policy_of, write_config, write_policy
from tests.support import run

ANALYST = BASICS | {"user": "pseudonymize", "content": "scrub", "unclassified": "scrub"}


def role(fields=None, **settings):
    return {"roles": {"r": {"fields": ANALYST | (fields or {}), **settings}}}


def everyone(**sections):
    return role() | sections


def pattern(name):
    return {"patterns": [{"type": name, "regex": r"T-\d+"}]}


# In each pair the second shows more, and going back is plainly narrower.
WIDER = {
    "class": (role({"prompt": "redact"}), role()),
    "dropped class": (role(), role({"secret": "redact"})),
    "path that keeps": (role(), role(paths={"**.tier": "keep"})),
    "path that dropped": (role(paths={"metadata.ssn": "drop"}), role()),
    "action of a path": (role(paths={"a": "redact"}), role(paths={"a": "scrub"})),
    "alternative": (role(paths={"{a,b}": "drop"}), role(paths={"a": "drop"})),
    "guard on a drop": (role(paths={"a": "drop"}), role(paths={"a[x=1]": "drop"})),
    "guard on a keep": (role(paths={"a[x=1]": "keep"}), role(paths={"a": "keep"})),
    "hole in a drop": (role(paths={"a": "drop"}), role(paths={"a": "drop", "a.b": "scrub"})),
    "coarsen unit": (role({"time": "coarsen"}, coarsen_to="day"), role({"time": "coarsen"})),
    "coarsen at all": (role({"time": "coarsen"}), role()),
    "pseudonym of an id": (role({"trace": "pseudonymize"}), role()),
    "cleaning": (role(EVERYTHING | {"user": "mask"}), role(EVERYTHING)),
    "export": (role(export=False), role()),
    "reveal": (role(), role(reveal=True)),
    "marking": (role(markings=["a"]), role(markings=["a", "b"])),
    "stated purpose": (role(require_purpose=True), role()),
    "any purpose": (role(purposes=["audit"]), role(require_purpose=True)),
    "more purposes": (role(purposes=["audit"]), role(purposes=["audit", "ads"])),
    "more tenants": (role(rows={"tenants": "a"}), role(rows={"tenants": ["a", "b"]})),
    "any agent": (role(rows={"agents": "a", "kinds": "agent"}), role(rows={"kinds": "agent"})),
    "finding": (everyone(), everyone(findings={"SECRET": "redact"})),
    "default finding": (everyone(findings={"default": "redact"}), everyone()),
    "allow list": (everyone(), everyone(detect={"allow": ["help@example.com"]})),
    "pattern": (everyone(detect=pattern("TICKET")), everyone()),
    "denied word": (
        everyone(detect={"deny": {"PROJECT": ["Alder", "Birch"]}}),
        everyone(detect={"deny": {"PROJECT": ["alder"]}}),
    ),
    "Presidio": (
        everyone(detect={"presidio": {"recognizers": [{"name": "CryptoRecognizer"}]}}),
        everyone(),
    ),
    "new role": (role(), {"roles": role()["roles"] | {"s": {"fields": {"time": "keep"}}}}),
    "new role with only a marking": (role(), {"roles": role()["roles"] | {"s": {"markings": "m"}}}),
    "inheritance": (
        {"roles": {"all": {"fields": EVERYTHING}, "r": {"fields": BASICS}}},
        {"roles": {"all": {"fields": EVERYTHING}, "r": {"fields": BASICS, "extends": "all"}}},
    ),
}
# In each pair the second may show more, whether or not the first does too.
DOUBTFUL = {
    "mask for a pseudonym": (role(), role({"user": "mask"})),
    "pseudonym for a mask": (role({"user": "mask"}), role()),
    "mask for a scrub": (role(), role({"content": "mask"})),
    "mask of what was cleaned": (role(), role({"operational": "mask"})),
    "token that the role can open": (role(reveal=True), role({"trace": "encrypt"}, reveal=True)),
    "path that redacted": (role(paths={"**.ssn": "redact"}), role()),
    "placeholder where nothing was": (
        {"roles": {"r": {"fields": BASICS}}},
        {"roles": {"r": {"fields": BASICS, "paths": {"**.ssn": "redact"}}}},
    ),
    "keys within what was redacted": (
        role(paths={"a": "redact"}),
        role(paths={"a": "redact", "a.*.ssn": "redact"}),
    ),
    "keys within what was encrypted": (
        role({"content": "encrypt"}),
        role({"content": "encrypt"}, paths={"**.ssn": "drop"}),
    ),
    "names that are no longer learnt": (
        role(),
        role({"content": "redact", "unclassified": "drop"}),
    ),
    "placeholder under each key": (role({"content": "drop"}), role(paths={"a.*": "redact"})),
    "path that may hold a secret": (role(), role(paths={"**.id": "pseudonymize"})),
    "detector that swallows others": (
        everyone(findings={"default": "redact"}),
        everyone(findings={"default": "redact", "TICKET": "keep"}, detect=pattern("TICKET")),
    ),
    "tie that turns": (
        {"roles": {"p": {"paths": {"a.*": "drop", "*.b": "keep"}}, "r": {"extends": "p"}}},
        {
            "roles": {
                "p": {"paths": {"a.*": "drop", "*.b": "keep"}},
                "r": {"extends": "p", "paths": {"*.b": "keep"}},
            }
        },
    ),
}


@pytest.mark.parametrize("name", WIDER | DOUBTFUL)
def test_a_change_that_may_show_more_widens(name):
    old, new = (WIDER | DOUBTFUL)[name]
    assert access_diff(policy_of(**old), policy_of(**new)).widens


@pytest.mark.parametrize("name", WIDER)
def test_taking_it_back_passes_and_is_listed(name):
    old, new = WIDER[name]
    diff = access_diff(policy_of(**new), policy_of(**old))
    assert {change.effect for change in diff.changes} == {"loses"}


def test_another_way_of_writing_the_same_is_no_change():
    old = role(paths={"{a,b}.user_name": "drop", "c": "keep"}, purposes=["x", "y"])
    new = role(
        paths={"c.**": "keep", "b.userName": "drop", "a.USER-NAME": "drop"}, purposes=["y", "x"]
    )
    assert access_diff(policy_of(**old), policy_of(**new)).changes == []


def test_the_command_names_the_gain_and_its_rule():
    write_policy(**role(), name="old.yaml", retention={"ttl": "30d"})
    write_policy(**role({"prompt": "keep"}), name="new.yaml", retention={"ttl": "1y"})
    result = run("access", "diff", "old.yaml", "new.yaml", expect=1)
    assert "gains   prompt: scrub -> keep  [r.fields.prompt (new.yaml:11:7)]" in result.out
    assert "TTL: 30d -> 1y" in result.out
    assert "access widens for role r" in result.err
    back = run("access", "diff", "new.yaml", "old.yaml", "--json", expect=1)
    assert (back.json["widens"], back.json["deletes_more"]) == (False, True)


@pytest.mark.parametrize(
    ("edit", "listed"),
    [
        ({"ttl": "7d"}, "TTL: 30d -> 7d"),
        ({"keep_when": []}, "Exempt with: feedback, memory -> nothing"),
        ({"overrides": [{"tenant": "acme", "ttl": "7d"}]}, "TTL for tenant acme: none -> 7d"),
    ],
)
def test_retention_that_deletes_more_fails_and_the_way_back_passes(edit, listed):
    write_policy({}, "old.yaml", retention={"ttl": "30d"})
    write_policy({}, "new.yaml", retention={"ttl": "30d"} | edit)
    result = run("access", "diff", "old.yaml", "new.yaml", expect=1)
    assert listed in result.out and "error: a sweep may delete more" in result.err
    assert "changes" in run("access", "diff", "new.yaml", "old.yaml").out


def test_allowed_and_denied_words_are_not_quoted():
    write_policy({}, "old.yaml", detect={"deny": {"PERSON": ["Quenneville"]}})
    write_policy({}, "new.yaml", detect={"allow": ["marisol.q@example.com"]})
    out = run("access", "diff", "old.yaml", "new.yaml", expect=1).out.lower()
    assert "allow list" in out
    assert "quenneville" not in out and "marisol" not in out


MARKED = {"path": "logs", "markings": ["hr"]}
CONFIG = {
    "groups": {"staff": {"roles": "analyst"}},
    "people": {"ana": {"groups": "staff"}, "root": {"roles": "admin"}},
    "stores": {"main": MARKED},
    "agents": {"payroll": {"markings": "hr"}},
}


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({}, 0),
        ({"people": CONFIG["people"] | {"bo": {"groups": "staff"}}}, 1),
        ({"people": CONFIG["people"] | {"ana": {"roles": "admin"}}}, 1),
        ({"groups": {"staff": {"roles": "admin"}}}, 1),
        ({"people": {"root": {"roles": "analyst"}}}, 0),
        ({"stores": {"main": {"path": "logs"}}}, 1),
        ({"stores": {"main": MARKED | {"path": "elsewhere"}}}, 1),
        ({"stores": {"main": MARKED | {"markings": ["hr", "legal"]}}}, 0),
        ({"stores": {}}, 1),
        ({"agents": {}}, 1),
        ({"policy": "wider.yaml"}, 1),
        ({"profiles": ["own.yaml"]}, 1),
        ({"stores": {"main": MARKED, "more": {"path": "more"}}}, 1),
        ({"stores": {"main": MARKED | {"exclude": "feedback*"}}}, 1),
    ],
)
def test_configs_are_compared_with_their_people_markings_and_policies(edit, code):
    roles = {"analyst": {"fields": ANALYST}, "admin": {"fields": EVERYTHING}}
    write_policy(roles, retention={"ttl": "30d"})
    write_policy({"analyst": {"fields": EVERYTHING}, "admin": {"fields": EVERYTHING}}, "wider.yaml")
    Path("own.yaml").write_text("{version: 1, name: own, records: {r: {fields: {time: [prompt]}}}}")
    old, new = write_config("old.yaml", **CONFIG), write_config("new.yaml", **CONFIG | edit)
    run("access", "diff", old, new, expect=code)


def test_a_person_who_loses_the_role_that_scrubs_may_see_more_names():
    write_policy({"analyst": {"fields": ANALYST}, "clerk": {"fields": BASICS}})
    old = write_config("old.yaml", people={"ana": {"roles": ["analyst", "clerk"]}})
    new = write_config("new.yaml", people={"ana": {"roles": "clerk"}})
    assert "only detected" in run("access", "diff", old, new, expect=1).out


def test_a_config_is_not_compared_with_a_policy():
    write_policy({})
    result = run("access", "diff", write_config(), "policy.yaml", expect=2)
    assert "two of a kind" in result.err
