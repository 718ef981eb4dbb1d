"""The fate of a trace: a legal hold beats erasure, which beats feedback, which beats the TTL."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from governance.formats.traces import Trace
from governance.retention.held_people import HeldPeople
from governance.retention.rule import Rule, Verdict
from governance.retention.short_ids import days_of
from governance.state import ErasureRequest, Hold
from governance.stores.base import UNTRACED

_CLOCK_SLACK = 13 * 3600
"""A time with no zone is read as up to twelve hours later than it was."""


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
    held_people: HeldPeople | None = None
    further_ids: Mapping[str, Set[str]] = field(default_factory=dict)
    """For a trace, its aliases that a hold names, and the authors of its attached feedback."""
    loosely_joined: Set[str] = frozenset()
    """Traces that are not erased for naming someone, since part of them may be a stranger's."""

    def verdict(self, key: str, trace: Trace) -> Verdict:
        verdict = self.rule.verdict(trace)
        if self.requests and (request := self.erasure(key, trace)):
            verdict = Verdict("deleted", "erasure", f"under the request {request}")
        elif key.startswith(UNTRACED):
            return Verdict("undecided", "no trace id")
        elif self.unfinished and verdict.reason == "live" and self._is_remnant(key, trace):
            verdict = Verdict("deleted", "ttl", "the rest of it was deleted by an earlier sweep")
        if verdict.fate != "live" and self.holds and (hold := self.hold(key, trace)):
            reason = "hold on erasure" if verdict.reason == "erasure" else "hold"
            return Verdict("held", reason, f"under the legal hold {hold.id}")
        return verdict

    def ids_of(self, key: str, trace: Trace) -> set[str]:
        """All by which a hold may name a trace."""
        own, further = self.fingerprint("trace", key), list(self.further_ids.get(key, ()))
        ids = {own, *further, *(self.fingerprint("session", one) for one in trace.sessions)}
        if people := self.held_people:
            if erased_as := self.erased_traces.get(own):  # what showed whose it is may be gone
                further += (request.user for request in self.requests if request.id == erased_as)
            ids |= people.of(trace) | people.behind(further)
        return ids

    def hold(self, key: str, trace: Trace) -> Hold | None:
        ids = self.ids_of(key, trace)
        for id in (None, *sorted(ids)):
            for hold in self._holds_by_id.get(id, ()):
                if ids >= {hold.user, hold.trace, hold.session} - {None} and _in_period(
                    hold, trace
                ):
                    return hold
        return None

    def erasure(self, key: str, trace: Trace) -> str | None:
        """The id of the request that covers a trace. What a person does after asking stays."""
        noted = self.erased_traces and self.erased_traces.get(self.fingerprint("trace", key))
        if noted and self._is_still_theirs(key, trace, noted):
            return noted
        if key in self.loosely_joined:
            return None
        # Records with no trace id share one key, so none of them may be newer than the request.
        began = trace.newest if key.startswith(UNTRACED) else trace.oldest
        for request in self.requests_by(trace.subjects, trace):
            own = (id for id in trace.subjects if self.fingerprint("user", id) == request.user)
            if (began <= request.at or trace.oldest > trace.newest) and not trace.is_shared(own):
                return request.id
        return None

    def marks(self, key: str, trace: Trace) -> list[str]:
        """The fingerprints by which `erased_traces` is to know a trace again."""
        days = {day + step for day in days_of(key, trace) for step in (-1, 0, 1)}
        return [self.fingerprint("trace", key), *(self._day_mark(key, day) for day in days)]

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

    def has_asked(self, row: Trace) -> bool:
        """Whether the owner of a session's row is to be erased. The row may not name its tenant."""
        users = {self.fingerprint("user", id) for id in row.subjects}
        return any(
            not (request.tenant and row.tenants) or request.tenant in row.tenants
            for user in users
            for request in self._requests_by_user.get(user, ())
        )

    def _is_still_theirs(self, key: str, trace: Trace, request_id: str) -> bool:
        """An application that counts its requests gives the same ids to others after a restart."""
        requests = [request for request in self.requests if request.id == request_id]
        if trace.subjects and key not in self.unfinished:
            users = {self.fingerprint("user", id) for id in trace.subjects}
            return any(request.user in users for request in requests)
        days = [] if key in self.unfinished else days_of(key, trace)
        if not all(self._day_mark(key, day) in self.erased_traces for day in days):
            return False
        began = trace.oldest if trace.oldest <= trace.newest else 0
        return any(began <= request.at + _CLOCK_SLACK for request in requests)

    def _day_mark(self, key: str, day: int) -> str:
        return self.fingerprint("trace day", f"{day} {key}")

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
