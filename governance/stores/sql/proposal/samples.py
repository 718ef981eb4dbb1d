"""A look at some rows of a table, to guess what its columns hold."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC

import sqlalchemy as sa

from governance.errors import StoreError
from governance.formats.times import LATEST_ZONE, read_time
from governance.stores.sql.catalog import TableInfo
from governance.stores.sql.database import Database
from governance.stores.sql.documents import plain
from governance.stores.sql.fields import join_names

SAMPLE_ROWS = 1000
_DEEPEST_PATH = 5

Names = tuple[str, ...]


@dataclass
class Sample:
    name: str
    info: TableInfo
    rows: int
    values: dict[Names, dict[int, object]]
    """For each column and each path into JSON, its value in the rows that have one."""

    @classmethod
    def take(cls, db: Database, name: str, info: TableInfo) -> "Sample":
        rows = _some_rows(db, name, info)
        values: dict[Names, dict[int, object]] = defaultdict(dict)
        values.update({(column,): {} for column in info.columns if '"' not in column})
        for number, row in enumerate(rows):
            cells = {column: plain(row[column], info.columns[column].family) for column in row}
            for path, value in _leaves(cells, ()):
                values[path][number] = value
        return cls(name, info, len(rows), dict(values))

    def is_called(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, snake(self.name)))

    def always_has(self, path: Names) -> bool:
        return len(self.values.get(path, ())) == self.rows

    def named(self, *patterns: str, deepest: int = _DEEPEST_PATH) -> list[Names]:
        """The paths that end in the first of these patterns that any does, shallowest first."""
        for pattern in patterns:
            found = [
                path
                for path in self.values
                if len(path) <= deepest
                and any(re.fullmatch(pattern, snake("_".join(path[-n:]))) for n in (1, 2, 3))
            ]
            if found:
                return sorted(found, key=lambda path: (len(path), -len(self.values[path])))
        return []

    def first(self, *patterns: str, deepest: int = _DEEPEST_PATH) -> str | None:
        return next((join_names(*path) for path in self.named(*patterns, deepest=deepest)), None)

    def covering(self, paths: list[Names]) -> list[Names]:
        """The first path, and any other that has a value in rows where those before have none."""
        chosen: list[Names] = []
        covered: set[int] = set()
        for path in paths:
            if not chosen or self.values[path].keys() - covered:
                chosen.append(path)
                covered.update(self.values[path])
        return chosen

    def holds_times(self, path: Names) -> bool:
        """Whether most of the values, if there are any, are readable times."""
        values = self.values[path].values()
        return sum(read_time(value) is not None for value in values) >= 0.9 * len(values)

    def lacks_zones(self, path: Names) -> bool:
        return any(
            read_time(v, UTC) != read_time(v, LATEST_ZONE) for v in self.values[path].values()
        )


def snake(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)).lower().strip("_")


def _some_rows(db: Database, name: str, info: TableInfo) -> list[sa.RowMapping]:
    query = sa.select(sa.text("*")).select_from(sa.table(sa.quoted_name(name, True)))
    query = query.limit(SAMPLE_ROWS)
    order = ["rowid"] if info.has_rowid else [db.quote(key) for key in info.primary_key]
    try:
        with db.reading():
            rows = list(db.run(query).mappings())
            if order and len(rows) == SAMPLE_ROWS:  # what was loaded last may differ
                rows += db.run(query.order_by(sa.literal_column(order[0]).desc())).mappings()
    except StoreError:  # a table that this role may not read is judged by its names
        return []
    return rows


def _leaves(value: object, path: Names) -> Iterator[tuple[Names, object]]:
    if not isinstance(value, dict) or len(path) == _DEEPEST_PATH:
        if value is not None and value != "":
            yield path, value
        return
    for key, inner in value.items():
        if key.strip() and '"' not in key:
            yield from _leaves(inner, (*path, key))
