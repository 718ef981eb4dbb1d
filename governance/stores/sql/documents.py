"""Whole rows as JSON-able dicts."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from typing import Any

from governance.formats.facts import Facts, exact_id
from governance.stores.sql.catalog import Family
from governance.stores.sql.fields import parse_all
from governance.stores.sql.reading import Reader
from governance.stores.sql.tables import Selection, Table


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


def rows(readers: Sequence[Reader], selection: Selection) -> Iterator[Row]:
    for reader in readers:
        table, mapping = reader.table, reader.table.mapping
        columns, users = table.info.columns, len(mapping.user)
        # Attachments and saved copies are remarks too, but they judge nothing.
        kinds = {one.mapping.kind for one in table.lineage}
        judges = mapping.feedback_rows or kinds & {"feedback", "score"}
        people = (table.id(one).label(None) for one in mapping.user + mapping.author)
        query = reader.with_links(columns).add_columns(table.is_remark.label(None), *people)
        query = query.order_by(*(table.sql.c[name] for name in table.info.primary_key))
        for row in table.db.stream(query.where(table.within(selection))):
            cells, (is_remark, *ids) = row[3 : 3 + len(columns)], row[3 + len(columns) :]
            facts, _ = reader.linked(*row[:3])
            facts.remark = bool(is_remark)
            facts.subjects = tuple(filter(None, map(exact_id, ids[:users])))
            facts.authors = tuple(filter(None, map(exact_id, ids[users:])))
            facts.signals = ("feedback",) if facts.remark and judges else ()
            named = zip(columns.items(), cells, strict=True)
            yield Row(table, facts, {name: plain(cell, c.family) for (name, c), cell in named})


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
