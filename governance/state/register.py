"""What the registers have in common."""

from typing import TYPE_CHECKING, Any

from governance.state.vault import Vault, required_id

if TYPE_CHECKING:
    from governance.state.state import State


class Register:
    """An audited change writes its entry inside its transaction, so none goes unrecorded."""

    def __init__(self, state: "State") -> None:
        self._state = state
        self._database = state.database

    @property
    def _vault(self) -> Vault:
        return self._state.keys.vault

    def _fingerprint(self, kind: str, value: str | None) -> str | None:
        return None if value is None else self._vault.fingerprint(kind, required_id(kind, value))

    def _opened(self, cell: object) -> Any:
        """A cell of the database, decrypted if it is encrypted."""
        return self._vault.unseal(cell) if isinstance(cell, bytes) else cell
