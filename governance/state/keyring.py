"""The key file: its format, and getting secrets out of it."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from governance.state.files import check_version, damaged, explained, replace_file
from governance.state.master_key import KeyUnavailable, MasterKey

VERSION = 1

Purpose = Literal["pseudonym", "encryption", "fingerprint", "registers", "signing"]
SECRET_SIZES: Mapping[Purpose, int] = {
    "pseudonym": 32,
    "encryption": 64,  # AES-256-SIV takes two keys
    "fingerprint": 32,
    "registers": 32,
    "signing": 32,
}


class Key(msgspec.Struct, frozen=True):
    """What may be said about a key. The newest of each purpose is the current one."""

    id: str
    purpose: Purpose
    created: float
    destroyed: float | None = None


class Change(msgspec.Struct, frozen=True):
    """The last change, kept with its result so that a kill cannot leave it unaudited."""

    event: str
    data: dict[str, Any]


class Wrapping(msgspec.Struct, frozen=True):
    """One key wraps all the others, so that opening a state asks the master key only once."""

    master: str
    key: bytes


class _Versioned(msgspec.Struct):
    version: int


class KeyFile(_Versioned):
    keys: list[Key]
    secrets: dict[str, bytes]
    wrapping: Wrapping | None = None
    last_change: Change | None = None

    def __repr__(self) -> str:
        return f"KeyFile({self.keys})"

    @staticmethod
    def read(path: Path) -> "KeyFile":
        try:
            content = path.read_bytes()
            check_version(path, msgspec.json.decode(content, type=_Versioned).version, VERSION)
            return msgspec.json.decode(content, type=KeyFile)
        except (OSError, msgspec.DecodeError):
            raise damaged(path) from None

    def unlock(self, master_key: MasterKey | None) -> "Keyring":
        if self.wrapping is None:
            if master_key:
                raise KeyUnavailable(
                    f"this state's keys are not yet wrapped by {master_key};"
                    " run `governance keys rewrap`"
                )
            return Keyring(self.keys, self.secrets, self.last_change)
        if master_key is None:
            raise KeyUnavailable(
                f"this state's keys are wrapped by a master key ({self.wrapping.master}),"
                " and the config names none"
            )
        wrapper = master_key.unwrap(self.wrapping.key)
        try:
            plain = {id: aes_key_unwrap(wrapper, secret) for id, secret in self.secrets.items()}
        except InvalidUnwrap:
            raise damaged("a wrapped key") from None
        return Keyring(self.keys, plain, self.last_change)


@dataclass
class Keyring:
    """Keys with their secrets in clear. It exists only in memory."""

    keys: list[Key] = field(default_factory=list)
    secrets: dict[str, bytes] = field(default_factory=dict, repr=False)
    last_change: Change | None = None

    def __post_init__(self) -> None:
        for key in self.keys:
            if (
                not key.destroyed
                and len(self.secrets.get(key.id, b"")) != SECRET_SIZES[key.purpose]
            ):
                raise damaged(f"key {key.id}")

    def usable(self, purpose: Purpose) -> list[tuple[str, bytes]]:
        """Ids and secrets, the current key first."""
        return [
            (key.id, self.secrets[key.id])
            for key in reversed(self.keys)
            if key.purpose == purpose and not key.destroyed
        ]

    def add(self, purpose: Purpose) -> Key:
        key = Key(secrets.token_hex(4), purpose, time.time())
        self.keys.append(key)
        self.secrets[key.id] = secrets.token_bytes(SECRET_SIZES[purpose])
        return key

    def destroy(self, key: Key) -> None:
        self.keys[self.keys.index(key)] = msgspec.structs.replace(key, destroyed=time.time())
        del self.secrets[key.id]

    def write(self, path: Path, master_key: MasterKey | None) -> None:
        file = KeyFile(VERSION, self.keys, self.secrets, None, self.last_change)
        if master_key:
            wrapper = secrets.token_bytes(32)
            file.wrapping = Wrapping(master_key.kind, master_key.wrap(wrapper))
            file.secrets = {id: aes_key_wrap(wrapper, plain) for id, plain in self.secrets.items()}
            # KMS may allow encrypting and refuse decrypting. Find out while the old file stands.
            file.unlock(master_key)
        with explained(f"write {path}"):
            replace_file(path, msgspec.json.format(msgspec.json.encode(file)) + b"\n")
