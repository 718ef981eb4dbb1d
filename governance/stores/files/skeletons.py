"""Where the records within a document lie, so that cutting them out takes no second reading."""

import pickle
import zlib
from collections.abc import Mapping
from typing import Any

from governance.formats.facts import Facts
from governance.formats.records import Address, Record
from governance.stores.base import key_of

_Bones = tuple[str | None, Address, bool, bool, list[Any]]


def stored_key(record: Record) -> str | None:
    """Under which a record may be deleted. One of an unknown format never is."""
    return key_of(record.facts) if record.type else None


def bones_of(record: Record) -> _Bones:
    held = list(map(bones_of, record.held)) if record.held else record.held
    return stored_key(record), record.address, record.carrier, record.enclosed, held


def pack(documents: Mapping[int, _Bones]) -> bytes:
    """A few bytes for each record, since a sweep keeps those of all its files."""
    return zlib.compress(pickle.dumps(documents), 1) if documents else b""


def unpack(packed: bytes) -> dict[int, Record]:
    """Records with no type or value, whose one fact is their `stored_key`, as the trace."""
    documents = pickle.loads(zlib.decompress(packed)) if packed else {}
    return {index: _skeleton(bones) for index, bones in documents.items()}


def _skeleton(bones: _Bones) -> Record:
    key, address, carrier, enclosed, held = bones
    return Record(None, None, address, Facts(key), list(map(_skeleton, held)), carrier, enclosed)
