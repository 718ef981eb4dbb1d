"""Finds what the stores hold of one person."""

from dataclasses import dataclass

from governance.errors import GovernanceError
from governance.retention.plan import Inventory
from governance.sanitize.aliases import pseudonyms
from governance.workspace import Workspace


@dataclass(frozen=True)
class Person:
    ids: tuple[str, ...]
    """Their id, followed by the pseudonyms under which sanitized copies know them."""
    all_ids: frozenset[str]
    """With the other ids that their traces give them, such as an e-mail address."""
    keys: frozenset[str]
    """Their own traces."""
    shared: frozenset[str]
    """Traces that name them and someone else, in different records."""
    remarked_on: frozenset[str]
    """Other people's traces on which they gave feedback."""


def find_person(
    workspace: Workspace, inventory: Inventory, user: str, tenant: str | None, all_tenants: bool
) -> Person:
    """One id in two tenants may be two people, so that needs `tenant` or `all_tenants`."""
    if not user.strip():
        raise GovernanceError("the user id is blank")
    if tenant and all_tenants:
        raise GovernanceError("give --tenant or --all-tenants, not both")
    ids = (user, *pseudonyms(workspace.state, "user", user, workspace.required_config.recipients))
    wanted = set(ids)

    mentions = {
        key: trace
        for key, trace in inventory.entries()
        if not (wanted.isdisjoint(trace.subjects) and wanted.isdisjoint(trace.authors))
        if tenant is None or tenant in inventory.owner(key)[1].tenants
    }
    tenants = {name for key in mentions for name in inventory.owner(key)[1].tenants}
    if len(tenants) > 1 and not (tenant or all_tenants):
        raise GovernanceError(
            f"this id occurs in several tenants ({', '.join(sorted(tenants))}); "
            "add --tenant NAME or --all-tenants"
        )
    own = {key: trace for key, trace in mentions.items() if not wanted.isdisjoint(trace.subjects)}
    shared = frozenset(key for key, trace in own.items() if trace.is_shared(wanted))
    also = {subject for key in own.keys() - shared for subject in own[key].subjects}
    remarked_on = frozenset(mentions.keys() - own.keys())
    return Person(ids, frozenset(wanted | also), frozenset(own) - shared, shared, remarked_on)
