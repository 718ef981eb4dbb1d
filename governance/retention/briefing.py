"""Gives the judge, which is pure, what the state knows of holds and erasure requests."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from governance.retention.erased import erased_with_their_sessions
from governance.retention.judge import Judge
from governance.retention.plan import Inventory
from governance.retention.receipts import unfinished
from governance.retention.rule import Rule
from governance.sanitize.aliases import aliases
from governance.state import Hold, State


def brief_judge(state: State, inventory: Inventory, rule: Rule, policy_hash: str) -> Judge:
    holds, stands_for = state.holds.active(), aliases(state)

    @lru_cache(maxsize=100_000)
    def fingerprint(kind: str, id: str) -> str:
        own = state.keys.fingerprint(kind, id)
        return stands_for.get(own, own)

    judge = Judge(
        rule,
        fingerprint,
        holds,
        state.erasures.all(),
        state.erasures.traces(),
        unfinished(state, policy_hash),
        _session_users(inventory) if any(hold.user for hold in holds) else {},
        further_ids := _further_ids(state, inventory, holds),
    )
    nameless = erased_with_their_sessions(judge, inventory) if judge.requests else {}
    for key, request in nameless.items():  # a hold on the person keeps these too
        further_ids.setdefault(key, set()).add(request.user)
    by_session = {fingerprint("trace", key): request.id for key, request in nameless.items()}
    return replace(judge, erased_traces={**by_session, **judge.erased_traces})


def _session_users(inventory: Inventory) -> dict[str, set[str]]:
    users = inventory.session_users()
    for records in inventory.untraced.values():
        for session in records.sessions:
            users.setdefault(session, set()).update(records.subjects)
    return users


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
