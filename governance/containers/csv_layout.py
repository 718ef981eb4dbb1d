"""Works out from the start of a text whether it is a table, and how it is laid out."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from governance.containers.base import MAX_DOCUMENT_BYTES
from governance.containers.json_blocks import BOM
from governance.formats.catalog import Catalog

csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
_ROWS_COMPARED = 50
_NAME = re.compile(r"(?![\d\s.,:+-]+$)(?:[^\s\"!?=*`]{1,80}(?: |$)){1,5}")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    spaced: bool
    """A space follows each delimiter, and is no part of the cell."""
    columns: tuple[str, ...]
    """A name that is there twice has a space added, which selectors ignore."""
    start: int
    """Where the first row after the header starts."""
    newline: bytes
    bom: bool

    def reader(self, rows: Iterator[str] | Sequence[str]) -> Iterator[list[str]]:
        return csv.reader(rows, delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True)

    def cut(self, data: bytes) -> list[bytes]:
        return list(_rows(data, self.delimiter, self.spaced, ended=True))

    def end_of_rows(self, data: bytes, start: int) -> int:
        """Where the last whole row ends, given that one begins at `start`."""
        _, rows, after_open_quote = _patterns(self.delimiter, self.spaced)
        if line := data.rfind(b"\n", start, len(data) - len(data) // 32) + 1:
            # A row begins there or a quoted cell goes on. If it makes no odds, the rest is spared.
            end = rows.match(data, line).end()  # type: ignore[union-attr]
            other = after_open_quote.match(data, line)
            if (other and other.end() == end) or b'"' not in data:
                return end
        return rows.match(data, start).end()  # type: ignore[union-attr]


class _Patterns(NamedTuple):
    row: re.Pattern[bytes]
    rows: re.Pattern[bytes]
    after_open_quote: re.Pattern[bytes]
    """The rest of a row from within a quoted cell, and any rows after it."""


@cache
def _patterns(delimiter: str, spaced: bool) -> _Patterns:
    between = re.escape(delimiter.encode())
    closing, bare = rb'[^"]*+(?:""[^"]*+)*+"', rb"[^%s\r\n]*+" % between
    cell = rb'%s(?:"%s|(?!"))%s' % (b" *+" * spaced, closing, bare)
    rest = rb"(?:%s%s)*+(?:\r*+\n|\r++(?!\Z))" % (between, cell)
    rows = rb"(?>%s%s)*" % (cell, rest)
    return _Patterns(*map(re.compile, (cell + rest, rows, closing + bare + rest + rows)))


def _rows(data: bytes, delimiter: str, spaced: bool, ended: bool) -> Iterator[bytes]:
    """The text of each whole row. If the data has `ended`, what is left is the last one."""
    match, position = _patterns(delimiter, spaced).row.match, 0
    while found := match(data, position):
        yield found[0]
        position = found.end()
    if ended and position < len(data):
        yield data[position:]


def find_layout(head: bytes, ended: bool, catalog: Catalog) -> Layout | None:
    """The header is the row in which a profile knows most names, or else the first that fits."""
    best: tuple[int, int] = (0, 0)
    layout = None
    text = head.removeprefix(BOM)
    for delimiter in _DELIMITERS:
        texts = list(islice(_rows(text, delimiter, True, ended), _ROWS_COMPARED))
        rows = [_cells(row, delimiter) for row in texts]
        for index, names in enumerate(rows[:_ROWS_ABOVE_HEADER]):
            spaced = texts[index].count(f"{delimiter} ".encode()) >= len(names) - 1
            below = [row for row in rows[index + 1 :] if any(row)]
            first = not any(map(any, rows[:index]))
            if not (known := _known_names(names, below, first, catalog)) and (
                spaced or delimiter == "|" or not _looks_like_header(names, below)
            ):
                continue
            if (known, len(names)) > best:
                best = known, len(names)
                start = len(head) - len(text) + sum(map(len, texts[: index + 1]))
                newline = b"\r\n" if texts[index].endswith(b"\r\n") else b"\n"
                layout = Layout(delimiter, spaced, _distinct(names), start, newline, text != head)
            if all(names) and _looks_like_header(names, below):
                break  # what follows is data, even if it has such words as "prompt" in it
    return layout


def _cells(row: bytes, delimiter: str) -> list[str]:
    lines = [row.decode(errors="replace")]
    try:
        return [
            c.strip() for c in next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        ]
    except csv.Error:
        return lines


def _known_names(names: list[str], below: list[list[str]], first: bool, catalog: Catalog) -> int:
    """A sentence may hold such a word between commas, so the rows below must bear it out."""
    if len(names) < 2 or not catalog.top.possible(names):
        return 0
    known = sum(map(catalog.top.looks_at, names))
    return known if (first and known > 1) or _share_as_wide(names, below) >= 0.5 else 0


def _looks_like_header(names: list[str], below: list[list[str]]) -> bool:
    filled = [name for name in names if name]
    return (
        len(set(filled)) >= max(2, len(names) - 1)
        and all(map(_NAME.fullmatch, filled))
        and bool(below)
        and _share_as_wide(names, below) >= 0.9
    )


def _share_as_wide(names: list[str], rows: list[list[str]]) -> float:
    wide = [len(row) >= len(names) and not any(row[len(names) :]) for row in rows]
    return sum(wide) / len(wide) if wide else 1


def _distinct(names: list[str]) -> tuple[str, ...]:
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += " "
        taken[name] = None
    return tuple(taken)
