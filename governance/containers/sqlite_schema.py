"""The tables of a SQLite file, and how their rows refer to each other."""

import sqlite3
from dataclasses import dataclass
from typing import NamedTuple, Self

_MOST_JOINS = 16
_FURTHEST_PARENT = 4


class Column(NamedTuple):
    name: str
    type: str
    required: bool


class Reference(NamedTuple):
    column: str
    table: str
    key: str


class Table(NamedTuple):
    name: str
    columns: tuple[Column, ...]
    references: tuple[Reference, ...]
    ids: tuple[str, ...]
    """The columns that are unique on their own, such as a trace id beside a row number."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Schema:
    tables: dict[str, Table]
    statements: list[str]
    """They create the tables and their indexes. Views, triggers and search indexes are left out."""

    @classmethod
    def read(cls, database: sqlite3.Connection) -> Self:
        listed = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
        found = database.execute(
            f"SELECT type, name, sql FROM sqlite_master WHERE tbl_name IN ({listed})"
            " AND type IN ('table', 'index') AND name NOT GLOB 'sqlite_*' ORDER BY type DESC, rowid"
        ).fetchall()
        tables = {
            name.lower(): _table(database, name) for kind, name, _ in found if kind == "table"
        }
        return cls(tables, [sql for _, _, sql in found])

    def joins(self, table: Table) -> tuple[str, list[tuple[str, str, str]]]:
        """SQL that joins the rows above `t`, nearest first, and their ids: table, column, SQL."""
        joins: list[str] = []
        borrowed = []
        waiting: list[tuple[Table, str, tuple[str, ...]]] = [(table, "t", (table.name,))]
        for child, alias, path in waiting:
            for column, name, key in child.references:
                parent = self.tables.get(name.lower())
                if not parent or parent.name in path:
                    continue
                if len(path) <= _FURTHEST_PARENT and len(joins) < _MOST_JOINS:
                    own = f"p{len(joins)}"
                    on = f"{own}.{quoted(key)} = {alias}.{quoted(column)}"
                    joins.append(f"LEFT JOIN {quoted(parent.name)} AS {own} ON {on}")
                    borrowed += [(parent.name, id, f"{own}.{quoted(id)}") for id in parent.ids]
                    waiting.append((parent, own, (*path, parent.name)))
        return " ".join(joins), borrowed


def _table(database: sqlite3.Connection, name: str) -> Table:
    columns = 'SELECT name, upper(type), "notnull" FROM pragma_table_info(?)'
    references = """
        SELECT "from", "table",
               coalesce("to", (SELECT name FROM pragma_table_info("table") WHERE pk))
        FROM pragma_foreign_key_list(?) GROUP BY id HAVING count(*) = 1"""
    ids = """
        SELECT part.name FROM pragma_index_list(?) AS i, pragma_index_info(i.name) AS part
        WHERE i."unique" GROUP BY i.name HAVING count(*) = 1 AND part.name IS NOT NULL"""
    return Table(
        name,
        tuple(Column(*row) for row in database.execute(columns, [name])),
        tuple(Reference(*row) for row in database.execute(references, [name]) if row[2]),
        tuple(id for (id,) in database.execute(ids, [name])),
    )
