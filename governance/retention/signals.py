"""What applications and people do to keep traces: feedback, memory and legal holds."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from governance.config import config_path, require_config
from governance.locations import PathLike
from governance.retention.held_people import remember_spelling
from governance.sanitize.aliases import remember_pseudonyms
from governance.state import Hold, State
from governance.state.signals import Rating


def record_feedback(
    trace_id: str,
    rating: Rating,
    category: str | None = None,
    message: str | None = None,
    metadata: Mapping[str, object] | None = None,
    *,
    span: str | None = None,
    author: str | None = None,
    config: PathLike | None = None,
) -> None:
    """Attach feedback to a trace. Once this returns, no sweep deletes the trace for its age.

    Any thread or process may call it, while a sweep runs too.
    """
    _state(config).signals.add_feedback(trace_id, rating, span, category, message, metadata, author)


def record_memory(trace_id: str, *, config: PathLike | None = None) -> None:
    """Mark a whole run as saved for reuse, which keeps it as feedback does."""
    _state(config).signals.add_memory(trace_id)


def place_hold(
    reason: str,
    *,
    user: str | None = None,
    trace: str | None = None,
    session: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    config: PathLike | None = None,
) -> Hold:
    """Keep the traces that meet all the given criteria, in sanitized copies too."""
    found = require_config(config)
    state = found.open_state()
    for kind, id in (("user", user), ("session", session)):
        if id:
            remember_pseudonyms(state, kind, [id], found.recipients)
    if user:
        remember_spelling(state, str(user))
    return state.holds.add(
        reason,
        user=user,
        trace=trace,
        session=session,
        since=since.timestamp() if since else None,
        until=until.timestamp() if until else None,
    )


def _state(config: PathLike | None) -> State:
    path = config_path(config)
    if not path or not path.is_file():
        return require_config(config).open_state()
    return _opened(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _opened(config: Path, modified: int) -> State:
    """A web handler should not parse the config, or call KMS, on each request."""
    return require_config(config).open_state()
