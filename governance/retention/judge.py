"""The fate of a trace: a legal hold beats erasure, which beats feedback, which beats the TTL."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from governance.formats.traces import Trace
from governance.retention.rule import Rule, Verdict
from governance.state import ErasureRequest, Hold
from governance.stores.base import UNTRACED


@dataclass
class Judge:
    """Pure: all that it knows of the state is given to it, with ids as fingerprints."""

    rule: Rule
    fingerprint: Callable[[str, str], str]
    """From a kind and an id. A pseudonym has the fingerprint of the id that it stands for."""
    holds: Sequence[Hold] = ()
    requests: Sequence[ErasureRequest] = ()
    erased_traces: Mapping[str, str] = field(default_factory=dict)
    unfinished: Mapping[str, float] = field(default_factory=dict)
    """The newest time of each trace that an interrupted sweep was deleting."""
    session_users: Mapping[str, Set[str]] = field(default_factory=dict)

    def verdict(self, key: str, trace: Trace) -> Verdict:
        verdict = self.rule.verdict(trace)
        if self.requests and (request := self.erasure(key, trace)):
            verdict = Verdict("deleted", "erasure", f"under the request {request}")
        elif key.startswith(UNTRACED):
            return Verdict("undecided", "no trace id")
        elif verdict.reason == "live" and self._is_remnant(key, trace):
            verdict = Verdict("deleted", "ttl", "the rest of it was deleted by an earlier sweep")
        if verdict.fate != "live" and self.holds and (hold := self.hold(key, trace)):
            reason = "hold on erasure" if verdict.reason == "erasure" else "hold"
            return Verdict("held", reason, f"under the legal hold {hold.id}")
        return verdict

    def hold(self, key: str, trace: Trace) -> Hold | None:
        """A trace that names no user is held for any user of its session."""
        subjects = trace.subjects or [
            u for s in trace.sessions for u in self.session_users.get(s, ())
        ]
        ids = {self.fingerprint("user", user) for user in (*subjects, *trace.authors)}
        ids |= {self.fingerprint("session", session) for session in trace.sessions}
        ids.add(self.fingerprint("trace", key))
        for id in (None, *sorted(ids)):
            for hold in self._holds_by_id.get(id, ()):
                if ids >= {hold.user, hold.trace, hold.session} - {None} and _in_period(
                    hold, trace
                ):
                    return hold
        return None

    def erasure(self, key: str, trace: Trace) -> str | None:
        """The id of the request that covers a trace. What a person does after asking stays."""
        if self.erased_traces and (id := self.erased_traces.get(self.fingerprint("trace", key))):
            return id
        # Records with no trace id share one key, so none of them may be newer than the request.
        began = trace.newest if key.startswith(UNTRACED) else trace.oldest
        for request in self.requests_by(trace.subjects, trace):
            if began <= request.at or trace.oldest > trace.newest:
                return request.id
        return None

    def erased_authors(self, authors: Iterable[str], trace: Trace, written: float) -> set[str]:
        """Those of a trace's reviewers who have asked to be erased since it began."""
        return {
            author
            for author in authors
            if any(written <= request.at for request in self.requests_by([author], trace))
        }

    def requests_by(self, users: Iterable[str], trace: Trace) -> list[ErasureRequest]:
        return [
            request
            for user in users
            for request in self._requests_by_user.get(self.fingerprint("user", user), ())
            if request.tenant is None or request.tenant in trace.tenants
        ]

    def _is_remnant(self, key: str, trace: Trace) -> bool:
        """What is left of a trace may lack the record that named its tenant, or all its steps."""
        if key not in self.unfinished or self.rule.exempts(trace):
            return False
        return trace.newest <= self.unfinished[key]

    @cached_property
    def _holds_by_id(self) -> dict[str | None, list[Hold]]:
        holds: dict[str | None, list[Hold]] = {}
        for hold in self.holds:
            holds.setdefault(hold.trace or hold.session or hold.user, []).append(hold)
        return holds

    @cached_property
    def _requests_by_user(self) -> dict[str, list[ErasureRequest]]:
        requests: dict[str, list[ErasureRequest]] = {}
        for request in self.requests:
            requests.setdefault(request.user, []).append(request)
        return requests


def _in_period(hold: Hold, trace: Trace) -> bool:
    if trace.timeless or not trace.steps:
        return True
    return (hold.since is None or trace.newest >= hold.since) and (
        hold.until is None or trace.oldest <= hold.until
    )
