"""Surveys one block of documents. It is all that a worker needs, and it touches no file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from governance.containers.base import Block, Unreadable
from governance.formats.catalog import Catalog, RecordType, is_manifest
from governance.formats.classes import CONTENT, class_of
from governance.formats.records import Record, RecordReader
from governance.policy import Policy
from governance.sanitize.batches import cause_of
from governance.sanitize.places import Leaf, Place, Places, leaves
from governance.scan.findings import Examiner, Question, question_for, question_for_key
from governance.scan.keys import KeyCheck, personal_words
from governance.scan.survey import Field, Step, Survey

KEYS = "(keys)"
"""The path under which findings in keys are counted."""

_SUBTREES = (*CONTENT, "media", "secret")
_MOST_PROBLEMS = 1000


@dataclass
class Surveyor:
    policy: Policy
    catalog: Catalog

    def survey(self, block: Block) -> Survey:
        survey = Survey()
        asked: list[tuple[int, Field, Question]] = []
        problems: dict[int, str] = {}
        # Kept for one block only, so that a path is the same whichever worker names it.
        named: dict[object, Field] = {}
        for index, document in enumerate(block.documents()):
            if type(document) is Unreadable:
                problems[index] = document.cause
            elif is_manifest(document):
                survey.manifests += 1
            else:
                try:
                    for record in _within(self._reader.read(document)):
                        asked += ((index, *one) for one in self._count(record, survey, named))
                except (ValueError, RecursionError) as error:
                    problems[index] = cause_of(error)

        answers = self.examiner.answer(question for _, _, question in asked)
        for index, one, question in asked:
            if (found := answers[question]) is None:
                problems[index] = "a detector failed or timed out"
            for finding in found or ():
                survey.findings[one, finding.type] += 1
        survey.people = personal_words({one for found in answers.values() for one in found or ()})
        survey.hide_keys(self._keys.may_show)
        survey.unread = len(problems)
        first = islice(sorted(problems.items()), _MOST_PROBLEMS)
        survey.problems = [(block.line_of(index), cause) for index, cause in first]
        return survey

    def _count(
        self, record: Record, survey: Survey, named: dict[object, Field]
    ) -> Iterator[tuple[Field, Question]]:
        """Count the record and its fields, and yield what is to be asked about them."""
        kind = record.type or self.catalog.unknown
        if kind.holds_records and type(record.value) is str:
            kind = self.catalog.unknown  # the records within a string cannot be told apart
        survey.records[kind.name] += not record.carrier
        free: list[str] = []
        for leaf in leaves(self._places.root(kind), record.value, free):
            field_class = class_of(leaf.place.stated, leaf.value)
            identity = kind, leaf.path, leaf.place, field_class
            if not (one := named.get(identity)):
                one = named[identity] = Field(kind.name, self._path(kind, leaf, free), field_class)
            survey.fields[one] += 1
            if question := question_for(leaf, field_class):
                yield one, question
        keys = Field(kind.name, (Step(KEYS),), "unclassified")
        yield from ((keys, question_for_key(key)) for key in free)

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
    def _reader(self) -> RecordReader:
        return RecordReader(self.catalog)

    @cached_property
    def _places(self) -> Places:
        return Places()

    def __reduce__(self) -> tuple[Any, ...]:
        return Surveyor, (self.policy, self.catalog)


def _within(record: Record) -> Iterator[Record]:
    """Envelopes too, which have fields of their own. A bare list has none."""
    if record.type or not record.carrier:
        yield record
    for held in record.held:
        yield from _within(held)
