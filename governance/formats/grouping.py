"""Sorts out which of many things are alike, so that those can be worked on together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)


def positions_of(labels: Iterable[K]) -> dict[K, list[int]]:
    """Where each label stands, in the order in which they first appear."""
    positions = defaultdict(list)
    for position, label in enumerate(labels):
        positions[label].append(position)
    return positions


def common_keys(objects: list[dict[str, Any]]) -> tuple[str, ...] | None:
    """Their keys, if all have the same ones, in any order."""
    keys = tuple(objects[0])
    alike = set(map(len, objects)) == {len(keys)} and len(set().union(*objects)) == len(keys)
    return keys if alike else None
