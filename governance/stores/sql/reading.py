"""Rows to facts. The database groups the rows that agree, so few of them reach Python."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from functools import lru_cache
from itertools import compress
from typing import Any

import sqlalchemy as sa

from governance.formats.facts import Facts, Signal, exact_id, link_id
from governance.formats.periods import period
from governance.stores.sql.database import SEPARATOR, Expression, Query, RawId, Test, Value
from governance.stores.sql.tables import EMPTY, Table

Reading = tuple[Facts, RawId]
"""Facts, and how the database spells the id in their key."""

_REMEMBERED_PEOPLE = 10_000


class Reader:
    """Reads the facts of one table."""

    def __init__(self, table: Table, zone: tzinfo) -> None:
        self.table = table
        self._zone = zone
        self.blanks: set[RawId] = set()
        """The ids met so far that stand for none."""

        root, owner = table.root, table.session_owner or table
        self._links = [
            root.id(root.mapping.trace),
            root.id(root.mapping.target),
            owner.id(owner.mapping.session),
        ]
        self.signals = self._signals()
        """For each signal that the table may hold, the test of a row."""
        self.has_signal = sa.or_(sa.false(), *self.signals.values())
        self._rows, self._grouped = self._queries()

    def read(self, *conditions: Test) -> Iterator[Reading]:
        return self._facts(self.table.db.stream(self._groups(*conditions)))

    def read_all(self) -> Iterator[Reading]:
        return self._facts(self.table.db.stream_table(self.table.name, self._groups))

    def _groups(self, *conditions: Test) -> Query:
        return self._grouped.select_from(self._rows.where(*conditions).subquery("rows"))

    def links(self) -> Iterator[Reading]:
        """Only as much as tells which keys the table holds, which is far quicker."""
        return (self.linked(*row) for row in self.table.db.stream(self.with_links(()).distinct()))

    def with_links(self, columns: Iterable[str]) -> Query:
        """Selects the three arguments of `linked`, and then the columns, for each row."""
        trace, target, session = self._links
        if not self.table.remark:  # a record is never filed under its session
            session = (
                sa.case((self.table.is_remark, session)) if self.table.takes_remarks else sa.null()
            )
        values = [trace, target, session, *(self.table.sql.c[name] for name in columns)]
        return sa.select(*(value.label(None) for value in values)).select_from(self.table.joined)

    def linked(self, trace: Any, target: Any, session: Any) -> Reading:
        facts = Facts(self._link(trace), None, self._link(session), remark=self.table.takes_remarks)
        if target is not None and (judged := self._link(target)):
            facts.targets = (judged,)
        return facts, trace if facts.trace else target if facts.targets else session

    def _link(self, raw: Any) -> str | None:
        if raw is None:
            return None
        if type(raw) is str and "\0" in raw:  # SQLite would take it for the text before the NUL
            return None
        if (linked := link_id(raw)) is None and type(raw) in (str, int):
            self.blanks.add(raw)
        return linked

    def _facts(self, groups: Iterable[Sequence[Any]]) -> Iterator[Reading]:
        users, signals = len(self.table.mapping.user), list(self.signals)
        # Neighbouring traces mostly have the same people, whose ids then lie in memory once.
        ids_of = lru_cache(_REMEMBERED_PEOPLE, typed=True)(_exact_ids)
        for group in groups:
            count, dated, times, aliases, trace, target, session, *others = group
            agent, tenant, evaluation, remark, *people = others
            facts, raw = self.linked(trace, target, session)
            facts.records = count
            if dated == count:
                earliest, facts.time = period(times.split(SEPARATOR), self._zone)
                facts.earliest = None if earliest == facts.time else earliest
            if aliases:
                facts.aliases = tuple(filter(None, map(link_id, set(aliases.split(SEPARATOR)))))
            if agent is not None or tenant is not None:
                facts.agent, facts.tenant = exact_id(agent), exact_id(tenant)
            facts.evaluation = bool(evaluation)
            facts.remark = self.table.remark or bool(remark)
            if not facts.remark:
                facts.subjects = ids_of(*people[:users])
            if signals and any(given := people[-len(signals) :]):
                facts.signals = tuple(compress(signals, given))
                facts.authors = ids_of(*people[users : -len(signals)])
                facts.session_wide = bool(facts.session and not (facts.trace or facts.targets))
            yield facts, raw

    def _signals(self) -> dict[Signal, Test]:
        mapping = self.table.mapping
        signals: dict[Signal, Test] = {}
        if (ratings := mapping.feedback + mapping.feedback_rows) or mapping.kind == "feedback":
            signals["feedback"] = rated = self.table.holds(ratings, unset=EMPTY)
            if mapping.automatic:
                automatic = self.table.holds(mapping.automatic)
                signals["score"] = rated & automatic
                signals["feedback"] = rated & automatic.is_not(sa.true())  # unknown is a person
        if mapping.kind == "score":
            signals["score"] = sa.true()
        if mapping.kind == "memory" or mapping.memory:
            signals["memory"] = self.table.holds(mapping.memory)
        return signals

    def _queries(self) -> tuple[Query, Query]:
        """The values of each row, and a query that groups them, in the order `_facts` takes."""
        table, mapping = self.table, self.table.mapping
        columns: list[Expression] = []

        def fetched(value: Expression) -> Expression:
            if isinstance(value, sa.Null):
                return value
            columns.append(value.label(name := f"c{len(columns)}"))
            return sa.column(name)

        shared = [
            *self._links,
            *map(table.id, (mapping.agent, mapping.tenant)),
            self.table.holds(mapping.evaluation) if mapping.evaluation else sa.null(),
            table.is_remark if mapping.feedback_rows else sa.null(),
            *map(table.id, mapping.user + (mapping.author if self.signals else ())),
            *self.signals.values(),
        ]
        shared = list(map(fetched, shared))
        times = [Value(fetched(time.sql), time.family) for time in self._times()]
        aliases = [_listed(fetched(table.id(alias))) for alias in mapping.aliases]
        dated = sa.case(*((time.sql.is_not(None), 1) for time in times)) if times else sa.null()
        moments = _joined(
            [_extremes(t.sql) if t.family == "time" else _listed(t.sql) for t in times]
        )
        grouped = sa.select(
            sa.func.count(),
            sa.func.count(dated),
            moments,
            _joined(aliases),
            *shared,
        ).group_by(*(column for column in shared if not isinstance(column, sa.Null)))
        if times and not table.info.has_rowid:
            # Batches follow this order, and rows of about one age lie on the same pages.
            grouped = grouped.order_by(table.db.as_id(Value(moments, "text")))
        # Memory that points at no parent, such as an uploaded example, is not from a trace.
        saved = (child for child in table.lineage[:-1] if child.mapping.kind == "memory")
        attached = (child.pointer.is_not(None) for child in saved)
        return sa.select(*columns).select_from(table.joined).where(*attached), grouped

    def _times(self) -> Iterator[Value]:
        """A row with no time of its own is as old as its parent."""
        alike = (table for table in self.table.lineage if table.remark == self.table.remark)
        dated = next((table for table in alike if table.mapping.time), self.table)
        for time in map(dated.value, dated.mapping.time):
            if len(dated.mapping.time) > 1 and time.family != "time":  # an end not yet reached
                text = sa.cast(time.sql, sa.Text)
                time = Value(sa.func.nullif(sa.func.nullif(text, ""), "0"), "text")
            yield time


def _exact_ids(*values: object) -> tuple[str, ...]:
    return tuple(filter(None, map(exact_id, values)))


def _listed(column: Expression) -> Expression:
    return sa.func.aggregate_strings(sa.cast(column, sa.Text), SEPARATOR)


def _extremes(column: Expression) -> Expression:
    """Only for real timestamps: text in mixed zones, or numbers in mixed units, do not sort."""
    return sa.func.concat_ws(SEPARATOR, sa.func.min(column), sa.func.max(column), type_=sa.Text)


def _joined(lists: Sequence[Expression]) -> Expression:
    if len(lists) < 2:
        return lists[0] if lists else sa.null()
    # Each list but an empty one brings its own separator.
    joined: Expression = sa.literal("")
    for one in lists:
        joined = joined.concat(sa.func.coalesce(sa.func.nullif(one, "").concat(SEPARATOR), ""))
    return sa.func.rtrim(joined, SEPARATOR)
