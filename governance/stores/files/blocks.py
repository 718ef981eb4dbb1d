"""The work on one block of a stored file, which workers do: read its facts, or edit it."""

import re
from array import array
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from itertools import chain, compress, count, repeat
from typing import Any

from xxhash import xxh3_64_intdigest

from governance.containers.base import REMOVE, Block, Edit, Unreadable
from governance.containers.csv_rows import CsvBlock
from governance.containers.json_blocks import ItemsBlock, TextBlock
from governance.containers.reading import read_document
from governance.formats.catalog import Catalog, is_manifest
from governance.formats.facts import Facts, link_id
from governance.formats.jsontext import dumps
from governance.formats.records import Address, Record, RecordReader
from governance.formats.steps import StepReader, Steps
from governance.formats.traces import condense
from governance.stores.base import key_of
from governance.stores.files import skeletons
from governance.stores.files.block_survey import KEPT, MIXED, UNREADABLE, Survey
from governance.stores.files.skeletons import stored_key

Anonymize = Callable[[Record, Set[str]], Any]
"""Gives a record's value without these authors and their words."""

_UNSEEN = -3
_JSON = (TextBlock, ItemsBlock)

_POSSIBLE_IDS = [
    re.compile(pattern)
    for pattern in (
        rb'(?<=")[^"\\]{1,200}(?=["\\])',
        rb"[\w+/.:@-]{2,200}=*",
        rb'[^\s,;:"{}\[\]]{1,200}',
        rb"[\w-]{2,200}",
    )
]


@dataclass
class BlockJob:
    catalog: Catalog
    zone: tzinfo | None
    anonymize: Anonymize | None

    @cached_property
    def _reader(self) -> RecordReader:
        return RecordReader(self.catalog, self.zone)

    @cached_property
    def _steps(self) -> StepReader:
        return StepReader(self.catalog, self._reader)

    def survey(self, block: Block, keep_shell: bool) -> Survey:
        steps, sizes = self._plain_steps(block), block.sizes()
        survey = Survey(owners=array("i", [_UNSEEN]) * len(sizes), certain=bool(steps))
        owners, positions, found = survey.owners, dict[str, int](), list[Facts]()
        for facts, indexes in steps:
            owner = positions.setdefault(facts.trace or "", len(positions))
            for index in indexes:
                owners[index] = owner
                facts.size += sizes[index]
            found.append(facts)
        holders = {}
        for index, document in enumerate(block.documents() if _UNSEEN in owners else ()):
            if owners[index] != _UNSEEN:
                continue
            top, size = read_document(self._reader, document), sizes[index]
            keys = self._survey_document(block, index, size, top, survey, found)
            named = {key for key in keys if key}
            if named and isinstance(top, Record) and top.held:
                holders[index] = skeletons.bones_of(top)
            for key in named:
                positions.setdefault(key, len(positions))
            if len(keys) == len(named) == 1 and not (keep_shell and _is_shell(block, top)):
                owners[index] = positions[named.pop()]
            else:
                owners[index] = MIXED if named else KEPT
                survey.mixed |= named
        survey.keys, survey.records = list(positions), sum(facts.records for facts in found)
        survey.recognised |= bool(found)
        survey.facts, survey.checksum = condense(found), xxh3_64_intdigest(block.content())
        survey.skeletons = skeletons.pack(holders)
        if isinstance(block, TextBlock | CsvBlock):
            _note_layout(block, survey)
        return survey

    def _plain_steps(self, block: Block) -> list[Steps]:
        skimmer = self._steps.skimmer
        if skimmer and isinstance(block, _JSON) and (rows := block.skim(skimmer.decode)):
            return self._steps.fold(skimmer.kind, rows)
        return self._steps.read(block.documents())

    def _survey_document(
        self,
        block: Block,
        index: int,
        size: int,
        top: Record | Unreadable,
        survey: Survey,
        found: list[Facts],
    ) -> set[str | None]:
        def doubt(cause: str, text: bytes = b"", key: str | None = None) -> None:
            number, line = survey.doubts.get((cause, key)) or (0, block.line_of(index))
            survey.doubts[cause, key] = number + 1, line
            survey.mentioned |= possible_ids(text)

        if isinstance(top, Unreadable):
            doubt(UNREADABLE, top.text)
            survey.unreadable = survey.unreadable or top.cause
            return {None}
        if (top.carrier and (top.type or not top.held)) or is_manifest(top.value):
            survey.recognised = True
            if not top.held:
                return {None}
        records, keys = list(top.walk()), set[str | None]()
        survey.nested |= len(records) > 1
        for record in records:
            facts = record.facts
            keys.add(stored_key(record))
            if record.type is None:
                doubt("of an unknown format", dumps(record.value))
                continue
            survey.certain |= not record.type.spec.tentative
            facts.size = size // len(records)
            found.append(facts)
            if not facts.key:
                doubt("without a trace id", key=key_of(facts))
            elif not facts.time and not facts.remark:
                doubt("without a readable time", key=facts.key)
        return keys

    def edit(
        self,
        block: Block,
        keys: Set[str],
        authors: Mapping[str, Set[str]],
        keep_shell: bool,
        seen: Survey,
    ) -> tuple[Any, int, int]:
        """The block for its writer, and how many records were removed and anonymized."""
        if not authors and seen.checksum == xxh3_64_intdigest(block.content()):
            return _cut_as_surveyed(block, keys, keep_shell, seen)
        edits, removed, anonymized = {}, 0, 0
        for index, document in enumerate(block.documents() if keys or authors else ()):
            if isinstance(top := read_document(self._reader, document), Unreadable):
                continue
            cut, records = _cuts(block, top, lambda one: stored_key(one) in keys, keep_shell)
            replace = self._anonymized(top, authors)
            if cut or replace:
                edits[index] = Edit(cut, replace)
                removed += records
                anonymized += len(replace)
        return block.edited(edits), removed, anonymized

    def _anonymized(self, top: Record, authors: Mapping[str, Set[str]]) -> dict[Address, Any]:
        new = {}
        for record in top.walk() if authors else ():
            erased = authors.get(key_of(record.facts) or "", frozenset())
            if self.anonymize and (theirs := erased & {*record.facts.authors}):
                new[record.address] = self.anonymize(record, theirs)
        return new


