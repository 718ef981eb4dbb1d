"""What an erasure or a subject export does not reach, and must therefore report."""

import re
from collections.abc import Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any, cast

from governance.containers.base import Unreadable
from governance.containers.json_blocks import TextBlock
from governance.containers.reading import read_document, read_parts
from governance.errors import StoreError
from governance.formats.catalog import Catalog
from governance.formats.facts import link_id
from governance.formats.jsontext import dumps
from governance.formats.records import RecordReader
from governance.locations import describe, storage_errors
from governance.retention.subjects import Person
from governance.sanitize.naming import name_cleaner
from governance.stores.base import SHORTEST_SEARCHED_ID, Store, key_of
from governance.stores.files.store import FolderStore
from governance.workspace import Workspace

if TYPE_CHECKING:
    from governance.stores.sql.store import SqlStore

NOT_SEARCHED = "other tenants have this id, so other fields were not searched for it"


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


def leftovers(
    workspace: Workspace, stores: Mapping[str, Store], user: str, placed: Set[str] | None = None
) -> Iterator[str]:
    """Each place that has the id, apart from the records under the `placed` keys."""
    show_name = name_cleaner(workspace.keys())
    for name, store in stores.items():
        try:
            if not isinstance(store, FolderStore):
                yield from cast("SqlStore", store).leftovers(user, placed)
            elif len(user) >= SHORTEST_SEARCHED_ID:
                for file, line in _first_lines(store, workspace.catalog, user, placed).items():
                    yield (
                        f"{name}/{show_name(file)}:{line} still has this id, in a field that does "
                        "not say whose the record is; if it does, name it as a `subject` or "
                        "`author` in a profile and run this again"
                    )
        except StoreError as error:
            yield f"{error}; it was not searched for this id"
        except storage_errors() as error:
            yield f"store {name}: {describe(error)}; it was not searched for this id"


def _first_lines(
    store: FolderStore, catalog: Catalog, user: str, placed: Set[str] | None
) -> dict[str, int]:
    """For each file in which a field has exactly this value."""
    whole, reader = re.compile(rb'"%s\\*"' % re.escape(dumps(user)[1:-1])), RecordReader(catalog)

    def has_it(document: Any) -> bool:
        if type(document) is Unreadable or not whole.search(dumps(document)):
            return False
        if not placed or isinstance(top := read_document(reader, document), Unreadable):
            return True
        others = (one for one in top.walk() if key_of(one.facts) not in placed)
        return any(whole.search(dumps(one.value)) for one in others)

    lines: dict[str, int] = {}
    for reading, block in read_parts(store.files(), catalog):
        if not block or (isinstance(block, TextBlock) and not whole.search(block.data)):
            continue
        for index, document in enumerate(block.documents()):
            if has_it(document):
                lines.setdefault(reading.file.name, block.line_of(index))
                break
    return lines
