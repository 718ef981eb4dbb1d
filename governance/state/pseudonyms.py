"""Keyed hashes. BLAKE2b's keyed mode is a MAC like HMAC, in a third of the time."""

from hashlib import blake2b


class KeyedHash:
    def __init__(self, secret: bytes, size: int) -> None:
        self._secret = secret
        self._size = size
        self._start = blake2b(key=secret, digest_size=size)

    def __reduce__(self) -> tuple[object, ...]:
        return KeyedHash, (self._secret, self._size)

    def hex(self, domain: str, value: str) -> str:
        mac = self._start.copy()
        mac.update(f"{domain}\0{value}".encode("utf-8", "surrogatepass"))
        return mac.hexdigest()


class Pseudonymizer:
    """One recipient's pseudonyms under one key. Its pickle holds only that recipient's key."""

    def __init__(self, key_id: str, secret: bytes, recipient: str | None = None) -> None:
        self.key_id = key_id
        derived = bytes.fromhex(KeyedHash(secret, 32).hex("recipient", recipient or ""))
        self._hash = KeyedHash(derived, 10)

    def __repr__(self) -> str:
        return f"Pseudonymizer(key_id={self.key_id!r})"

    def digest(self, value: str, domain: str = "value") -> str:
        """20 hex digits. Equal values in different domains are unrelated."""
        return self._hash.hex(domain, value)
