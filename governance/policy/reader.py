"""What a reader may do: which of their roles apply to a use, and to each trace."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal

from governance.errors import AccessDenied
from governance.policy.loading import Policy
from governance.policy.model import Rows
from governance.policy.roles import Role, View

Use = Literal["view", "export"]


class PartialAccess(AccessDenied):
    """The reader may see the logs, but not in the way that they asked to."""


@dataclass(frozen=True)
class Reader:
    """The roles that apply to one use. Make one with `authorize`."""

    policy: Policy
    roles: tuple[Role, ...]
    markings: frozenset[str] = frozenset()
    agent_markings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    set_aside: tuple[str, ...] = ()
    """For each further role of theirs, why it does not apply to this use."""

    @property
    def name(self) -> str:
        return "+".join(role.name for role in self.roles)

    @property
    def limited(self) -> bool:
        """Whether what they see depends on the trace."""
        has_rows = any(role.spec.rows.model_fields_set for role in self.roles)
        return has_rows or bool(self.missing_markings(self.agent_markings))

    def missing_markings(self, agents: Iterable[str]) -> set[str]:
        return {m for agent in agents for m in self.agent_markings.get(agent, ())} - self.markings

    def roles_for(self, tenants: Set[str], agents: Set[str], evaluation: bool) -> tuple[Role, ...]:
        """The roles under which they may read a trace. With none, it is left out."""
        if self.missing_markings(agents):
            return ()
        return tuple(r for r in self.roles if _admits(r.spec.rows, tenants, agents, evaluation))

    def roles_in_common(self, each: Iterable[tuple[Role, ...]]) -> tuple[Role, ...]:
        """For an envelope, given the roles for each trace: it shows only what all of them allow."""
        admitted = [roles for roles in each if roles]
        shared = tuple(role for role in self.roles if all(role in roles for roles in admitted))
        return shared or admitted[0][:1]

    def obstacle_to(self, agents: Iterable[str]) -> str:
        """What to ask for, where `roles_for` gives no role."""
        if missing := sorted(self.missing_markings(agents)):
            return self._lacks(missing)
        limits = "; ".join(f"{role.name} reads only {role.spec.rows}" for role in self.roles)
        return f"{limits}; ask for a role with wider `rows`"

    def require_markings(self, place: str, markings: Iterable[str]) -> None:
        if missing := sorted(set(markings) - self.markings):
            raise AccessDenied(f"no access to {place}: {self._lacks(missing)}")

    def _lacks(self, markings: Sequence[str]) -> str:
        return f"{self.name} lacks the marking {', '.join(markings)}; ask for a role that holds it"


def authorize(
    policy: Policy,
    roles: Sequence[str],
    use: Use,
    purpose: str | None = None,
    agent_markings: Mapping[str, Sequence[str]] | None = None,
) -> Reader:
    """Raises `AccessDenied`, saying what to ask for, unless at least one role allows the use."""
    held = [policy.role(name) for name in dict.fromkeys(roles)]
    obstacles = {role: _obstacle(role, use, purpose) for role in held}
    usable = tuple(role for role in held if not obstacles[role])
    reasons = tuple(filter(None, obstacles.values()))
    if not any(map(_sees_something, usable)):
        partial = any(map(_sees_something, held))
        others = [r.name for r in policy.roles.values() if r not in held and _allows(r, use)]
        cause = "; ".join(reasons) if partial else _sees_nothing(roles)
        advice = f". Roles to ask for, which may {use}: {', '.join(others)}" if others else ""
        if partial:
            raise PartialAccess(f"partial access: {cause}{advice}")
        raise AccessDenied(f"no access: {cause}{advice}")
    return Reader(policy, usable, markings_of(held), agent_markings or {}, reasons)


def markings_of(roles: Iterable[Role]) -> frozenset[str]:
    """A marking is a clearance of the person, so it counts whichever of their roles carries it."""
    return frozenset(marking for role in roles for marking in role.spec.markings)


def _sees_nothing(roles: Sequence[str]) -> str:
    return f"{'+'.join(roles)} may see no field" if roles else "this reader has no role"


def _obstacle(role: Role, use: Use, purpose: str | None) -> str | None:
    spec = role.spec
    if use == "export" and not spec.export:
        return f"{role.name} may view but not export; ask for the export permission"
    if spec.purposes and purpose not in spec.purposes:
        return f"{role.name} needs --purpose, one of: {', '.join(spec.purposes)}"
    if spec.require_purpose and not (purpose or "").strip():
        return f"{role.name} needs a stated --purpose"
    return None


def _allows(role: Role, use: Use) -> bool:
    return (use == "view" or role.spec.export) and _sees_something(role)


def _sees_something(role: Role) -> bool:
    return View((role,)).sees_something


def _admits(rows: Rows, tenants: Set[str], agents: Set[str], evaluation: bool) -> bool:
    # A trace belongs to all of its tenants, but an agent goes by several names and calls others.
    return (
        (not rows.tenants or (bool(tenants) and tenants <= set(rows.tenants)))
        and (not rows.agents or not agents.isdisjoint(rows.agents))
        and (not rows.kinds or ("evaluation" if evaluation else "agent") in rows.kinds)
    )
