"""Tables within text, in Markdown or CSV, where only the header says what a column holds."""

import re
from collections.abc import Iterator

from governance.detect.assignments import if_plausible
from governance.detect.keys import kind_of_key
from governance.detect.scanner import Match, Pattern
from governance.detect.span import Span
from governance.detect.written_keys import WrittenKey

_LONGEST_HEADER = 500
_ROW = re.compile(r"\r?\n([^\r\n]*)")
_CELLS = {
    delimiter: re.compile(rf'{escaped} *+("[^"]*"|[^{escaped}]*)')
    for delimiter, escaped in (("|", r"\|"), (",", ","), ("\t", r"\t"))
}
_CSV_HEADER = re.compile(r'"?\w[\w .-]{0,40}"?(?:[,\t]"?\w[\w .-]{0,40}"?)+')
_PADDING = " \"'`*"
_USUAL_COLUMNS = (
    "(?i:name|dob|birth|birth_?date|birthday|password|ssn|phone|mobile|address|passport|number"
    "|user_?id|customer_?id|key)"
)


def _cells(line: str, delimiter: str) -> list[tuple[int, int]]:
    """Where the text of each cell lies, without its padding and quotes."""
    cells = []
    for cell in _CELLS[delimiter].finditer(f"{delimiter}{line}"):
        start = cell.end(1) - len(cell[1].lstrip(_PADDING)) - 1
        cells.append((start, start + len(cell[1].strip(_PADDING))))
    return cells


def _telling_columns(header: str, delimiter: str) -> dict[int, WrittenKey]:
    names = (header[start:end] for start, end in _cells(header, delimiter))
    return {
        column: WrittenKey(name, kind, delimiter, False, False, False)
        for column, name in enumerate(names)
        if (kind := kind_of_key(name)) and kind != "IP_ADDRESS"  # whose own pattern knows them all
    }


def _in_columns(text: str, header: str, delimiter: str, position: int) -> Iterator[Span]:
    """From the line break at `position`, up to a row of another width or the next header."""
    keys, width = _telling_columns(header, delimiter), len(_cells(header, delimiter))
    while keys and (row := _ROW.match(text, position)):
        cells, (offset, position) = _cells(row[1], delimiter), row.span(1)
        if len(cells) != width or row[1] == header:
            return
        found: list[Span] = []
        for column, key in keys.items():
            found += if_plausible(key, text, offset + cells[column][0], offset + cells[column][1])
        if not found and _telling_columns(row[1], delimiter):
            return
        yield from found


def _line_before(text: str, end: int) -> str:
    return text[max(end - _LONGEST_HEADER, 0) : end].removesuffix("\r").rpartition("\n")[2]


def _confirm_markdown(rule: Match) -> Iterator[Span]:
    header = _line_before(rule.string, rule.start("all"))
    return _in_columns(rule.string, header, "|", rule.end())


def _confirm_csv(rest_of_header: Match) -> Iterator[Span]:
    text, end = rest_of_header.string, rest_of_header.end()
    if _CSV_HEADER.fullmatch(header := _line_before(text, end)):
        yield from _in_columns(text, header, "\t" if "\t" in header else ",", end)


PATTERNS = [
    Pattern(r"\n[ |:]{0,4}--+[ :]{0,2}\|", r"\n[ |:]{0,4}--[ |:-]*", _confirm_markdown, reach=80),
    Pattern(
        rf'{_USUAL_COLUMNS}"?[,\t]["\w]|[,\t]"?[\w ]{{0,12}}{_USUAL_COLUMNS}"?\r?\n',
        r"[^\r\n]{1,500}",
        _confirm_csv,
        reach=3,
    ),
]
