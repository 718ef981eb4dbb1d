"""Surveys one block of documents. It is all that a worker needs, and it touches no file."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from governance.containers.base import Block, Unreadable
from governance.formats.catalog import Catalog, RecordType, is_manifest
from governance.formats.classes import CONTENT, class_of
from governance.formats.records import Record
from governance.policy import Policy
from governance.sanitize.batches import cause_of
from governance.sanitize.places import Leaf, Place, Places, leaves
from governance.scan.factless import FactlessReader
from governance.scan.findings import Examiner, Question, question_for, question_for_key
from governance.scan.keys import KeyCheck, personal_words
from governance.scan.survey import Field, Step, Survey

MOST_PROBLEMS = 1000
KEYS = "(keys)"
"""The path under which findings in keys are counted."""

_SUBTREES = (*CONTENT, "media", "secret")


@dataclass(slots=True)
class _Column:
    """The values of one field in one block."""

    field: Field
    values: int = 0
    asked: list[tuple[int, Question]] = dataclasses.field(default_factory=list)
    """Each question about them, with the index of its document."""


_Columns = dict[object, _Column]


@dataclass
class Surveyor:
    policy: Policy
    catalog: Catalog

    def survey(self, block: Block) -> Survey:
        survey = Survey()
        problems: dict[int, str] = {}
        # Kept for one block only, so that a path is the same whichever worker names it.
        columns: _Columns = {}
        for index, document in enumerate(block.documents()):
            if type(document) is Unreadable:
                problems[index] = document.cause
            elif is_manifest(document):
                survey.manifests += 1
            else:
                try:
                    for record in self._reader.read(document).within():
                        if record.type or not record.carrier:  # a bare list has no fields
                            self._collect(index, record, survey, columns)
                except (ValueError, RecursionError) as error:
                    problems[index] = cause_of(error)
        failed = self._examine(columns.values(), survey)
        problems |= dict.fromkeys(failed, "a detector failed or timed out")
        survey.hide_keys(self._keys.may_show)
        survey.unread = len(problems)
        first = sorted(problems.items())[:MOST_PROBLEMS]
        survey.problems = [(block.line_of(index), cause) for index, cause in first]
        return survey

    def _collect(self, index: int, record: Record, survey: Survey, columns: _Columns) -> None:
        kind = record.type or self.catalog.unknown
        if kind.holds_records and type(record.value) is str:
            kind = self.catalog.unknown  # the records within a string cannot be told apart
        survey.records[kind.name] += not record.carrier
        free: list[str] = []
        for leaf in leaves(self._places.root(kind), record.value, free):
            field_class = class_of(leaf.place.stated, leaf.value)
            identity = kind, leaf.path, leaf.place, field_class
            if not (column := columns.get(identity)):
                path = self._path(kind, leaf, free)
                column = columns[identity] = _Column(Field(kind.name, path, field_class))
            column.values += 1
            if field_class == "media":
                survey.media += not self.examiner.is_replacement(leaf.value)
            elif question := question_for(leaf, field_class):
                column.asked.append((index, question))
        if kind not in columns:
            columns[kind] = _Column(Field(kind.name, (Step(KEYS),), "unclassified"))
        columns[kind].asked += [(index, question_for_key(key)) for key in free]

    def _examine(self, columns: Collection[_Column], survey: Survey) -> set[int]:
        """Counts values and findings, and returns the documents on which a detector failed."""
        answers = self.examiner.answer(one for column in columns for _, one in column.asked)
        failed = set()
        for column in columns:
            if column.values:
                survey.fields[column.field] += column.values
            for index, question in column.asked:
                if (found := answers[question]) is None:
                    failed.add(index)
                for finding in found or ():
                    survey.findings[column.field, finding.type] += 1
        survey.people = personal_words({one for found in answers.values() for one in found or ()})
        return failed

    def _path(self, kind: RecordType, leaf: Leaf, free: list[str]) -> tuple[Step, ...]:
        """Content ends in `**`: its keys are content too."""
        steps: list[Step] = []
        place: Place = self._places.root(kind)
        for key in leaf.path:
            place = place.item if key == "*" else place.members[key]
            # `place` has not passed the guards, so it may miss that a rule spells the key out.
            if key == "*" or place.named or key not in free:
                steps.append(Step(key))
            elif leaf.place.stated in _SUBTREES:
                return (*steps, Step("**"))
            else:
                steps.append(Step(key, free=True))
        return tuple(steps)

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner(self.policy)

    @cached_property
    def _keys(self) -> KeyCheck:
        return KeyCheck(self.examiner.finder)

    @cached_property
    def _reader(self) -> FactlessReader:
        return FactlessReader(self.catalog)

    @cached_property
    def _places(self) -> Places:
        return Places()

    def __reduce__(self) -> tuple[Any, ...]:
        return Surveyor, (self.policy, self.catalog)
