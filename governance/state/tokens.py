"""Reversible tokens: `enc_v1_<key id>_<ciphertext>`."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.padding import PKCS7

from governance.errors import GovernanceError

TOKEN = re.compile(r"enc_v1_(?P<key_id>[0-9a-f]{8})_(?P<body>[A-Za-z0-9_-]{43,})")

_PADDING = PKCS7(128)  # a token shows its value's length only to the nearest 16 bytes


class BadToken(GovernanceError):
    """The one answer to every token that does not open."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "this token cannot be opened: it was changed, its key was destroyed, or it was made"
            " with another state or by a newer release"
        )


class Encrypter:
    """AES-SIV under one key: equal values give equal tokens, in any process."""

    def __init__(self, key_id: str, secret: bytes) -> None:
        self.key_id = key_id
        self._secret = secret
        self._cipher = AESSIV(secret)
        self._header = f"enc_v1_{key_id}_"

    def __reduce__(self) -> tuple[object, ...]:
        return Encrypter, (self.key_id, self._secret)

    def __repr__(self) -> str:
        return f"Encrypter(key_id={self.key_id!r})"

    def encrypt(self, plain: bytes) -> str:
        padder = _PADDING.padder()
        padded = padder.update(plain) + padder.finalize()
        return self._header + _spell(self._cipher.encrypt(padded, [self._header.encode()]))


def decrypt(token: str, secrets: Mapping[str, bytes]) -> bytes:
    found = TOKEN.fullmatch(token)
    if found and (secret := secrets.get(found["key_id"])):
        with suppress(InvalidTag, ValueError):
            sealed = urlsafe_b64decode(found["body"] + "==")
            if _spell(sealed) == found["body"]:  # base64 ignores the last character's spare bits
                padded = AESSIV(secret).decrypt(sealed, [token[: found.start("body")].encode()])
                unpadder = _PADDING.unpadder()
                return unpadder.update(padded) + unpadder.finalize()
    raise BadToken


def _spell(sealed: bytes) -> str:
    return urlsafe_b64encode(sealed).rstrip(b"=").decode()
