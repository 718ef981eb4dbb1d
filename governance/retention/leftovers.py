"""What an erasure does not reach, and must therefore report."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, cast

from governance.formats.facts import link_id
from governance.retention.subjects import Person
from governance.stores.base import SHORTEST_SEARCHED_ID, Store
from governance.stores.files.store import FolderStore

if TYPE_CHECKING:
    from governance.stores.sql.store import SqlStore


def out_of_reach(stores: Mapping[str, Store], person: Person) -> Iterator[str]:
    """What is known before anything is deleted."""
    if person.shared:
        yield (
            f"{len(person.shared):,} of their traces name someone else too, and are kept; "
            "add --include-shared to erase those whole"
        )
    yield from person.doubts("kept")
    ids = set(map(link_id, person.ids))
    for name, store in stores.items():
        if isinstance(store, FolderStore) and not store.mentioned.isdisjoint(ids):
            yield (
                f"store {name}: a record that cannot be read names this user; "
                "`governance sweep` says where"
            )


def leftovers(stores: Mapping[str, Store], user: str) -> Iterator[str]:
    """Each place that has the id once all that is known to be theirs is gone."""
    for store in stores.values():
        if not isinstance(store, FolderStore):
            yield from cast("SqlStore", store).leftovers(user)
        elif len(user) >= SHORTEST_SEARCHED_ID:
            for place in store.places_of(user):
                yield (
                    f"{place} still has this id, in a field that does not say whose the record is; "
                    "if it does, name it as a `subject` or `author` in a profile and erase again"
                )
