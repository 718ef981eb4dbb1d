"""Replaces files on a disk without losing a line that an application appends meanwhile.

The order is: write the new file, give the old one a second name, rename the new one into place,
carry over what was appended to the old one, and only then remove it. A kill leaves those two
hidden files, whose names say all that the next run needs.
"""

import errno
import mmap
import os
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from governance.locations import OWN_PREFIX, STORE_MARK, list_folder, sync_folder
from governance.stores.files.medium import Changed, StoredFile
from governance.stores.files.writers import has_writers, without_writers

_NEW = f"{OWN_PREFIX}-new."
_OLD = re.compile(rf"{re.escape(OWN_PREFIX)}-old\.(?P<carried>\d+)\.(?P<seam>\d+)\.(?P<name>.+)")

_LONGEST_NAME = 210
_GRACE_SECONDS = 0.25
"""For a writer that had looked up the old file, but not yet opened it, when it was replaced."""
_PATIENCE_SECONDS = 3.0
_HELD_OPEN_SECONDS = 0.3


class Disk:
    batch_files = 2000
    batch_bytes = 2**31
    files_at_once = 4

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read_mark(self) -> str | None:
        with suppress(FileNotFoundError):
            return (self._folder / STORE_MARK).read_text().strip()
        return None

    def write_mark(self, state_id: str) -> None:
        (self._folder / STORE_MARK).write_text(f"{state_id}\n")

    def files(self) -> list[StoredFile]:
        files = []
        for file in list_folder(self._folder):
            with suppress(FileNotFoundError):
                stored = StoredFile(file.location, file.name, obstacle=file.obstacle)
                files.append(
                    stored if file.obstacle else _described(Path(file.location), file.name)
                )
        return files

    def obstacle(self, file: StoredFile) -> str | None:
        path = Path(file.location)
        if len(os.fsencode(path.name)) > _LONGEST_NAME:
            return (
                f"its name is over {_LONGEST_NAME} bytes, which leaves no room for a working name"
            )
        if not os.access(path.parent, os.W_OK):
            return "its folder cannot be written to"
        with suppress(FileNotFoundError):
            status = path.stat()
            if os.geteuid() not in (0, status.st_uid):
                return "it belongs to another user; sweep as its owner, so that it keeps its owner"
            if status.st_nlink > 1:
                return "it has another hard link, which would keep its content; remove that link"
        return None

    def held_open(self, files: list[StoredFile]) -> list[StoredFile]:
        """One that is opened afresh for each line is soon seen closed."""
        deadline = time.monotonic() + _HELD_OPEN_SECONDS
        while files := [file for file in files if has_writers(Path(file.location))]:
            if time.monotonic() > deadline:
                break
            time.sleep(0.001)
        return files

    def replace(self, file: StoredFile) -> "_Replacement":
        return _Replacement(file)

    def settle(self, after_crash: bool) -> list[str]:
        own = list(self._folder.rglob(f"{OWN_PREFIX}-[no][el][wd].*"))
        retired = [path for path in own if _OLD.fullmatch(path.name)]
        if retired:
            time.sleep(_GRACE_SECONDS)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        problems = [problem for old in retired if (problem := _retire(old, deadline, after_crash))]
        for path in own:
            if path.name.startswith(_NEW):
                path.unlink(missing_ok=True)
        return problems


