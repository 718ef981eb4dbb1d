"""The keys that never rotate, put to work for the rest of the state."""

import json
import os
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from governance.errors import GovernanceError
from governance.formats.facts import link_id
from governance.state.files import check_version, damaged
from governance.state.keyring import Keyring
from governance.state.pseudonyms import KeyedHash

_SEAL_VERSION = 1
_LINKED_KINDS = frozenset({"trace", "span", "session"})


class Vault:
    def __init__(self, keyring: Keyring) -> None:
        self._hash = KeyedHash(keyring.usable("fingerprint")[0][1], 16)
        self._cipher = AESGCM(keyring.usable("registers")[0][1])
        self.signer = Ed25519PrivateKey.from_private_bytes(keyring.usable("signing")[0][1])

    def fingerprint(self, kind: str, value: str) -> str:
        if kind in _LINKED_KINDS:
            value = link_id(value) or value
        return self._hash.hex(kind, value)

    def seal(self, value: object) -> bytes:
        """Encrypt a JSON value, or the bytes of one, for storage: version, nonce, ciphertext."""
        text = value if isinstance(value, bytes) else json.dumps(value).encode()
        version, nonce = bytes([_SEAL_VERSION]), os.urandom(12)
        return version + nonce + self._cipher.encrypt(nonce, text, version)

    def unseal(self, sealed: bytes) -> Any:
        version, nonce, ciphertext = sealed[:1], sealed[1:13], sealed[13:]
        check_version("a value in the state", int.from_bytes(version), _SEAL_VERSION)
        try:
            return json.loads(self._cipher.decrypt(nonce, ciphertext, version).decode())
        except (InvalidTag, ValueError):
            raise damaged("a value in the state") from None


def required_id(kind: str, value: str) -> str:
    """A user id as given, or any other id in its one spelling. It must name something."""
    found = link_id(value) if kind in _LINKED_KINDS else value
    if not found:
        raise GovernanceError(f"the {kind} id is empty or a placeholder, so it would match nothing")
    return str(found)
