"""Gives the judge, which is pure, what the state knows of holds and erasure requests."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from governance.formats.traces import Trace
from governance.retention.held_people import HeldPeople, known_links
from governance.retention.judge import Judge
from governance.retention.plan import Inventory
from governance.retention.receipts import unfinished
from governance.retention.rule import Rule
from governance.sanitize.aliases import aliases
from governance.state import Hold, State


def brief_judge(
    state: State,
    inventory: Inventory,
    rule: Rule,
    policy_hash: str,
    session_rows: Callable[[], list[Trace]],
) -> Judge:
    holds, stands_for = state.holds.active(), aliases(state)

    @lru_cache(maxsize=100_000)
    def fingerprint(kind: str, id: str) -> str:
        own = state.keys.fingerprint(kind, id)
        return stands_for.get(own, own)

    people = None
    if users := {hold.user for hold in holds if hold.user}:
        people = HeldPeople(users, fingerprint, known_links(state))
        people.learn([*(trace for _, trace in inventory.entries()), *session_rows()])
    return Judge(
        rule,
        fingerprint,
        holds,
        state.erasures.all(),
        state.erasures.traces(),
        unfinished(state, policy_hash),
        people,
        _further_ids(state, inventory, holds),
        inventory.short_ids.loosely_joined(),
    )


def _further_ids(state: State, inventory: Inventory, holds: Sequence[Hold]) -> dict[str, set[str]]:
    index, fingerprint = inventory.index, state.keys.fingerprint
    further: dict[str, set[str]] = {}
    if named := {hold.trace for hold in holds if hold.trace}:
        named -= {fingerprint("trace", id) for id in index.traces}
    for trace, others in index.aliases() if named else ():
        if found := named & {fingerprint("trace", alias) for alias in others}:
            further.setdefault(trace, set()).update(found)
    for one in state.signals.list() if any(hold.user for hold in holds) else ():
        for trace in inventory.traces_named(one.trace) if one.author else ():
            further.setdefault(trace, set()).add(one.author or "")
    return further


def idle_holds(judge: Judge, inventory: Inventory) -> list[Hold]:
    """A misspelt id would otherwise go unnoticed until what it should keep is gone."""
    idle = [hold for hold in judge.holds if hold.user or hold.trace or hold.session]
    for key, trace in inventory.entries():
        if not idle:
            break
        ids = {None, *judge.ids_of(key, trace)}
        idle = [hold for hold in idle if not ids >= {hold.user, hold.trace, hold.session}]
    return idle
