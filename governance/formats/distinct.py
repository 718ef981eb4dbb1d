"""Distinct values in the order in which they came, whether there is one or a million."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

_FEW = 32


class _Many(list[T]):
    """Some applications log everything under one session or trace id."""

    def __init__(self, values: Iterable[T]) -> None:
        super().__init__(values)
        self._members = set(self)

    def __contains__(self, value: object) -> bool:
        return value in self._members

    def take_in(self, values: Iterable[T]) -> None:
        for value in values:
            if value not in self._members:
                self._members.add(value)
                self.append(value)


def joined(known: Sequence[T], more: Sequence[T]) -> Sequence[T]:
    """It may change `known`, whose place the result must take. A few values make a tuple."""
    if not more or known == more:
        return known
    if not known and len(more) == 1:
        return more
    if isinstance(known, _Many):
        known.take_in(more)
        return known
    values = dict.fromkeys((*known, *more))
    return _Many(values) if known and len(values) > _FEW else tuple(values)
