"""The part of a stream that has been read but not yet cut into blocks."""

from typing import IO

from governance.containers.base import MAX_DOCUMENT_BYTES, BadFile


def count_lines(data: bytes) -> int:
    return len(data) - len(data.replace(b"\n", b""))  # three times as fast as `count`


class Buffer:
    def __init__(self, stream: IO[bytes], block_bytes: int) -> None:
        self._stream, self.block_bytes = stream, block_bytes
        self.data, self.ended = b"", False
        self.line, self.offset = 1, 0
        """Where in the stream `data` starts."""

    def fill(self, size: int = 0) -> None:
        """Have at least this much, or a block, unless the stream ends first."""
        size = max(size, self.block_bytes)
        while not self.ended and (wanted := size - len(self.data)) > 0:
            more = self._stream.read(wanted)
            self.ended = not more
            self.data += more

    def grow(self, otherwise: str) -> None:
        """Read on to find the end of a record. `otherwise` says why it might have none."""
        if len(self.data) > MAX_DOCUMENT_BYTES:
            limit = f"{MAX_DOCUMENT_BYTES >> 20} MiB"
            raise BadFile(f"{otherwise}, or is over the limit of {limit}", self.line)
        self.fill(min(4 * len(self.data) + 1, MAX_DOCUMENT_BYTES + 1))

    def take(self, size: int) -> bytes:
        taken, self.data = self.data[:size], self.data[size:]
        self.line += count_lines(taken)
        self.offset += size
        return taken
