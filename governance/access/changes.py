"""What one role gains and loses. A change that is not plainly a loss counts as a gain."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from governance.access.path_changes import Handover, handovers, names_its_fields
from governance.formats.classes import FIELD_CLASSES
from governance.policy.exposure import Exposure
from governance.policy.model import RoleSpec
from governance.policy.roles import Role, Rule, View

Effect = Literal["gains", "loses", "changes"]


@dataclass(frozen=True)
class Change:
    who: str
    effect: Effect
    what: str
    before: str
    after: str
    rule: str = ""
    """The rule that makes it so, with its file and line."""


def effect_of(widens: object) -> Effect:
    return "gains" if widens else "loses"


def listing(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"


def role_changes(old: Role, new: Role) -> list[Change]:
    who = f"role {new.name}"
    before, after = View((old,)), View((new,))
    changes = [*_field_changes(who, before, after, (None, None))]
    for handover in dict.fromkeys(handovers(old, new)):
        changes += _field_changes(who, before, after, handover)
    if before.cleans_kept != after.cleans_kept:
        words = ["cleaned" if view.cleans_kept else "as logged" for view in (before, after)]
        changes.append(Change(who, effect_of(before.cleans_kept), "kept values and keys", *words))
    for what, was, now, widens in _settings(old.spec, new.spec):
        if was != now:
            changes.append(Change(who, effect_of(widens), what, was, now))
    return list(dict.fromkeys(changes))


def _field_changes(who: str, old: View, new: View, handover: Handover) -> Iterator[Change]:
    """A path may hold a field of any class, so every class is tried."""
    classes: dict[tuple[Effect, str, str, str], list[str]] = {}
    for field_class in FIELD_CLASSES:
        decided = [
            view.decide(field_class, ((view.roles[0], rule),) if rule else ())
            for view, rule in zip((old, new), handover, strict=True)
        ]
        was, now = Exposure.of(old, decided[0]), Exposure.of(new, decided[1])
        if effect := _effect(was, now, handover):
            cited = (handover[1] or handover[0] or decided[1].rule).cited
            if decided[1].rule.kind == "default" and not any(handover):
                cited = "no rule"
            elif handover[0] and not handover[1]:
                cited = f"removed: {cited}"
            classes.setdefault((effect, str(was), str(now), cited), []).append(field_class)
    for (effect, before, after, cited), names in classes.items():
        yield Change(who, effect, _subject(handover, names), before, after, cited)


def _effect(was: Exposure, now: Exposure, handover: Handover) -> Effect | None:
    old_rule, new_rule = handover
    if new_rule and now.action == "redact" and was.action in ("drop", "redact"):
        if old_rule and old_rule.subject == new_rule.subject:
            return "gains" if was.action == "drop" else None
        # A placeholder holds no value, but one under each key shows the keys.
        return None if names_its_fields(new_rule) else "gains"
    if not now.within(was):
        return "gains"
    return None if was.within(now) else "loses"


def _subject(handover: Handover, classes: list[str]) -> str:
    rules: list[Rule] = [rule for rule in handover if rule]
    if not rules:
        return ", ".join(classes)
    paths = " within ".join(dict.fromkeys(rule.subject for rule in reversed(rules)))
    if len(classes) > len(FIELD_CLASSES) / 2:
        return f"path {paths}"
    return f"path {paths}, if it holds {', '.join(classes)}"


def _settings(old: RoleSpec, new: RoleSpec) -> Iterator[tuple[str, str, str, object]]:
    """Each setting's name, its two values in words, and whether the second allows more."""
    for name in ("export", "reveal"):
        was, now = getattr(old, name), getattr(new, name)
        yield name, "yes" if was else "no", "yes" if now else "no", now
    markings = set(new.markings) - set(old.markings)
    yield "markings", listing(old.markings), listing(new.markings), markings
    freed = old.require_purpose and not (new.require_purpose or new.purposes)
    if set(old.purposes) != set(new.purposes) or not old.purposes:
        widens = freed or _admits_more(old.purposes, new.purposes)
        yield "purpose", old.purpose_rule, new.purpose_rule, widens
    for name, was in old.rows:
        now = getattr(new.rows, name)
        words = [listing(values) if values else "all" for values in (was, now)]
        yield f"rows of {name}", words[0], words[1], _admits_more(was, now)


def _admits_more(old: Collection[str], new: Collection[str]) -> bool:
    """For limits, where an empty list is no limit."""
    return bool(old) and not (new and set(new) <= set(old))
