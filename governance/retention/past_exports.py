"""The exports that held a person, and which of them an erasure reaches, being in a store."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from governance.formats.times import iso_time
from governance.locations import comparable
from governance.state import Export, State
from governance.stores.base import Store
from governance.stores.files.store import FolderStore


@dataclass(frozen=True)
class PastExport:
    id: str
    created: str
    recipient: str | None
    role: str
    output: str | None
    deleted: bool
    """Its recipient has confirmed that the whole copy is gone."""
    erased_in: str | None
    """The store in which this run erases them from it. What was sent on is out of reach."""


def exports_holding(state: State, ids: Set[str]) -> list[Export]:
    found = {
        export.id: export
        for id in ids
        for export in state.exports.holding(state.keys.fingerprint("user", id))
    }
    return sorted(found.values(), key=lambda export: export.time)


def past_exports(
    exports: Iterable[Export], stores: Mapping[str, Store], erased: Set[str], kept: Set[str]
) -> list[PastExport]:
    """`erased` and `kept` are the keys of what is theirs."""
    changed, unfinished = _files_with(erased, stores), _files_with(kept, stores)

    def erased_in(export: Export) -> str | None:
        output = comparable(export.output)
        if any(file.startswith(output) for file in unfinished):
            return None
        return next((store for file, store in changed.items() if file.startswith(output)), None)

    return [
        PastExport(
            export.id,
            iso_time(export.time),
            export.recipient,
            export.role,
            export.output,
            bool(export.deleted),
            erased_in(export),
        )
        for export in exports
    ]


def _files_with(keys: Set[str], stores: Mapping[str, Store]) -> dict[str, str]:
    """Each file that held one of these keys when it was read, and its store."""
    return {
        comparable(file.location): name
        for name, store in stores.items()
        if isinstance(store, FolderStore)
        for file in store.surveyed(keys)
    }
