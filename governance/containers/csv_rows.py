"""CSV and TSV. A row is a document of texts, in which an empty cell is null."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from operator import itemgetter
from typing import IO, Any, NamedTuple

from governance.containers.base import OMIT, Block, Edit, Unreadable
from governance.containers.buffer import Buffer
from governance.containers.cells import Row, changed_cells, open_cells, rows_left
from governance.containers.csv_layout import Layout
from governance.containers.csv_writing import CsvWriter, Lines, lines_of
from governance.formats.catalog import Catalog


class CsvFile:
    def __init__(
        self, stream: IO[bytes], layout: Layout, catalog: Catalog, block_bytes: int
    ) -> None:
        self._buffer, self._layout = Buffer(stream, block_bytes), layout
        self._nested = catalog.columns_with_records(layout.columns)

    def writer(self, stream: IO[bytes]) -> CsvWriter:
        return CsvWriter(stream, self._layout)

    def blocks(self) -> Iterator[Block]:
        buffer, layout = self._buffer, self._layout
        buffer.fill(layout.start)
        while buffer.data:
            line, offset = buffer.line, buffer.offset
            start = 0 if offset else layout.start
            if end := len(buffer.data) if buffer.ended else layout.end_of_rows(buffer.data, start):
                yield self.block_at(offset, buffer.take(end), line)
            else:
                buffer.grow("a row has a quote that is never closed")
            buffer.fill()

    def block_at(self, offset: int, data: bytes, line: int = 0) -> "CsvBlock":
        return CsvBlock(self._layout, self._nested, data, line, offset)


class _Table(NamedTuple):
    """The rows that are neither empty nor the header once more."""

    numbers: Sequence[int]
    """Their positions among all rows of the block."""
    rows: list[Any]
    """Each as its cells, or `Unreadable`."""


@dataclass
class CsvBlock:
    layout: Layout
    nested: Set[str]
    """The columns that may hold records."""
    data: bytes = field(repr=False)
    """Whole rows. The first block starts with the header, and whatever is above it."""
    line: int
    offset: int

    def __reduce__(self) -> tuple[Any, ...]:
        return CsvBlock, (self.layout, self.nested, self.data, self.line, self.offset)

    @property
    def size(self) -> int:
        return len(self.data)

    def content(self) -> bytes:
        return self.data

    def documents(self) -> list[Any]:
        rows = self._table.rows
        readable = [cells for cells in rows if type(cells) is list]
        values = [cells if all(cells) else [cell or None for cell in cells] for cells in readable]
        documents: list[Row] = list(map(dict, map(zip, repeat(self.layout.columns), values)))
        for row in documents if self.nested else ():
            open_cells(row, self.nested)
        if len(documents) == len(rows):
            return documents
        following = iter(documents).__next__
        return [following() if type(cells) is list else cells for cells in rows]

    def sizes(self) -> list[int]:
        return [end - start for start, end in self.spans]

    def line_of(self, index: int) -> int:
        return self._first_lines[self._table.numbers[index]]

    def render(self, documents: Sequence[Any]) -> Lines:
        pairs = zip(documents, self._table.rows, strict=True)
        originals = [cells for document, cells in pairs if document is not OMIT]
        return lines_of(rows_left(documents), originals, self.layout)

    def edited(self, edits: Mapping[int, Edit]) -> bytes:
        texts = self._texts.copy()
        for index, edit in edits.items():
            at, cells = self._table.numbers[index], self._table.rows[index]
            texts[at] = b"" if () in edit.remove else self._edited(texts[at], cells, edit)
        return self._above + b"".join(texts)

    def _edited(self, old: bytes, cells: list[str], edit: Edit) -> bytes:
        row: Row = dict(zip(self.layout.columns, cells, strict=False))
        row |= changed_cells(open_cells(dict(row), self.nested), edit)
        new = lines_of([{name: row[name] for name in self.layout.columns}], [cells], self.layout)
        return new.text.removesuffix(self.layout.newline) + old[len(old.rstrip(b"\r\n")) :]

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Where each document lies in `data`, with the line break that ends it."""
        spans = list(pairwise(accumulate(map(len, self._texts), initial=len(self._above))))
        return list(map(spans.__getitem__, self._table.numbers))

    @property
    def _above(self) -> bytes:
        return b"" if self.offset else self.data[: self.layout.start]

    @cached_property
    def _lines(self) -> list[bytes]:
        return io.BytesIO(self.data[len(self._above) :]).readlines()

    @cached_property
    def _texts(self) -> list[bytes]:
        """Of each row, which is mostly one line."""
        if len(self._all_cells or ()) == len(self._lines):
            return self._lines
        return self.layout.cut(self.data[len(self._above) :])

    @cached_property
    def _first_lines(self) -> list[int]:
        heights = (text.count(b"\n") or text.count(b"\r") for text in self._texts)
        return list(accumulate(heights, initial=self.line + self._above.count(b"\n")))

    @cached_property
    def _all_cells(self) -> list[Any] | None:
        """None if the rows must be read one by one."""
        try:
            return list(self.layout.reader(map(bytes.decode, self._lines)))
        except (csv.Error, UnicodeDecodeError):
            return None

    @cached_property
    def _table(self) -> _Table:
        rows = self._all_cells or list(map(self._parse, self._texts))
        names = [column.strip() for column in self.layout.columns]
        if _are_regular(rows, names):
            return _Table(range(len(rows)), rows)
        found = {}
        for number, cells in enumerate(rows):
            if isinstance(cells, list):
                if not any(map(str.strip, cells)) or _is_header(cells, names):
                    continue
                # With a cell more or less, text might stand under the name of a harmless column.
                if len(cells) < len(names) or any(cells[len(names) :]):
                    cause = f"the row has {len(cells)} cells, but the header has {len(names)}"
                    cells = Unreadable(cause, self._texts[number])
            found[number] = cells
        return _Table(list(found), list(found.values()))

    def _parse(self, row: bytes) -> list[str] | Unreadable:
        try:
            return next(self.layout.reader([row.decode()]))
        except UnicodeDecodeError:
            return Unreadable("not UTF-8 text; save the file as CSV UTF-8", row)
        except csv.Error:
            return Unreadable("a quoted cell is not closed, or has text after its quote", row)


def _are_regular(rows: list[Any], names: list[str]) -> bool:
    """Whether it is plain that each row has all its cells, and is neither empty nor the header."""
    if set(map(type, rows)) != {list} or set(map(len, rows)) != {len(names)}:
        return False
    starts = map(str.strip, map(str.strip, map(itemgetter(0), rows)), repeat('\ufeff "'))
    return {"", names[0]}.isdisjoint(starts)


def _is_header(cells: list[str], names: list[str]) -> bool:
    return cells[-1].strip() == names[-1] and [c.strip('\ufeff "') for c in cells] == names
