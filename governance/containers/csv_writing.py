"""Rows to CSV text, with no cell that a spreadsheet would run."""

import io
import re
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import IO, Any, NamedTuple

from governance.containers.cells import Row, cell_text, columns_of
from governance.containers.csv_layout import Layout
from governance.containers.json_blocks import BOM
from governance.containers.spill import Spill
from governance.formats.grouping import as_columns

_SPECIAL = '",;\t|\r\n'
_NEEDS_QUOTES = re.compile(f"[{_SPECIAL}]")
_FORMULA_STARTS = frozenset("=@+-\t\r")
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.eE+-]*$)")


class Lines(NamedTuple):
    """Rendered rows, with the columns that any of them still has."""

    columns: list[str]
    text: bytes


def lines_of(rows: list[Row], originals: list[Any], layout: Layout) -> Lines:
    """`originals` are the cells that each row had when it was read."""
    alike = as_columns(rows) if rows else None
    names = columns_of([alike] if alike else rows, layout.columns)
    columns = (alike[name] if alike else [row.get(name) for row in rows] for name in names)
    return Lines(names, _joined((_cells(column, originals) for column in columns), layout))


def _cell(value: Any, original: Any) -> str:
    """A text of our making is marked as text, where a spreadsheet would run it as a formula."""
    text = value if type(value) is str else "" if value is None else cell_text(value)
    if text[:1] in _FORMULA_STARTS and _FORMULA.match(text) and text not in original:
        return f"'{text}"
    return text


def _cells(column: list[Any], originals: list[Any]) -> list[str]:
    starts = map(itemgetter(0), filter(None, column))
    if set(map(type, column)) == {str} and _FORMULA_STARTS.isdisjoint(starts):
        return column
    return list(map(_cell, column, originals))


def _quoted(column: Sequence[str]) -> Sequence[str]:
    if not any(map("".join(column).__contains__, f"{_SPECIAL} ")):
        return column
    special = _NEEDS_QUOTES.search
    return [
        '"' + c.replace('"', '""') + '"' if '"' in c or special(c) or c[:1] == " " else c
        for c in column
    ]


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
