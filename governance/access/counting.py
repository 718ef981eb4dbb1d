"""Counts the values of one block by path, and by what each of several readers gets of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from governance.access.audience import Access, Outcome, access_to
from governance.access.field_names import Shape, shape_of
from governance.access.reading import read_documents
from governance.containers.base import Block
from governance.formats.catalog import Catalog, RecordType
from governance.formats.classes import FieldClass, class_of
from governance.formats.cursor import Cursor, Memo, Rules
from governance.formats.facts import Facts
from governance.formats.records import Record, RecordReader
from governance.formats.selectors import Selector
from governance.formats.traces import Trace, condense
from governance.policy.reader import Reader
from governance.policy.roles import Role, View
from governance.sanitize.learning import Scope, scope_of
from governance.sanitize.places import Leaf, Place, Places, leaves
from governance.scan.factless import FactlessReader
from governance.scan.findings import USER_ID
from governance.scan.keys import personal_words


class Counted(NamedTuple):
    format: str
    shape: Shape
    field_class: FieldClass
    outcomes: tuple[Outcome, ...]
    """One for each reader."""


@dataclass
class Count:
    values: Counter[Counted] = field(default_factory=Counter)
    people: set[str] = field(default_factory=set, repr=False)
    """Words from user ids and names, by which keys are told to be personal."""
    records: int = 0
    unread: int = 0


_Kind = tuple[Place, FieldClass, tuple[str, ...]]
"""Of a value: its place as all roles together see it, its class and its path.

Values that this place cannot tell apart, no single reader's can.
"""
_Accesses = tuple[Access, ...]


@dataclass
class Counting:
    """With `only`, just the fields that those selectors cover."""

    catalog: Catalog
    readers: Sequence[Reader]
    only: Sequence[Selector]

    def __reduce__(self) -> tuple[object, ...]:
        return Counting, (self.catalog, self.readers, self.only)

    def facts(self, block: Block) -> list[Facts]:
        records = _records(RecordReader(self.catalog), block)
        return condense(record.facts for record in records if record.type and not record.carrier)

    def count(self, block: Block, scopes: Mapping[str, Scope] | None) -> Count:
        """`scopes` are needed only if some reader is limited to some traces."""
        count = Count()
        personal: set[tuple[str, str]] = set()
        alike: dict[tuple[RecordType, _Accesses], Counter[_Kind]] = defaultdict(Counter)
        reader = FactlessReader(self.catalog) if scopes is None else RecordReader(self.catalog)
        classify = lru_cache(None, typed=True)(class_of)  # for one block, whose values repeat
        for record in _records(reader, block):
            if record.type is None or (found := self._leaves(record.type, record.value)) is None:
                count.unread += 1
                continue
            count.records += not record.carrier
            personal.update(_personal(found))
            kinds = [(at, classify(at.stated, value), path) for path, at, value, _ in found]
            accesses = self._accesses(record, scopes)
            met = alike[record.type, accesses]
            before = len(met)
            met.update(kinds)
            if len(met) > before:
                self._decide(record, kinds, accesses)
        for (record_type, accesses), met in alike.items():
            format, decided = record_type.profile.name, self._decided[accesses]
            for (place, field_class, shape), number in self._shapes(record_type, met).items():
                outcomes = decided[place, field_class]
                count.values[Counted(format, shape, field_class, outcomes)] += number
        count.people = personal_words(personal)
        return count

    def _leaves(self, record_type: RecordType, value: object) -> list[Leaf] | None:
        try:
            return leaves(self._joint.root(record_type), value)
        except (ValueError, RecursionError):
            return None

    def _shapes(
        self, record_type: RecordType, met: Counter[_Kind]
    ) -> Counter[tuple[Place, FieldClass, Shape]]:
        root = self._joint.root(record_type)
        shapes: Counter[tuple[Place, FieldClass, Shape]] = Counter()
        for (place, field_class, path), number in met.items():
            if not self.only or covers(self._wanted, path):
                shapes[place, field_class, self._shape_of(root, path)] += number
        return shapes

    def _accesses(self, record: Record, scopes: Mapping[str, Scope] | None) -> _Accesses:
        if scopes is None:
            return self._all_roles
        traces = []
        for one in record.walk() if record.carrier else [record]:
            scope = scopes.get(scope_of(one.facts) or "")
            traces.append((scope and scope.trace) or Trace().add(one.facts))
        return tuple(access_to(reader, traces) for reader in self.readers)

    def _decide(self, record: Record, kinds: list[_Kind], accesses: _Accesses) -> None:
        decided = self._decided[accesses]
        if all(kind[:2] in decided for kind in kinds):
            return
        columns = [self._outcomes(record, access, len(kinds)) for access in accesses]
        for kind, outcomes in zip(kinds, zip(*columns, strict=True), strict=True):
            decided[kind[:2]] = outcomes

    def _outcomes(self, record: Record, access: Access, values: int) -> list[Outcome]:
        """For each value, what the export's own function decides."""
        assert record.type
        if isinstance(access, Outcome):
            return [access] * values
        places = self._places[access]
        found = leaves(places.root(record.type), record.value)
        return [Outcome.of(places.view, leaf.place.decision_for(leaf.value)) for leaf in found]

    @cached_property
    def _decided(self) -> dict[_Accesses, dict[tuple[Place, FieldClass], tuple[Outcome, ...]]]:
        return defaultdict(dict)

    @cached_property
    def _shape_of(self) -> Callable[[Place, tuple[str, ...]], Shape]:
        return lru_cache(50_000)(shape_of)

    @cached_property
    def _all_roles(self) -> _Accesses:
        return tuple(reader.roles for reader in self.readers)

    @cached_property
    def _wanted(self) -> Cursor[bool]:
        return Rules((selector, True) for selector in self.only).root

    @cached_property
    def _places(self) -> Memo[tuple[Role, ...], Places]:
        return Memo(lambda roles: Places(View(roles)))

    @cached_property
    def _joint(self) -> Places:
        roles = dict.fromkeys(role for reader in self.readers for role in reader.roles)
        return self._places[tuple(roles)]


def _records(reader: RecordReader, block: Block) -> Iterator[Record]:
    for document in read_documents(reader, block):
        yield from (record for record in document.within() if record.type or not record.carrier)


def _personal(found: list[Leaf]) -> Iterator[tuple[str, str]]:
    """The values that their class or their key shows to be findings, each after its type."""
    for _, place, value, hint in found:
        if place.stated == "user":
            yield USER_ID, str(value)
        elif hint.finding:
            yield hint.finding, str(value)


def covers(cursor: Cursor[bool], path: Sequence[str]) -> bool:
    """Whether a rule selects the end of a leaf's path, or a place above it."""
    for key in path:
        cursor = cursor.item if key == "*" else cursor.members[key]
    return bool(cursor.matched)
