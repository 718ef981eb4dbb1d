"""Foreign keys into the mapped tables: what a delete could take with it, or trip over."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

import sqlalchemy as sa

from governance.errors import StoreError
from governance.stores.base import UNTRACED
from governance.stores.sql.catalog import ForeignKey
from governance.stores.sql.database import Database, Test
from governance.stores.sql.fields import join_names, parse_all
from governance.stores.sql.reading import Reader
from governance.stores.sql.tables import Selection, Table


class References:
    def __init__(
        self,
        db: Database,
        keys: Collection[ForeignKey],
        tables: Mapping[str, Table],
        ignored: Collection[str],
    ) -> None:
        self._db, self._tables = db, tables
        cascaded = _reached_by_cascade(keys, set(tables), ignored)
        self.declared = [key for key in keys if key.referred_table in cascaded]
        for key in self.declared:
            if key.table not in tables and key.table not in ignored:
                raise StoreError(
                    f"{db.label}: table {key.table} refers to {key.referred_table} and may hold"
                    f" feedback; map it under `tables`, or list it under `ignore`"
                )
            if key.table in tables and key.referred_table not in tables and _ties(key):
                raise StoreError(
                    f"{db.label}: table {key.referred_table} cannot be ignored, because"
                    f" {key.table} depends on it; map it under `tables`"
                )
        others = [key for key in self.declared if not self._stays_in_trace(key)]
        self._crossing = [key for key in others if key.table in tables and _ties(key)]
        self.enforced = [key for key in others if key not in self._crossing]
        """The keys whose ON DELETE action is left to the database."""
        self.may_pin = bool(self._crossing)

    def _stays_in_trace(self, key: ForeignKey) -> bool:
        """Whether the mapping itself says that both ends of the key go together."""
        child, parent = self._tables.get(key.table), self._tables.get(key.referred_table)
        if not child or not parent or len(key.columns) > 1:
            return False
        column, referred = join_names(*key.columns), join_names(*key.referred_columns)
        return child.mapping.parent == {column: f"{join_names(parent.name)}.{referred}"} or (
            (child.mapping.trace, parent.mapping.trace) == ((column,), (referred,))
        )

    def children_first(self) -> list[Table]:
        # The mapping's own links must be followed while they still lead somewhere.
        needed = [(name, other) for name, table in self._tables.items() for other in _needs(table)]
        wished = [(key.table, key.referred_table) for key in self.declared]
        for links in (needed + wished, needed):
            sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(self._tables, ()))
            for child, parent in links:
                if child != parent:
                    sorter.add(parent, child)
            with suppress(CycleError):
                return [
                    self._tables[name] for name in sorter.static_order() if name in self._tables
                ]
        raise StoreError(f"{self._db.label}: the mapped tables find their traces in a circle")

    def unreferred(self, sessions: Table) -> Iterator[Test]:
        """Hold for a session's row once no mapped row has a foreign key to it."""
        for key in self.declared:
            if key.referred_table == sessions.name and key.table in self._tables:
                yield ~sa.exists().where(_match(key, self._tables[key.table].sql.alias(), sessions))

    def pinned(
        self, readers: Collection[Reader], keys: Set[str], selection: Selection
    ) -> dict[str, str]:
        """Those keys that a row outside `keys` depends on, so that they cannot go without it."""
        by_name = {reader.table.name: reader for reader in readers}
        pins: dict[str | None, list[tuple[str, str]]] = defaultdict(list)
        untraced = [key for key in keys if key.startswith(UNTRACED)] if selection.untraced else []
        for key in self._crossing:
            if key.table in by_name and key.referred_table in by_name:
                cause = f"a row of {key.table} that stays refers to it, through {key.columns[0]}"
                pairs = self._pairs(key, by_name[key.table], by_name[key.referred_table], selection)
                for referrer, referred in pairs:
                    ends = [referred] if referred else untraced
                    pins[referrer] += ((end, cause) for end in ends if end in keys)
        pinned: dict[str, str] = {}
        staying = [referrer for referrer in pins if referrer not in keys]
        while staying:
            for referred, cause in pins.pop(staying.pop(), ()):
                pinned[referred] = cause
                staying.append(referred)
        return pinned

    def _pairs(
        self, key: ForeignKey, child: Reader, parent: Reader, selection: Selection
    ) -> Iterator[tuple[str | None, str | None]]:
        """The keys at the two ends of each reference to a selected row."""
        near = child.with_links(key.columns).subquery()
        far = (
            parent.with_links(key.referred_columns).where(parent.table.within(selection)).subquery()
        )
        ends = zip(list(near.c)[3:], list(far.c)[3:], strict=True)
        query = sa.select(*list(near.c)[:3], *list(far.c)[:3]).where(*(a == b for a, b in ends))
        for row in self._db.stream(query.distinct()):
            yield child.linked(*row[:3])[0].key, parent.linked(*row[3:])[0].key


def _ties(key: ForeignKey) -> bool:
    """Whether the referring row cannot outlive the row that it refers to."""
    return not key.on_delete.startswith("SET")


def _reached_by_cascade(
    keys: Collection[ForeignKey], reached: set[str], ignored: Collection[str]
) -> set[str]:
    cascading = [key for key in keys if key.on_delete == "CASCADE" and key.table in ignored]
    while more := {key.table for key in cascading if key.referred_table in reached} - reached:
        reached |= more
    return reached


def _needs(table: Table) -> Iterator[str]:
    mapping = table.mapping
    if table.parent:
        yield table.parent.name
    links = parse_all(mapping.trace, mapping.target, mapping.session)
    yield from (path.table for path in links if path.table)


def _match(key: ForeignKey, child: sa.FromClause, parent: Table) -> Test:
    ends = zip(key.columns, key.referred_columns, strict=True)
    return sa.and_(*(child.c[near] == parent.sql.c[far] for near, far in ends))
