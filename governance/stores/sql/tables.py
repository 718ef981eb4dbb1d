"""A mapping checked against the database and turned into SQL expressions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, starmap
from typing import NoReturn

import sqlalchemy as sa

from governance.errors import StoreError
from governance.stores.sql.catalog import Catalog
from governance.stores.sql.database import SEPARATOR, Database, Expression, RawId, Test, Value
from governance.stores.sql.fields import FieldPath, Named, parse_all, split_names
from governance.stores.sql.mapping import Condition, Mapping, TableMapping
from governance.yamlfile import suggest

EMPTY = ("", "null", "[]", "{}")
FALSE = (*EMPTY, "0", "false", "no")


@dataclass
class Selection:
    """Some traces, and some remarks that name no trace, by their ids as the database has them."""

    traces: list[RawId] = field(default_factory=list)
    targets: list[RawId] = field(default_factory=list)
    sessions: list[RawId] = field(default_factory=list)
    untraced: list[list[str]] = field(default_factory=list)
    """The tenant and then the users, or "" and the session, of records that have no trace."""
    blanks: Collection[RawId] = ()
    """Ids that stand for none, such as the empty string."""
    stretches: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """For some tables, the ranges of row ids that the rows lie in."""


class Table:
    """One mapped table. Its rows reach their trace through the `root` of its `lineage`."""

    def __init__(
        self,
        db: Database,
        catalog: Catalog,
        name: str,
        mapping: TableMapping,
        parent: "Table | None",
    ) -> None:
        self.db, self._catalog = db, catalog
        self.name, self.mapping, self.parent = name, mapping, parent
        self.info = catalog.tables[name]
        self.sql = self._clause(name)
        self.lineage: list[Table] = [self, *(parent.lineage if parent else ())]
        self.root = self.lineage[-1]
        self.remark = any(table.mapping.kind != "records" for table in self.lineage)
        """Its rows only comment on a trace."""
        self.takes_remarks = self.remark or bool(mapping.feedback_rows)
        owner = self.root if self.root.remark else self
        self.session_owner = owner if owner.mapping.session else None
        """The table that says which session these rows are in."""

        self.joined: sa.FromClause = self.sql
        """The table, with the row of each ancestor."""
        if parent:
            ((pointer, referred),) = mapping.parent.items()
            self.pointer = self.value(pointer).sql
            self.referred = parent.unique_column(split_names(referred)[1])
            for child, above in pairwise(self.lineage):
                self.joined = self.joined.outerjoin(above.sql, child.pointer == child.referred)

    @property
    def rowid(self) -> Expression:
        return sa.literal_column(f"{self.db.quote(self.name)}.rowid")

    def unique_column(self, name: str) -> sa.ColumnClause[object]:
        self._check_column(self.name, name)
        if name not in self.info.unique:
            self._refuse(
                f"{name} is not unique, so it cannot be a `parent`; link by `trace` or `target`"
            )
        return self.sql.c[name]

    def value(self, named: Named) -> Value:
        """What a field of the mapping stands for. NULL if the mapping names none."""
        if not (paths := parse_all(named)):
            return Value(sa.null(), "text")
        if len(paths) == 1:
            return self._value_at(paths[0])
        texts = (sa.cast(self.db.as_id(self._value_at(path)), sa.Text) for path in paths)
        return Value(sa.func.coalesce(*(sa.func.nullif(text, "") for text in texts)), "text")

    def _value_at(self, path: FieldPath) -> Value:
        if not path.table:
            return self._value_in(self.sql, self.name, path)
        if path.table not in self._catalog.tables and self.mapping.optional:
            return self.value(None)
        pointer, key, found = self._look_up(path)
        return Value(sa.select(found.sql).where(key == pointer).scalar_subquery(), found.family)

    def id(self, named: Named) -> Expression:
        return self.db.as_id(self.value(named)) if named else sa.null()

    def among(self, named: Named, ids: Collection[RawId]) -> Test:
        path, *others = parse_all(named)
        if others or path.table not in self._catalog.tables:
            return self.db.among(self.value(named), ids)
        pointer, key, found = self._look_up(path)
        return pointer.in_(sa.select(key).where(self.db.among(found, ids)))

    def holds(self, condition: Condition, unset: Sequence[str] = FALSE) -> Test:
        """An empty condition always holds."""

        def passes(field: str, values: Sequence[object]) -> Test:
            text = sa.cast(self.value(field).sql, sa.Text)
            wanted = [spelling for value in values for spelling in _spellings(value)]
            return text.in_(wanted) if wanted else sa.func.lower(text).not_in(unset)

        choices = [sa.and_(*starmap(passes, tests.items())) for tests in condition]
        return sa.or_(*choices) if choices else sa.true()

    @property
    def is_remark(self) -> Test:
        """Holds for the rows that only comment on a trace."""
        if self.remark or not self.mapping.feedback_rows:
            return sa.true() if self.remark else sa.false()
        return self.holds(self.mapping.feedback_rows, EMPTY)

    def within(self, selection: Selection) -> Test:
        """Holds for the selected rows. Needs no join, so that DELETE and UPDATE can use it."""
        if self.parent:
            chosen = self._has_parent(self.parent.within(selection))
        else:
            chosen = self._linked_to(selection)
        if selection.untraced and (self.mapping.user or self.mapping.session) and not self.remark:
            chosen |= self._untraced_in(selection)
        if stretches := selection.stretches.get(self.name):
            chosen &= sa.or_(*(self.rowid.between(*stretch) for stretch in stretches))
        return chosen

    def _has_parent(self, such_that: Test) -> Test:
        return self.pointer.in_(sa.select(self.referred).where(such_that).correlate(None))

    def _linked_to(self, selection: Selection) -> Test:
        links: list[tuple[Named, list[RawId]]] = [(self.mapping.trace, selection.traces)]
        if self.takes_remarks:
            links += [(self.mapping.target, selection.targets)]
            links += [(self.mapping.session, selection.sessions)]
        choices: list[Test] = []
        earlier: list[Named] = []  # a row is filed under the first link that it has
        for link, ids in links:
            if link and ids:
                blank = [self._is_blank(other, selection) for other in earlier]
                remarks = [self.is_remark] if blank else []
                choices.append(sa.and_(self.among(link, ids), *blank, *remarks))
            earlier += [link] if link else []
        return sa.or_(sa.false(), *choices)

    def _untraced_in(self, selection: Selection) -> Test:
        """Spells out the tenant of each row, and its users or its session, as `key_of` does."""
        tenant = sa.cast(self.id(self.mapping.tenant), sa.Text)
        users: Expression = sa.literal("")
        for user in self.mapping.user:
            named = sa.func.nullif(sa.cast(self.id(user), sa.Text), "")
            users = users.concat(sa.func.coalesce(sa.literal(SEPARATOR).concat(named), ""))
        session = sa.literal(SEPARATOR * 2).concat(sa.cast(self.id(self.mapping.session), sa.Text))
        owner = sa.func.coalesce(tenant, "").concat(
            sa.func.coalesce(sa.func.nullif(users, ""), session)
        )
        owners = [SEPARATOR.join(parts) for parts in selection.untraced]
        return sa.and_(
            self.db.among(Value(owner.self_group(), "text"), owners),
            self._has_trace(selection).is_not(sa.true()),
            self.is_remark.is_not(sa.true()),
        )

    def _has_trace(self, selection: Selection) -> Test:
        if self.parent:
            return self._has_parent(self.parent._has_trace(selection))
        return ~self._is_blank(self.mapping.trace, selection)

    def _is_blank(self, link: Named, selection: Selection) -> Test:
        return self.value(link).sql.is_(None) | self.among(link, selection.blanks)

    def _look_up(self, path: FieldPath) -> tuple[Expression, Expression, Value]:
        """Our pointer, the key that it points at, and the value in that row."""
        assert path.table and path.pointer
        info = self._catalog.tables.get(path.table)
        if not info or len(info.primary_key) != 1:
            self._refuse(f"there is no table {path.table} with a primary key of one column")
        self._check_column(self.name, path.pointer)
        other = self._clause(path.table).alias()
        found = self._value_in(other, path.table, path)
        return self.sql.c[path.pointer], other.c[info.primary_key[0]], found

    def _value_in(self, source: sa.FromClause, table: str, path: FieldPath) -> Value:
        self._check_column(table, path.column)
        column = Value(
            source.c[path.column], self._catalog.tables[table].columns[path.column].family
        )
        return self.db.extract(column, path.keys) if path.keys else column

    def _clause(self, name: str) -> sa.TableClause:
        # Untyped, so that values arrive as they are stored. Quoted, for `user` and `order`.
        names = (sa.quoted_name(column, True) for column in self._catalog.tables[name].columns)
        return sa.table(sa.quoted_name(name, True), *map(sa.column, names))

    def _check_column(self, table: str, column: str) -> None:
        if column not in (known := self._catalog.tables[table].columns):
            self._refuse(f'there is no column "{column}" in {table}{suggest(column, known)}')

    def _refuse(self, cause: str) -> NoReturn:
        raise StoreError(f"{self.db.label}: tables.{self.name}: {cause}")


def _spellings(value: object) -> list[str]:
    return [str(value).lower(), str(int(value))] if isinstance(value, bool) else [str(value)]


def bind_tables(db: Database, catalog: Catalog, mapping: Mapping) -> dict[str, Table]:
    """The mapped tables that are present, each after its parent."""
    tables: dict[str, Table] = {}

    def bind(name: str) -> Table | None:
        mapped = mapping.tables[name]
        if name not in catalog.tables:
            if mapped.optional:
                return None
            raise StoreError(
                f'{db.label}: there is no table "{name}"{suggest(name, catalog.tables)}'
            )
        if name not in tables:
            parent = bind(mapped.parent_table) if mapped.parent_table else None
            if mapped.parent and not parent:
                raise StoreError(f"{db.label}: the parent table of {name} is missing")
            tables[name] = Table(db, catalog, name, mapped, parent)
        return tables[name]

    for name in mapping.tables:
        bind(name)
    return tables


def holding_rows(tables: Iterable[Table]) -> Iterator[Table]:
    """The tables whose rows belong to a trace or a remark. A session's row has neither."""
    return (table for table in tables if table.mapping.kind != "sessions")
