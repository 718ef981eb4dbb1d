"""Documents of an unknown format as flat rows, under keys that may be printed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from governance.formats.catalog import shipped_catalog
from governance.sanitize.places import Leaf, Places, leaves
from governance.sanitize.scrubber import Finder
from governance.scan.findings import USER_ID
from governance.scan.keys import KeyCheck, keys_of_maps, mentions, personal_words
from governance.scan.vocabulary import OTHER_PERSON, SUBJECT, snake_case

Path = tuple[str, ...]
"""Keys from the top of a record. `*` is a list position."""

Row = dict[Path, list[Any]]
"""The plain values of one record. A path stops at `HIDDEN`."""

HIDDEN = "\0hidden"
"""Stands for a key that may be somebody's data."""


def flatten(documents: Sequence[Any], finder: Finder) -> list[Row]:
    """A row for each document, which is empty if the document is nested too deeply to read."""
    root = Places().root(shipped_catalog().unknown)
    fields: list[list[Leaf]] = []
    for document in documents:
        try:
            fields.append(leaves(root, document))
        except (ValueError, RecursionError):
            fields.append([])
    shown = _shown_paths(fields, KeyCheck(finder))
    rows: list[Row] = [{} for _ in fields]
    for row, own in zip(rows, fields, strict=True):
        for leaf in own:
            row.setdefault(shown[leaf.path], []).append(leaf.value)
    return rows


def columns(rows: Iterable[Row]) -> Row:
    """All values of each path."""
    joined: Row = {}
    for row in rows:
        for path, values in row.items():
            joined.setdefault(path, []).extend(values)
    return joined


def selector(path: Path) -> str:
    return ".".join(path).replace(HIDDEN, "*")


def _shown_paths(fields: list[list[Leaf]], check: KeyCheck) -> dict[Path, Path]:
    paths = Counter(leaf.path for own in fields for leaf in own)
    people = personal_words(
        (_kind(leaf), leaf.value) for own in fields for leaf in own if type(leaf.value) is str
    )
    in_maps = keys_of_maps(paths)

    def shown(path: Path) -> Path:
        steps: list[str] = []
        for depth, key in enumerate(path):
            is_position = key == "*" and depth > 0  # a document is an object
            if not is_position and (
                path[: depth + 1] in in_maps
                or mentions(key, people)
                or not check.may_show(key, path[depth - 1] if depth else "")
            ):
                return (*steps, HIDDEN)
            steps += ("*" if part.isdecimal() else part for part in key.split(".") if part)
        return tuple(steps)

    return {path: shown(path) for path in paths}


def _kind(leaf: Leaf) -> str:
    name = snake_case(leaf.hint.key)
    is_id = (SUBJECT.fullmatch(name) or OTHER_PERSON.fullmatch(name)) and leaf.value.count(" ") < 3
    return USER_ID if is_id else leaf.hint.finding or ""
