"""gzip and zstd streams, both ways."""

import gzip
import io
import zlib
from collections.abc import Callable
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
    reader: Callable[[Any], Callable[[int], bytes]]
    writer: Callable[[IO[bytes]], IO[bytes]]
    """Closing it leaves the stream beneath it open."""


class _Expanded(io.RawIOBase):
    def __init__(self, codec: Codec, stream: IO[bytes]) -> None:
        self._packed = _Counted(stream)
        self._read, self._size = codec.reader(self._packed), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._read(len(buffer))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise BadFile(_DAMAGED) from None
        self._size += len(data)
        if self._size > max(_ALWAYS_ALLOWED, MOST_EXPANSION * self._packed.size):
            raise BadFile(f"it expands over {MOST_EXPANSION} times; unpack it first if it is a log")
        buffer[: len(data)] = data
        return len(data)


class _Counted:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.size = stream, 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.size += len(data)
        return data


class _ZstdFrames:
    """The library's own reader takes a file that is cut short for a whole one."""

    _STEP = 2**10
    """A few bytes may stand for 128 KiB, so this many expand to 32 MiB at most."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._zstandard = require("zstandard", "zstd")
        self._stream, self._decompressor = stream, self._zstandard.ZstdDecompressor()
        self._frame: Any = None
        self._packed, self._ready = b"", io.BytesIO()

    def read(self, size: int) -> bytes:
        while not (data := self._ready.read(size)):
            packed, self._packed = self._packed or self._stream.read(self._STEP), b""
            if not packed:
                if self._frame:
                    raise BadFile(_DAMAGED)
                break
            self._frame = self._frame or self._decompressor.decompressobj()
            try:
                self._ready = io.BytesIO(self._frame.decompress(packed))
            except self._zstandard.ZstdError:
                raise BadFile(_DAMAGED) from None
            if self._frame.eof:
                self._frame, self._packed = None, self._frame.unused_data
        return data


def _gzip_writer(stream: IO[bytes]) -> IO[bytes]:
    # No name and no time in the header: one might be personal, and both would vary.
    return cast(IO[bytes], gzip.GzipFile("", "wb", 1, stream, mtime=0))


def _zstd_writer(stream: IO[bytes]) -> IO[bytes]:
    compressor = require("zstandard", "zstd").ZstdCompressor(write_checksum=True)
    return cast(IO[bytes], compressor.stream_writer(stream, closefd=False))


CODECS = (
    Codec("gzip", b"\x1f\x8b", (".gz",), lambda s: gzip.GzipFile(fileobj=s).read, _gzip_writer),
    Codec(
        "zstd", b"\x28\xb5\x2f\xfd", (".zst", ".zstd"), lambda s: _ZstdFrames(s).read, _zstd_writer
    ),
)


def expanded(codec: Codec, stream: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Expanded(codec, stream))
