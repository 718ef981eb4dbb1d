"""Erasure requests. They stay on file, so that deferred and late records are erased too."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from governance.state.database import insert
from governance.state.register import Register
from governance.state.vault import required_id


@dataclass(frozen=True)
class ErasureRequest:
    id: str
    user: str
    """A fingerprint."""
    tenant: str | None
    """None means every tenant."""
    at: float


class Erasures(Register):
    def add(self, user: str, tenant: str | None, at: float) -> ErasureRequest:
        fingerprint = self._vault.fingerprint("user", required_id("user", user))
        id = f"erasure_{secrets.token_hex(6)}"
        sealed_tenant = None if tenant is None else self._vault.seal(tenant)
        with self._database.transaction() as connection:
            insert(connection, "erasures", id=id, user=fingerprint, tenant=sealed_tenant, at=at)
            self._state.audit.append(
                "erase.request", {"request": id, "user": fingerprint, "at": at}
            )
        return ErasureRequest(id, fingerprint, tenant, at)

    def all(self) -> list[ErasureRequest]:
        rows = self._database.rows("SELECT id, user, tenant, at FROM erasures ORDER BY at")
        return [ErasureRequest(*map(self._opened, row)) for row in rows]

    def of(self, user: str) -> list[ErasureRequest]:
        fingerprint = self._vault.fingerprint("user", user)
        return [request for request in self.all() if request.user == fingerprint]

    def note_traces(self, request_id: str, trace_fingerprints: Iterable[str]) -> None:
        """Remember whose these traces were, for late records that carry no user id."""
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT OR REPLACE INTO erased_traces VALUES (?, ?)",
                ((trace, request_id) for trace in trace_fingerprints),
            )

    def traces(self) -> dict[str, str]:
        """The id of the request that covers each fingerprint of a trace."""
        return dict(self._database.rows("SELECT trace, request FROM erased_traces"))
