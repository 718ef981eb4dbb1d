"""The counts that a scan gathers, by field."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from governance.scan.keys import keys_of_maps

_MOST_FIELDS = 20_000
_MOST_WORDS = 200_000


class Step(NamedTuple):
    key: str
    free: bool = False
    """The profile does not spell it out."""


HIDDEN = Step("<key>")
"""Stands in a path for a key that may be somebody's data."""


class Field(NamedTuple):
    record: str
    path: tuple[Step, ...]
    field_class: str

    @property
    def address(self) -> tuple[str, ...]:
        """Its path, beneath the kind of record."""
        return self.record, *(step.key for step in self.path)


@dataclass
class Survey:
    """Counts for a block or a run. Until they are hidden, its keys may be personal."""

    records: Counter[str] = field(default_factory=Counter)
    manifests: int = 0
    media: int = 0
    fields: Counter[Field] = field(default_factory=Counter, repr=False)
    findings: Counter[tuple[Field, str]] = field(default_factory=Counter, repr=False)
    people: set[str] = field(default_factory=set, repr=False)
    """Words from names and user ids, by which keys and file names are told to be personal."""
    unread: int = 0
    problems: list[tuple[int, str]] = field(default_factory=list)
    """The lines of the first documents that were not read in full, and why."""

    def add(self, other: "Survey") -> None:
        """All but the problems, which are of one file."""
        self.records.update(other.records)
        self.manifests += other.manifests
        self.media += other.media
        self.unread += other.unread
        for one, count in other.fields.items():
            self.fields[self._bounded(one)] += count
        for (one, type), count in other.findings.items():
            self.findings[self._bounded(one), type] += count
        self.people.update(sorted(other.people)[: max(_MOST_WORDS - len(self.people), 0)])

    def hide_keys(self, may_show: Callable[[str, str], bool]) -> None:
        """Merge the free keys of maps, and those that fail a test of a key and its parent."""
        counts: Counter[tuple[str, ...]] = Counter()
        for one, count in self.fields.items():
            counts[one.address] += count
        in_maps = keys_of_maps(counts)

        def shown(one: Field) -> Field:
            steps, address = list(one.path), one.address
            for depth, (key, free) in enumerate(one.path):
                parent = one.path[depth - 1].key if depth else ""
                if free and (address[: depth + 2] in in_maps or not may_show(key, parent)):
                    steps[depth] = HIDDEN
            return one._replace(path=tuple(steps))

        fields, findings = self.fields, self.findings
        self.fields, self.findings = Counter(), Counter()
        for one, count in fields.items():
            self.fields[shown(one)] += count
        for (one, type), count in findings.items():
            self.findings[shown(one), type] += count

    def _bounded(self, one: Field) -> Field:
        fits = one in self.fields or len(self.fields) < _MOST_FIELDS
        return one if fits else one._replace(path=(Step("**"),))
