"""Logs as blocks, and blocks as trees of records."""

from collections.abc import Iterator, Sequence

from governance.containers.base import Block, Unreadable
from governance.containers.reading import read_document, read_parts
from governance.formats.catalog import Catalog, is_manifest
from governance.formats.facts import Facts
from governance.formats.records import Record, RecordReader
from governance.locations import list_inputs


class Logs:
    """The blocks of some files and folders, to be read once."""

    def __init__(self, inputs: Sequence[str], catalog: Catalog) -> None:
        self._parts = read_parts(list_inputs(inputs), catalog)
        self.unread = 0
        """How many files so far may hold records, but could not be read."""

    def __iter__(self) -> Iterator[Block]:
        for reading, block in self._parts:
            if block:
                yield block
            elif reading.failure or reading.may_hold_logs:
                self.unread += 1


def read_documents(reader: RecordReader, block: Block) -> Iterator[Record]:
    """One that cannot be read has no type, like one that no profile recognises."""
    for document in block.documents():
        if is_manifest(document):
            continue
        top = read_document(reader, document)
        yield _UNREAD if isinstance(top, Unreadable) else top


_UNREAD = Record(None, None, (), Facts(), [])
