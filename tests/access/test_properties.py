"""The reports against real exports, over generated policies."""

from collections import defaultdict
from random import Random

import pytest

from governance import AccessDenied, Sanitizer, Workspace
from governance.access.diff import access_diff
from governance.access.matrix import access_matrix
from tests.access import generated
from tests.access.generated import any_policy, changed, left_of, looks_like, paths_of
from tests.access.helpers import policy_of
from tests.support import write_lines

READERS = [["base"], ["child"], ["child", "other"]]
RECORDS = generated.records()


def sanitized(policy, roles):
    try:
        return list(Sanitizer(policy, roles).records(RECORDS))
    except AccessDenied:
        return [{}] * len(RECORDS)


def keys_shown(policy, role):
    paths = (path for path, _ in paths_of(sanitized(policy, [role])))
    shown = {path[: depth + 1] for path in paths for depth in range(1, len(path))}
    return {path for path in shown if path[-1] not in ("redacted", 0)}  # as placeholders have


def export(policy, roles):
    """What is left of each value of each record."""
    exported = sanitized(policy, roles)
    return {
        (number, *path): (left_of(exported[number], path), value)
        for number, record in enumerate(RECORDS)
        for path, value in paths_of(record)
    }


def may_look_like(outcome, field_class, value):
    """The looks that the matrix's word allows a value to have."""
    has_address = "@" in value
    if outcome.label in ("keep", "scrub (ids: keep)"):
        return {"whole"}
    if outcome.label in ("scrub (ids: mask)", "scrub (ids: encrypt)"):
        return {outcome.label.split()[-1].rstrip(")")}
    if outcome.action == "scrub" and field_class in (
        "user",
        "secret",
    ):  # it is a finding as a whole
        return {"pseudonymize", "hidden"}
    if outcome.action in ("keep", "scrub"):
        return {"partly"} if has_address else {"whole"}
    if outcome.action == "coarsen":
        return {"coarsen"} if value == generated.TIME else {"hidden"}
    return {"hidden"} if outcome.action in ("drop", "redact") else {outcome.action}


@pytest.mark.parametrize("seed", range(28))
def test_the_matrix_and_the_export_agree_on_every_field(seed):
    policy = policy_of(**any_policy(Random(seed)))
    names = ["+".join(roles) for roles in READERS]
    exports = [export(policy, roles) for roles in READERS]
    for number, record in enumerate(RECORDS):
        logs = write_lines("one.jsonl", [record])
        matrix = access_matrix(Workspace(None, policy), logs, roles=names)
        assert sum(row.count for row in matrix.paths) == len(paths_of(record))
        for column, exported in enumerate(exports):
            # A report collapses the keys within content, so these are matched up by the top key.
            promised = defaultdict(list)
            for row in matrix.paths:
                for outcome in row.cells[column].elements():
                    promised[row.path.split(".")[0]].append((outcome, row))
            for (of, key, *rest), (left, value) in exported.items():
                if of != number:
                    continue
                fitting = [
                    (outcome, row)
                    for outcome, row in promised[key]
                    if looks_like(left, value) in may_look_like(outcome, row.field_class, value)
                    and (key != "messages" or row.path.endswith(rest[-1]))
                ]
                assert fitting, (names[column], key, rest, left, promised[key])
                promised[key].remove(fitting[0])


def shows_more(before, after, value):
    was, now = looks_like(before, value), looks_like(after, value)
    if now == "hidden" or was == "whole" or before == after:
        return False
    if was == "partly":  # the address is gone, so nothing of it may come back
        return now in ("whole", "mask") or (now == "partly" and "[REDACTED]" not in after)
    if was == now == "coarsen":
        return after > before  # rounded down less far
    return was != now


def test_diff_never_passes_a_change_that_lets_more_through():
    random, passed, narrowed = Random(5), 0, 0
    while passed < 45:
        old = any_policy(random)
        new = changed(random, old)
        before, after = policy_of(**old), policy_of(**new)
        if access_diff(before, after).widens or old == new:
            continue
        passed += 1
        edited = {name for name in old["roles"] if old["roles"][name] != new["roles"][name]}
        for role in ["child", *sorted(edited - {"child"})]:
            was, now = export(before, [role]), export(after, [role])
            narrowed += was != now
            assert keys_shown(after, role) <= keys_shown(before, role), (role, old, new)
            for path, (left, value) in was.items():
                assert not shows_more(left, now[path][0], value), (role, path, after.source.text)
    assert narrowed > 10, "the edits that passed should often have had an effect"


@pytest.mark.parametrize("seed", range(10))
def test_diff_passes_a_policy_against_itself_and_one_that_only_drops_more(seed):
    random = Random(seed)
    for _ in range(10):
        written = any_policy(random)
        role = written["roles"]["other"]
        for rules in (role["fields"], role["paths"]):  # without the two that have side effects
            rules |= {name: "mask" for name in rules if rules[name] in ("encrypt", "scrub")}
        before = policy_of(**written)
        assert access_diff(before, policy_of(**written)).changes == []
        role["fields"][random.choice(generated.CLASSES)] = "drop"
        role["paths"][random.choice(generated.SELECTORS)] = "drop"
        assert not access_diff(before, policy_of(**written)).widens
