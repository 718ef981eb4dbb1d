"""The receipt of a sweep. It is begun before the first delete, so that a kill cannot lose it."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from governance.formats.jsontext import dumps
from governance.retention.plan import Inventory, Plan
from governance.state import State

_UNDER_WAY = "sweep under way"
_REMNANTS = "sweep remnants"

_Intent = dict[str, tuple[str | None, float]]
"""For each key, why its trace goes, and its newest time. What is no trace has no reason."""
_Listing = tuple[str, str]
"""A reason, and the fingerprint of a trace."""


class Receipt:
    def __init__(self, state: State, event: str, policy_hash: str, cutoff: str | None) -> None:
        self._state = state
        self._head = {"run": secrets.token_hex(8), "policy_hash": policy_hash, "cutoff": cutoff}
        self._event = event
        self._intent: _Intent = {}

    def begin(self, plan: Plan) -> None:
        for key, trace in plan.inventory.entries():
            if (verdict := plan.verdicts[key]).fate == "deleted":
                reason = verdict.reason if plan.inventory.is_trace(key) else None
                self._intent[key] = reason, max(trace.newest, 0)
        if self._intent:
            entry = {"event": self._event, "head": self._head, "keys": self._intent}
            self._state.journal.put(_UNDER_WAY, dumps(entry))
        background = ThreadPoolExecutor(1)  # while the stores keep us waiting
        self._fingerprints = background.submit(_fingerprints, self._state, self._intent)
        background.shutdown(wait=False)

    def finish(self, deleted: Set[str], remaining: Iterable[str], data: Mapping[str, Any]) -> int:
        """Sign the receipt, and return its number in the audit log."""
        listed = [listing for key, listing in self._fingerprints.result() if key in deleted]
        number = _append(self._state, self._event, {**self._head, **data}, listed)
        left = {key: self._intent[key][1] for key in remaining}
        _close(self._state, str(self._head["policy_hash"]), left)
        return number


def finish_interrupted(state: State, inventory: Inventory) -> bool:
    """Write the receipt of a sweep that was killed, for what it is now seen to have deleted."""
    if not (entry := state.journal.get(_UNDER_WAY)):
        return False
    gone = {key: intent for key, intent in entry["keys"].items() if not inventory.get(key)}
    listed = dict(_fingerprints(state, gone))
    run = entry["head"]["run"]
    if all(written.data.get("run") != run for written in state.audit.entries(entry["event"])):
        data = {**entry["head"], "interrupted": True, "traces": {"deleted": len(listed)}}
        _append(state, entry["event"], data, listed.values())
    state.signals.forget(listed.keys())
    left = {key: newest for key, (_, newest) in entry["keys"].items() if key not in gone}
    _close(state, entry["head"]["policy_hash"], left)
    return True


def unfinished(state: State, policy_hash: str) -> dict[str, float]:
    """The newest time of each trace that may be half deleted, unless the policy has changed."""
    if entry := state.journal.get(_UNDER_WAY):
        same = entry["head"]["policy_hash"] == policy_hash
        return {key: newest for key, (_, newest) in entry["keys"].items()} if same else {}
    remnants = state.journal.get(_REMNANTS) or {}
    return dict(remnants.get(policy_hash, {}))


def _fingerprints(state: State, intent: _Intent) -> list[tuple[str, _Listing]]:
    fingerprint = state.keys.vault.fingerprint
    return [(key, (why, fingerprint("trace", key))) for key, (why, _) in intent.items() if why]


def _append(state: State, event: str, data: Mapping[str, Any], deleted: Iterable[_Listing]) -> int:
    by_reason = defaultdict(list)
    for reason, fingerprint in deleted:
        by_reason[reason].append(fingerprint)
    return state.audit.append(event, data, dumps(by_reason) if by_reason else None).number


def _close(state: State, policy_hash: str, left: Mapping[str, float]) -> None:
    if left:
        state.journal.put(_REMNANTS, {policy_hash: left})
    else:
        state.journal.delete(_REMNANTS)
    state.journal.delete(_UNDER_WAY)
