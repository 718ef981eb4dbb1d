"""Tells from a file's first bytes what it is, since its name may lie."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from governance.containers.base import (
    BLOCK_BYTES,
    MAX_DOCUMENT_BYTES,
    BadFile,
    Block,
    Container,
    NotData,
    Writer,
)
from governance.containers.compression import CODECS, Expanded
from governance.containers.csv_layout import find_layout
from governance.containers.csv_rows import CsvFile
from governance.containers.json_stream import JsonStream
from governance.containers.sniffing import SQLITE_WORKING_FILE, is_json, is_text, not_data
from governance.containers.sqlite_rows import SqliteFile
from governance.extras import require
from governance.formats.catalog import Catalog

_HEAD_BYTES = 2**16

SUFFIXES = {
    "JSON": (".jsonl", ".json", ".ndjson"),
    "CSV": (".csv", ".tsv"),
    "Parquet": (".parquet",),
    "SQLite": (".db", ".sqlite", ".sqlite3"),
}
SQLITE_SUFFIXES = ("-wal", "-shm", "-journal", "-unclean")
"""Of the files that SQLite, and our own clean-up, keep beside a database."""


class LogFile:
    """A file being read, whatever its container and compression.

    Raises `NotData` if it is in no format that holds records, and `BadFile` if it cannot be read.
    """

    def __init__(self, stream: IO[bytes], catalog: Catalog, block_bytes: int = BLOCK_BYTES) -> None:
        with _reading():
            head, stream = _peek(stream)
            self._codec = next((codec for codec in CODECS if head.startswith(codec.magic)), None)
            if self._codec:
                head, stream = _peek(io.BufferedReader(Expanded(self._codec, stream)))
            self.container = _container(head, stream, catalog, block_bytes)
        self.compression = self._codec.name if self._codec else None
        self.editable = not isinstance(self.container, SqliteFile)
        """Whether its blocks can be `edited`. A database is changed through its own engine."""

    def blocks(self) -> Iterator[Block]:
        with _reading():
            yield from self.container.blocks()

    @contextmanager
    def writer(self, stream: IO[bytes], name: str = "") -> Iterator[Writer]:
        """The same shape, compressed as `name` says or else as it was. `stream` stays open."""
        name = name.lower()
        unchanged = None if any(map(name.endswith, SUFFIXES.values())) else self._codec
        codec = next((codec for codec in CODECS if name.endswith(codec.suffixes)), unchanged)
        if codec:
            stream = codec.writer(stream)
        writer = self.container.writer(stream)
        yield writer
        writer.close()
        if codec:
            stream.close()


def _container(head: bytes, stream: IO[bytes], catalog: Catalog, size: int) -> Container:
    path = _path(stream)
    if path and not head and path.name.endswith(SQLITE_SUFFIXES):
        raise NotData(SQLITE_WORKING_FILE)
    if head.startswith(b"SQLite format 3\0"):
        return SqliteFile(path or _whole(stream, "SQLite"), catalog, size)
    if head.startswith(b"PAR1\x15"):
        require("pyarrow", "parquet")
        from governance.containers.parquet import ParquetFile

        seekable = stream if stream.seekable() else io.BytesIO(_whole(stream, "Parquet"))
        return ParquetFile(seekable, catalog, size)
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BadFile("this is UTF-16 text; save it as UTF-8")
    if is_json(head):
        return JsonStream(stream, catalog, size)
    if is_text(head.partition(b"\n")[0]) and (
        layout := find_layout(head, len(head) < _HEAD_BYTES, catalog)
    ):
        return CsvFile(stream, layout, catalog, size)
    raise not_data(head)


def _path(stream: IO[bytes]) -> Path | None:
    name = getattr(getattr(stream, "raw", None), "name", None)
    return Path(name).resolve() if isinstance(name, str | Path) and Path(name).is_file() else None


def _whole(stream: IO[bytes], kind: str) -> bytes:
    data = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise BadFile(f"{kind} over {MAX_DOCUMENT_BYTES >> 20} MiB must be a plain local file")
    return data


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFile(error.strerror or "it cannot be read") from None


def _peek(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still starts with them."""
    head = stream.read(_HEAD_BYTES)
    if stream.seekable():
        stream.seek(-len(head), io.SEEK_CUR)
        return head, stream
    return head, io.BufferedReader(_Rejoined(head, stream))


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]