class _Replacement:
    def __init__(self, file: StoredFile) -> None:
        self._file, self._path = file, Path(file.location)
        self._new = self._path.with_name(_NEW + self._path.name)

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        with self._path.open("rb") as old:
            self._seam = _seam(old, self._file.size)
        self.discard()
        with open(self._new, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            yield new
            new.flush()
            os.fsync(new.fileno())

    def staged(self) -> StoredFile:
        return _described(self._new, self._file.name)

    def commit(self) -> StoredFile:
        staged = self.staged()
        deadline = time.monotonic() + _HELD_OPEN_SECONDS
        while time.monotonic() < deadline:
            with without_writers(self._path) as quiet:
                if quiet:
                    self._swap()
                    break
        else:
            raise Changed("an application has opened it for writing")
        sync_folder(self._path.parent)
        return StoredFile(
            str(self._path), staged.name, staged.size, None, staged.identity, staged.modified
        )

    def discard(self) -> None:
        self._new.unlink(missing_ok=True)

    def _swap(self) -> None:
        then = self._file
        with self._path.open("rb") as old:
            now, status = _described(self._path, then.name), os.fstat(old.fileno())
            grown = now.size > then.size and _seam(old, then.size) == self._seam
            if now != then and not (grown and now.identity == then.identity):
                raise Changed("it was rewritten or rotated during the sweep")
            old.seek(then.size)
            with self._new.open("ab") as new:
                shutil.copyfileobj(old, new)
                new.flush()
                os.fchown(new.fileno(), status.st_uid, status.st_gid)
                shutil.copystat(self._path, self._new)
                os.fsync(new.fileno())
            second_name = _old_name(self._path, old, old.tell())
        second_name.hardlink_to(self._path)
        try:
            self._new.replace(self._path)
        except OSError:
            second_name.unlink()
            raise


def _retire(old: Path, deadline: float, after_crash: bool) -> str | None:
    """Move what was appended to a replaced file into its successor, and remove it if it can be."""
    parts = _OLD.fullmatch(old.name)
    assert parts
    path, carried = old.with_name(parts["name"]), int(parts["carried"])
    if path.with_name(_NEW + path.name).exists() or (path.exists() and path.samefile(old)):
        old.unlink()  # the run was killed before it had replaced anything
        return None
    while (busy := has_writers(old)) and time.monotonic() < deadline:
        time.sleep(0.01)
    with old.open("rb") as stream:
        if _seam(stream, carried) != int(parts["seam"]):
            # Either version may hold what the other lacks, so both become part of the store.
            old.rename(path.with_name(f"recovered-{time.time_ns()}-{path.name}"))
            return (
                "an application rewrote a file just as it was replaced; "
                "its version is now beside ours, with a name that starts with `recovered-`"
            )
        tail = stream.read()
        if busy:
            tail = tail[: tail.rfind(b"\n") + 1]
        if tail and not (after_crash and _contains(path, tail)):
            _append(path, tail)
        if not busy:
            old.unlink()
            return None
        old.rename(_old_name(path, stream, carried + len(tail)))
    return (
        "an application still writes to the old copy of a replaced file, which is kept hidden "
        "beside it; make it reopen its log, and the next sweep finishes the job"
    )


def _append(path: Path, tail: bytes) -> None:
    with path.open("ab") as file:
        before = os.fstat(file.fileno()).st_size
        written = os.write(file.fileno(), tail)  # one write, so that no other line lands inside it
        if written < len(tail):
            if os.fstat(file.fileno()).st_size == before + written:
                file.truncate(before)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.fsync(file.fileno())


def _contains(path: Path, text: bytes) -> bool:
    with (
        suppress(ValueError, FileNotFoundError),  # empty, or gone
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.rfind(text) >= 0
    return False


def _old_name(path: Path, old: IO[bytes], carried: int) -> Path:
    return path.with_name(f"{OWN_PREFIX}-old.{carried}.{_seam(old, carried)}.{path.name}")


def _seam(stream: IO[bytes], offset: int) -> int:
    """A checksum of the bytes before an offset, to tell appending from rewriting. Ends there."""
    start = stream.seek(max(offset - 4096, 0))
    return zlib.crc32(stream.read(offset - start))


def _described(path: Path, name: str) -> StoredFile:
    status = path.stat()
    identity = status.st_dev, status.st_ino
    return StoredFile(str(path), name, status.st_size, None, identity, status.st_mtime_ns)
