"""What a sweep remembers of each block of a file."""

import re
from array import array
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import compress

from governance.formats.facts import Facts

UNREADABLE = "that cannot be read"

KEPT, MIXED = -1, -2
"""In `Survey.owners`: a document that nothing deletes, and one that must be taken apart."""


_RUN = re.compile(b"\1+")


@dataclass
class Survey:
    """What is in a block. It is enough to cut lines out of it without parsing it again."""

    facts: list[Facts] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    owners: "array[int]" = field(default_factory=lambda: array("i"))
    """For each document, the position in `keys` of the key that all its records have."""
    mixed: set[str] = field(default_factory=set)
    """The keys in documents that have several."""
    records: int = 0
    nested: bool = False
    """Some document holds several records."""
    recognised: bool = False
    certain: bool = False
    """Some record is surely part of a trace."""
    unreadable: str = ""
    """Why the first record that cannot be read cannot."""
    doubts: dict[tuple[str, str | None], tuple[int, int]] = field(default_factory=dict)
    """For each cause and key, how many records and the line of the first."""
    mentioned: set[str] = field(default_factory=set)
    """Whatever may be a trace id in a record that could not be read."""

    checksum: int = 0
    skeletons: bytes = b""
    """Of the documents that hold records."""

    # Only for JSON text and CSV
    spans: "array[int] | None" = None
    """The start and end of each document."""
    offset: int = 0
    size: int = 0

    # Only for JSON text
    whole_file: bool = False
    padded: bool = False
    unfinished: int = 0
    """The length of a last line that is unreadable and has no line break yet."""

    def cuts_cleanly(self, keys: Iterable[str]) -> bool:
        """Whether removing these keys takes no more than leaving out some documents."""
        return not (self.nested or self.padded) and self.mixed.isdisjoint(keys)

    def marks(self, keys: Set[str]) -> bytes:
        """For each document, 1 if it holds nothing but records of one of these keys, or else 0."""
        own = {index for index, key in enumerate(self.keys) if key in keys}
        return bytes(map(own.__contains__, self.owners))

    def spans_of(self, marks: Iterable[int]) -> Iterator[tuple[int, int]]:
        assert self.spans is not None
        return compress(zip(self.spans[::2], self.spans[1::2], strict=True), marks)

    def stretches_of(self, marks: bytes) -> Iterator[tuple[int, int]]:
        """The same bytes as `spans_of`, in few pieces where nothing lies between documents."""
        assert self.spans is not None
        starts, ends = self.spans[::2], self.spans[1::2]
        if starts[1:] != ends[:-1]:
            return self.spans_of(marks)
        return ((starts[run.start()], ends[run.end() - 1]) for run in _RUN.finditer(marks))
