"""Records that name no user. Their session may hint at whose they are, but never proves it."""

from collections.abc import Callable, Iterable, Iterator

from governance.formats.facts import session_key
from governance.formats.traces import Trace
from governance.retention.plan import Inventory


def nameless_in_sessions(
    inventory: Inventory,
    named: Iterable[tuple[str, Trace]],
    is_theirs: Callable[[str, Trace], bool],
) -> Iterator[tuple[str, Trace]]:
    """Those that lie in sessions in which, within their tenant, only one person is named."""
    voices: dict[str, set[tuple[tuple[str, ...], bool]]] = {}
    for key, trace in named:
        for session in trace.sessions if trace.subjects else ():
            voices.setdefault(session, set()).add((tuple(trace.tenants), is_theirs(key, trace)))

    def has_only_them(session: str, trace: Trace) -> bool:
        heard = voices.get(session, ())
        return {theirs for tenants, theirs in heard if may_be_in(tenants, trace)} == {True}

    for key, trace in _nameless(inventory):
        if all(has_only_them(session, trace) for session in trace.sessions):
            yield key, trace


def may_be_in(tenants: tuple[str, ...], trace: Trace) -> bool:
    return not tenants or set(tenants).issuperset(trace.tenants)


def _nameless(inventory: Inventory) -> Iterator[tuple[str, Trace]]:
    """Traces, records outside any trace, and remarks on sessions that have no traces."""
    return (
        (key, trace)
        for key, trace in inventory.entries()
        if trace.sessions and not trace.subjects and key not in inventory.index.owners
        if trace.steps or key == session_key(trace.sessions[0])
    )
