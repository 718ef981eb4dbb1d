"""Follows an erasure request to the records that name no user, now and when they arrive late."""

from collections.abc import Set

from governance.formats.traces import Trace
from governance.retention.judge import Judge
from governance.retention.nameless import (
    may_be_in,
    nameless_entries,
    session_owners,
    tells_its_sessions,
)
from governance.retention.plan import Inventory, Plan
from governance.state import ErasureRequest, State
from governance.stores.base import UNTRACED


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


def erased_with_their_sessions(judge: Judge, inventory: Inventory) -> dict[str, ErasureRequest]:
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
        id = judge.erasure(key, trace)
        own = (
            user
            for user in trace.subjects
            if any(one.id == id for one in judge.requests_by([user], trace))
        )
        return id if id and tells_its_sessions(trace, own) else None

    return session_owners(inventory, sessions, request)


def _covers(request: ErasureRequest, key: str, trace: Trace) -> bool:
    """Records with no trace id share one key, so none of them may be newer than the request."""
    began = trace.newest if key.startswith(UNTRACED) else min(trace.oldest, trace.newest)
    return began <= request.at and may_be_in(request.tenant, trace)
