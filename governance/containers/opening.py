"""Tells from a file's first bytes what it is, since its name may lie."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from governance.containers.base import BadFile, Block, Container, NotData, Writer
from governance.containers.json_blocks import BOM
from governance.containers.json_stream import JsonStream
from governance.formats.catalog import Catalog

_HEAD_BYTES = 2**16
_JSON_START = re.compile(rb'\s*(\{\s*(["}]|\Z)|\[\s*([\[\]{"]|\Z)|"\{|\Z)')
_JSON_LINE = re.compile(rb'^\{\s*".*\}\r?$', re.MULTILINE)


class LogFile:
    """A file being read, whatever its container and compression.

    Raises `NotData` if it is in no format that holds records, and `BadFile` if it cannot be read.
    """

    def __init__(self, stream: IO[bytes], catalog: Catalog) -> None:
        with _reading():
            head, stream = _peek(stream)
            self.compression = "gzip" if head.startswith(b"\x1f\x8b") else None
            if self.compression:
                head, stream = _peek(cast(IO[bytes], gzip.GzipFile(fileobj=stream)))
            self.container = _container(head, stream, catalog)
        self.editable = True

    def blocks(self) -> Iterator[Block]:
        with _reading():
            yield from self.container.blocks()

    @contextmanager
    def writer(self, stream: IO[bytes], name: str = "") -> Iterator[Writer]:
        """Writes the same shape, compressed also if `name` says so. `stream` stays open."""
        compressed = self.compression or name.endswith(".gz")
        if compressed:
            # No name and no time in the header: one might be personal, and both would vary.
            stream = cast(IO[bytes], gzip.GzipFile("", "wb", 3, stream, mtime=0))
        writer = self.container.writer(stream)
        yield writer
        writer.close()
        if compressed:
            stream.close()


def _container(head: bytes, stream: IO[bytes], catalog: Catalog) -> Container:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BadFile("this is UTF-16 text; save it as UTF-8")
    text = head.removeprefix(BOM)
    if _JSON_START.match(text) or (_JSON_LINE.search(text) and b"\0" not in text[:1024]):
        return JsonStream(stream, catalog.is_envelope)
    raise NotData("binary data; export the logs as JSON" if b"\0" in head else "not JSON")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise BadFile("the compressed data is damaged or cut short") from None
    except OSError as error:
        raise BadFile(error.strerror or "it cannot be read") from None


def _peek(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still starts with them."""
    head = stream.read(_HEAD_BYTES)
    if stream.seekable() and not isinstance(stream, gzip.GzipFile):
        stream.seek(-len(head), io.SEEK_CUR)
        return head, stream
    return head, io.BufferedReader(_Rejoined(head, stream))


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
