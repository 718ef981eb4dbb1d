"""Who may see which fields: by class, and by the paths that occur in some logs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from governance.access.audience import Holder, Outcome, audience
from governance.access.census import Census, take_census
from governance.formats.classes import FIELD_CLASSES, FieldClass
from governance.locations import PathLike, locations_of
from governance.policy import Policy
from governance.policy.roles import Rule
from governance.workspace import Workspace

Cell = Counter[Outcome]
"""How many values meet each outcome. A path has several where guards or traces differ."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    permissions: dict[str, str]


@dataclass
class Row:
    field_class: FieldClass
    cells: list[Cell]
    """One for each column."""
    format: str = ""
    path: str = ""

    @property
    def count(self) -> int:
        return self.cells[0].total()


@dataclass
class Matrix:
    policy: Policy
    columns: list[Column]
    classes: list[Row]
    path_rules: list[Rule]
    """These beat the classes wherever they match."""
    paths: list[Row] = field(default_factory=list)
    records: int = 0
    unread: int = 0

    def as_dict(self) -> dict[str, Any]:
        names = [column.name for column in self.columns]

        def access(row: Row) -> dict[str, Any]:
            cells = zip(names, row.cells, strict=True)
            if not row.path:
                return {name: next(iter(cell)).as_dict() for name, cell in cells}
            return {
                name: [{**outcome.as_dict(), "count": n} for outcome, n in cell.most_common()]
                for name, cell in cells
            }

        retention = self.policy.retention
        return {
            "policy": {"file": self.policy.source.name, "hash": self.policy.hash},
            "readers": [vars(column) for column in self.columns],
            "classes": {row.field_class: access(row) for row in self.classes},
            "path_rules": [
                {"role": r.role, "path": r.subject, "action": r.action, "location": r.location}
                for r in self.path_rules
            ],
            "paths": [
                {
                    "format": row.format,
                    "path": row.path,
                    "class": row.field_class,
                    "unclassified": row.field_class == "unclassified",
                    "count": row.count,
                    "access": access(row),
                }
                for row in self.paths
            ],
            "records": self.records,
            "unread": self.unread,
            "findings": self.findings,
            "retention": retention and retention.model_dump(mode="json"),
        }

    @property
    def findings(self) -> dict[str, str]:
        return {name: self.policy.finding_action(name) for name in self.policy.detect.types}


def access_matrix(
    workspace: Workspace,
    inputs: PathLike | Sequence[PathLike] = (),
    *,
    roles: Sequence[str] = (),
    people: Sequence[str] = (),
    workers: int | None = None,
) -> Matrix:
    """With no roles or people, all are covered. The matrix holds no logged value."""
    holders = audience(workspace, roles, people)
    held = dict.fromkeys(role for holder in holders for role in holder.roles)
    matrix = Matrix(
        workspace.policy,
        _columns(holders, workspace),
        [Row(one, [Counter([h.outcome(one)]) for h in holders]) for one in FIELD_CLASSES],
        list(dict.fromkeys(rule for role in held for rule in role.paths)),
    )
    if locations := locations_of(inputs):
        census = take_census(workspace, locations, holders, workers=workers)
        matrix.paths = _path_rows(census)
        matrix.records, matrix.unread = census.records, census.unread
    return matrix


def _columns(holders: list[Holder], workspace: Workspace) -> list[Column]:
    uses = Counter(holder.name for holder in holders)  # a person may be called what a role is
    return [
        Column(
            f"{one.name} ({one.kind})" if uses[one.name] > 1 else one.name,
            one.kind,
            one.permissions(workspace),
        )
        for one in holders
    ]


def _path_rows(census: Census) -> list[Row]:
    rows: dict[tuple[str, str, FieldClass], Row] = {}
    for (format, path, field_class, outcomes), count in census.fields.items():
        empty = Row(field_class, [Counter() for _ in outcomes], format, path)
        row = rows.setdefault((format, path, field_class), empty)
        for cell, outcome in zip(row.cells, outcomes, strict=True):
            cell[outcome] += count
    return [rows[key] for key in sorted(rows, key=lambda key: (key[0], key[1].lower(), key[2]))]
