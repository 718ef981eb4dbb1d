"""Compares two policies, or two configs with their policies, and says what someone must approve."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from governance.access.changes import (
    Change,
    Effect,
    effect_of,
    learning_changes,
    listing,
    role_changes,
)
from governance.config import Config, ConfigSpec, FolderSource, load_config
from governance.detect.rules import DetectionRules
from governance.errors import GovernanceError
from governance.locations import PathLike
from governance.policy import Policy, load_policy
from governance.policy.exposure import Exposure
from governance.policy.model import PolicySpec
from governance.policy.roles import NOBODY, View
from governance.retention.rule import could_delete_more
from governance.workspace import Workspace
from governance.yamlfile import read_yaml

_EVERYONE = "every role"


@dataclass(frozen=True)
class AccessDiff:
    changes: list[Change]
    deletes_more: bool = False
    """Whether a sweep may delete a trace that it would have kept."""

    @property
    def widens(self) -> bool:
        """Whether anyone may see or do more than before. In doubt, it is true."""
        return any(change.effect == "gains" for change in self.changes)

    def as_dict(self) -> dict[str, Any]:
        return {"widens": self.widens, **asdict(self)}


def access_diff(old: Policy | PathLike, new: Policy | PathLike) -> AccessDiff:
    """Each is a policy, a shipped policy's name, or a config."""
    before, after = _open(old), _open(new)
    if bool(before.config) != bool(after.config):
        raise GovernanceError("one is a config and the other a policy; give two of a kind")
    changes = [
        *_roles(before.policy, after.policy),
        *_findings(before.policy, after.policy),
        *_detectors(before.policy, after.policy),
    ]
    retention = after.policy.retention
    deletes_more = could_delete_more(before.policy.retention, retention, time.time())
    if before.config and after.config:
        changes += _people(before, after)
        changes += _markings(before.config, after.config)
        swept = [*_profiles(before, after), *_stores(before.config, after.config)]
        deletes_more |= bool(swept and retention and retention.enforce)
        changes += swept
    return AccessDiff([*changes, *_retention(before.policy, after.policy)], deletes_more)


def _open(given: Policy | PathLike) -> Workspace:
    if isinstance(given, Policy):
        return Workspace(None, given)
    data = read_yaml(Path(given)).data if Path(given).is_file() else None
    config_keys = ConfigSpec.model_fields.keys() - PolicySpec.model_fields.keys()
    if isinstance(data, dict) and data.keys() & config_keys:
        return Workspace.of(load_config(Path(given)))
    return Workspace(None, load_policy(given))


def _roles(old: Policy, new: Policy) -> Iterator[Change]:
    for name, role in new.roles.items():
        if name in old.roles:
            yield from role_changes(old.roles[name], role)
            continue
        empowered = View((role,)).sees_something or role.spec.markings or role.spec.reveal
        place = new.source.at("roles", name, key=True)
        effect: Effect = "gains" if empowered else "changes"
        yield Change(f"role {name}", effect, "the role", "absent", "new", place)
        yield from (change for change in role_changes(NOBODY, role) if change.effect == "gains")
    for name in old.roles:
        if name not in new.roles:
            yield Change(f"role {name}", "loses", "the role", "present", "removed")


def _findings(old: Policy, new: Policy) -> Iterator[Change]:
    types = list(old.detect.types)
    if old.detect.presidio:  # its entities may be types that the policy names only here, or never
        types += [*old.spec.findings, *new.spec.findings, *new.detect.types, "default"]
    changed: dict[tuple[Exposure, Exposure, str], list[str]] = {}
    for name in dict.fromkeys(types):
        was, now = Exposure(old.finding_action(name)), Exposure(new.finding_action(name))
        if was != now:
            place = new.source.at("findings", name if name in new.spec.findings else "default")
            changed.setdefault((was, now, place), []).append(name)
    for (was, now, place), names in changed.items():
        what = f"findings of {', '.join(names)}"
        yield Change(_EVERYONE, effect_of(not now.within(was)), what, str(was), str(now), place)


def _detectors(old: Policy, new: Policy) -> Iterator[Change]:
    """Allowed and denied words may be personal, so they are counted and not quoted."""
    was, now = ({word.casefold() for word in policy.detect.allow} for policy in (old, new))
    if was != now:
        after = f"{len(now - was)} added, {len(was - now)} removed"
        place = new.source.at("detect", "allow")
        yield Change(_EVERYONE, effect_of(now - was), "allow list", str(len(was)), after, place)
    before, afterwards = _finders(old.detect), _finders(new.detect)
    for what in dict.fromkeys(before[finder][0] for finder in before if finder not in afterwards):
        yield Change(_EVERYONE, "gains", what, "detected", "removed or changed")
    for what, types in dict.fromkeys(afterwards[one] for one in afterwards if one not in before):
        # Findings that overlap are joined under one type, so a lenient new one can swallow others.
        lenient = {new.finding_action(name) for name in types or [*new.spec.findings, "default"]}
        lenient &= {"keep", "mask"}
        after = f"added, with the action {listing(lenient)}" if lenient else "added"
        yield Change(_EVERYONE, effect_of(lenient), what, "absent", after, new.source.at("detect"))