def _cut_as_surveyed(
    block: Block, keys: Set[str], keep_shell: bool, seen: Survey
) -> tuple[Any, int, int]:
    if isinstance(block, TextBlock):  # which spares parsing it
        block.spans = list(seen.spans_of(repeat(True)))
    holders = skeletons.unpack(seen.skeletons) if keys else {}
    whole = (index for index in compress(count(), seen.marks(keys)) if index not in holders)
    edits = dict.fromkeys(whole, REMOVE)
    removed = len(edits)
    for index, top in holders.items():
        cut, records = _cuts(block, top, lambda one: one.facts.trace in keys, keep_shell)
        if cut:
            edits[index] = Edit(cut)
            removed += records
    return block.edited(edits), removed, 0


def _cuts(
    block: Block, top: Record, goes: Callable[[Record], bool], keep_shell: bool
) -> tuple[list[Address], int]:
    """What to cut out of a document, and how many records go with that."""
    cut = top.removals(goes)
    if cut and cut[0] is top and keep_shell and _is_shell(block, top):
        cut = top.held
    return [record.address for record in cut], sum(1 for record in cut for _ in record.walk())


def possible_ids(text: bytes) -> set[str]:
    words = {word for pattern in _POSSIBLE_IDS for word in pattern.findall(text)}
    return {id for word in words if (id := link_id(word.decode(errors="replace")))}


def _is_shell(block: Block, top: Record | Unreadable) -> bool:
    """Whether the document is the file's one array or envelope, which stays even when emptied."""
    alone = isinstance(block, TextBlock) and block.whole_file and len(block.documents()) == 1
    return alone and isinstance(top, Record) and top.carrier


def _note_layout(block: TextBlock | CsvBlock, survey: Survey) -> None:
    survey.spans = array("I", chain.from_iterable(block.spans))
    survey.offset, survey.size = block.offset, block.size
    if isinstance(block, CsvBlock):
        return
    survey.whole_file, survey.padded = block.whole_file, block.has_padding
    documents = [] if block.data.endswith(b"\n") else block.documents()
    if documents and type(documents[-1]) is Unreadable:
        survey.unfinished = block.size - survey.spans[-2]
