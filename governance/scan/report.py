"""What a scan found. It holds no logged value."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from governance.sanitize.report import Problem
from governance.scan.keys import is_a_map, mentions
from governance.scan.survey import HIDDEN, Field, Step, Survey
from governance.scan.vocabulary import is_usual


@dataclass(frozen=True)
class FieldReport:
    record: str
    """The profile and its kind of record, such as `otlp.span`."""
    path: str
    field_class: str
    count: int
    """Its values, other than null and empty ones."""
    findings: dict[str, int]


@dataclass(frozen=True)
class ScanReport:
    files: int
    records: dict[str, int]
    """By kind. Those that no profile recognises are `unknown.record`."""
    findings: dict[str, int]
    """By type, in all fields together."""
    fields: list[FieldReport]
    manifests: int
    """Manifests of our own exports, which hold no logged value and are not scanned."""
    not_logs: list[Problem]
    unread_records: int
    unread: list[Problem]
    """The first places at which something could not be read."""

    @property
    def complete(self) -> bool:
        return not self.unread and bool(self.files or not self.not_logs)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def field_reports(survey: Survey) -> list[FieldReport]:
    """Without the keys that only the whole input shows to be data."""
    members: dict[tuple[str, tuple[Step, ...]], Counter[str]] = {}
    for (record, path, _), count in survey.fields.items():
        for depth, step in enumerate(path):
            members.setdefault((record, path[:depth]), Counter())[step.key] += count
    maps = {parent for parent, keys in members.items() if is_a_map(keys)}

    def row(one: Field) -> tuple[str, str, str]:
        keys = []
        for depth, (key, free) in enumerate(one.path):
            in_a_map = (one.record, one.path[:depth]) in maps and not is_usual(key)
            keys.append(HIDDEN if free and (in_a_map or mentions(key, survey.people)) else key)
        return one.record, ".".join(keys) or "(value)", one.field_class

    counts: Counter[tuple[str, str, str]] = Counter()
    findings: dict[tuple[str, str, str], Counter[str]] = {}
    for one, count in survey.fields.items():
        counts[row(one)] += count
    for (one, type), count in survey.findings.items():
        findings.setdefault(row(one), Counter())[type] += count
        if one not in survey.fields:  # keys and file names, which are listed only with findings
            counts[row(one)] += count
    return [
        FieldReport(*name, count, dict(sorted(findings.get(name, Counter()).items())))
        for name, count in sorted(counts.items())
    ]
