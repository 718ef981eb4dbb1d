"""The matrix as a spreadsheet and as a page. In both, a field's name stays text."""

import base64
import csv
import hashlib
import io
import time
from collections import Counter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from governance.access.matrix import Cell, Matrix
from governance.formats.times import iso_time

_PAGE = Path(__file__).with_name("page")
_MEANINGS = {
    "keep": "shown as logged; if cleaned, without e-mail addresses, phones, cards, keys and ids",
    "scrub": "shown, with the personal data that is found in it replaced",
    "coarsen": "a time, rounded down",
    "mask": "starred out, but for the last four characters of a long value",
    "pseudonymize": "replaced by a stable pseudonym",
    "encrypt": "replaced by a token that only a role with Reveal can open",
    "redact": "replaced by a placeholder",
    "drop": "left out",
}


def in_words(cell: Cell) -> str:
    labels: Counter[str] = Counter()
    for outcome, count in cell.items():
        labels[outcome.label] += count
    if len(labels) == 1:
        return next(iter(labels))
    return ", ".join(f"{label} ({count:,})" for label, count in labels.most_common())


def to_csv(matrix: Matrix) -> str:
    """A row for each class and then for each path, with two columns for each reader."""
    names = [column.name for column in matrix.columns]
    table = [["format", "path", "class", "count", *names, *(f"{name} rule" for name in names)]]
    for row in (*matrix.classes, *matrix.paths):
        rules = ["; ".join(dict.fromkeys(one.rule.cited for one in cell)) for cell in row.cells]
        count = str(row.count) if row.path else ""
        table.append(
            [row.format, row.path, row.field_class, count, *map(in_words, row.cells), *rules]
        )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in table)
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_html(matrix: Matrix, now: float | None = None) -> str:
    """One file that loads nothing, and may run no script but its own."""
    script, style = ((_PAGE / name).read_text("utf-8") for name in ("filter.js", "style.css"))
    templates = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("matrix.html").render(
        matrix=matrix,
        made=iso_time(time.time() if now is None else now),
        meanings=_MEANINGS,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )
