"""What a database says about its own tables."""

from dataclasses import dataclass, field
from typing import Literal

Family = Literal["text", "integer", "uuid", "time", "json", "bytes", "other"]
OnDelete = Literal["CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION"]


@dataclass(frozen=True)
class ColumnInfo:
    family: Family
    nullable: bool
    declared: str
    """The type, as the database spells it."""


@dataclass(frozen=True)
class ForeignKey:
    table: str
    columns: tuple[str, ...]
    referred_table: str
    referred_columns: tuple[str, ...]
    on_delete: OnDelete


@dataclass
class TableInfo:
    columns: dict[str, ColumnInfo] = field(default_factory=dict)
    primary_key: tuple[str, ...] = ()
    unique: set[str] = field(default_factory=set)
    indexed: set[str] = field(default_factory=set)
    """Columns that lead an index over all rows."""
    has_rowid: bool = False

    def add_index(self, columns: list[str], *, unique: bool) -> None:
        self.indexed.update(columns[:1])
        if unique and len(columns) == 1:
            self.unique.update(columns)


@dataclass
class Catalog:
    tables: dict[str, TableInfo] = field(default_factory=dict)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
