"""A trace id such as `17` may be a counter's, and so join records that have nothing in common."""

from collections.abc import Iterable, Iterator

from governance.formats.facts import Facts
from governance.formats.traces import Trace

_SHORTEST_UNIQUE_ID = 12
_DAY = 24 * 3600


def days_of(id: str, trace: Trace) -> list[int]:
    """The first and last day of a trace with a short id, by which to know it from its namesakes."""
    if len(id) >= _SHORTEST_UNIQUE_ID or not trace.steps:
        return []
    if trace.oldest > trace.newest:
        return [0]
    return [int(time // _DAY) for time in (trace.oldest, trace.newest)]


class ShortIds:
    def __init__(self) -> None:
        self._parts: dict[tuple[str, str, bool], Trace] = {}
        """The steps under each such id, by store and by whether they name a user."""

    def watch(self, store: str, facts: Iterable[Facts]) -> Iterator[Facts]:
        for one in facts:
            if one.trace and len(one.trace) < _SHORTEST_UNIQUE_ID and not one.remark:
                self._parts.setdefault((one.trace, store, bool(one.subjects)), Trace()).add(one)
            yield one

    def loosely_joined(self) -> set[str]:
        """Those with a step that names no user, in another store or on another day than theirs."""
        with_user = {id for id, _, names_user in self._parts if names_user}
        return {
            id
            for (id, store, names_user), part in self._parts.items()
            if id in with_user and not names_user
            if not _is_near(part, self._parts.get((id, store, True)))
        }


def _is_near(part: Trace, named: Trace | None) -> bool:
    if not named:
        return False
    if named.oldest > named.newest:  # no time to compare with
        return True
    return named.oldest - _DAY <= part.oldest and part.newest <= named.newest + _DAY
