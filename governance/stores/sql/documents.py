"""Whole rows as JSON-able dicts."""

import base64
import json
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from typing import Any

from governance.formats.facts import Facts, exact_id, target_key
from governance.stores.base import UNTRACED
from governance.stores.sql.catalog import Family
from governance.stores.sql.fields import parse_all
from governance.stores.sql.ledger import Ledger, owner_in
from governance.stores.sql.reading import Reader
from governance.stores.sql.tables import Selection, Table

Document = tuple[str | None, str, dict[str, Any]]
"""The trace id as `link_id` spells it, the table's name, and the row."""


@dataclass
class Row:
    table: Table
    facts: Facts
    """Only its links and its people."""
    value: dict[str, Any]

    def drop_feedback_text(self) -> None:
        for path in parse_all(self.table.mapping.text):
            holder: Any = self.value
            *outer, last = path.pointer or path.column, *path.keys
            for key in outer:
                holder = holder.get(key) if isinstance(holder, dict) else None
            if isinstance(holder, dict):
                holder.pop(last, None)


def documents(readers: Sequence[Reader], traces: Set[str] | None) -> Iterator[Document]:
    """The rows of these traces and the remarks about them, or else every row."""
    selection = None
    owners = _owners_of_aliases(readers, traces)
    if traces is not None:
        ledger = Ledger()
        for reader in readers:
            for facts, raw in reader.links():
                if facts.key in traces or facts.key in owners:
                    ledger.add(facts, raw)
            ledger.blanks |= reader.blanks
        selection = ledger.select(ledger.entries)
        selection.untraced = [owner_in(key) for key in traces if key.startswith(UNTRACED)]
    for row in rows(readers, selection):
        yield row.facts.trace or owners.get(row.facts.key), row.table.name, row.value


def rows(readers: Sequence[Reader], selection: Selection | None) -> Iterator[Row]:
    for reader in readers:
        table, mapping = reader.table, reader.table.mapping
        columns, users = table.info.columns, len(mapping.user)
        # Attachments and saved copies are remarks too, but they judge nothing.
        kinds = {one.mapping.kind for one in table.lineage}
        judges = mapping.feedback_rows or kinds & {"feedback", "score"}
        people = (table.id(one).label(None) for one in mapping.user + mapping.author)
        query = reader.with_links(columns).add_columns(table.is_remark.label(None), *people)
        query = query.order_by(*(table.sql.c[name] for name in table.info.primary_key))
        for row in table.db.stream(query.where(table.within(selection)) if selection else query):
            cells, (is_remark, *ids) = row[3 : 3 + len(columns)], row[3 + len(columns) :]
            facts, _ = reader.linked(*row[:3])
            facts.remark = bool(is_remark)
            facts.subjects = tuple(filter(None, map(exact_id, ids[:users])))
            facts.authors = tuple(filter(None, map(exact_id, ids[users:])))
            facts.signals = ("feedback",) if facts.remark and judges else ()
            named = zip(columns.items(), cells, strict=True)
            yield Row(table, facts, {name: plain(cell, c.family) for (name, c), cell in named})


def _owners_of_aliases(readers: Sequence[Reader], traces: Set[str] | None) -> dict[str | None, str]:
    """For the key of each remark that names only a span or a response, the trace that it is on."""
    judged = {
        facts.key
        for r in readers
        if r.table.mapping.target
        for facts, _ in r.links()
        if not facts.trace
    }
    return {
        target_key(alias): facts.trace
        for reader in readers
        if judged and not reader.table.remark
        for facts, _ in reader.read()
        if facts.trace and (traces is None or facts.trace in traces)
        for alias in (facts.trace, *facts.aliases)
        if target_key(alias) in judged
    }


def plain(value: object, family: Family) -> object:
    """A cell as JSON can hold it."""
    if isinstance(value, bytes):
        if family != "json":
            return base64.b64encode(value).decode()
        value = value.decode(errors="replace")
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list) and family != "json":
        return [plain(item, family) for item in value]
    return value if isinstance(value, str | int | float | list | dict | None) else str(value)
