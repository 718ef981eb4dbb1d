"""Places in a record, as the profile and the reader's roles see them together.

Exports, `show` and the access reports all get their decisions from `Place.decision_for`.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, NamedTuple

from governance.detect.keys import may_name_someone, type_of_key
from governance.formats.catalog import ClassRule, Mark, RecordType
from governance.formats.classes import HARMLESS, FieldClass, ProfileClass, class_of, usual_class
from governance.formats.cursor import Cursor, Memo
from governance.formats.jsontext import NOT_JSON, looks_like_json, open_string
from governance.formats.records import encoding_at
from governance.policy.roles import Decision, PathMatch, View
from governance.sanitize.hints import Hint, top_hint

Cursors = tuple[Cursor[ClassRule], Cursor[Mark], Cursor[PathMatch], bool, str]
"""With whether a key on the way, such as `password`, has ruled out that the value is harmless, and
the place's `telling_key`."""
SECRET_CLASS = "<secret>"
"""The telling key of any field that its profile calls a secret."""
_RECURRING_LENGTHS = range(100, 20_000)
CONCEALING = ("drop", "redact", "encrypt")
"""These act on a whole subtree, keys included."""


class Places(Memo[Cursors, "Place"]):
    """With no view, places have classes but no decisions."""

    def __init__(self, view: View | None = None) -> None:
        super().__init__(lambda cursors: Place(self, *cursors))
        self.view = view or View(())

    def root(self, record_type: RecordType) -> "Place":
        return self[record_type.classes, record_type.layout, self.view.paths, False, ""]


class Place:
    def __init__(
        self,
        places: Places,
        classes: Cursor[ClassRule],
        layout: Cursor[Mark],
        paths: Cursor[PathMatch],
        suspect: bool,
        telling_key: str,
    ) -> None:
        self._places, self._classes, self._layout, self.paths = places, classes, layout, paths
        self._suspect, self.telling_key = suspect, telling_key
        """A key that says that a secret or a name lies here, if no first pass will read it."""
        self.stated = _stated_class(classes, suspect)
        self.guarded = bool(classes.guards or layout.guards or paths.guards)
        self.guards_its_text = any(
            not guard.path for guard in (*classes.guards, *layout.guards, *paths.guards)
        )
        """A guard tests the value itself, and so tells JSON text from the object that it spells."""
        self.encoding = encoding_at(layout)
        self.holds = next((mark.choice for mark in layout.here if mark.choice), None)
        """If the value is a record of its own, the kinds that it may be."""
        self.named = classes.named or layout.named or paths.named
        """A rule spells out the key, so the key is no one's data."""
        self.only_inherits = not (classes.here or paths.here) and (
            self.stated != "unclassified" or bool(paths.matched)
        )
        """Its rule is that of a place above it. If that is `redact`, it gets no placeholder."""
        self.open = classes.open or layout.open or paths.open
        self.structural = (
            self.stated == "unclassified" and self.named and (classes.open or layout.open)
        )
        """It is part of the format's frame: the profile speaks of what lies within it."""
        self.untelling = self.stated in HARMLESS and self.stated != "label" and not self.guarded
        self.members: Memo[str, Place] = Memo(self._member)
        decisions: Memo[FieldClass, Decision] = Memo(
            lambda field_class: places.view.decide(field_class, paths.matched)
        )
        self.decide = decisions.__getitem__

        self._by_classes: Memo[Cursor[ClassRule], Place] = Memo(
            lambda refined: places[refined, layout, paths, suspect, telling_key]
        )

    def _member(self, key: str) -> "Place":
        classes = self._classes.members[key]
        by_wildcard = not classes.named and _stated_class(classes, False) in HARMLESS
        suspect = self._suspect or (by_wildcard and type_of_key(key) is not None)
        layout, paths = self._layout.members[key], self.paths.members[key]
        return self._places[classes, layout, paths, suspect, self._telling(key, classes)]

    def _telling(self, key: str, classes: Cursor[ClassRule]) -> str:
        view = self._places.view
        if not view.roles or view.scrubs or not view.cleans_kept:
            return ""
        if classes.named and _stated_class(classes, False) == "secret":
            return SECRET_CLASS
        return key if type_of_key(key) in ("SECRET", "PERSON") or may_name_someone(key) else ""

    @cached_property
    def item(self) -> "Place":
        return self._places[
            self._classes.item, self._layout.item, self.paths.item, self._suspect, ""
        ]

    def refine(self, value: Any) -> "Place":
        """The place once its guards have seen the value."""
        classes, layout, paths = self._classes, self._layout, self.paths
        if not (layout.guards or paths.guards):
            return self._by_classes[classes.refine(value)]
        return self._places[
            classes.refine(value) if classes.guards else classes,
            layout.refine(value) if layout.guards else layout,
            paths.refine(value) if paths.guards else paths,
            self._suspect,
            self.telling_key,
        ]

    def refine_all(self, objects: list[dict[str, Any]]) -> Iterable["Place"]:
        if self._layout.guards or self.paths.guards:
            cursors = (one.refine_all(objects) for one in (self._classes, self._layout, self.paths))
            rest = repeat(self._suspect), repeat(self.telling_key)
            return map(self._places.__getitem__, zip(*cursors, *rest, strict=False))
        return map(self._by_classes.__getitem__, self._classes.refine_all(objects))

    @cached_property
    def decision(self) -> Decision:
        """For a value of the usual kind."""
        return self.decide(usual_class(self.stated))

    def decision_for(self, value: Any) -> Decision:
        """For one plain value, which may turn out to be of another class than its place."""
        return self.decision if self.conceals else self.decide(class_of(self.stated, value))

    @cached_property
    def conceals(self) -> bool:
        return self.stated not in HARMLESS and self.decision.action in CONCEALING

    @cached_property
    def opaque(self) -> bool:
        """The value is concealed as a whole, since nothing within it could be let through."""
        if not self.conceals or self.paths.open or self.structural:
            return False
        below = {usual_class(rule.field_class) for rule in self._classes.pending}
        return (
            not any(mark.choice for mark in self._layout.pending)
            and below.isdisjoint({"user", "session"})
            and (self.decision.action != "encrypt" or not below)
            and all(self.decide(field_class).action == "drop" for field_class in below)
        )


