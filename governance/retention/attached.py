"""The part that the state's attached feedback and memory play in a sweep."""

from collections.abc import Set

from governance.formats.facts import Facts, session_key
from governance.formats.traces import Trace
from governance.retention.judge import Judge
from governance.retention.plan import Inventory, Plan
from governance.state import Hold, State


def keys_judged(inventory: Inventory, id: str) -> tuple[str, ...]:
    """Where the signals that were attached under an id are filed. It may be a session's id."""
    return inventory.traces_named(id) or (session_key(id),)


class AttachedSignals:
    def __init__(self, state: State, inventory: Inventory) -> None:
        self._state, self._inventory = state, inventory
        self._revision = 0
        self._ids: dict[str, set[str]] = {}
        """The ids under which signals were attached to each trace."""

    @property
    def outdated(self) -> bool:
        """Whether signals or holds have changed since the last `take_in`."""
        return self._state.revision() != self._revision

    @property
    def holds(self) -> list[Hold]:
        return self._state.holds.active()

    def take_in(self) -> set[str]:
        """Add the new signals to the inventory, and return the keys that they went to."""
        after, self._revision = self._revision, self._state.revision()
        inventory, attached = self._inventory, list(self._state.signals.attached(after))
        inventory.index.look_up(id for id, _, _ in attached if not inventory.is_trace(id))
        touched = set()
        for id, kind, time in attached:
            for key in keys_judged(inventory, id):
                if key == session_key(id):
                    inventory.add(
                        Facts(session=id, remark=True, signals=(kind,), session_wide=True)
                    )
                else:
                    inventory.add(Facts(key, time, remark=True, signals=(kind,), records=0))
                self._ids.setdefault(key, set()).add(id)
                touched.add(key)
        return touched

    def idle(self) -> int:
        """How many of the ids name no stored trace."""
        inventory = self._inventory
        return sum(not inventory.is_trace(inventory.owner(key)[0]) for key in self._ids)

    def forget(self, deleted: Set[str]) -> None:
        """Remove the signals whose traces are all gone."""
        gone = {id for trace in self._ids.keys() & deleted for id in self._ids[trace]}
        kept = {id for trace in self._ids.keys() - deleted for id in self._ids[trace]}
        self._state.signals.forget(gone - kept)

    def forget_authors(self, judge: Judge, plan: Plan) -> int:
        """Take out the names and words of erased people, or note that a hold defers it."""
        signals = self._state.signals
        people = judge.held_people
        due: dict[str, set[str]] = {}
        for one in signals.list() if judge.requests else ():
            key = keys_judged(self._inventory, one.trace)[0]
            id, trace = self._inventory.owner(key) if self._inventory.get(key) else (key, Trace())
            theirs = (request for request in judge.requests if request.user == one.author)
            if any(one.time <= r.at and r.tenant in (None, *trace.tenants) for r in theirs):
                if (people and people.behind([one.author or ""]) & people.users) or judge.hold(
                    id, trace
                ):
                    plan.deferred.setdefault(key, set())
                else:
                    due.setdefault(one.author or "", set()).add(one.trace)
        return sum(signals.forget_author(author, traces) for author, traces in due.items())
