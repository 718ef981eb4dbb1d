"""Paths as a report may print them. A key that may be someone's data becomes `*`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from governance.formats.classes import HARMLESS
from governance.sanitize.places import Place
from governance.sanitize.scrubber import Finder
from governance.scan.keys import KeyCheck, mentions, personal_words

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
    """`users` are the user ids that were met in the logs."""

    def __init__(self, finder: Finder, users: Iterable[str]) -> None:
        self._check = KeyCheck(finder)
        self._personal = personal_words(("user", user) for user in users)

    def name(self, shape: Shape) -> str:
        parents = ("", *(key.text for key in shape))
        return ".".join(
            _POSITION.sub("*", key.text)
            if not key.free or self._may_show(key.text, parent)
            else "*"
            for key, parent in zip(shape, parents, strict=False)
        )

    def _may_show(self, key: str, parent: str) -> bool:
        if mentions(key, self._personal):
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
