"""Loads profiles, and recognises which kind of record a document is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from governance.formats.classes import ProfileClass
from governance.formats.cursor import Cursor, Memo, Rules
from governance.formats.gathering import Gatherer, Mark
from governance.formats.profile import DESCRIPTIVE, Profile, RecordSpec
from governance.formats.selectors import Guard, Selector, parse_selector, segments
from governance.yamlfile import Source, read_yaml, suggest

__all__ = ["Catalog", "Choice", "ClassRule", "Mark", "RecordType", "is_manifest", "shipped_catalog"]

SHIPPED = Path(__file__).with_name("profiles")
MANIFEST_FORMAT = "governance-export"
_MOST_KEYS = 500
_TOP = Selector("", ())


class ClassRule(NamedTuple):
    field_class: ProfileClass
    deep: bool


class RecordType:
    """A `RecordSpec`, compiled when a record of its kind is first met."""

    def __init__(self, catalog: "Catalog", profile: Profile, name: str) -> None:
        self._catalog, self.profile, self.spec = catalog, profile, profile.records[name]
        self.name = f"{profile.name}.{name}"
        self.envelope, self.remark = self.spec.envelope, self.spec.remark
        self.score_columns = self.spec.score_columns
        self.in_utc = profile.zoneless_times == "utc"

    @cached_property
    def classes(self) -> Cursor[ClassRule]:
        return Rules(
            (selector.under(prefix), ClassRule(field_class, selector.deep))
            for prefix, part in self._parts(_TOP)
            for field_class, texts in part.spec.fields.items()
            for selector in _selectors(texts)
        ).root

    @cached_property
    def layout(self) -> Cursor[Mark]:
        return self._layout_without(frozenset())

    @cached_property
    def trace_facts(self) -> Gatherer:
        return Gatherer(self._layout_without(DESCRIPTIVE))

    @cached_property
    def every_fact(self) -> Gatherer:
        return Gatherer(self.layout)

    @cached_property
    def holds_records(self) -> bool:
        return any(mark.choice for mark in self.layout.pending)

    @cached_property
    def is_plain(self) -> bool:
        """Such a record is one step of a trace, and nothing but its marked facts matters."""
        special = self.envelope or self.remark or self.score_columns or self.spec.tentative
        return not (special or self.holds_records)

    @cached_property
    def conditions(self) -> list[list[Guard]]:
        return [
            [step for step in selector.steps if isinstance(step, Guard)]
            for selector in _selectors(self.spec.when)
        ]

    def _layout_without(self, facts: Set[str]) -> Cursor[Mark]:
        return Rules(
            (selector.under(prefix), mark._replace(rank=rank))
            for rank, (prefix, selector, mark) in enumerate(self._marks())
            if mark.name not in facts
        ).root

    def _marks(self) -> Iterator[tuple[Selector, Selector, Mark]]:
        for prefix, part in self._parts(_TOP):
            for fact, texts in part.spec.facts.items():
                yield from ((prefix, one, Mark("fact", fact)) for one in _selectors(texts))
            for fact, patterns in part.spec.cuts.items():
                for text, pattern in patterns.items():
                    mark = Mark("fact", fact, pattern=re.compile(pattern))
                    yield from ((prefix, one, mark) for one in parse_selector(text))
            for encoding, texts in part.spec.encodings.items():
                yield from ((prefix, one, Mark("encoding", encoding)) for one in _selectors(texts))
            for text, names in part.spec.holds.items():
                mark = Mark("holds", "", choice=Choice([part.related(name) for name in names]))
                yield from ((prefix, one, mark) for one in parse_selector(text))

    def _parts(self, prefix: Selector) -> Iterator[tuple[Selector, "RecordType"]]:
        yield prefix, self
        for name in self.spec.extends:
            yield from self.related(name)._parts(prefix)
        for text, name in self.spec.embeds.items():
            for selector in parse_selector(text):
                yield from self.related(name)._parts(selector.under(prefix))

    def related(self, name: str) -> "RecordType":
        return self._catalog.types[name if "." in name else f"{self.profile.name}.{name}"]


class _Candidate(NamedTuple):
    record_type: RecordType
    filled: list[str]
    """Keys that must not be null."""
    guards: list[Guard]


class Choice:
    """Picks the first of some record types whose conditions a value meets."""

    def __init__(self, types: Sequence[RecordType]) -> None:
        self.types = types
        self._by_keys: Memo[tuple[str, ...], list[_Candidate]] = Memo(self._candidates, limit=2000)

    def pick(self, value: Any) -> RecordType | None:
        if type(value) is dict:
            for record_type, filled, guards in self._by_keys[tuple(value)]:
                for key in filled:
                    if value[key] is None:
                        break
                else:
                    if not guards or all(guard.passes(value) for guard in guards):
                        return record_type
        elif type(value) is list and len(value) == 2 and all(type(v) is dict for v in value):
            for record_type in self.types:
                if set(record_type.spec.header) == set(value[0]) != set() and any(
                    all(guard.passes(value) for guard in guards)
                    for guards in record_type.conditions or [[]]
                ):
                    return record_type
        return None

    def pick_for_all(self, values: list[Any]) -> RecordType | None:
        """The type of all these values, where it is plain that they have the same."""
        if set(map(type, values)) != {dict} or len(keys := set().union(*values)) > _MOST_KEYS:
            return None
        record_type, filled = self.settled(sorted(keys)) or (None, ())
        is_filled = (all(map(dict.get, values, repeat(key))) for key in filled)
        return record_type if all(is_filled) else None

    def settled(self, keys: Sequence[str]) -> tuple[RecordType, list[str]] | None:
        """The type of every object with no other keys than these, if it fills the ones returned."""
        for record_type, filled, guards in self._by_keys[tuple(keys)][:1]:
            if not guards:
                return record_type, filled
        return None

    def possible(self, keys: Sequence[str]) -> list[RecordType]:
        """The types that an object with these keys could be, whatever its values."""
        return list(dict.fromkeys(one.record_type for one in self._by_keys[tuple(keys)]))

    def looks_at(self, key: str) -> bool:
        """Whether some condition speaks of this key."""
        return segments(key)[0] in self._first_steps

    @cached_property
    def _first_steps(self) -> set[str]:
        conditions = (guards for one in self.types for guards in one.conditions)
        return {guard.path[0] for guards in conditions for guard in guards if guard.path}

    def _candidates(self, keys: tuple[str, ...]) -> list[_Candidate]:
        """The conditions that these keys leave possible, without the guards that they settle."""
        paths = Counter(map(segments, keys))
        starts = {path[0] for path in paths}
        single = {segments(key): key for key in keys if paths[segments(key)] == 1}
        candidates = []
        for record_type in self.types:
            for guards in [] if record_type.spec.header else record_type.conditions or [[]]:
                at_hand = [guard for guard in guards if not guard.path or guard.path[0] in starts]
                if all(guard.negated or guard in at_hand for guard in guards):
                    plain = [g for g in at_hand if g.path in single and not (g.negated or g.values)]
                    others = [guard for guard in at_hand if guard not in plain]
                    filled = [single[guard.path] for guard in plain]
                    candidates.append(_Candidate(record_type, filled, others))
        return candidates


class Catalog:
    """Users' profiles, which are tried first, and the shipped ones."""

    def __init__(self, own: Sequence[Path] = ()) -> None:
        self._use(_load_all([*own, *sorted(SHIPPED.glob("*.yaml"))], len(own)))

    def __getstate__(self) -> list[Profile]:
        return self.profiles

    def __setstate__(self, profiles: list[Profile]) -> None:
        self._use(profiles)

    def _use(self, profiles: list[Profile]) -> None:
        self.profiles = profiles
        types = [RecordType(self, one, name) for one in profiles for name in one.records]
        self.types = {record_type.name: record_type for record_type in types}
        self.top = Choice(
            [t for t in types if (t.spec.when or t.spec.header) and not t.spec.nested]
        )
        nothing = Profile(version=1, name="unknown", records={"record": RecordSpec()})
        self.unknown = RecordType(self, nothing, "record")
        """For looking into a document that no profile recognises: all of it is unclassified."""

    def columns_with_records(self, columns: Sequence[str]) -> set[str]:
        """The columns of a table in whose cells a row may hold other records."""
        return {
            column
            for record_type in self.top.possible(columns)
            for column in columns
            for cursor in [record_type.layout.members[column]]
            if any(mark.choice for mark in (*cursor.here, *cursor.pending))
        }

    def is_envelope(self, document: Any, path: tuple[str, ...]) -> bool:
        """Whether this is an envelope that carries its records in the list under these keys."""
        record_type = self.top.pick(document)
        if not (record_type and record_type.envelope):
            return False
        cursor = record_type.layout
        for key in path:
            cursor = cursor.members[key]
        return any(mark.choice for mark in cursor.item.here)


