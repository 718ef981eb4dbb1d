"""Which paths occur in some logs, and what each of several views decides for them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from governance.access.audience import Outcome
from governance.access.documents import read_documents, with_envelopes
from governance.access.field_names import FieldNamer, Key, Shape, shape_of
from governance.containers.base import Block
from governance.containers.reading import read_parts
from governance.detect.detector import Detector
from governance.errors import GovernanceError
from governance.formats.catalog import Catalog
from governance.formats.classes import FieldClass, class_of
from governance.formats.cursor import Cursor, Rules
from governance.formats.records import Record, RecordReader
from governance.formats.selectors import Selector
from governance.locations import list_inputs
from governance.policy.roles import View
from governance.sanitize.places import Place, Places, leaves
from governance.sanitize.scrubber import Finder
from governance.workers import Workers
from governance.workspace import Workspace

_MOST_SHAPES = 5000
"""Beyond this, the keys are ids and not the names of fields."""


class Occurrence(NamedTuple):
    format: str
    path: str
    field_class: FieldClass
    outcomes: tuple[Outcome, ...]
    """One for each view."""


_Kind = tuple[Place, FieldClass, tuple[str, ...], str]
_Key = tuple[str, Shape, FieldClass, tuple[Outcome, ...]]


@dataclass
class Census:
    fields: Counter[Occurrence] = field(default_factory=Counter)
    records: int = 0
    unread: int = 0
    """Records and files that could not be read or recognised, which an export withholds."""


@dataclass
class _Count:
    shapes: Counter[_Key] = field(default_factory=Counter)
    users: set[str] = field(default_factory=set)
    records: int = 0
    unread: int = 0


def take_census(
    workspace: Workspace,
    inputs: Sequence[str],
    views: Sequence[View],
    only: Sequence[Selector] = (),
    workers: int | None = None,
) -> Census:
    """With `only`, just the fields that those selectors cover."""
    total = _Count()
    parts = read_parts(list_inputs(inputs), workspace.catalog)
    with Workers(_Counter(workspace.catalog, views, only), workers) as pool:
        calls = ((reading, ("count", block) if block else None) for reading, block in parts)
        for reading, count in pool.map(calls):
            if count:
                _add(total, count)
            else:
                total.unread += bool(reading.failure or reading.may_hold_logs)
    if not total.records:
        raise GovernanceError("no records could be read; `governance scan` says what is there")
    census = Census(records=total.records, unread=total.unread)
    namer = FieldNamer(Finder(Detector(workspace.policy.detect)), total.users)
    for (format, shape, field_class, outcomes), number in total.shapes.items():
        census.fields[Occurrence(format, namer.name(shape), field_class, outcomes)] += number
    return census


def _add(total: _Count, count: _Count) -> None:
    total.records += count.records
    total.unread += count.unread
    total.users |= count.users
    for key, number in count.shapes.items():
        if key not in total.shapes and len(total.shapes) >= _MOST_SHAPES:
            key = key[0], tuple(Key("*") if one.free else one for one in key[1]), key[2], key[3]
        total.shapes[key] += number


@dataclass
class _Counter:
    catalog: Catalog
    views: Sequence[View]
    only: Sequence[Selector]

    def __reduce__(self) -> tuple[object, ...]:
        return _Counter, (self.catalog, [View(view.roles) for view in self.views], self.only)

    def count(self, block: Block) -> _Count:
        count = _Count()
        alike: Counter[_Kind] = Counter()
        described: dict[_Kind, _Key] = {}
        decided: dict[tuple[Place, FieldClass], tuple[Outcome, ...]] = {}
        for record in self._records(block, count):
            assert record.type
            root = self._joint.root(record.type)
            try:
                found = leaves(root, record.value)
            except (ValueError, RecursionError):
                count.unread += 1
                continue
            count.records += not record.carrier
            by_view = None
            for index, (path, place, value, _) in enumerate(found):
                field_class = class_of(place.stated, value)
                if field_class == "user":
                    count.users.add(str(value))
                # Leaves that the joint place cannot tell apart, no single view can.
                kind = place, field_class, path, record.type.name
                alike[kind] += 1
                if kind not in described and self._is_wanted(path):
                    if (place, field_class) not in decided:
                        by_view = by_view or self._outcomes(record)
                        decided[place, field_class] = by_view[index]
                    shape, outcomes = shape_of(root, path), decided[place, field_class]
                    described[kind] = record.type.profile.name, shape, field_class, outcomes
        for kind, key in described.items():
            count.shapes[key] += alike[kind]
        return count

    def _outcomes(self, record: Record) -> list[tuple[Outcome, ...]]:
        """For each leaf, what the export's own function decides under each view."""
        assert record.type
        columns = []
        for places in self._places:
            found = leaves(places.root(record.type), record.value)
            decisions = (leaf.place.decision_for(leaf.value) for leaf in found)
            columns.append([Outcome.of(places.view, decision) for decision in decisions])
        return list(zip(*columns, strict=True))

    def _records(self, block: Block, count: _Count) -> Iterator[Record]:
        for document in read_documents(RecordReader(self.catalog), block):
            for record in with_envelopes(document):
                if record.type:
                    yield record
                else:
                    count.unread += 1

    def _is_wanted(self, path: tuple[str, ...]) -> bool:
        return not self.only or covers(self._wanted, path)

    @cached_property
    def _wanted(self) -> Cursor[bool]:
        return Rules((selector, True) for selector in self.only).root

    @cached_property
    def _places(self) -> list[Places]:
        return [Places(view) for view in self.views]

    @cached_property
    def _joint(self) -> Places:
        roles = dict.fromkeys(role for view in self.views for role in view.roles)
        return Places(View(tuple(roles)))


def covers(cursor: Cursor[bool], path: Sequence[str]) -> bool:
    """Whether a rule selects the end of a leaf's path, or a place above it."""
    for key in path:
        cursor = cursor.item if key == "*" else cursor.members[key]
    return bool(cursor.matched)
