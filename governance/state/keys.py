"""Using the state's keys, and changing them."""

import builtins
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from governance.errors import GovernanceError
from governance.state import tokens
from governance.state.keyring import SECRET_SIZES, Change, Key, KeyFile, Keyring
from governance.state.locks import locked
from governance.state.master_key import KeyUnavailable, MasterKey
from governance.state.pseudonyms import Pseudonymizer
from governance.state.vault import Vault

if TYPE_CHECKING:
    from governance.state.state import State

Rotating = Literal["pseudonym", "encryption"]
ROTATING = ("pseudonym", "encryption")


class Keys:
    def __init__(self, state: "State", master_key: MasterKey | None) -> None:
        self._state = state
        self._master_key = master_key
        self.path: Path = state.folder / "keys.json"

    def create(self, adopt: "Keys | None") -> None:
        """Write the first key file. Adopted keys are shared, but each log has its own signer."""
        keyring = Keyring()
        if adopt:
            source = adopt._unlock()
            keyring.keys = [key for key in source.keys if key.purpose != "signing"]
            keyring.secrets = {k.id: source.secrets[k.id] for k in keyring.keys if not k.destroyed}
        for purpose in SECRET_SIZES:
            if not keyring.usable(purpose):
                keyring.add(purpose)
        keyring.write(self.path, self._master_key)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self._unlock())

    def fingerprint(self, kind: str, value: str) -> str:
        """What the state stores in place of an id. Any spelling of a trace id gives the same."""
        return self.vault.fingerprint(kind, value)

    def pseudonymizer(self, recipient: str | None = None) -> Pseudonymizer:
        return self.all_pseudonymizers(recipient)[0]

    def all_pseudonymizers(self, recipient: str | None = None) -> list[Pseudonymizer]:
        """One for each key that is not destroyed, the current one first."""
        return [Pseudonymizer(*key, recipient) for key in self._unlock().usable("pseudonym")]

    def encrypter(self) -> tokens.Encrypter:
        return tokens.Encrypter(*self._unlock().usable("encryption")[0])

    def decrypt(self, token: str) -> bytes:
        return tokens.decrypt(token, dict(self._unlock().usable("encryption")))

    def list(self) -> builtins.list[Key]:
        """Every key, oldest first. This needs no master key."""
        return KeyFile.read(self.path).keys

    def current(self) -> dict[str, str]:
        """The id of the key in use for each purpose."""
        return {key.purpose: key.id for key in self.list()}

    def wrapped_by(self) -> str | None:
        """The kind of master key that the key file needs, if any."""
        wrapping = KeyFile.read(self.path).wrapping
        return wrapping.master if wrapping else None

    def rotate(self, purpose: Rotating) -> Key:
        """Start a new key. Earlier ones keep opening their tokens and matching their pseudonyms."""
        if purpose not in ROTATING:
            raise GovernanceError("only the pseudonym and encryption keys rotate")
        with self._changing():
            keyring = self._unlock()
            key = keyring.add(purpose)
            self._commit(keyring, "key.rotate", key_id=key.id, purpose=purpose)
        return key

    def destroyable(self, key_id: str) -> Key:
        """The key with this id, or an error that says why it cannot be destroyed."""
        key = next((key for key in self.list() if key.id == key_id), None)
        if key is None:
            raise GovernanceError("no key has this id; see `governance keys list`")
        if key.purpose not in ROTATING:
            raise GovernanceError(f"the state cannot work without its {key.purpose} key")
        if self.current()[key.purpose] == key.id:
            raise GovernanceError(
                f"key {key.id} is in use; first run `governance keys rotate {key.purpose}`"
            )
        return key

    def destroy(self, key_id: str) -> None:
        """Remove a retired key's secret for good. Doing it twice is harmless."""
        with self._changing():
            key = self.destroyable(key_id)
            if not key.destroyed:
                keyring = self._unlock()
                keyring.destroy(key)
                self._commit(keyring, "key.destroy", key_id=key.id, purpose=key.purpose)

    def rewrap(self, previous: MasterKey | None = None) -> None:
        """Put the keys under the master key that this state was opened with, or under none.

        `previous` is the master key that wraps them now, if that is another one.
        """
        with locked(self._state.folder / "keys.lock"):
            file = KeyFile.read(self.path)
            try:
                keyring = file.unlock((previous or self._master_key) if file.wrapping else None)
            except KeyUnavailable as refusal:
                try:
                    keyring = self._unlock()  # an interrupted run had already switched
                except KeyUnavailable:
                    raise refusal from None
            self.vault = Vault(keyring)
            self._audit(keyring.last_change)
            kind = self._master_key.kind if self._master_key else None
            self._commit(keyring, "key.rewrap", master=kind)

    def _unlock(self) -> Keyring:
        """Read afresh, so that a rotation or a revoked master key counts at once."""
        return KeyFile.read(self.path).unlock(self._master_key)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with locked(self._state.folder / "keys.lock"):
            self._audit(KeyFile.read(self.path).last_change)
            yield

    def _commit(self, keyring: Keyring, event: str, **data: object) -> None:
        keyring.last_change = Change(event, {"change": secrets.token_hex(8), **data})
        keyring.write(self.path, self._master_key)
        self._audit(keyring.last_change)

    def _audit(self, change: Change | None) -> None:
        audit = self._state.audit
        if change and all(entry.data != change.data for entry in audit.entries(change.event)):
            audit.append(change.event, change.data)
