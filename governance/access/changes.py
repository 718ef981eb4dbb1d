"""What one role gains and loses. A change that is not plainly a loss counts as a gain."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from governance.access.path_changes import Handover, handovers
from governance.formats.classes import FIELD_CLASSES, FieldClass
from governance.policy.exposure import Exposure
from governance.policy.model import Action, RoleSpec
from governance.policy.roles import Decision, Role, Rule, View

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
    changes: list[Change] = []
    for handover in dict.fromkeys([Handover(), *handovers(old, new)]):
        changes += _field_changes(who, before, after, handover)
    changes += learning_changes(who, before, after)
    if before.cleans_kept != after.cleans_kept:
        words = ["cleaned" if view.cleans_kept else "as logged" for view in (before, after)]
        changes.append(Change(who, effect_of(before.cleans_kept), "kept values and keys", *words))
    for what, was, now, widens in _settings(old.spec, new.spec):
        if was != now:
            changes.append(Change(who, effect_of(widens), what, was, now))
    return list(dict.fromkeys(changes))


def learning_changes(who: str, old: View, new: View) -> Iterator[Change]:
    """Only for a reader who scrubs does an export learn names from the rest of each session."""
    if old.scrubs and not new.scrubs and new.sees_something:
        what = "names in keys and kept values"
        yield Change(who, "gains", what, "learnt from the session", "only detected")


def _field_changes(who: str, old: View, new: View, handover: Handover) -> Iterator[Change]:
    """A path may hold a field of any class, so every class is tried."""
    classes: dict[tuple[Effect, str, str, str], list[str]] = {}
    for field_class in FIELD_CLASSES:
        was = Exposure.of(old, _decide(old, field_class, handover.old))
        decision = _decide(new, field_class, handover.new)
        now = Exposure.of(new, decision)
        effect: Effect
        if not now.within(was):
            effect, after = "gains", str(now)
        elif handover.is_new_path and _shows_keys(was.action, now.action):
            effect, after = "gains", f"{now}, which shows the keys around it"
        elif not was.within(now):
            effect, after = "loses", str(now)
        else:
            continue
        alike = effect, str(was), after, _cited(handover, decision)
        classes.setdefault(alike, []).append(field_class)
    for (effect, before, after, cited), names in classes.items():
        yield Change(who, effect, _subject(handover, names), before, after, cited)


def _decide(view: View, field_class: FieldClass, path: Rule | None) -> Decision:
    return view.decide(field_class, ((view.roles[0], path),) if path else ())


def _shows_keys(was: Action, now: Action) -> bool:
    """A value that was concealed as a whole is taken apart, to reach the path within it."""
    return was == "encrypt" or (was == "redact" and now != "drop")


def _cited(handover: Handover, decision: Decision) -> str:
    if handover.old and not handover.new:
        return f"removed: {handover.old.cited}"
    return "no rule" if decision.rule.kind == "default" else decision.rule.cited


def _subject(handover: Handover, classes: list[str]) -> str:
    subjects = [rule.subject for rule in (handover.new, handover.old) if rule]
    if not subjects:
        return ", ".join(classes)
    paths = " within ".join(dict.fromkeys(subjects))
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
