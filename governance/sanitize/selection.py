"""Which whole traces a run asks for."""

from dataclasses import dataclass, field
from datetime import tzinfo

from governance.formats.traces import Trace


@dataclass(frozen=True)
class Selection:
    agents: frozenset[str] = frozenset()
    since: float | None = None
    until: float | None = None
    """A trace is in the period if any moment of it is. `until` itself is outside."""
    zone: tzinfo | None = field(default=None, compare=False)
    """For local times that name no zone."""

    def admits(self, trace: Trace) -> bool:
        if self.agents and self.agents.isdisjoint(trace.agents):
            return False
        oldest, newest = trace.oldest, trace.newest
        if not trace.steps and trace.remarked:  # feedback whose trace is not in the input
            oldest = newest = trace.remarked
        return (self.since is None or newest >= self.since) and (
            self.until is None or oldest < self.until
        )
