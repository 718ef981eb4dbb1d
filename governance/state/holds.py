"""Legal holds."""

import re
import secrets
import time
from dataclasses import dataclass

from governance.errors import GovernanceError
from governance.state.database import insert, next_revision
from governance.state.register import Register


@dataclass(frozen=True)
class Hold:
    """Keeps the traces that meet all of its criteria. The three ids are fingerprints."""

    id: str
    reason: str
    user: str | None
    trace: str | None
    session: str | None
    since: float | None
    until: float | None
    added: float
    released: float | None = None


class Holds(Register):
    def add(
        self,
        reason: str,
        *,
        user: str | None = None,
        trace: str | None = None,
        session: str | None = None,
        since: float | None = None,
        until: float | None = None,
    ) -> Hold:
        """Once this returns, no sweep deletes what the hold covers."""
        criteria = {
            "user": self._fingerprint("user", user),
            "trace": self._fingerprint("trace", trace),
            "session": self._fingerprint("session", session),
            "since": since,
            "until": until,
        }
        if all(value is None for value in criteria.values()):
            raise GovernanceError("a hold needs a user, a trace, a session or a period")
        if since is not None and until is not None and since > until:
            raise GovernanceError("the hold's period ends before it starts")
        if not reason.strip():
            raise GovernanceError("a hold needs a reason")
        if user:
            whole_id = rf"(?<![a-z0-9]){re.escape(str(user))}(?![a-z0-9])"
            reason = re.sub(whole_id, "[user]", reason, flags=re.IGNORECASE)
        id = f"hold_{secrets.token_hex(4)}"
        with self._state.gate(writer=True), self._database.transaction() as connection:
            note = self._state.notes.put_within(connection, reason)
            insert(connection, "holds", id=id, reason_note=note, added=time.time(), **criteria)
            next_revision(connection)
            given = {name: value for name, value in criteria.items() if value is not None}
            self._state.audit.append("hold.add", {"hold": id, "reason": note, **given})
        return self._select("id = ?", id)[0]

    def release(self, id: str) -> Hold:
        with self._state.gate(writer=True), self._database.transaction() as connection:
            change = "UPDATE holds SET released = ? WHERE id = ? AND released IS NULL"
            if not connection.execute(change, (time.time(), id)).rowcount:
                raise GovernanceError("no active hold has this id; see `governance hold list`")
            next_revision(connection)
            self._state.audit.append("hold.release", {"hold": id})
        return self._select("id = ?", id)[0]

    def active(self) -> list[Hold]:
        return self._select("released IS NULL")

    def all(self) -> list[Hold]:
        return self._select("1")

    def _select(self, condition: str, *parameters: str) -> list[Hold]:
        rows = self._database.rows(
            "SELECT id, text, user, trace, session, since, until, added, released FROM holds"
            f" LEFT JOIN notes ON ref = reason_note WHERE {condition} ORDER BY added",
            parameters,
        )
        return [Hold(*map(self._opened, row)) for row in rows]
