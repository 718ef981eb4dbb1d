"""One connection to a database, and the few things that SQLite and PostgreSQL do differently."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.stores.sql.catalog import Catalog, Family, ForeignKey

Expression = sa.ColumnElement[Any]
Test = sa.ColumnElement[bool]
Query: TypeAlias = "sa.Select[*tuple[Any, ...]]"
RawId = str | int
"""An id as the database holds it."""

SEPARATOR = "\x1f"
"""Between the values of one group, when they are fetched as one string."""

WAITS = (0.5, 0.5, 1.0, 2.0, 4.0, 8.0)
"""Seconds to wait for a lock on each attempt. Short at first: other writers queue behind us."""


@dataclass(frozen=True, eq=False)
class Value:
    """A column, or a path into one."""

    sql: Expression
    family: Family


class Database(ABC):
    pause = 0.0
    """Seconds between transactions, where writers do not queue for their turn."""

    def __init__(self, label: str, engine: sa.Engine, *, vacuum: bool) -> None:
        self.label = label
        self.engine = engine
        self.vacuum = vacuum
        self.quote = engine.dialect.identifier_preparer.quote_identifier

    @cached_property
    def connection(self) -> sa.Connection:
        return self.engine.connect()

    def close(self) -> None:
        if connection := self.__dict__.pop("connection", None):
            with suppress(sa.exc.DBAPIError):
                connection.close()
        self.engine.dispose()

    def run(self, statement: sa.Executable | str) -> "sa.CursorResult[*tuple[Any, ...]]":
        if isinstance(statement, str):
            return self.connection.exec_driver_sql(statement)
        return self.connection.execute(statement)

    def stream(self, query: Query) -> Iterator[Sequence[Any]]:
        with self.run(query.execution_options(yield_per=2000)) as result:
            for rows in result.partitions():
                yield from rows

    def stream_table(
        self, table: str, query_for: Callable[[Test], Query]
    ) -> Iterator[Sequence[Any]]:
        """The results of a query for each of some parts that make up the table."""
        return self.stream(query_for(sa.true()))

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Drivers quote rows and parameters in their messages, so only the cause gets through."""
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise self.explain(error.orig) from None

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self.errors():
            if self.connection.in_transaction():
                yield
                return
            with self.connection.begin():
                self.begin_reading()
                yield

    @contextmanager
    def writing(self, guarded: Collection[str], wait: float) -> Iterator[None]:
        """A transaction that nobody changes `guarded` tables under. Any conflict raises `Busy`."""
        with self.errors():
            try:
                with self.connection.begin():
                    self.begin_writing(guarded, wait)
                    yield
            except sa.exc.DBAPIError:
                if not self.connection.invalidated:  # a refused COMMIT may keep its locks
                    self.connection.connection.rollback()
                raise

    @abstractmethod
    def explain(self, error: BaseException | None) -> GovernanceError: ...

    @abstractmethod
    def catalog(self) -> Catalog: ...

    @abstractmethod
    def begin_reading(self) -> None: ...

    @abstractmethod
    def begin_writing(self, guarded: Collection[str], wait: float) -> None: ...

    @abstractmethod
    def moment(self) -> int:
        """A mark for `written_since`."""

    @abstractmethod
    def written_since(self, moment: int, table: sa.TableClause) -> Test | None:
        """Holds for at least the rows that others wrote since. None if there are surely none."""

    def numbering(self) -> int:
        """Changes whenever row ids may have been given out afresh."""
        return 0

    @abstractmethod
    def extract(self, column: Value, keys: Sequence[str]) -> Value:
        """The value at a path in a JSON column."""

    @abstractmethod
    def without(self, document: Expression, keys: Sequence[str]) -> Expression:
        """A JSON column less the value at a path."""

    @abstractmethod
    def as_id(self, value: Value) -> Expression:
        """The value as a `RawId`, under a collation that tells all spellings apart."""

    @abstractmethod
    def among(self, value: Value, ids: Collection[RawId]) -> Test:
        """Whether `as_id` is one of `ids`, put so that an index can answer."""

    @abstractmethod
    def prepare(self, enforced: Sequence[ForeignKey], declared: Sequence[ForeignKey]) -> None:
        """Get ready to delete. Of the keys into our tables, we leave `enforced` to the database."""

    def start_clean_up(self, tables: Collection[str]) -> bool:
        """Begin on what is deleted so far, if that can go on beside further deletes."""
        return False

    @abstractmethod
    def clean_up(self, tables: Collection[str]) -> list[str]:
        """Undo `prepare` and clear what deleting from `tables` left. Returns what is not done."""