def _finders(rules: DetectionRules) -> dict[object, tuple[str, tuple[str, ...]]]:
    """For each thing that finds something: what to call it, and its types if they are known."""
    finders: dict[object, tuple[str, tuple[str, ...]]] = {}
    for pattern in rules.patterns:
        finders[pattern] = f"a pattern for {pattern.type}", (pattern.type,)
    for name, words in rules.deny.items():
        finders |= {(name, w.casefold()): (f"denied words for {name}", (name,)) for w in words}
    if presidio := rules.presidio:
        finders[presidio.model_dump_json()] = "Presidio", tuple(presidio.entities.values())
    return finders


def _people(old: Workspace, new: Workspace) -> Iterator[Change]:
    before, after = _holders(old), _holders(new)
    for who in before | after:
        was, now = before.get(who, set()), after.get(who, set())
        if was != now:
            widens = any(not _is_covered(name, new.policy, was, old.policy) for name in now - was)
            yield Change(who, effect_of(widens), "roles", listing(was), listing(now))
            yield from learning_changes(who, _view(old.policy, was), _view(new.policy, now))


def _view(policy: Policy, held: set[str]) -> View:
    return View(tuple(role for name, role in policy.roles.items() if name in held) or (NOBODY,))


def _holders(workspace: Workspace) -> dict[str, set[str]]:
    assert workspace.config
    spec = workspace.config.spec
    holders = {f"group {name}": set(group.roles) for name, group in spec.groups.items()}
    return holders | {f"person {name}": set(workspace.roles((), name)) for name in spec.people}


def _is_covered(name: str, new: Policy, held: set[str], old: Policy) -> bool:
    """Whether a role gives nothing beyond one that was held before, as in a demotion."""
    return name in new.roles and any(
        all(change.effect != "gains" for change in role_changes(old.roles[one], new.roles[name]))
        for one in held & old.roles.keys()
    )


def _markings(old: Config, new: Config) -> Iterator[Change]:
    before, after = _guarded(old), _guarded(new)
    for place in before | after:
        was, now = before.get(place, set()), after.get(place, set())
        if was != now:
            what = f"markings on {place[0]}"
            yield Change(_EVERYONE, effect_of(was - now), what, listing(was), listing(now))


def _guarded(config: Config) -> dict[tuple[str, str], set[str]]:
    """A store that has moved is another store: the logs that it leaves behind are unguarded."""
    guarded = {(f"the agent {name}", ""): set(a.markings) for name, a in config.spec.agents.items()}
    for name, store in config.spec.stores.items():
        location = store.path if isinstance(store, FolderSource) else store.url or store.url_env
        guarded[f"the store {name}", str(location)] = set(store.markings)
    return guarded


def _profiles(old: Workspace, new: Workspace) -> Iterator[Change]:
    """A profile decides which class a field has, so any change to one may show more."""
    was, now = ([read_yaml(path).data for path in one.profiles] for one in (old, new))
    if repr(was) != repr(now):  # unlike ==, this sees the order of keys, which settles ties
        names = [listing(path.name for path in one.profiles) for one in (old, new)]
        yield Change(_EVERYONE, "gains", "format profiles", names[0], f"{names[1]}, changed")


def _stores(old: Config, new: Config) -> Iterator[Change]:
    """A new store has more to delete, and one that is gone may have held feedback."""
    before, after = (
        {name: store.model_dump(exclude={"markings"}) for name, store in config.spec.stores.items()}
        for config in (old, new)
    )
    for name in before | after:
        if before.get(name) != after.get(name):  # not quoted, since a URL may hold a password
            was = "present" if name in before else "absent"
            now = "new or changed" if name in after else "removed"
            yield Change("retention", "changes", f"the store {name}", was, now)


def _retention(old: Policy, new: Policy) -> Iterator[Change]:
    before, after = old.spec.retention_in_words(), new.spec.retention_in_words()
    for what in before | after:
        was, now = before.get(what, "none"), after.get(what, "none")
        if was != now:
            yield Change("retention", "changes", what, was, now, new.source.at("retention"))
