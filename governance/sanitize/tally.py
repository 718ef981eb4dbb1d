"""Counts of what was done to a batch, a file or a run."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from governance.sanitize.rewriter import Trail

_MOST_KEYS = 1000
_MOST_PROBLEMS = 1000


@dataclass
class Tally:
    records: int = 0
    withheld: int = 0
    """Records that could not be read or recognised."""
    manifests: int = 0
    """Manifests of earlier exports, which are not logs."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Records of traces that were not selected, are restricted or have expired."""
    rules: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """Fields, by rule, action and class."""
    findings: Counter[str] = field(default_factory=Counter)
    unclassified: Counter[str] = field(default_factory=Counter, repr=False)
    users: set[str] = field(default_factory=set, repr=False)
    problems: list[tuple[int, str]] = field(default_factory=list)
    """The position or line of each document that had one, and its cause."""

    def count(self, trail: Trail, found: list[str]) -> None:
        """Take over what the rewriter and the scrubber have noted."""
        for decision, fields in Counter(trail.decisions).items():
            self.rules[str(decision.rule), decision.action, decision.field_class] += fields
        self.findings.update(filter(None, found))
        self.unclassified.update(trail.unclassified)
        del trail.decisions[:], trail.unclassified[:], found[:]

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
        for key, fields in other.unclassified.items():
            if key in self.unclassified or len(self.unclassified) < _MOST_KEYS:
                self.unclassified[key] += fields
