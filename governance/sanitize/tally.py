"""Counts of what was done to a batch, a file or a run."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from governance.policy.roles import Decision
from governance.sanitize.known import Known, Revealed

_MOST_KEYS = 1000
_MOST_PROBLEMS = 1000


@dataclass(eq=False, slots=True)
class Treated:
    """What became of one field. The rewriter leaves a trail of these, and reuses them."""

    decision: Decision
    value: Any = None
    reusable: bool = False
    """The result holds for the same text in any record."""
    kept: str | None = None
    """A text that was let through before it was known which ids its record holds."""
    id: str | None = None
    """The id of a user or a session, as it was logged."""


@dataclass(eq=False, slots=True)
class Note:
    """Stands in the trail for what is not a field."""

    kept: str | None = None
    """A key that was let through."""
    unclassified: str | None = None
    """A key that the profile does not list, as it was logged."""
    revealed: Revealed | None = None
    """The secrets and names in a field that was concealed."""


Met = Treated | Note | Known | str | frozenset[str]
"""`Known` is what a record's session revealed; texts are trace or span ids that were kept."""
Trail = list[Met]


@dataclass
class Tally:
    records: int = 0
    withheld: int = 0
    """Records that could not be read or recognised."""
    manifests: int = 0
    """Manifests of earlier exports, which are not logs."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Records of traces that were not selected, are restricted, have expired or await erasure."""
    rules: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """Fields, by rule, action and class."""
    findings: Counter[str] = field(default_factory=Counter)
    unclassified: Counter[str] = field(default_factory=Counter, repr=False)
    users: set[str] = field(default_factory=set, repr=False)
    sessions: set[str] = field(default_factory=set, repr=False)
    problems: list[tuple[int, str]] = field(default_factory=list)
    """The position or line of each document that had one, and its cause."""

    def count(self, trail: Mapping[Met, int], found: Iterable[str]) -> None:
        """Take over what the rewriter and the scrubber have noted."""
        decisions: dict[Decision, int] = {}
        for met, times in trail.items():
            if isinstance(met, Treated):
                decisions[met.decision] = decisions.get(met.decision, 0) + times
                if met.id:
                    (self.users if met.decision.field_class == "user" else self.sessions).add(
                        met.id
                    )
            elif isinstance(met, Note) and met.unclassified is not None:
                self.unclassified[met.unclassified] += times
        for decision, fields in decisions.items():
            self.rules[str(decision.rule), decision.action, decision.field_class] += fields
        self.findings.update(filter(None, found))

    def locate(self, line_of: Callable[[int], int]) -> None:
        """Turn the positions of problems into lines."""
        first = list(dict.fromkeys(self.problems))[:_MOST_PROBLEMS]
        self.problems = [(line_of(index), cause) for index, cause in first]

    def add(self, other: "Tally") -> None:
        self.records += other.records
        self.withheld += other.withheld
        self.manifests += other.manifests
        self.problems += other.problems[: _MOST_PROBLEMS - len(self.problems)]
        self.left_out.update(other.left_out)
        self.rules.update(other.rules)
        self.findings.update(other.findings)
        self.users |= other.users
        self.sessions |= other.sessions
        for key, fields in other.unclassified.items():
            if key in self.unclassified or len(self.unclassified) < _MOST_KEYS:
                self.unclassified[key] += fields
