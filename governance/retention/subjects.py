"""Finds what the stores hold of one person."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field

from governance.errors import GovernanceError
from governance.formats.traces import Trace
from governance.retention.attached import keys_judged
from governance.retention.nameless import (
    may_be_in,
    nameless_entries,
    session_owners,
    tells_its_sessions,
)
from governance.retention.plan import Inventory
from governance.sanitize.aliases import pseudonyms
from governance.state import State
from governance.workspace import Workspace

_NO_TENANT = "they have this id but name no tenant"
_OTHER_ID = "they name only another id that this person's traces have, such as an e-mail address"
_ONLY_SESSION = "they name no user, and their session's id may not be this person's alone"


@dataclass(frozen=True)
class Search:
    """One id in two tenants may be two people, so that needs `tenant` or `all_tenants`."""

    user: str
    tenant: str | None = None
    all_tenants: bool = False
    include_shared: bool = False
    include_unsure: bool = False

    def __post_init__(self) -> None:
        if not self.user.strip():
            raise GovernanceError("the user id is blank")
        if self.tenant and self.all_tenants:
            raise GovernanceError("give --tenant or --all-tenants, not both")


@dataclass
class Person:
    """What is theirs, by its keys in the inventory."""

    ids: set[str]
    """Their id, and the pseudonyms under which sanitized copies know them."""
    other_ids: set[str] = field(default_factory=set)
    """Those that their traces give them too, such as an e-mail address."""
    keys: set[str] = field(default_factory=set)
    shared: set[str] = field(default_factory=set)
    """Traces that name them and someone else, in different records."""
    remarked_on: set[str] = field(default_factory=set)
    """Other people's traces on which they gave feedback."""
    unsure: dict[str, str] = field(default_factory=dict)
    """What may be theirs, and why that is not certain."""
    in_other_tenants: bool = False

    def doubts(self, outcome: str) -> list[str]:
        return [
            f"traces that may be theirs are {outcome} ({number:,}): {why}; "
            "add --include-unsure if they are"
            for why, number in Counter(self.unsure.values()).items()
        ]


def find_person(workspace: Workspace, inventory: Inventory, search: Search) -> Person:
    state, recipients = workspace.state, workspace.required_config.recipients
    person = Person({search.user, *pseudonyms(state, "user", search.user, recipients)})
    mentions = _within_tenant(inventory, _mentions(state, inventory, person.ids), search, person)
    for key, trace in mentions.items():
        if person.ids.isdisjoint(trace.subjects):
            person.remarked_on.add(key)
        elif not trace.is_shared(person.ids):
            person.keys.add(key)
            person.other_ids |= set(trace.subjects) - person.ids
        else:
            (person.keys if search.include_shared else person.shared).add(key)
    _add_other_ids(inventory, search, person)
    _add_nameless(inventory, search, person)
    _recall_unsure(state, inventory, search, person)
    if search.include_unsure:
        person.keys |= person.unsure.keys()
        person.unsure = {}
    person.remarked_on -= person.keys
    return person


def remember_unsure(state: State, inventory: Inventory, user: str, person: Person) -> None:
    """What links these to the person is about to be erased, and a second run must find them."""
    noted = {
        state.keys.fingerprint("trace", key): (why, trace.newest, trace.steps)
        for key, why in person.unsure.items()
        if why != _NO_TENANT and (trace := inventory.get(key))
    }
    if noted:
        name = _unsure_note(state, user)
        state.journal.put(name, (state.journal.get(name) or {}) | noted)


def _mentions(state: State, inventory: Inventory, ids: Set[str]) -> dict[str, Trace]:
    fingerprints = {state.keys.fingerprint("user", id) for id in ids}
    attached = (signal for signal in state.signals.list() if signal.author in fingerprints)
    judged = {key for signal in attached for key in keys_judged(inventory, signal.trace)}
    return {
        key: trace
        for key, trace in inventory.entries()
        if key in judged or not (ids.isdisjoint(trace.subjects) and ids.isdisjoint(trace.authors))
    }


def _within_tenant(
    inventory: Inventory, mentions: dict[str, Trace], search: Search, person: Person
) -> dict[str, Trace]:
    owners = {key: inventory.owner(key)[1] for key in mentions}
    tenants = {name for owner in owners.values() for name in owner.tenants}
    if not search.tenant:
        if len(tenants) > 1 and not search.all_tenants:
            raise GovernanceError(
                f"this id occurs in several tenants ({', '.join(sorted(tenants))}); "
                "add --tenant NAME or --all-tenants"
            )
        return mentions
    person.in_other_tenants = bool(tenants - {search.tenant})
    for key in [key for key, owner in owners.items() if not owner.tenants]:
        if search.include_unsure:
            owners[key].tenants = (search.tenant,)  # so that the request covers it
        else:
            person.unsure[key] = _NO_TENANT
    return {key: trace for key, trace in mentions.items() if search.tenant in owners[key].tenants}


def _add_other_ids(inventory: Inventory, search: Search, person: Person) -> None:
    """An id that goes with other people's too, such as a service's login, is not theirs."""
    known = person.ids | person.other_ids
    others = [
        (key, trace)
        for key, trace in (inventory.entries() if person.other_ids else ())
        if person.ids.isdisjoint(trace.subjects) and not known.isdisjoint(trace.subjects)
    ]
    for _, trace in others:
        if not known.issuperset(trace.subjects):
            person.other_ids -= set(trace.subjects)
    for key, trace in others:
        if person.other_ids.issuperset(trace.subjects) and may_be_in(search.tenant, trace):
            person.unsure[key] = _OTHER_ID


def _add_nameless(inventory: Inventory, search: Search, person: Person) -> None:
    nameless = nameless_entries(inventory)
    sessions = {session for trace in nameless.values() for session in trace.sessions}
    own, known = set(person.keys), person.ids | person.other_ids

    def is_surely_theirs(key: str, trace: Trace) -> bool:
        return key in own and tells_its_sessions(trace, person.ids)

    def may_be_theirs(key: str, trace: Trace) -> bool:
        return key in own or (key in person.unsure and known.issuperset(trace.subjects))

    surely = session_owners(inventory, sessions, is_surely_theirs)
    possibly = session_owners(inventory, sessions, may_be_theirs)
    for key, trace in nameless.items():
        if not may_be_in(search.tenant, trace):
            continue
        if all(map(surely.get, trace.sessions)):
            person.keys.add(key)
        elif all(map(possibly.get, trace.sessions)):
            person.unsure[key] = _ONLY_SESSION


def _recall_unsure(state: State, inventory: Inventory, search: Search, person: Person) -> None:
    """Only what has not grown since: an application may have given its id to someone new."""
    noted = state.journal.get(_unsure_note(state, search.user))
    for key, trace in inventory.entries() if noted else ():
        if key not in person.keys and (then := noted.get(state.keys.fingerprint("trace", key))):
            why, newest, steps = then
            if trace.newest <= newest and trace.steps <= steps and may_be_in(search.tenant, trace):
                person.unsure[key] = why


def _unsure_note(state: State, user: str) -> str:
    return f"unsure {state.keys.fingerprint('user', user)}"
