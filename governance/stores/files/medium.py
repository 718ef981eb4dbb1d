"""What a folder store asks of the disk or the bucket that it lies on."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import IO, Any, Protocol

from governance.locations import InputFile


class Changed(Exception):
    """The file is no longer the one that was read, so it is left for the next sweep."""


@dataclass(frozen=True)
class StoredFile(InputFile):
    """A file as it was when listed. What is appended later is not read through it."""

    size: int = 0
    identity: object = None
    """Stays the same while the file is only appended to."""
    modified: object = None
    start: int = 0

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return self._window()

    @contextmanager
    def _window(self) -> Iterator[IO[bytes]]:
        with super().open() as stream:
            yield io.BufferedReader(_Window(stream, self.start, self.size))


class Replacement(Protocol):
    """New content for a file, which no reader sees before `commit`."""

    def writing(self) -> AbstractContextManager[IO[bytes]]: ...

    def staged(self) -> StoredFile | None:
        """What was written, if it can be read before it is committed."""

    def commit(self) -> StoredFile:
        """Raises `Changed` rather than overwrite what someone else has written."""

    def discard(self) -> None: ...


class Medium(Protocol):
    batch_files: int
    batch_bytes: int
    """How much to stage before committing it all together."""
    files_at_once: int

    def read_mark(self) -> str | None: ...

    def write_mark(self, state_id: str) -> None: ...

    def files(self) -> list[StoredFile]: ...

    def obstacle(self, file: StoredFile) -> str | None:
        """Why nothing can be deleted from this file."""

    def held_open(self, files: list[StoredFile]) -> list[StoredFile]:
        """Those that an application keeps open for writing."""

    def replace(self, file: StoredFile) -> Replacement: ...

    def settle(self, after_crash: bool) -> list[str]:
        """Get rid of the old content of replaced files, and say where that is not yet possible."""


class _Window(io.RawIOBase):
    def __init__(self, stream: IO[bytes], start: int, end: int) -> None:
        self._stream, self._start, self._end = stream, start, end
        stream.seek(start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        base = (self._start, self._stream.tell(), self._end)[whence]
        return self._stream.seek(base + offset) - self._start

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer)[: max(self._end - self._stream.tell(), 0)]
        return self._stream.readinto(room)  # type: ignore[attr-defined, no-any-return]
