"""Finds what the stores hold of one person."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field
from itertools import chain

from governance.errors import GovernanceError
from governance.formats.traces import Trace
from governance.retention.attached import keys_judged
from governance.retention.nameless import may_be_in, nameless_in_sessions
from governance.retention.plan import Inventory
from governance.retention.sweeper import Sweeper
from governance.sanitize.aliases import pseudonyms
from governance.state import State
from governance.workspace import Workspace

_NO_TENANT = "they have this id but name no tenant"
_OTHER_ID = "they name only another id that this person's traces have, such as an e-mail address"
_ONLY_SESSION = "they name no user, and only share a session with this person"
_SHORT_ID = (
    "their short id is also on records that name no user, in another store or on another day"
)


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

    def reaches(self, trace: Trace) -> bool:
        return may_be_in((self.tenant,) if self.tenant else (), trace)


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
    presumed: dict[str, str] = field(default_factory=dict)
    """The same, where `include_unsure` has made it theirs."""
    in_other_tenants: bool = False

    @property
    def partly_theirs(self) -> set[str]:
        """Traces of which only the records that name them are surely theirs."""
        return self.shared | {key for key, why in self.unsure.items() if why == _SHORT_ID}

    def needs_another_run(self, key: str, is_trace: bool) -> bool:
        """Whether a sweep could not tell that it is theirs. It remembers only whole traces."""
        return self.presumed.get(key) in (_NO_TENANT, _ONLY_SESSION) and not is_trace

    def doubts(self, outcome: str) -> list[str]:
        return [
            f"traces that may be theirs are {outcome} ({number:,}): {why}; "
            "add --include-unsure if they are"
            for why, number in Counter(self.unsure.values()).items()
        ]


def find_person(workspace: Workspace, sweeper: Sweeper, search: Search) -> Person:
    inventory, loose = sweeper.inventory, sweeper.inventory.short_ids.loosely_joined()
    state, recipients = workspace.state, workspace.required_config.recipients
    person = Person({search.user, *pseudonyms(state, "user", search.user, recipients)})
    mentions = _within_tenant(inventory, _mentions(state, inventory, person.ids), search, person)
    for key, trace in mentions.items():
        if person.ids.isdisjoint(trace.subjects):
            person.remarked_on.add(key)
        elif trace.is_shared(person.ids):
            (person.keys if search.include_shared else person.shared).add(key)
        else:
            person.other_ids |= set(trace.subjects) - person.ids
            if key in loose:
                person.unsure[key] = _SHORT_ID
            else:
                person.keys.add(key)
    _add_other_ids(inventory, search, person)
    _add_nameless(inventory, sweeper.session_rows(), search, person)
    _recall_unsure(state, inventory, search, person)
    if search.include_unsure:
        person.keys |= person.unsure.keys()
        person.presumed |= person.unsure
        person.unsure = {}
    person.remarked_on -= person.keys
    return person


def remember_unsure(state: State, inventory: Inventory, user: str, person: Person) -> None:
    """What links these to the person is about to be erased, and a second run must find them."""
    noted = {
        state.keys.fingerprint("trace", key): (why, trace.newest, trace.steps)
        for key, why in (person.unsure | person.presumed).items()
        if why in (_OTHER_ID, _ONLY_SESSION) and (trace := inventory.get(key))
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
            person.presumed[key] = _NO_TENANT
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
        if person.other_ids.issuperset(trace.subjects) and search.reaches(trace):
            person.unsure[key] = _OTHER_ID


def _add_nameless(
    inventory: Inventory, session_rows: list[Trace], search: Search, person: Person
) -> None:
    known, own = person.ids | person.other_ids, person.keys | person.unsure.keys()
    own -= person.partly_theirs

    def is_theirs(key: str, trace: Trace) -> bool:
        is_in_reach = key in own if key else search.reaches(trace)
        return is_in_reach and known.issuperset(trace.subjects)

    named = chain(inventory.entries(), (("", row) for row in session_rows))
    for key, trace in nameless_in_sessions(inventory, named, is_theirs):
        if search.reaches(trace):
            person.unsure[key] = _ONLY_SESSION


def _recall_unsure(state: State, inventory: Inventory, search: Search, person: Person) -> None:
    """Only what has not grown since: an application may have given its id to someone new."""
    noted = state.journal.get(_unsure_note(state, search.user))
    for key, trace in inventory.entries() if noted else ():
        if key not in person.keys and (then := noted.get(state.keys.fingerprint("trace", key))):
            why, newest, steps = then
            if trace.newest <= newest and trace.steps <= steps and search.reaches(trace):
                person.unsure[key] = why


def _unsure_note(state: State, user: str) -> str:
    return f"unsure {state.keys.fingerprint('user', user)}"
