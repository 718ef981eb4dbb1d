"""What a scan found. It holds no logged value."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from governance.sanitize.report import Problem
from governance.scan.survey import Field, Survey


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
    media: int
    """Values of the class `media`, such as inline files. They are not looked into."""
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
    def row(one: Field) -> tuple[str, str, str]:
        """A number in a flat key, as in `prompt.0.role`, is a list position."""
        parts = ".".join(step.key for step in one.path).split(".")
        path = ".".join("*" if part.isdecimal() else part for part in parts)
        return one.record, path or "(value)", one.field_class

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