def is_manifest(document: object) -> bool:
    """Whether this is the manifest of one of our own exports, which lies among its logs."""
    return isinstance(document, dict) and document.get("format") == MANIFEST_FORMAT


@cache
def shipped_catalog() -> Catalog:
    return Catalog()


def _selectors(texts: Sequence[str]) -> list[Selector]:
    return [selector for text in texts for selector in parse_selector(text)]


def _load_all(paths: list[Path], own: int) -> list[Profile]:
    loaded: dict[str, tuple[Profile, Source]] = {}
    for index, path in enumerate(paths):
        source = read_yaml(path)
        profile = source.validate(Profile, source.data)
        if profile.name in loaded:
            culprit = source if index < own else loaded[profile.name][1]
            raise culprit.error(("name",), "another profile has this name; choose a new one")
        loaded[profile.name] = profile, source
    specs = {
        f"{p.name}.{name}": spec for p, _ in loaded.values() for name, spec in p.records.items()
    }
    for profile, source in loaded.values():
        for name in profile.records:
            _check_references(specs, source, name, [f"{profile.name}.{name}"])
    return sorted((profile for profile, _ in loaded.values()), key=lambda one: one.fallback)


def _check_references(
    specs: dict[str, RecordSpec], source: Source, record: str, chain: list[str]
) -> None:
    spec, home = specs[chain[-1]], chain[-1].partition(".")[0]
    parts = [*spec.extends, *spec.embeds.values()]
    for name in [*parts, *(name for names in spec.holds.values() for name in names)]:
        full = name if "." in name else f"{home}.{name}"
        if full not in specs:
            raise source.error(
                ("records", record), f'unknown record "{name}"{suggest(full, specs)}'
            )
        if name in parts:
            if full in chain:
                raise source.error(("records", record), f"a cycle: {' -> '.join([*chain, full])}")
            _check_references(specs, source, record, [*chain, full])