def _stated_class(cursor: Cursor[ClassRule], suspect: bool) -> ProfileClass:
    for distance, rule in enumerate(cursor.matched):
        if rule.field_class not in HARMLESS:
            return rule.field_class
        # A list of numbers in the place of a count is a text as token ids.
        strayed = cursor.below_key or (rule.field_class == "count" and not cursor.here)
        if not (distance or suspect or (strayed and not rule.deep)):
            return rule.field_class
    return "unclassified"


class Leaf(NamedTuple):
    """A plain value in a record."""

    path: tuple[str, ...]
    """The keys above it as they were logged, which may be personal. `*` is a list position."""
    place: Place
    value: Any
    hint: Hint


def leaves(
    root: Place, value: Any, free_keys: list[str] | None = None, telling_only: bool = False
) -> list[Leaf]:
    """Every plain value of one record, at any depth of encoding, without the records it holds.

    Keys that no rule spells out are added to `free_keys`. With `telling_only`, text in a
    place for times, ids of traces and the like is passed over, and keys that are people count
    as values.
    """
    walk = _Walk([] if free_keys is None else free_keys, telling_only)
    walk.visit(root, value, top_hint(), ())
    return walk.found


class _Walk:
    def __init__(self, keys: list[str], telling_only: bool) -> None:
        self.found: list[Leaf] = []
        self._keys, self._telling_only = keys, telling_only

    def visit(self, place: Place, value: Any, hint: Hint, path: tuple[str, ...]) -> None:
        if place.encoding and type(value) is place.encoding.fits:
            value = place.encoding.unwrap(value)
        if place.guarded:
            place = place.refine(value)
        if place.holds and path:
            return
        if type(value) is str and not looks_like_json(value):
            if value:
                self.found.append(Leaf(path, place, value, hint))
        elif type(value) is str and len(value) in _RECURRING_LENGTHS:
            found, keys = _within_text(place, value, hint, path, self._telling_only)
            self.found += found
            self._keys += keys
        else:
            self.enter(place, value, hint, path)

    def enter(self, place: Place, value: Any, hint: Hint, path: tuple[str, ...]) -> None:
        while type(value) is str and (inner := open_string(value)) is not NOT_JSON:
            value = inner
        if type(value) is dict:
            if self._telling_only and (people := hint.people_as_keys(value)):
                self.found += (Leaf(path, place, *person) for person in people)
            for key, member in value.items():
                below = place.members[key]
                if not below.named:
                    self._keys.append(key)
                if not (self._telling_only and below.untelling and _is_plain(member)):
                    self.visit(below, member, hint.member(key, value), (*path, key))
        elif type(value) is list:
            for item, its_hint in zip(value, hint.items(value), strict=True):
                self.visit(place.item, item, its_hint, (*path, "*"))
        elif value is not None and value != "":
            self.found.append(Leaf(path, place, value, hint))


@lru_cache(maxsize=512)
def _within_text(
    place: Place, text: str, hint: Hint, path: tuple[str, ...], telling_only: bool
) -> tuple[list[Leaf], list[str]]:
    """Each turn of a conversation repeats the definitions of its tools, as JSON text."""
    keys: list[str] = []
    walk = _Walk(keys, telling_only)
    walk.enter(place, text, hint, path)
    return walk.found, keys


def _is_plain(value: Any) -> bool:
    return not looks_like_json(value) if type(value) is str else type(value) not in (dict, list)
