"""Records that name no user, and can be told to be someone's only by their session."""

from collections.abc import Callable, Iterable, Set
from typing import TypeVar

from governance.formats.facts import session_key
from governance.formats.traces import Trace
from governance.retention.plan import Inventory

T = TypeVar("T")

_SHORTEST_UNIQUE_ID = 12


def nameless_entries(inventory: Inventory) -> dict[str, Trace]:
    """Such traces, records outside any trace, and remarks on sessions that have no traces."""
    return {
        key: trace
        for key, trace in inventory.entries()
        if trace.sessions and not trace.subjects and key not in inventory.index.owners
        if trace.steps or key == session_key(trace.sessions[0])
    }


def session_owners(
    inventory: Inventory, sessions: Set[str], owner_of: Callable[[str, Trace], T]
) -> dict[str, T | None]:
    """For those sessions in which a user is named, the owner that all such traces agree on."""
    owners: dict[str, T | None] = {}
    for key, trace in inventory.entries() if sessions else ():
        if trace.subjects and not sessions.isdisjoint(trace.sessions):
            owner = owner_of(key, trace)
            for session in trace.sessions:
                if owners.setdefault(session, owner) != owner:
                    owners[session] = None
    return {session: owner for session, owner in owners.items() if session in sessions}


def _is_unique(session: str) -> bool:
    """Unlike `default` or `17`, which an application may give to several people."""
    return len(session) >= _SHORTEST_UNIQUE_ID and any(map(str.isdigit, session))


def tells_its_sessions(trace: Trace, own: Iterable[str]) -> bool:
    """Whether it shows its sessions to be this person's. A copy's pseudonym may hide a weak id."""
    return not trace.is_shared(own) and all(map(_is_unique, trace.sessions))


def may_be_in(tenant: str | None, trace: Trace) -> bool:
    return not tenant or not trace.tenants or tenant in trace.tenants
