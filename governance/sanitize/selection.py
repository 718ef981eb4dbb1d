"""Which whole traces a run asks for, and which its reader may have."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import tzinfo
from math import inf

from governance.formats.records import Record
from governance.formats.traces import Trace
from governance.policy.reader import Reader
from governance.policy.roles import Role
from governance.stores.base import UNTRACED, key_of

NOT_SELECTED = "not selected"
NO_TIME = "no readable time"
AWAITING_ERASURE = "awaiting erasure"


@dataclass(frozen=True)
class Withheld:
    """What the stores still hold, though it is past giving out. Keys are those of `key_of`."""

    keys: Set[str] = frozenset()
    authors: Mapping[str, Set[str]] = field(default_factory=dict)
    """Under each key that stays, the authors of feedback who have asked to be erased."""

    def __bool__(self) -> bool:
        return bool(self.keys or self.authors)

    def without_traces(self) -> "Withheld":
        """Small enough to go with every block, whose scopes say which traces have expired."""
        return Withheld({key for key in self.keys if key.startswith(UNTRACED)}, self.authors)

    def has_words_in(self, record: Record) -> bool:
        """A record within a string cannot be left out by itself, so its holder answers for it."""
        erased = self.authors.get(key_of(record.facts) or "", frozenset())
        return not erased.isdisjoint(record.facts.authors) or any(
            self.has_words_in(held) for held in record.held if held.enclosed
        )


@dataclass(frozen=True)
class Selection:
    agents: frozenset[str] = frozenset()
    since: float | None = None
    until: float | None = None
    """A trace is in the period if any moment of it is. `until` itself is outside."""
    zone: tzinfo | None = field(default=None, compare=False)
    """For local times that name no zone."""

    def why_not(self, trace: Trace) -> str | None:
        if self.agents and self.agents.isdisjoint(trace.agents):
            return NOT_SELECTED
        if self.since is None and self.until is None:
            return None
        oldest, newest = trace.oldest, trace.newest
        if not trace.steps and trace.remarked:  # feedback whose trace is not in the input
            oldest = newest = trace.remarked
        if oldest == inf:
            return NO_TIME
        too_old = self.since is not None and newest < self.since
        too_new = self.until is not None and oldest >= self.until
        return NOT_SELECTED if too_old or too_new else None


class Admission:
    """Under which of their roles a reader gets a trace. With none, it is left out."""

    def __init__(self, reader: Reader, selection: Selection) -> None:
        self.all_roles = reader.roles
        self.reader, self._selection, self._limited = reader, selection, reader.limited
        self.is_open = not self._limited and selection == Selection()
        """Every trace that has not expired is admitted under all roles."""

    def roles(self, trace: Trace, expired: bool) -> tuple[Role, ...]:
        if expired or self._selection.why_not(trace):
            return ()
        if not self._limited:
            return self.all_roles
        return self.reader.roles_for(set(trace.tenants), set(trace.agents), trace.evaluation)

    def why_not(self, trace: Trace, expired: bool) -> str:
        if expired:
            return "expired"
        return self._selection.why_not(trace) or "restricted"
