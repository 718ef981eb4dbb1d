"""What an export did. It holds no logged value, so most of it also serves as the manifest."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from governance.formats.catalog import MANIFEST_FORMAT


@dataclass(frozen=True)
class WrittenFile:
    name: str
    records: int
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.cause}"


@dataclass(frozen=True)
class RuleCount:
    rule: str
    action: str
    field_class: str
    fields: int


@dataclass
class ExportReport:
    created: str
    policy_hash: str
    role: str
    recipient: str | None
    purpose: str | None
    delete_by: str | None
    pseudonym_key: str
    records: int
    withheld_records: int
    left_out: dict[str, int]
    """Records of traces that were not selected, are restricted, have expired or await erasure."""
    rules: list[RuleCount]
    findings: dict[str, int]
    files: list[WrittenFile]
    not_logs: list[Problem]
    """Files that were listed and not copied."""
    withheld: list[Problem]
    """The first places at which something was withheld."""
    unclassified: dict[str, int] = field(default_factory=dict)
    id: str | None = None
    """Its id in the export register."""

    @property
    def complete(self) -> bool:
        return not self.withheld

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def manifest(self) -> bytes:
        """It travels with the export, so it names no field or file that is not in it."""
        shared = self.as_dict()
        del shared["unclassified"], shared["id"]
        exported = {file.name for file in self.files}
        for problem in (*shared["not_logs"], *shared["withheld"]):
            if problem["file"] not in exported:
                problem["file"] = None
        return (
            json.dumps({"format": MANIFEST_FORMAT, "version": 1, **shared}, indent=2).encode()
            + b"\n"
        )
