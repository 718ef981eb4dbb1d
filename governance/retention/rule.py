"""The retention rule for one trace, at one time. It knows nothing of holds or erasure."""

from collections.abc import Iterator
from itertools import product
from math import inf
from operator import attrgetter
from typing import Literal, NamedTuple

from governance.formats.traces import Trace
from governance.policy.durations import Duration
from governance.policy.model import Override, Retention

Fate = Literal["deleted", "exempt", "held", "live", "undecided"]


class Verdict(NamedTuple):
    fate: Fate
    reason: str
    """One word, such as `ttl`, `feedback` or `hold`."""
    detail: str = ""


NOT_ENFORCED = Verdict("live", "not enforced")
NO_TIME = Verdict("undecided", "no time", "one of its records has no readable time")


class _Term(NamedTuple):
    """A TTL, with all that follows from it for any trace."""

    ttl: Duration
    cutoff: float
    live: Verdict
    expired: Verdict


class Rule:
    def __init__(self, retention: Retention | None, now: float) -> None:
        self._retention, self._now = retention, now
        if retention:
            self._usual = self._term(retention.ttl)
            self._overrides = [(one, self._term(one.ttl)) for one in retention.overrides]
            cap = retention.keep_at_most
            self.cap_cutoff = cap.before(now) if cap else -inf
            """Before this, not even a signal keeps a trace."""

    def verdict(self, trace: Trace) -> Verdict:
        retention = self._retention
        if not retention or not retention.enforce:
            return NOT_ENFORCED
        # Remarks whose trace is in no store have only their own time to go by.
        newest = trace.newest if trace.steps else trace.remarked or inf
        term = self.term(trace) if self._overrides else self._usual
        if newest >= term.cutoff:
            return term.live
        signal = trace.signals and self.exempts(trace)
        if signal and newest >= self.cap_cutoff:
            return Verdict("exempt", signal, f"past the TTL of {term.ttl}, but it has {signal}")
        if trace.timeless:
            return NO_TIME
        if signal:
            detail = f"older than the cap of {retention.keep_at_most} on exemptions"
            return Verdict("deleted", "exemption cap", detail)
        return term.expired

    def exempts(self, trace: Trace) -> str | None:
        """The first of its signals that the policy keeps traces for."""
        if not trace.signals or not self._retention:
            return None
        return next((one for one in self._retention.keep_when if one in trace.signals), None)

    def term(self, trace: Trace) -> _Term:
        """Where several overrides match, the longest wins."""
        matching = (term for override, term in self._overrides if _matches(override, trace))
        return min(matching, key=attrgetter("cutoff"), default=self._usual)

    def _term(self, ttl: Duration) -> _Term:
        return _Term(
            ttl,
            ttl.before(self._now),
            Verdict("live", "live", f"within the TTL of {ttl}"),
            Verdict("deleted", "ttl", f"its newest record is older than the TTL of {ttl}"),
        )


def _matches(override: Override, trace: Trace) -> bool:
    return (
        (override.tenant is None or override.tenant in trace.tenants)
        and (override.agent is None or override.agent in trace.agents)
        and override.kind in (None, "evaluation" if trace.evaluation else "agent")
    )


def could_delete_more(old: Retention | None, new: Retention | None, now: float) -> bool:
    """Whether some trace that `old` keeps would go under `new`."""
    if not new or not new.enforce:
        return False
    if not old or not old.enforce or not set(old.keep_when) <= set(new.keep_when):
        return True
    before, after = Rule(old, now), Rule(new, now)
    return after.cap_cutoff > before.cap_cutoff or any(
        after.term(trace).cutoff > before.term(trace).cutoff for trace in _telling_traces(old, new)
    )


def _telling_traces(old: Retention, new: Retention) -> Iterator[Trace]:
    """If any trace loses time, so does one that matches no more than one override of each."""
    for *pair, evaluation in product([None, *old.overrides], [None, *new.overrides], (False, True)):
        overrides = [one for one in pair if isinstance(one, Override)]
        yield Trace(
            tenants=tuple(one.tenant for one in overrides if one.tenant),
            agents=tuple(one.agent for one in overrides if one.agent),
            evaluation=bool(evaluation),
        )
