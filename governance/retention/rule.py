"""The retention rule for one trace, at one time. It knows nothing of holds or erasure."""

from collections.abc import Iterator
from functools import cache
from itertools import product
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


class Rule:
    def __init__(self, retention: Retention | None, now: float) -> None:
        self._retention = retention
        self.cutoff = cache(lambda ttl: ttl.before(now))
        self._verdict = cache(_verdict)

    def verdict(self, trace: Trace) -> Verdict:
        retention = self._retention
        if not retention or not retention.enforce:
            return NOT_ENFORCED
        # Remarks whose trace is in no store have only their own time to go by.
        newest = trace.newest if trace.steps else trace.remarked or float("inf")
        ttl, cap = self.ttl(trace), retention.keep_at_most
        if newest >= self.cutoff(ttl):
            return self._verdict("live", "live", "within the TTL of {}", ttl)
        signal = self.exempts(trace)
        if signal and not (cap and newest < self.cutoff(cap)):
            return self._verdict(
                "exempt", signal, f"past the TTL of {{}}, but it has {signal}", ttl
            )
        if trace.timeless:
            return NO_TIME
        if signal:
            return self._verdict(
                "deleted", "exemption cap", "older than the cap of {} on exemptions", cap
            )
        return self._verdict("deleted", "ttl", "its newest record is older than the TTL of {}", ttl)

    def exempts(self, trace: Trace) -> str | None:
        """The first of its signals that the policy keeps traces for."""
        if not trace.signals or not self._retention:
            return None
        return next((one for one in self._retention.keep_when if one in trace.signals), None)

    def ttl(self, trace: Trace) -> Duration:
        """Where several overrides match, the longest wins."""
        assert self._retention
        matching = [one.ttl for one in self._retention.overrides if _matches(one, trace)]
        return min(matching, key=self.cutoff) if matching else self._retention.ttl


def _verdict(fate: Fate, reason: str, detail: str, length: Duration | None) -> Verdict:
    return Verdict(fate, reason, detail.format(length))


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
    if new.keep_at_most and (
        not old.keep_at_most or after.cutoff(new.keep_at_most) > before.cutoff(old.keep_at_most)
    ):
        return True
    return any(
        after.cutoff(after.ttl(trace)) > before.cutoff(before.ttl(trace))
        for trace in _telling_traces(old, new)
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
