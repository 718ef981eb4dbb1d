"""Writing and reading the state's audit log."""

import gzip
import json
import os
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from governance.errors import CheckFailed, StoreError
from governance.state import chain
from governance.state.chain import Checkpoint, Entry, Verified
from governance.state.files import explained, owner_only, replace_file
from governance.state.keys import Keys
from governance.state.locks import locked

_RECEIPTS = ("sweep", "erase")


@dataclass(frozen=True)
class Deletion:
    receipt: Entry
    reason: str


class AuditLog:
    def __init__(self, folder: Path, keys: Keys) -> None:
        self._keys = keys
        self._folder = folder
        self._attachments = folder / "attachments"
        self._public_key = folder / "public-key.pem"
        self.path = folder / "log.jsonl"

    def create(self) -> str:
        """Make whatever is missing of an empty log, and return the log's id."""
        key = self._keys.vault.signer.public_key()
        self._folder.mkdir(0o700, exist_ok=True)
        os.close(owner_only(self.path, os.O_CREAT))
        replace_file(self._public_key, chain.dump_public_key(key))
        return chain.log_id(key)

    def public_key(self) -> str:
        with explained(f"read {self._public_key}"):
            return self._public_key.read_text()

    def append(
        self, event: str, data: Mapping[str, object], attachment: bytes | None = None
    ) -> Entry:
        """Add an entry, durably. `data` is for ever: give it fingerprints and notes, not text."""
        signer = self._keys.vault.signer
        digest = None if attachment is None else sha256(attachment).hexdigest()
        packed = None if attachment is None else gzip.compress(attachment, 1, mtime=0)
        with (
            locked(self._folder / "log.lock"),
            explained(f"append to {self.path}"),
            self.path.open("r+b") as file,
        ):
            last = _repair_end(file)
            number, previous = self._next_link(last)
            line = Entry(number, previous, time.time(), event, dict(data), digest).signed(signer)
            if packed:
                self._attachments.mkdir(0o700, exist_ok=True)
                replace_file(self._attachments / f"{digest}.gz", packed)
            file.write(line + b"\n")
            file.flush()
            os.fsync(file.fileno())
        return Entry.parse(line)

    def _next_link(self, last: bytes | None) -> tuple[int, str]:
        key = self._keys.vault.signer.public_key()
        if last is None:
            return 1, chain.origin(key)
        # A signature vouches for all that is above it, so never sign on top of a forgery.
        if not chain.is_signed(last, key):
            raise StoreError(
                f"the last entry of {self.path} was changed, so nothing more can be recorded;"
                " run `governance audit verify`"
            )
        return Entry.parse(last).number + 1, sha256(last).hexdigest()

    def entries(self, event: str | None = None) -> list[Entry]:
        """Oldest first, as written. Only `verify` says whether they can be trusted."""
        if event is None:
            return list(self._scan(b""))
        hint = b'"event":' + json.dumps(event).encode()
        return [entry for entry in self._scan(hint) if entry.event == event]

    def _with_attachments(self) -> list[Entry]:
        return [entry for entry in self._scan(b'"attachment":"') if entry.attachment]

    def _scan(self, hint: bytes) -> Iterator[Entry]:
        """Parse only the lines that hold `hint`."""
        with explained(f"read {self.path}"), self.path.open("rb") as file:
            for number, line in enumerate(chain.lines(file), 1):
                if hint in line:
                    try:
                        yield Entry.parse(line)
                    except ValueError:
                        raise CheckFailed(f"audit entry {number} cannot be read") from None

    def attachment(self, entry: Entry) -> bytes:
        with suppress(OSError, EOFError, zlib.error):
            content = gzip.decompress((self._attachments / f"{entry.attachment}.gz").read_bytes())
            if sha256(content).hexdigest() == entry.attachment:
                return content
        raise CheckFailed(f"the attachment of audit entry {entry.number} is missing or was changed")

    def deletions(self, trace: str, *, latest: int | None = None) -> list[Deletion]:
        """When and why a trace was deleted, from all receipts or only the `latest` few."""
        fingerprint = self._keys.fingerprint("trace", trace)
        receipts = [entry for entry in self._with_attachments() if entry.event in _RECEIPTS]
        return [
            Deletion(receipt, reason)
            for receipt in receipts[-latest if latest else 0 :]
            if fingerprint.encode() in (content := self.attachment(receipt))
            for reason, fingerprints in json.loads(content).items()
            if fingerprint in fingerprints
        ]

    def checkpoint(self) -> Checkpoint:
        """Only a log that verifies gets one."""
        return chain.verify(self.path, self.public_key()).checkpoint

    def verify(
        self, checkpoint: Checkpoint | None = None, public_key: str | bytes | None = None
    ) -> Verified:
        """Check the entries and their attachments. This needs no secret."""
        key = self.public_key() if public_key is None else public_key
        verified = chain.verify(self.path, key, checkpoint)
        for entry in self._with_attachments():
            self.attachment(entry)
        return verified


def _repair_end(file: BinaryIO) -> bytes | None:
    """Undo an unfinished write, move to the end, and return the last line if there is one."""
    line = _last_line(file)
    if line and chain.is_torn(line):
        file.truncate(file.tell() - len(line))
        line = _last_line(file)
    elif line and not line.endswith(b"\n"):
        file.write(b"\n")
    return line.removesuffix(b"\n") if line else None


def _last_line(file: BinaryIO) -> bytes:
    size, reach = file.seek(0, os.SEEK_END), 4096
    while True:
        file.seek(max(0, size - reach))
        tail = file.read()
        start = tail.rfind(b"\n", 0, -1) + 1
        if start or reach >= size:
            return tail[start:]
        reach *= 4
