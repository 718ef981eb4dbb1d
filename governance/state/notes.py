"""Free text that audit entries refer to. A signed log cannot be cleaned, so it lives here."""

import re
import secrets
import sqlite3
from collections.abc import Mapping
from typing import Any

from governance.state.database import insert
from governance.state.register import Register

_REFERENCE = re.compile(r"note:[0-9a-f]{16}")


class Notes(Register):
    def put(self, text: str) -> str:
        """Store text, encrypted, and return a reference that says nothing about it."""
        with self._database.transaction() as connection:
            return self.put_within(connection, text)

    def put_within(self, connection: sqlite3.Connection, text: str) -> str:
        ref = f"note:{secrets.token_hex(8)}"
        insert(connection, "notes", ref=ref, text=self._vault.seal(text))
        return ref

    def all(self) -> dict[str, str]:
        rows = self._database.rows("SELECT ref, text FROM notes")
        return {ref: self._vault.unseal(text) for ref, text in rows}


def with_notes(value: Any, notes: Mapping[str, str]) -> Any:
    """A copy of an entry's data with each reference replaced by its text."""
    if isinstance(value, dict):
        return {key: with_notes(item, notes) for key, item in value.items()}
    if isinstance(value, list):
        return [with_notes(item, notes) for item in value]
    if isinstance(value, str) and _REFERENCE.fullmatch(value):
        return notes.get(value, value)
    return value
