"""Where an export goes. It is built aside, and appears whole or not at all."""

import hashlib
import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from filelock import FileLock, Timeout

from governance.errors import Busy, GovernanceError
from governance.formats.catalog import is_manifest
from governance.locations import (
    OWN_PREFIX,
    STANDARD,
    STORE_MARK,
    comparable,
    is_folder,
    is_remote,
    remote,
)

MANIFEST = "manifest.json"


class Hashed(io.RawIOBase):
    """A stream that knows the size and hash of what was written to it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.hash, self.size = stream, hashlib.sha256(), 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.hash.update(data)
        self.size += (written := self._stream.write(data))
        return written

    def tell(self) -> int:
        return self.size


class Destination:
    """A folder if `out` is one, ends in a slash or has no extension. `-` is standard output.

    `made_for` is what the manifest of an earlier export must say, for it to be replaced unasked.
    `overwrite` is None for a command that has no such option.
    """

    def __init__(
        self,
        out: str,
        inputs: Sequence[str],
        overwrite: bool | None,
        made_for: Mapping[str, str | None] | None = None,
    ) -> None:
        self.out, self.path = out, Path(os.path.realpath(out))
        self.kind: Literal["stream", "file", "folder"] = "file"
        if out == STANDARD or (
            Path(out).exists() and not (Path(out).is_dir() or self.path.is_file())
        ):
            self.kind = "stream"
            return
        if (
            out.endswith(("/", os.sep))
            or is_folder(out)
            or not (self.path.suffix or self.path.is_file())
        ):
            self.kind = "folder"
        elif len(inputs) > 1 or is_folder(inputs[0]):
            raise GovernanceError(
                f"several files cannot go into one; give a folder, as in -o {out}/"
            )
        self._refuse_inputs(inputs)
        self._refuse_other_data(overwrite, made_for or {})

    @property
    def manifest_path(self) -> Path:
        return self.path / MANIFEST if self.kind == "folder" else Path(f"{self.path}.{MANIFEST}")

    @contextmanager
    def staging(self) -> Iterator[None]:
        if self.kind == "stream" or is_remote(self.out):
            with tempfile.TemporaryDirectory() as folder:
                self._stage = Path(folder)
                yield
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._stage = self._home / f"{OWN_PREFIX}-{self.path.name[:200]}.partial"
        self._stage.mkdir(0o700, exist_ok=True)
        try:
            with FileLock(self._stage / "lock", timeout=0):
                try:
                    shutil.rmtree(self._stage / "new", ignore_errors=True)  # left by a killed run
                    yield
                finally:
                    shutil.rmtree(self._stage, ignore_errors=True)
        except Timeout:
            raise Busy(f"another export is being written to {self.out}") from None

    @contextmanager
    def open(self, number: int) -> Iterator[Hashed]:
        """The stream for one file, which gets its name only when all ids in the input are known."""
        if self.out == STANDARD:
            yield Hashed(sys.stdout.buffer)
            sys.stdout.buffer.flush()
        elif self.kind == "stream":
            with Path(self.out).open("ab") as device:
                yield Hashed(device)
        else:
            with (self._stage / str(number)).open("wb") as file:
                yield Hashed(file)
                file.flush()
                os.fsync(file.fileno())

    def publish(self, names: Mapping[int, str], manifest: bytes, private: bool = False) -> None:
        if self.kind == "stream":
            return
        new = self._stage / "new"
        new.mkdir(0o700 if private else 0o777)
        for number, name in names.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (self._stage / str(number)).rename(new / name)
        manifest_name = self.manifest_path.name
        (new / manifest_name).write_bytes(manifest)
        if is_remote(self.out):
            self._upload(new, [*names.values(), manifest_name])
        elif self.kind == "file":
            for name in (*names.values(), manifest_name):
                (new / name).replace(self.path.parent / name)
        else:
            self._swap_in(new)

    def _swap_in(self, new: Path) -> None:
        old = self._stage / "old"
        shutil.rmtree(old, ignore_errors=True)
        if self._home != self.path:
            if self.path.exists():
                if self.path.is_dir():
                    shutil.copymode(self.path, new)
                    for mark in self.path.glob(STORE_MARK):
                        shutil.copy(mark, new)
                self.path.rename(old)
            new.rename(self.path)
            return
        old.mkdir()
        for entry in sorted(
            set(self.path.iterdir()) - set(self.path.glob(f"{OWN_PREFIX}*")),
            key=_manifest_last,
            reverse=True,
        ):
            entry.rename(old / entry.name)
        for entry in sorted(new.iterdir(), key=_manifest_last):
            entry.rename(self.path / entry.name)

    @property
    def _home(self) -> Path:
        """The folder to build in: the parent, unless the destination itself cannot be renamed."""
        fixed = self.path.is_dir() and (
            self.path.is_mount()
            or self.path == Path.cwd()
            or not os.access(self.path.parent, os.W_OK)
        )
        return self.path if fixed else self.path.parent

    def _upload(self, new: Path, names: list[str]) -> None:
        """Objects cannot appear together, so the manifest comes last and marks the export whole."""
        storage, path = remote(self.out)
        base = path.rstrip("/") if self.kind == "folder" else path.rpartition("/")[0]
        targets = [f"{base}/{name}" for name in names]
        found = storage.find(base) if self.kind == "folder" else []
        earlier = [path for path in found if not path.startswith(f"{base}/{OWN_PREFIX}")]
        for stale in sorted({targets[-1], *earlier} - set(targets[:-1]), key=targets[-1].__ne__):
            with suppress(FileNotFoundError):
                storage.rm_file(stale)
        for name, target in zip(names, targets, strict=True):
            storage.put_file(str(new / name), target)

    def _refuse_inputs(self, inputs: Sequence[str]) -> None:
        own = comparable(self.out)
        for source in map(comparable, inputs):
            # A local folder is listed without the export that lies in it; a bucket is not.
            around = is_remote(self.out) and own.startswith(source)
            if around or source.startswith(own) or source == comparable(str(self.manifest_path)):
                raise GovernanceError(f"{self.out} would overwrite the input; choose another place")

    def _refuse_other_data(
        self, overwrite: bool | None, made_for: Mapping[str, str | None]
    ) -> None:
        """Replacing a folder removes all that it holds, so that must all be an earlier export's."""
        sizes, manifest = self._present()
        written, differing = {}, []
        with suppress(ValueError, TypeError, KeyError):
            if is_manifest(earlier := json.loads(manifest)):
                written = {entry["name"]: entry["bytes"] for entry in earlier["files"]}
                differing = [key for key, value in made_for.items() if earlier.get(key) != value]
                del sizes[self.manifest_path.name]
        if self.kind == "folder" and (sizes.keys() - written.keys() or self.path.is_file()):
            raise GovernanceError(f"{self.out} holds other files; give a new or empty folder")
        if overwrite:
            return
        remedy = "choose another name" + ("" if overwrite is None else ", or add --overwrite")
        if differing:
            raise GovernanceError(
                f"{self.out} holds an export for another {' and '.join(differing)}; {remedy}"
            )
        if any(size not in (0, written.get(name)) for name, size in sizes.items()):
            raise GovernanceError(f"{self.out} holds other data; {remedy}")

    def _present(self) -> tuple[dict[str, int], bytes]:
        """The size of each file that would be replaced, and the manifest among them, if any."""
        if not is_remote(self.out) and not (self.path.exists() or self.manifest_path.exists()):
            return {}, b""  # which spares loading fsspec
        storage, path = remote(self.out if is_remote(self.out) else f"file://{self.path}")
        path = path.rstrip("/")
        base = path if self.kind == "folder" else path.rpartition("/")[0]
        manifest = f"{base}/{self.manifest_path.name}"
        found = storage.find(path, detail=True)
        if has_manifest := storage.isfile(manifest):
            found[manifest] = storage.info(manifest)
        names = {name.removeprefix(f"{base}/"): details["size"] for name, details in found.items()}
        sizes = {name: size for name, size in names.items() if not name.startswith(OWN_PREFIX)}
        return sizes, storage.cat_file(manifest) if has_manifest else b""


def _manifest_last(path: Path) -> bool:
    return path.name == MANIFEST
