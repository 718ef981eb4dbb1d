"""Lists and opens files, whether local or in object storage."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from governance.errors import GovernanceError

PathLike = str | os.PathLike[str]

STANDARD = "-"
OWN_PREFIX = ".governance"
"""Starts the name of each file and folder that we keep among the user's."""
STORE_MARK = f"{OWN_PREFIX}-store"
"""Holds the id of the state that knows a store's holds and feedback."""


@dataclass(frozen=True)
class InputFile:
    location: str
    name: str
    """Its path within the folder that was given, or else its own name."""
    size: int | None = None
    obstacle: str | None = None
    """Why it must not be read."""

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.location == STANDARD:
            return nullcontext(sys.stdin.buffer)
        if is_remote(self.location):
            storage, path = remote(self.location)
            return storage.open(path, "rb")  # type: ignore[no-any-return]
        return Path(self.location).open("rb")


def locations_of(inputs: PathLike | Sequence[PathLike]) -> list[str]:
    several = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(one) for one in several]


def is_remote(location: str) -> bool:
    return "://" in location


def comparable(location: str) -> str:
    """A spelling under which one location starts with another only if it lies within it."""
    path = "/dev/stdin" if location == STANDARD else location
    return (path if is_remote(path) else os.path.realpath(path)).rstrip("/") + "/"


def remote(url: str) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the path within it."""
    import fsspec

    scheme = url.partition(":")[0]
    if scheme.startswith("postgres"):
        raise GovernanceError(
            "a PostgreSQL database can be swept and erased from (`governance init URL`), but not "
            "exported or scanned; write its rows to a file and give that, as with "
            """psql -Atc 'SELECT row_to_json(t) FROM traces t' > traces.jsonl"""
        )
    if scheme.startswith("sqlite"):
        raise GovernanceError("give the path of the SQLite file, without sqlite:///")
    try:
        return fsspec.url_to_fs(url, use_listings_cache=False)  # type: ignore[no-any-return]
    except ImportError:
        raise GovernanceError(
            'this needs its fsspec package; for S3, in your clone run: pip install ".[s3]"'
        ) from None
    except ValueError:
        raise GovernanceError(f"{scheme}:// is not a known kind of storage") from None


def storage_errors() -> tuple[type[Exception], ...]:
    """What a disk or a cloud client raises when it fails."""
    cloud = sys.modules.get("botocore.exceptions")
    return (OSError, cloud.BotoCoreError, cloud.ClientError) if cloud else (OSError,)


def describe(error: BaseException) -> str:
    """The cause without the path, which may be personal."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return f"the storage failed ({type(error.__cause__ or error).__name__})"


def sync_folder(folder: Path) -> None:
    """Make the names in it durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_folder(location: str) -> bool:
    if is_remote(location):
        storage, path = remote(location)
        return bool(storage.isdir(path))
    return location != STANDARD and Path(location).is_dir()


def touches_a_store(location: str) -> bool:
    """Whether it lies in a marked folder, or is a local folder that holds one."""
    if location == STANDARD or location.startswith(("http://", "https://")):
        return False
    if is_remote(location):
        storage, path = remote(location)
        folders = PurePosixPath(path, STORE_MARK).parents
        return any(storage.isfile(str(folder / STORE_MARK)) for folder in folders if folder.name)
    above = Path(os.path.realpath(location), STORE_MARK).parents
    return any(os.path.lexists(folder / STORE_MARK) for folder in above) or any(
        STORE_MARK in files for _, _, files in os.walk(location)
    )


def list_inputs(locations: Sequence[str], skip: Path | None = None) -> list[InputFile]:
    """Every file at these locations, in a fixed order and each once, but none within `skip`."""
    if not locations:
        raise GovernanceError("no input was given")
    files: dict[str, InputFile] = {}
    for location in locations:
        for file in _list(location, len(locations) > 1, skip):
            local = not is_remote(location) and location != STANDARD and not file.obstacle
            files.setdefault(os.path.realpath(file.location) if local else file.location, file)
    return list(files.values())


def _list(location: str, several: bool, skip: Path | None) -> Iterator[InputFile]:
    if location == STANDARD:
        yield InputFile(STANDARD, "stdin.jsonl")
    elif is_remote(location):
        yield from _list_remote(location, several)
    elif (path := Path(location)).is_dir():
        yield from list_folder(path, path.resolve().name if several else "", skip)
    elif path.exists():
        yield InputFile(location, path.name, path.stat().st_size if path.is_file() else None)
    else:
        raise GovernanceError(f"{location}: no such file or folder")


def list_folder(folder: Path, prefix: str = "", skip: Path | None = None) -> Iterator[InputFile]:
    """Links are not followed: what they lead to is either listed anyway, or not the folder's."""
    root = folder.resolve()

    def walk(directory: Path, name: PurePosixPath) -> Iterator[InputFile]:
        try:
            entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
        except OSError as error:
            yield InputFile(str(directory), str(name), obstacle=error.strerror)
            return
        for entry in entries:
            path, inner = Path(entry.path), name / entry.name
            if entry.name.startswith(OWN_PREFIX) or entry.name in (".git", "lost+found"):
                continue
            if entry.is_symlink():
                if not Path(os.path.realpath(path)).is_relative_to(root):
                    yield InputFile(entry.path, str(inner), obstacle="a link that leads outside")
            elif skip and path.resolve() == skip:
                continue
            elif entry.is_dir():
                yield from walk(path, inner)
            elif entry.is_file():
                with suppress(FileNotFoundError):  # rotated away just now
                    yield InputFile(entry.path, str(inner), entry.stat().st_size)

    return walk(folder, PurePosixPath(prefix))


def _list_remote(url: str, several: bool) -> Iterator[InputFile]:
    storage, root = remote(url)
    root = root.rstrip("/")
    try:
        found = storage.find(root, detail=True)
    except storage_errors() as error:
        raise GovernanceError(f"{url}: {describe(error)}") from None
    if not found:
        raise GovernanceError(f"{url}: no such file or folder")
    for path, details in sorted(found.items()):
        base = PurePosixPath(root).parent if several or path == root else PurePosixPath(root)
        name = PurePosixPath(path).relative_to(base)
        if not path.endswith("/") and not any(part.startswith(OWN_PREFIX) for part in name.parts):
            yield InputFile(storage.unstrip_protocol(path), str(name), details["size"])
