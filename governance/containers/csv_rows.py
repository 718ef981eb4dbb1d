"""CSV and TSV. A row is a document of texts, in which an empty cell is null."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import IO, Any, NamedTuple

from governance.containers.base import OMIT, Block, Edit, Unreadable
from governance.containers.buffer import Buffer
from governance.containers.cells import (
    Row,
    cell_text,
    changed_cells,
    columns_of,
    open_cells,
    rows_left,
)
from governance.containers.csv_layout import Layout
from governance.containers.json_blocks import BOM
from governance.containers.spill import Spill
from governance.formats.catalog import Catalog

_SPECIAL = '",;\t|\r\n'
_NEEDS_QUOTES = re.compile(f"[{_SPECIAL}]")
_FORMULA_STARTS = frozenset("=@+-\t\r")
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.eE+-]*$)")


class CsvFile:
    def __init__(
        self, stream: IO[bytes], layout: Layout, catalog: Catalog, block_bytes: int
    ) -> None:
        self._buffer, self._layout = Buffer(stream, block_bytes), layout
        self._nested = catalog.columns_with_records(layout.columns)

    def writer(self, stream: IO[bytes]) -> "CsvWriter":
        return CsvWriter(stream, self._layout)

    def blocks(self) -> Iterator[Block]:
        buffer, layout = self._buffer, self._layout
        buffer.fill(layout.start)
        above = buffer.take(layout.start)
        while buffer.data or above or not buffer.ended:
            buffer.fill()
            rows = layout.cut(buffer.data, buffer.ended)
            if rows or above:
                yield CsvBlock(layout, self._nested, above, rows, buffer.line)
                buffer.take(sum(map(len, rows)))
                above = b""
            elif not buffer.ended:
                buffer.grow("a row has a quote that is never closed")


class Lines(NamedTuple):
    """Rendered rows, with the columns that any of them still has."""

    columns: list[str]
    text: bytes


@dataclass
class CsvBlock:
    layout: Layout
    nested: Set[str]
    """The columns that may hold records."""
    above: bytes = field(repr=False)
    """In the first block, the header and whatever is above it."""
    rows: list[bytes] = field(repr=False)
    line: int

    def __reduce__(self) -> tuple[Any, ...]:
        return CsvBlock, (self.layout, self.nested, self.above, self.rows, self.line)

    @property
    def size(self) -> int:
        return len(self.above) + sum(map(len, self.rows))

    def content(self) -> bytes:
        return b"".join([repr(self.layout).encode(), *self.rows])

    def documents(self) -> list[Any]:
        return [self._row(cells) if type(cells) is list else cells for _, cells in self._parsed]

    def _row(self, cells: list[str]) -> Row:
        values = cells if all(cells) else [cell or None for cell in cells]
        row: Row = dict(zip(self.layout.columns, values))  # noqa: B905  (`strict` doubles its cost)
        return open_cells(row, self.nested) if self.nested else row

    def sizes(self) -> list[int]:
        return [len(self.rows[number]) for number, _ in self._parsed]

    def line_of(self, index: int) -> int:
        return self._lines[self._parsed[index][0]]

    @cached_property
    def _lines(self) -> list[int]:
        return list(accumulate((row.count(b"\n") or 1 for row in self.rows), initial=self.line))

    def render(self, documents: Sequence[Any]) -> Lines:
        rows = rows_left(documents)
        pairs = zip(documents, self._parsed, strict=True)
        originals = [cells for document, (_, cells) in pairs if document is not OMIT]
        names = columns_of(rows, self.layout.columns)
        columns = (_cells([row.get(name) for row in rows], originals) for name in names)
        return Lines(names, _joined(columns, self.layout))

    def edited(self, edits: Mapping[int, Edit]) -> bytes:
        rows = self.rows.copy()
        for index, edit in edits.items():
            number, cells = self._parsed[index]
            rows[number] = b"" if () in edit.remove else self._edited_row(number, cells, edit)
        return self.above + b"".join(rows)

    def without_rows(self, numbers: Set[int]) -> bytes:
        """Quicker than `edited`, which must parse the rows to tell which are documents."""
        return self.above + b"".join(row for n, row in enumerate(self.rows) if n not in numbers)

    def _edited_row(self, number: int, cells: Any, edit: Edit) -> bytes:
        row: Row = dict(zip(self.layout.columns, cells, strict=False))
        row |= changed_cells(open_cells(dict(row), self.nested), edit)
        new = _joined(([_cell(row[name], cells)] for name in self.layout.columns), self.layout)
        old = self.rows[number]
        return new.removesuffix(self.layout.newline) + old[len(old.rstrip(b"\r\n")) :]

    @cached_property
    def _parsed(self) -> list[tuple[int, list[str] | Unreadable]]:
        """The number and the cells of each row that is neither empty nor the header once more."""
        rows: list[list[str] | Unreadable]
        try:
            rows = list(self.layout.reader(map(bytes.decode, self.rows)))
        except (csv.Error, UnicodeDecodeError):
            rows = list(map(self._parse, self.rows))
        names = [column.strip() for column in self.layout.columns]
        if _are_regular(rows, names):
            return list(enumerate(rows))
        found: list[tuple[int, list[str] | Unreadable]] = []
        for number, cells in enumerate(rows):
            if isinstance(cells, list):
                if not any(map(str.strip, cells)) or _is_header(cells, names):
                    continue
                # With a cell more or less, text might stand under the name of a harmless column.
                if len(cells) < len(names) or any(cells[len(names) :]):
                    cause = f"the row has {len(cells)} cells, but the header has {len(names)}"
                    cells = Unreadable(cause, self.rows[number])
            found.append((number, cells))
        return found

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
    return {"", names[0]}.isdisjoint([cells[0].strip().strip('\ufeff "') for cells in rows])


def _is_header(cells: list[str], names: list[str]) -> bool:
    return cells[-1].strip() == names[-1] and [c.strip('\ufeff "') for c in cells] == names


def _cell(value: Any, original: Any) -> str:
    """A text of our making is marked as text, where a spreadsheet would run it as a formula."""
    text = value if type(value) is str else "" if value is None else cell_text(value)
    if text[:1] in _FORMULA_STARTS and _FORMULA.match(text) and text not in original:
        return f"'{text}"
    return text


def _cells(column: list[Any], originals: list[Any]) -> list[str]:
    if set(map(type, column)) == {str} and _FORMULA_STARTS.isdisjoint([c[:1] for c in column]):
        return column
    return list(map(_cell, column, originals))


def _quoted(column: Sequence[str]) -> Sequence[str]:
    if not any(map("".join(column).__contains__, f"{_SPECIAL} ")):
        return column
    special = _NEEDS_QUOTES.search
    return ['"' + c.replace('"', '""') + '"' if special(c) or c[:1] == " " else c for c in column]


def _joined(columns: Iterable[Sequence[str]], layout: Layout) -> bytes:
    between, end = layout.delimiter + " " * layout.spaced, layout.newline.decode()
    rows = map(between.join, zip(*map(_quoted, columns), strict=True))
    return end.join([*rows, ""]).encode(errors="backslashreplace")


class CsvWriter:
    """A column is named only if some row still has it, so rendered rows wait for the last one."""

    def __init__(self, stream: IO[bytes], layout: Layout) -> None:
        self._stream, self._layout = stream, layout
        self._waiting = Spill()
        self._columns: list[str] = []

    def write(self, rendered: bytes | Lines) -> None:
        if not isinstance(rendered, Lines):
            self._stream.write(rendered)
        elif rendered.columns:
            self._columns = columns_of([self._columns, rendered.columns], self._layout.columns)
            self._waiting.add(rendered)

    def close(self) -> None:
        with self._waiting as waiting:
            if self._columns:
                names = [_cell(column.strip(), self._layout.columns) for column in self._columns]
                self._stream.write(BOM * self._layout.bom + _joined(zip(names), self._layout))
            for lines in waiting:
                self._stream.write(self._widened(lines))

    def _widened(self, lines: Lines) -> bytes:
        if lines.columns == self._columns:
            return lines.text
        cells = self._layout.reader(io.StringIO(lines.text.decode(), newline=""))
        rows = [dict(zip(lines.columns, row, strict=False)) for row in cells]
        return _joined(([row.get(c, "") for row in rows] for c in self._columns), self._layout)
