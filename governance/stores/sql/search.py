"""Looks for a user's id in every table, mapped or not."""

import json
import re
from collections.abc import Collection, Iterator

import sqlalchemy as sa

from governance.errors import Busy, StoreError
from governance.stores.base import is_telling
from governance.stores.sql.catalog import TableInfo
from governance.stores.sql.database import Database, Query, Test
from governance.stores.sql.proposal.columns import AUTHOR
from governance.stores.sql.proposal.samples import snake
from governance.stores.sql.tables import Selection, Table

_ABOUT_A_USER = re.compile(rf"(.*_)?({'|'.join(AUTHOR)}|owner(_id)?)")


def leftovers(
    db: Database, user: str, ignored: Collection[str], mapped: Collection[Table], placed: Selection
) -> Iterator[str]:
    """In the `mapped` tables, it passes over the `placed` rows and the user's own sessions."""
    sources = {table.name: _unplaced(table, user, placed) for table in mapped}
    with db.reading():
        tables = db.catalog().tables
    for table, info in tables.items():
        try:
            whole = sa.select().select_from(sa.table(sa.quoted_name(table, True)))
            columns = _columns_with(db, table, info, user, sources.get(table, whole))
        except (Busy, StoreError):
            if table not in ignored:
                yield (
                    f"{db.label}: table {table} is locked or not readable, so it was not searched "
                    "for this id; run this again once it is readable, or list it under `ignore`"
                )
            continue
        for column in columns:
            yield (
                f"{db.label}: {table}.{column} still has this id; "
                "map it as a `user` or `author` and run this again, or see to those rows yourself"
            )


def _unplaced(table: Table, user: str, placed: Selection) -> Query:
    if table.mapping.kind == "sessions":
        owners = (sa.cast(table.id(one), sa.Text) == user for one in table.mapping.user)
        is_placed = sa.or_(sa.false(), *owners)
    else:
        is_placed = table.within(placed)
    return sa.select().select_from(table.sql).where(sa.case((is_placed, 1), else_=0) == 0)


def _columns_with(db: Database, table: str, info: TableInfo, user: str, rows: Query) -> list[str]:
    """A number or a short id may be anything, so it counts only in a column named for users."""
    names = [
        name
        for name, column in info.columns.items()
        if column.family != "time"
        if is_telling(user)
        or _ABOUT_A_USER.fullmatch(snake(name))
        or _is_their_key(table, name, info)
    ]
    if not names:
        return []
    found = (sa.func.count(sa.case((_has(name, user), 1))) for name in names)
    with db.reading():
        counts = db.run(rows.add_columns(*found)).one()
    return [name for name, count in zip(names, counts, strict=True) if count]


def _is_their_key(table: str, column: str, info: TableInfo) -> bool:
    """As in `users.id`."""
    singular = f"{snake(table).removesuffix('s')}_id"
    return info.primary_key == (column,) and bool(_ABOUT_A_USER.fullmatch(singular))


def _has(column: str, user: str) -> Test:
    """As the whole value, or as a whole string in JSON. LIKE would ignore case in SQLite."""
    text = sa.cast(sa.column(sa.quoted_name(column, True)), sa.Text)
    spellings = {json.dumps(user), json.dumps(user, ensure_ascii=False)}
    return sa.or_(text == user, *(sa.func.replace(text, one, "") != text for one in spellings))
