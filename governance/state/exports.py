"""The export register: who was given what, and whose traces were in it."""

import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from governance.errors import GovernanceError
from governance.state.database import insert
from governance.state.register import Register

_NOTES_OF_EXPORTS = " UNION ".join(
    f"SELECT {name}_note FROM exports" for name in ("recipient", "purpose", "output")
)


@dataclass(frozen=True)
class Export:
    id: str
    time: float
    role: str
    recipient: str | None
    purpose: str | None
    output: str
    delete_by: float | None
    manifest_hash: str | None
    policy_hash: str | None
    key_id: str | None
    subjects: int
    """How many people's traces it holds."""
    deleted: float | None = None
    """When the copy's deletion was confirmed."""

    def is_overdue(self, now: float) -> bool:
        return self.deleted is None and self.delete_by is not None and self.delete_by < now


class Exports(Register):
    def add(
        self,
        role: str,
        recipient: str | None,
        purpose: str | None,
        output: str,
        delete_by: float | None,
        manifest_hash: str | None,
        policy_hash: str | None,
        key_id: str | None,
        subjects: Iterable[str],
        details: Mapping[str, object] | None = None,
    ) -> Export:
        """Register and audit an export. `details` are counts for the audit entry."""
        id = f"export_{secrets.token_hex(6)}"
        users = sorted({self._vault.fingerprint("user", subject) for subject in subjects})
        facts = {
            "role": role,
            "delete_by": delete_by,
            "manifest_hash": manifest_hash,
            "policy_hash": policy_hash,
            "key_id": key_id,
            "subjects": len(users),
        }
        texts = {"recipient": recipient, "purpose": purpose, "output": output}
        with self._database.transaction() as connection:
            notes = {
                name: self._state.notes.put_within(connection, text)
                for name, text in texts.items()
                if text is not None
            }
            columns = {f"{name}_note": note for name, note in notes.items()}
            insert(connection, "exports", id=id, time=time.time(), **facts, **columns)
            connection.executemany(
                "INSERT INTO export_subjects VALUES (?, ?)", ((id, user) for user in users)
            )
            self._state.audit.append("export", {**(details or {}), "export": id, **facts, **notes})
        return self._select("id = ?", id)[0]

    def confirm_deleted(self, id: str) -> Export:
        """Record that the recipient has deleted their copy."""
        with self._database.transaction() as connection:
            change = "UPDATE exports SET deleted = ? WHERE id = ? AND deleted IS NULL"
            if not connection.execute(change, (time.time(), id)).rowcount:
                raise GovernanceError(
                    "no export with this id awaits deletion; see `governance exports list`"
                )
            self._state.audit.append("export.deleted", {"export": id})
        return self._select("id = ?", id)[0]

    def all(self) -> list[Export]:
        return self._select("1")

    def holding(self, user_fingerprint: str) -> list[Export]:
        held = "EXISTS (SELECT 1 FROM export_subjects WHERE export = id AND user = ?)"
        return self._select(held, user_fingerprint)

    def adopt(self, other: "Exports") -> None:
        """Copy the register of a state whose keys this one shares."""
        tables = {
            "exports": "1",
            "export_subjects": "1",
            "notes": f"ref IN ({_NOTES_OF_EXPORTS})",
        }
        with self._database.transaction() as connection:
            for table, condition in tables.items():
                if rows := other._database.rows(f"SELECT * FROM {table} WHERE {condition}"):
                    marks = ", ".join("?" * len(rows[0]))
                    connection.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)

    def _select(self, condition: str, *parameters: str) -> list[Export]:
        rows = self._database.rows(
            "SELECT id, time, role,"
            " (SELECT text FROM notes WHERE ref = recipient_note),"
            " (SELECT text FROM notes WHERE ref = purpose_note),"
            " (SELECT text FROM notes WHERE ref = output_note),"
            " delete_by, manifest_hash, policy_hash, key_id, subjects, deleted"
            f" FROM exports WHERE {condition} ORDER BY time",
            parameters,
        )
        return [Export(*map(self._opened, row)) for row in rows]
