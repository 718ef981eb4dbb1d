"""Who asks to read logs, and why, as the audit log records it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from governance.errors import GovernanceError
from governance.workspace import Workspace


@dataclass(frozen=True)
class Request:
    workspace: Workspace
    event: str
    """`view`, `export` or `reveal`."""
    roles: str | Sequence[str]
    person: str | None
    notes: dict[str, str | None]
    """Free text, such as the purpose. It is kept outside the signed log."""

    def audit(self, roles: str, **details: object) -> None:
        self._append(self.event, {**details, "role": roles})

    @contextmanager
    def auditing_refusal(self, **details: object) -> Iterator[None]:
        try:
            yield
        except GovernanceError as error:
            stated = [self.roles] if isinstance(self.roles, str) else self.roles
            if stated or self.person:  # to name nobody is only bad usage
                # An unknown role is free text, so only the cause may quote it.
                known = "+".join(name for name in stated if name in self.workspace.policy.roles)
                self._append(f"{self.event}.refused", {**details, "role": known}, cause=str(error))
            raise

    def _append(self, event: str, entry: dict[str, object], cause: str | None = None) -> None:
        state = self.workspace.state
        notes = {"reader": self.person, **self.notes, "cause": cause}
        entry |= {name: state.notes.put(text) for name, text in notes.items() if text}
        state.audit.append(event, {**entry, "policy_hash": self.workspace.policy.hash})
