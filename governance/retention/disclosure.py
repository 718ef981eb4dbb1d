"""Gathers a person's own records, without other people's ids or the operator's secrets."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from governance.containers.base import OMIT, Unreadable
from governance.containers.reading import read_parts
from governance.detect.detector import Detector
from governance.formats.catalog import Catalog
from governance.formats.classes import FIELD_CLASSES
from governance.formats.facts import Facts
from governance.formats.records import Record, RecordReader
from governance.sanitize.actions import REDACTED, Keys
from governance.sanitize.built_in_roles import built_in_scrubber
from governance.sanitize.known import Evidence, Known
from governance.sanitize.places import Places, leaves
from governance.sanitize.rewriter import Rewriter
from governance.sanitize.scrubber import Scrubber
from governance.stores.base import Store, key_of
from governance.stores.files.store import FolderStore

_FIELDS: dict[Any, str] = {
    **dict.fromkeys(FIELD_CLASSES, "scrub"),
    **dict.fromkeys(("operational", "time", "trace", "session"), "keep"),
    **dict.fromkeys(("system_prompt", "secret", "media"), "drop"),
}
_FINDINGS = {
    "default": "redact",
    "PERSON": "keep",
    "STREET_ADDRESS": "keep",
    "DATE_OF_BIRTH": "keep",
}


@dataclass
class Stored:
    key: str
    store: str
    record: Record


def stored_records(
    stores: Mapping[str, Store], keys: Set[str], catalog: Catalog
) -> Iterator[Stored]:
    reader = RecordReader(catalog)
    for name, store in stores.items():
        if isinstance(store, FolderStore):
            for _, block in read_parts(store.surveyed(keys), catalog):
                for document in block.documents() if block else ():
                    for record in _records(reader, document):
                        if record.type and (key := key_of(record.facts) or "") in keys:
                            yield Stored(key, name, record)
        else:
            for key, _, row in store.documents(keys):  # type: ignore[attr-defined]
                # A row that names no trace was asked for under one of the keys that are no trace's.
                key = key or min(keys)
                yield from (Stored(key, name, record) for record in _row(reader, row, catalog))


def _records(reader: RecordReader, document: Any) -> list[Record]:
    try:
        return [] if type(document) is Unreadable else list(reader.read(document).walk())
    except ValueError:
        return []


def _row(reader: RecordReader, row: dict[str, Any], catalog: Catalog) -> list[Record]:
    """A column that holds a vendor's whole record is classified better than the row round it."""
    for document in (*(value for value in row.values() if isinstance(value, dict | str)), row):
        records = _records(reader, document)
        if records and all(
            r.type and (document is row or not r.type.profile.fallback) for r in records
        ):
            return records
    return [Record(catalog.unknown, row, (), Facts(), [])]


class Discloser:
    """What the person typed themselves stays, unless it is a secret or another user's id."""

    def __init__(self, user: str, others: Set[str], records: list[Record], keys: Keys) -> None:
        places = Places()
        typed = [
            leaf.value
            for record in records
            if record.type
            for leaf in leaves(places.root(record.type), record.value)
            if leaf.place.stated == "prompt" and isinstance(leaf.value, str)
        ]
        own = {
            text[span.start : span.end]
            for text, spans in zip(typed, Detector().find_identifiers(typed), strict=True)
            for span in spans or ()
            if span.type != "SECRET"
        }
        allowed = sorted({user, *own} - others)
        settings = {"findings": _FINDINGS, "detect": {"allow": allowed}}
        scrubber = built_in_scrubber(_FIELDS, keys, _Redacting, **settings)
        scrubber.known = Known(dict.fromkeys(others, (Evidence.ID, "user")))
        self._rewriter = Rewriter(scrubber, lambda held, _: OMIT)

    def disclose(self, record: Record) -> Any:
        assert record.type
        return self._rewriter.rewrite(record.type, record.value)


class _Redacting(Scrubber):
    """Even a pseudonym would let the person follow someone else from one record to the next."""

    def _replace(self, type: str, value: str, written: str) -> str:
        return written if self._action(type) == "keep" else REDACTED
