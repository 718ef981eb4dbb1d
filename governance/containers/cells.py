"""What the containers made of rows and columns share."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from governance.containers.base import OMIT, Edit
from governance.containers.json_syntax import edited_value
from governance.formats.jsontext import NOT_JSON, TooDeep, dumps, open_string

Row = dict[str, Any]


def open_cells(row: Row, columns: Set[str]) -> Row:
    """Parse the JSON in these columns, so that the records in it have addresses."""
    for column in columns:
        try:
            if type(row[column]) is str and (inner := open_string(row[column])) is not NOT_JSON:
                row[column] = inner
        except TooDeep:
            continue  # whoever reads the record meets it again, and reports it
    return row


def cell_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value).decode()


def changed_cells(row: Row, edit: Edit) -> Row:
    """The new values of the cells that an edit reaches. One that is removed is left empty."""
    new = edited_value(row, edit)
    return {
        str(address[0]): new.get(address[0]) for address in (*edit.remove, *edit.replace) if address
    } or {column: new.get(column) for column in row}


def rows_left(documents: Iterable[Any]) -> list[Row]:
    return [document for document in documents if document is not OMIT]


def columns_of(
    rows: Iterable[Mapping[str, Any] | Sequence[str]], order: Sequence[str]
) -> list[str]:
    """The keys of these rows: those in `order` as they are there, and then any new ones."""
    used = dict.fromkeys(key for keys in dict.fromkeys(map(tuple, rows)) for key in keys)
    return list(dict.fromkeys([*(name for name in order if name in used), *used]))
