"""Gives the judge, which is pure, what the state knows of holds and erasure requests."""

from collections.abc import Sequence, Set
from dataclasses import replace
from functools import lru_cache

from governance.formats.traces import Trace
from governance.retention.judge import Judge
from governance.retention.nameless import (
    may_be_in,
    nameless_entries,
    session_owners,
    tells_its_sessions,
)
from governance.retention.plan import Inventory, Plan
from governance.retention.receipts import unfinished
from governance.retention.rule import Rule
from governance.sanitize.aliases import aliases
from governance.state import ErasureRequest, Hold, State
from governance.stores.base import UNTRACED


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
    nameless = _erased_with_their_sessions(judge, inventory) if judge.requests else {}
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


def _erased_with_their_sessions(judge: Judge, inventory: Inventory) -> dict[str, ErasureRequest]:
    """What names no user, in a session that only one person had, who has asked to be erased."""
    nameless = nameless_entries(inventory)
    sessions = {one for trace in nameless.values() for one in trace.sessions}
    requests = {request.id: request for request in judge.requests}
    owners = {one: judge.erased_traces.get(judge.fingerprint("session", one)) for one in sessions}
    owners |= _erased_sessions(judge, inventory, sessions)
    erased = {}
    for key, trace in nameless.items():
        owner, *others = {owners.get(session) for session in trace.sessions}
        if owner and not others and _covers(requests[owner], key, trace):
            erased[key] = requests[owner]
    return erased


def _erased_sessions(
    judge: Judge, inventory: Inventory, sessions: Set[str]
) -> dict[str, str | None]:
    """For those in which a user is named, the request that covers all such traces, if one does."""

    def request(key: str, trace: Trace) -> str | None:
        return judge.erasure(key, trace) if tells_its_sessions(trace) else None

    return session_owners(inventory, sessions, request)


def _covers(request: ErasureRequest, key: str, trace: Trace) -> bool:
    """Records with no trace id share one key, so none of them may be newer than the request."""
    began = trace.newest if key.startswith(UNTRACED) else min(trace.oldest, trace.newest)
    return began <= request.at and may_be_in(request.tenant, trace)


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


def note_erased(state: State, judge: Judge, plan: Plan) -> None:
    """Before any delete, so that records which name no user are known as theirs after a kill."""
    inventory, noted, sessions = plan.inventory, dict[str, str](), set[str]()
    for key, verdict in plan.verdicts.items() if judge.requests else ():
        trace = inventory.get(key) if verdict.fate != "live" else None
        if trace and trace.steps and (request := judge.erasure(key, trace)):
            sessions.update(trace.sessions)
            if not key.startswith(UNTRACED) or (verdict.fate == "held" and not trace.subjects):
                noted[judge.fingerprint("trace", key)] = request
    for session, owner in _erased_sessions(judge, inventory, sessions).items():
        if owner:
            noted[judge.fingerprint("session", session)] = owner
    for request in set(noted.values()):
        state.erasures.note_traces(request, (id for id in noted if noted[id] == request))
