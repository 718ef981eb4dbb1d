"""The audit log's format, and checking it with nothing but the public key.

An entry is one line of JSON that ends with a signature of everything before it. It holds the
SHA-256 of the whole previous line, so one good signature vouches for every line above it.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from governance.errors import CheckFailed, GovernanceError
from governance.state.files import check_version, explained

VERSION = 1

_START = re.compile(rb'\{"version":(\d{1,9}),"number":(\d{1,18}),"previous":"([0-9a-f]{64})",')
_END = re.compile(rb',"ed25519":"([0-9a-f]{128})"\}')
_END_SIZE = len(',"ed25519":""}') + 128


@dataclass(frozen=True)
class Entry:
    number: int
    """Counted from 1, so it is also the line number."""
    previous: str
    time: float
    event: str
    data: dict[str, Any]
    attachment: str | None
    """The SHA-256 of a file kept beside the log."""

    def signed(self, signer: Ed25519PrivateKey) -> bytes:
        fields = {"version": VERSION, **vars(self)}
        body = json.dumps(fields, separators=(",", ":"), allow_nan=False).encode()[:-1]
        return b'%s,"ed25519":"%s"}' % (body, signer.sign(body).hex().encode())

    @staticmethod
    def parse(line: bytes) -> "Entry":
        """Raises ValueError if the line is no entry. The signature is not checked."""
        try:
            fields = json.loads(line)
            check_version("the audit log", fields.pop("version"), VERSION)
            del fields["ed25519"]
            return Entry(**fields)
        except (AttributeError, KeyError, TypeError):
            raise ValueError("not an audit entry") from None


@dataclass(frozen=True)
class Checkpoint:
    """How far a log reached. Kept elsewhere, it shows if the log's end was later cut off."""

    log: str
    count: int
    head: str
    version: int = VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str | bytes) -> "Checkpoint":
        try:
            fields = json.loads(text)
            check_version("the checkpoint", fields["version"], VERSION)
            return Checkpoint(str(fields["log"]), int(fields["count"]), str(fields["head"]))
        except (KeyError, TypeError, ValueError):
            raise GovernanceError("this is not the output of `audit checkpoint`") from None


@dataclass(frozen=True)
class Verified:
    checkpoint: Checkpoint
    torn_bytes: int
    """An unfinished last write, which the next append removes."""


def verify(log: Path, public_key: str | bytes, checkpoint: Checkpoint | None = None) -> Verified:
    """Check every entry against a PEM key. Raises `CheckFailed`, naming the first bad one."""
    key = load_public_key(public_key)
    with explained(f"read {log}", GovernanceError), Path(log).open("rb") as file:
        offsets: list[int] = []
        head, end, problem = origin(key), 0, None
        for number, line in enumerate(lines(file), 1):
            if problem := _broken_link(line, number, head, key):
                break
            offsets.append(end)
            head, end = sha256(line).hexdigest(), end + len(line) + 1
        torn_bytes = max(0, file.tell() - end)

        def line_at(offset: int) -> bytes:
            file.seek(offset)
            return next(lines(file))

        def is_forged(offset: int) -> bool:
            return not is_signed(line_at(offset), key)

        # These entries are linked, so the good ones all come before the first forged one.
        if offsets and is_forged(offsets[-1]):
            first = bisect_left(offsets, True, key=is_forged) + 1
            raise CheckFailed(f"audit entry {first} was changed, or is not signed by this key")
        if problem:
            raise CheckFailed(f"audit entry {len(offsets) + 1} {problem}")
        if not offsets:
            raise CheckFailed("audit entry 1 is missing: the log is empty")
        reached = Checkpoint(log_id(key), len(offsets), head)
        if checkpoint:
            _check_reach(checkpoint, reached)
            if sha256(line_at(offsets[checkpoint.count - 1])).hexdigest() != checkpoint.head:
                raise CheckFailed(
                    f"audit entry {checkpoint.count} is not the one in the checkpoint:"
                    " the log was cut and continued"
                )
    return Verified(reached, torn_bytes)


def _broken_link(line: bytes, number: int, head: str, key: Ed25519PublicKey) -> str | None:
    start = _START.match(line)
    if start and (int(start[1]), int(start[2]), start[3].decode()) == (VERSION, number, head):
        return None
    if not start or not is_signed(line, key):
        return "was changed, or is not signed by this key"
    check_version("the audit log", int(start[1]), VERSION)
    if int(start[2]) != number:
        return f"was removed or moved: entry {int(start[2])} is in its place"
    return "does not follow from the entry before it"


def _check_reach(expected: Checkpoint, reached: Checkpoint) -> None:
    if expected.log != reached.log:
        raise CheckFailed("the checkpoint is of another audit log")
    if not 0 < expected.count <= reached.count:
        raise CheckFailed(
            f"audit entry {reached.count + 1} is missing: the checkpoint counts {expected.count}"
        )


def lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines without their ends, and without an unfinished last write."""
    for line in file:
        if not is_torn(line):
            yield line.removesuffix(b"\n")


def is_torn(line: bytes) -> bool:
    return not line.endswith(b"\n") and not _END.search(line)


def is_signed(line: bytes, key: Ed25519PublicKey) -> bool:
    if not (end := _END.fullmatch(line[-_END_SIZE:])):
        return False
    try:
        key.verify(bytes.fromhex(end[1].decode()), line[:-_END_SIZE])
    except InvalidSignature:
        return False
    return True


def origin(key: Ed25519PublicKey) -> str:
    """What the first entry links to."""
    return sha256(key.public_bytes_raw()).hexdigest()


def log_id(key: Ed25519PublicKey) -> str:
    return origin(key)[:16]


def dump_public_key(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def load_public_key(pem: str | bytes) -> Ed25519PublicKey:
    try:
        key = serialization.load_pem_public_key(pem.encode() if isinstance(pem, str) else pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise GovernanceError("this is not the output of `audit public-key`")
    return key
