"""From a URL to a database."""

from pathlib import Path

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.stores.sql.database import Database
from governance.stores.sql.postgres import Postgres
from governance.stores.sql.sqlite import Sqlite


def parse_url(label: str, url: str) -> sa.URL:
    try:
        return sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):  # its message may quote the password
        raise GovernanceError(f"{label}: the URL is malformed") from None


def open_database(label: str, url: str, base: Path, *, vacuum: bool = True) -> Database:
    """Connects on first use. `label` starts each message."""
    parsed = parse_url(label, url)
    if parsed.get_backend_name() == "sqlite" and parsed.database:
        return Sqlite(label, (base / Path(parsed.database).expanduser()).resolve(), vacuum=vacuum)
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(label, parsed, vacuum=vacuum)
    raise GovernanceError(f"{label}: the URL must be sqlite:///FILE or postgresql://HOST/DATABASE")
