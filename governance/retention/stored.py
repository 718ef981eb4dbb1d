"""Reads the records under some keys back from the stores, whole."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from governance.containers.base import Unreadable
from governance.containers.reading import read_document, read_parts
from governance.formats.catalog import Catalog
from governance.formats.facts import Facts
from governance.formats.records import Record, RecordReader
from governance.stores.base import Store, key_of
from governance.stores.files.store import FolderStore

if TYPE_CHECKING:
    from governance.stores.sql.store import SqlStore


@dataclass
class Stored:
    key: str
    store: str
    record: Record
    facts: Facts
    """Whose it is. For a row, that is what its table's mapping says."""


def stored_records(
    stores: Mapping[str, Store], keys: Set[str], catalog: Catalog, reader_ids: Set[str]
) -> Iterator[Stored]:
    """A row comes without the text of feedback by anyone but the reader."""
    reader = RecordReader(catalog)
    for name, store in stores.items():
        if isinstance(store, FolderStore):
            for _, block in read_parts(store.surveyed(keys), catalog):
                for document in block.documents() if block else ():
                    for record in _records(reader, document):
                        if record.type and (key := key_of(record.facts) or "") in keys:
                            yield Stored(key, name, record, record.facts)
        else:
            for key, row in cast("SqlStore", store).rows(keys):
                if row.facts.authors and reader_ids.isdisjoint(row.facts.authors):
                    row.drop_feedback_text()
                records = _in_row(reader, row.value, catalog)
                for record in records:
                    is_nested = record is not records[0]
                    yield Stored(key, name, record, record.facts if is_nested else row.facts)


def _records(reader: RecordReader, document: Any) -> list[Record]:
    top = read_document(reader, document)
    return [] if isinstance(top, Unreadable) else list(top.walk())


def _in_row(reader: RecordReader, row: dict[str, Any], catalog: Catalog) -> list[Record]:
    """A column that holds a vendor's whole record is classified better than the row round it."""
    for cell in row.values():
        records = _records(reader, cell) if isinstance(cell, dict | str) else []
        if records and all(one.type and not one.type.profile.fallback for one in records):
            return records
    records = _records(reader, row)
    if records and all(one.type for one in records):
        return records
    return [Record(catalog.unknown, row, (), Facts(), [])]
