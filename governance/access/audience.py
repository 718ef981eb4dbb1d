"""Those whom a report is about: roles, and the people and groups that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from governance.errors import GovernanceError
from governance.formats.classes import FieldClass
from governance.formats.traces import Trace
from governance.policy.exposure import Exposure
from governance.policy.model import Action
from governance.policy.reader import Reader, markings_of
from governance.policy.roles import NOBODY, Decision, Role, Rule, View
from governance.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    """A decision, in the words of a report."""

    action: Action
    label: str
    """The action with its particulars, such as `coarsen to the day`."""
    rule: Rule
    overridden: tuple[Rule, ...] = ()

    @classmethod
    def of(cls, view: View, decision: Decision) -> "Outcome":
        label = str(Exposure.of(view, decision))
        # Scrubbing leaves a user or session id to the rule for its class, which may show it.
        if decision.action == "scrub" and decision.field_class in ("user", "session"):
            by_class = view.decide(decision.field_class).action
            if by_class in ("keep", "mask", "encrypt"):
                label += f" (ids: {by_class})"
        return cls(decision.action, label, decision.rule, decision.overridden)

    @classmethod
    def refusal(
        cls, who: str, kind: Literal["marking", "rows"], subject: str, location: str = ""
    ) -> "Outcome":
        return cls("drop", "no access", Rule(who, kind, subject, "drop", location))

    def as_dict(self) -> dict[str, Any]:
        return {**_rule_as_dict(self.rule), "label": self.label}

    def explained(self) -> dict[str, Any]:
        return {**self.as_dict(), "overrode": list(map(_rule_as_dict, self.overridden))}


def _rule_as_dict(rule: Rule) -> dict[str, str]:
    return {"action": rule.action, "rule": str(rule), "location": rule.location}


Access = tuple[Role, ...] | Outcome
"""The roles under which a reader gets a record, or else why they do not get it."""


def access_to(reader: Reader, traces: Sequence[Trace]) -> Access:
    """For a record of one trace, or an envelope of several."""
    each = [reader.roles_for(set(t.tenants), set(t.agents), t.evaluation) for t in traces]
    if any(each) or not each:
        return reader.roles_in_common(each)
    if missing := sorted(reader.missing_markings(traces[0].agents)):
        return Outcome.refusal(reader.name, "marking", ", ".join(missing))
    limits = " or ".join(str(role.spec.rows) for role in reader.roles)
    return Outcome.refusal(reader.name, "rows", limits)


@dataclass(frozen=True)
class Holder:
    name: str
    kind: Literal["role", "person", "group"]
    reader: Reader
    """With all of their roles, whatever use and purpose those allow."""

    @cached_property
    def view(self) -> View:
        return View(self.reader.roles)

    @property
    def roles(self) -> list[Role]:
        return [role for role in self.reader.roles if role is not NOBODY]

    def outcome(self, field_class: FieldClass) -> Outcome:
        return Outcome.of(self.view, self.view.decide(field_class))

    def lacks(self, markings: Sequence[str]) -> list[str]:
        return sorted(set(markings) - self.reader.markings)

    def refusal_of(self, workspace: Workspace, inputs: Sequence[str]) -> Outcome | None:
        """An export of a marked store is refused as a whole, whatever the rules for its fields."""
        for name in workspace.stores_of(inputs):
            config = workspace.required_config
            if missing := self.lacks(config.spec.stores[name].markings):
                place = config.source.at("stores", name, "markings")
                return Outcome.refusal(self.name, "marking", ", ".join(missing), place)
        return None

    def permissions(self, workspace: Workspace) -> dict[str, str]:
        """What they may do, besides which fields they see."""
        roles = self.roles
        sighted = [role for role in roles if View((role,)).sees_something]
        exporting = [role.name for role in sighted if role.spec.export]
        permissions = {
            "Roles": ", ".join(role.name for role in roles) or "none",
            "View": "yes" if sighted else "no",
            "Export": "yes" if exporting else "no",
            "Reveal": "yes" if any(role.spec.reveal for role in roles) else "no",
            "Purpose": _by_role({role.name: role.spec.purpose_rule for role in roles}),
            "Traces": _by_role({role.name: str(role.spec.rows) for role in roles}),
            "Markings": ", ".join(sorted(self.reader.markings)) or "none",
        }
        if 0 < len(exporting) < len(sighted):
            permissions["Export"] = f"only as {', '.join(exporting)}"
        if config := workspace.config:
            stores, agents = config.spec.stores, config.spec.agents
            closed = [f"store {name}" for name in stores if self.lacks(stores[name].markings)]
            closed += (f"agent {name}" for name in agents if self.lacks(agents[name].markings))
            permissions["Closed to them"] = ", ".join(closed) or "nothing"
        return permissions


def audience(
    workspace: Workspace, roles: Sequence[str] = (), people: Sequence[str] = ()
) -> list[Holder]:
    """With neither, every role and person. `a+b` stands for a reader who holds both roles."""
    policy, config = workspace.policy, workspace.config
    if not roles and not people:
        roles, people = list(policy.roles), list(config.spec.people) if config else []
    holders = []
    for name in dict.fromkeys(roles):
        held = [name] if name in policy.roles else name.split("+")
        holders.append(Holder(name, "role", _reader(workspace, held)))
    for name in dict.fromkeys(people):
        reader = _reader(workspace, workspace.roles((), name))
        is_person = config and name in config.spec.people
        holders.append(Holder(name, "person" if is_person else "group", reader))
    if not holders:
        raise GovernanceError(f"{policy.source.name} has no roles; add some under `roles`")
    return holders


def _reader(workspace: Workspace, names: Sequence[str]) -> Reader:
    roles = tuple(map(workspace.policy.role, dict.fromkeys(names))) or (NOBODY,)
    agents = workspace.config.spec.agents if workspace.config else {}
    markings = {name: agent.markings for name, agent in agents.items()}
    return Reader(workspace.policy, roles, markings_of(roles), markings)


def _by_role(settings: dict[str, str]) -> str:
    if len(set(settings.values())) <= 1:
        return next(iter(settings.values()), "none")
    return "; ".join(f"{role}: {setting}" for role, setting in settings.items())
