"""Which rule may take over from which, when a role's path rules change.

No logs are at hand, so two selectors are taken to meet in some field unless they plainly cannot.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from governance.formats.selectors import Step, parse_selector
from governance.policy.roles import Role, Rule

Steps = tuple[Step, ...]


class Handover(NamedTuple):
    """The path rule that decided some field, and the one that now does. None is its class."""

    old: Rule | None = None
    new: Rule | None = None
    is_new_path: bool = False
    """No rule had this selector, so an export may not have looked this far into a value."""


def handovers(old: Role, new: Role) -> Iterator[Handover]:
    """Every handover that some field could see, and perhaps a few that none can."""
    before, after = _ranked(old), _ranked(new)
    for steps in before:
        if not any(_lies_within(steps, other) for other in after):
            yield Handover(before[steps], None)
    for steps in after:
        if not any(_lies_within(steps, other) for other in before):
            yield Handover(None, after[steps], is_new_path=True)
    for was, now in product(before, after):
        if was == now or _may_take_over(was, now, list(before), list(after)):
            yield Handover(before[was], after[now], is_new_path=now not in before)


def _ranked(role: Role) -> dict[Steps, Rule]:
    """In the order that settles ties. Of two rules with one selector, the second never counts."""
    ranked: dict[Steps, Rule] = {}
    for rule in role.paths:
        for selector in parse_selector(rule.subject):
            ranked.setdefault(selector.steps, rule)
    return ranked


def _may_take_over(was: Steps, now: Steps, before: list[Steps], after: list[Steps]) -> bool:
    if not _may_meet(was, now):
        return False
    if was in after and now in before:  # both select what they did, so only a tie can turn
        return before.index(was) < before.index(now) and after.index(now) < after.index(was)
    if was in after:
        return not _always_beats(was, now)
    return not (now in before and _always_beats(now, was))


def _may_meet(one: Steps, other: Steps) -> bool:
    """A rule covers all that lies beneath its place, so the shorter selector sets the length."""
    for key, other_key in zip(_keys(one), _keys(other), strict=False):
        if "**" in (key, other_key):
            break
        if key != other_key and "*" not in key + other_key:
            return False
    return True


def _lies_within(inner: Steps, outer: Steps) -> bool:
    return inner[: len(outer)] == outer


def _always_beats(inner: Steps, outer: Steps) -> bool:
    return _lies_within(inner, outer) and "**" not in inner and _keys(inner) != _keys(outer)


def _keys(steps: Steps) -> list[str]:
    return [step for step in steps if isinstance(step, str)]
