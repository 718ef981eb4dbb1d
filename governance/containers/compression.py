"""gzip and zstd streams, both ways."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple, cast

from governance.containers.base import BadFile
from governance.extras import require

MOST_EXPANSION = 500
"""Logs shrink some 10 to 100 times, and a file made to exhaust its reader over 1000 times."""
_ALWAYS_ALLOWED = 256 * 2**20
_DAMAGED = "the compressed data is damaged or cut short"


class Codec(NamedTuple):
    name: str
    magic: bytes
    suffixes: tuple[str, ...]
    step: int
    """So many packed bytes expand to about 32 MiB at most."""
    frame: Callable[[], tuple[Any, type[Exception]]]
    """Makes the decompressor for one frame, and names the error that it raises."""
    writer: Callable[[IO[bytes]], IO[bytes]]
    """Closing it leaves the stream beneath it open."""


class Expanded(io.RawIOBase):
    """Reads frame by frame, since zstd's own reader takes a file cut short for a whole one."""

    def __init__(self, codec: Codec, stream: IO[bytes]) -> None:
        self._pieces, self._ready = _pieces(codec, stream), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._ready.readinto(buffer)):
            if (piece := next(self._pieces, None)) is None:
                break
            self._ready = io.BytesIO(piece)
        return size


def _pieces(codec: Codec, stream: IO[bytes]) -> Iterator[bytes]:
    frame, read, expanded = None, 0, 0
    while packed := stream.read(codec.step):
        read += len(packed)
        while packed := packed if frame else packed.lstrip(b"\0"):  # tapes pad with zeros
            if not frame:
                frame, damage = codec.frame()
            try:
                piece = frame.decompress(packed)
            except damage:
                raise BadFile(_DAMAGED) from None
            expanded += len(piece)
            if expanded > max(_ALWAYS_ALLOWED, MOST_EXPANSION * read):
                raise BadFile(f"it expands over {MOST_EXPANSION} times; if it is a log, unpack it")
            yield piece
            frame, packed = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame:
        raise BadFile(_DAMAGED)


def _gzip_frame() -> tuple[Any, type[Exception]]:
    return zlib.decompressobj(wbits=31), zlib.error


def _gzip_writer(stream: IO[bytes]) -> IO[bytes]:
    # No name and no time in the header: one might be personal, and both would vary.
    return cast(IO[bytes], gzip.GzipFile("", "wb", 1, stream, mtime=0))


def _zstd_frame() -> tuple[Any, type[Exception]]:
    zstandard = require("zstandard", "zstd")
    return zstandard.ZstdDecompressor().decompressobj(), zstandard.ZstdError


def _zstd_writer(stream: IO[bytes]) -> IO[bytes]:
    compressor = require("zstandard", "zstd").ZstdCompressor(level=1, write_checksum=True)
    return cast(IO[bytes], compressor.stream_writer(stream, closefd=False))


CODECS = (
    Codec("gzip", b"\x1f\x8b", (".gz",), 2**15, _gzip_frame, _gzip_writer),
    Codec("zstd", b"\x28\xb5\x2f\xfd", (".zst", ".zstd"), 2**10, _zstd_frame, _zstd_writer),
)
