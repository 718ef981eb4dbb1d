"""Taking a person's name and words out of feedback that stays."""

import secrets
from collections.abc import Collection

import sqlalchemy as sa

from governance.errors import StoreError
from governance.stores.sql.database import Expression, RawId
from governance.stores.sql.fields import FieldPath
from governance.stores.sql.reading import Reader
from governance.stores.sql.tables import Selection, Table


def anonymize(reader: Reader, selection: Selection, authors: Collection[str]) -> int:
    """Clear the author and text of the selected rows that `authors` wrote, and count them."""
    table, mapping = reader.table, reader.table.mapping
    cleared: dict[str, Expression] = {}
    for text in mapping.author + mapping.text:
        path = FieldPath.parse(text)
        name = path.pointer or path.column
        if path.keys and not path.pointer:
            document = cleared.get(name, table.sql.c[name])
            cleared[name] = table.db.without(document, path.keys)
        else:
            cleared[name] = _nothing(table, name, distinct=text in mapping.author)
    # An id is compared as text, and SQLite may hold it as a number.
    ids: list[RawId] = [*authors, *(int(author) for author in authors if _is_number(author))]
    theirs = sa.or_(*(table.among(text, ids) for text in mapping.author))
    update = table.sql.update().where(table.within(selection), reader.has_signal, theirs)
    return table.db.run(update.values(cleared)).rowcount


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 19 and str(int(text)) == text


def _nothing(table: Table, name: str, *, distinct: bool) -> Expression:
    column = table.info.columns[name]
    if column.nullable:
        return sa.null()
    if column.family == "json":
        return sa.literal_column("'{}'")
    if column.family == "text":
        # One vote for each author is a common constraint, which two blank authors would break.
        return sa.literal(f"erased-{secrets.token_hex(6)}" if distinct else "")
    raise StoreError(
        f"{table.db.label}: {table.name}.{name} is NOT NULL and not text, so an author cannot be"
        " erased from it; let it take NULL"
    )
