"""What a sweep remembers of each block of a file."""

from array import array
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import compress, count
from typing import NamedTuple

from governance.formats.facts import Facts

UNREADABLE = "that cannot be read"

KEPT, MIXED = -1, -2
"""In `Survey.owners`: a document that nothing deletes, and one that must be taken apart."""


class Removable(NamedTuple):
    """What a survey knows of a block, which spares reading its records again."""

    checksum: int
    doomed: list[int]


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

    def removable(self, keys: Set[str]) -> Removable | None:
        if not self.cuts_cleanly(keys):
            return None
        return Removable(self.checksum, list(self.documents_of(keys)))

    def spans_of(self, documents: Iterable[int]) -> list[tuple[int, int]]:
        assert self.spans is not None
        return [(self.spans[2 * index], self.spans[2 * index + 1]) for index in documents]

    def documents_of(self, keys: Set[str]) -> Iterator[int]:
        """Those that hold nothing but records of one of these keys."""
        own = {index for index, key in enumerate(self.keys) if key in keys}
        return compress(count(), map(own.__contains__, self.owners))
