"""Paths as a report may print them. A key that may be someone's data becomes `*`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from governance.formats.classes import HARMLESS
from governance.sanitize.places import Place
from governance.sanitize.scrubber import Finder
from governance.scan.keys import KeyCheck, keys_of_maps, mentions

_POSITION = re.compile(r"(?<![^.])\d{1,4}(?![^.])")
_OF_CODE = re.compile(r"[<>=+()]")


class Key(NamedTuple):
    text: str
    free: bool = False
    """No rule spells it out, so it must be checked before it is printed."""


Shape = tuple[Key, ...]


def shape_of(place: Place, path: Iterable[str]) -> Shape:
    """The path, without the keys that lie inside content or inside an unclassified field."""
    shape: list[Key] = []
    inside = False
    for key in path:
        above, place = place, place.item if key == "*" else place.members[key]
        if key == "*" or place.named:
            shape.append(Key(_POSITION.sub("*", key)))
        elif place.stated in HARMLESS or (place.stated == "unclassified" and not inside):
            shape.append(Key(key, free=True))
            inside = place.stated == "unclassified"
        else:
            shape += [*_named_start(above, key), Key("**")]
    if Key("**") in shape:
        while shape and shape[-1].text in ("*", "**"):
            shape.pop()
        shape.append(Key("**"))
    return tuple(
        key for i, key in enumerate(shape) if key.text != "**" or shape[i - 1 : i] != [key]
    )


def _named_start(place: Place, key: str) -> list[Key]:
    """Of a flat key such as `metadata.owner`, the part that a rule spells out."""
    start = []
    for part in key.split("."):
        place = place.members[part]
        if not place.named:
            break
        start.append(Key(_POSITION.sub("*", part)))
    return start


class FieldNamer:
    """`shapes` are all that occur, with their counts. `people` are `personal_words`."""

    def __init__(self, finder: Finder, shapes: Mapping[Shape, int], people: set[str]) -> None:
        self._check, self._people = KeyCheck(finder), people
        self._in_maps = keys_of_maps({_texts(shape): count for shape, count in shapes.items()})

    def name(self, shape: Shape) -> str:
        path = _texts(shape)
        return ".".join(
            "*" if free and not self._may_show(path[:depth]) else _POSITION.sub("*", text)
            for depth, (text, free) in enumerate(shape, 1)
        )

    def _may_show(self, path: tuple[str, ...]) -> bool:
        """Of its last key."""
        parent, key = ("", *path)[-2:]
        if path in self._in_maps or mentions(key, self._people):
            return False
        if self._check.may_show(key, parent):
            return True
        # An auditor should get to see a field that is named like markup or a formula.
        return (
            bool(_OF_CODE.search(key))
            and len(key) <= 60
            and sum(map(str.isdecimal, key)) <= 3
            and self._check.findings(key) == []
            and all(self._check.may_show(word) for word in re.findall(r"[^\W\d_]+", key))
        )


def _texts(shape: Shape) -> tuple[str, ...]:
    return tuple(key.text for key in shape)
