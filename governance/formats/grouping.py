"""Sorts out which of many things are alike, so that those can be worked on together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)


def positions_of(labels: Iterable[K]) -> dict[K, list[int]]:
    """Where each label stands, in the order in which they first appear."""
    positions = defaultdict(list)
    for position, label in enumerate(labels):
        positions[label].append(position)
    return positions


def as_columns(objects: list[dict[str, Any]]) -> dict[str, list[Any]] | None:
    """The values under each key, if all objects have the same keys, in any order."""
    if len(set(map(len, objects))) > 1:
        return None
    try:
        return {key: list(map(itemgetter(key), objects)) for key in objects[0]}
    except KeyError:
        return None
