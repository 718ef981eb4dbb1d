"""Whole rows as JSON-able dicts."""

import base64
import json
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from datetime import date, time
from typing import Any

from governance.formats.facts import target_key
from governance.stores.base import UNTRACED
from governance.stores.sql.catalog import Family
from governance.stores.sql.ledger import Ledger, owner_in
from governance.stores.sql.reading import Reader

Document = tuple[str | None, str, dict[str, Any]]
"""The trace id as `link_id` spells it, the table's name, and the row."""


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
    for reader in readers:
        table = reader.table
        columns = table.info.columns
        query = reader.with_links(columns).order_by(
            *(table.sql.c[c] for c in table.info.primary_key)
        )
        for row in table.db.stream(query.where(table.within(selection)) if selection else query):
            facts, _ = reader.linked(*row[:3])
            cells = zip(columns.items(), row[3:], strict=True)
            document = {name: plain(value, column.family) for (name, column), value in cells}
            yield facts.trace or owners.get(facts.key), table.name, document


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
