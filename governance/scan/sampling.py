"""Picks documents to draft a profile from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from governance.containers.reading import read_parts
from governance.formats.catalog import Catalog, is_manifest
from governance.formats.jsontext import TooDeep, open_string
from governance.formats.records import identify
from governance.locations import InputFile

_BYTES_READ = 64 * 2**20
_OF_A_RARE_SHAPE = 20


def unrecognised_documents(
    files: Sequence[InputFile], catalog: Catalog, limit: int = 2000, *, fallbacks: bool = True
) -> list[dict[str, Any]]:
    """About `limit` objects that no profile recognises, from the start of each file.

    Past its share, a file still gives objects with new keys, since feedback is rare and comes late.
    Without `fallbacks`, what only a fallback profile recognises counts as unrecognised.
    """
    sample: list[dict[str, Any]] = []
    shapes: Counter[tuple[str, ...]] = Counter()
    for file in files:
        share = len(sample) + limit // len(files)
        for document in _first_objects(file, catalog, _BYTES_READ // len(files)):
            kind = identify(catalog.top, document)
            if (kind and (fallbacks or not kind.profile.fallback)) or is_manifest(document):
                continue
            shape = tuple(key for key, value in document.items() if value not in (None, ""))
            is_rare = shapes[shape] < _OF_A_RARE_SHAPE and len(sample) < 2 * limit
            if len(sample) < share or is_rare:
                shapes[shape] += 1
                sample.append(document)
    return sample


def objects_in(document: Any, catalog: Catalog | None = None) -> Iterator[dict[str, Any]]:
    """The document itself, or what it lists, even as JSON in a string.

    A list that the catalog knows as one record, a header with a body, is not taken apart.
    """
    if type(document) is dict:
        yield document
    elif type(document) is list and not (catalog and identify(catalog.top, document)):
        for item in document:
            yield from objects_in(item, catalog)
    elif type(document) is str:
        yield from objects_in(open_string(document), catalog)


def _first_objects(file: InputFile, catalog: Catalog, budget: int) -> Iterator[dict[str, Any]]:
    for _, block in read_parts([file], catalog):
        if block is None or budget < 0:
            return
        budget -= block.size
        for document in block.documents():
            try:
                yield from objects_in(document, catalog)
            except (TooDeep, RecursionError):
                continue
