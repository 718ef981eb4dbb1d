"""Holds data until it is needed again, on disk but unreadable to anyone else."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Any, Self

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


class Spill:
    """The file has no name and the key never leaves memory, so a kill leaves nothing behind."""

    def __init__(self) -> None:
        self._cipher = AESGCM(AESGCM.generate_key(256))
        self._file = tempfile.SpooledTemporaryFile(64 * 2**20)  # noqa: SIM115
        self._sizes: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, item: object) -> None:
        sealed = self._cipher.encrypt(_nonce(len(self._sizes)), pickle.dumps(item), None)
        self._sizes.append(self._file.write(sealed))

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        for number, size in enumerate(self._sizes):
            yield pickle.loads(self._cipher.decrypt(_nonce(number), self._file.read(size), None))


def _nonce(number: int) -> bytes:
    return number.to_bytes(12)
