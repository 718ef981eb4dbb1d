"""Traces in SQLite and PostgreSQL tables."""


def session_row_key(session: str) -> str:
    """Among the keys that a sweep spares, it keeps a session's row when its last record goes."""
    return f"\0session row:{session}"
