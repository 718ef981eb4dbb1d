"""What every container offers.

A file is read as blocks, each of which can be sent to a worker. The worker parses its block and
renders the result, and the writer joins those renderings in order.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, Protocol

from governance.formats.records import Address

BLOCK_BYTES = 2**19
MAX_DOCUMENT_BYTES = 128 * 2**20

OMIT: Any = object()
"""Stands for a document or a field that is left out."""


class NotData(Exception):
    """The file is not in any format from which we read records."""

    def __init__(self, cause: str, may_hold_logs: bool = False) -> None:
        super().__init__(cause)
        self.may_hold_logs = may_hold_logs
        """It is an archive or other binary data, rather than plain text or an image."""


class BadFile(Exception):
    """The file cannot be read past this point. The message never quotes its content."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Unreadable:
    """Takes the place of a document that cannot be parsed."""

    cause: str
    text: bytes = field(repr=False, default=b"")


@dataclass(frozen=True)
class Edit:
    """A change to a stored document. What it does not touch stays as it was written."""

    remove: Sequence[Address] = ()
    """An empty address removes the whole document."""
    replace: Mapping[Address, Any] = field(default_factory=dict)


REMOVE = Edit(remove=((),))


class Block(Protocol):
    """A run of documents. It must pickle."""

    @property
    def size(self) -> int:
        """Roughly its bytes, uncompressed."""

    def content(self) -> bytes:
        """Whatever tells it from any other block, for a checksum."""

    def documents(self) -> list[Any]:
        """Each as plain JSON data, or `Unreadable`."""

    def sizes(self) -> Sequence[int]:
        """The bytes of each document."""

    def line_of(self, index: int) -> int:
        """The line or row, from 1, on which a document starts."""

    def render(self, documents: Sequence[Any]) -> Any:
        """For the writer: these documents, or `OMIT`, in the places of the block's own."""

    def edited(self, edits: Mapping[int, Edit]) -> Any:
        """For the writer: the block as it was read, but for these edits."""


class Writer(Protocol):
    def write(self, rendered: Any) -> None: ...

    def close(self) -> None:
        """Finish the format, but leave the stream open."""


class Container(Protocol):
    """One file that is being read."""

    def blocks(self) -> Iterator[Block]:
        """Raises `BadFile` where it cannot go on."""

    def writer(self, stream: IO[bytes]) -> Writer:
        """Writes a file of the same shape."""
