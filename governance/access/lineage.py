"""One record's way through the sanitizing of its document."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import getitem
from typing import Any

from governance.containers.base import OMIT
from governance.formats.records import Address, Record


def lineage(holder: Record, record: Record) -> list[Record]:
    """The records from the holder down to this one, or none if it lies elsewhere."""
    if holder is record:
        return [record]
    for held in holder.held:
        if record.address[: len(held.address)] == held.address and (rest := lineage(held, record)):
            return [holder, *rest]
    return []


def cut_down(holder: Record, kept: Sequence[Record]) -> Any:
    """The holder's value with one record left in each list: one of `kept`, or else the first."""
    lists: dict[Address, Record] = {}
    for record in holder.held:
        if not record.enclosed:
            place = record.address[len(holder.address) :]
            place = place[:-1] if isinstance(place[-1], int) else place
            if place not in lists or any(record is one for one in kept):
                lists[place] = record
    value = holder.value
    for place, record in lists.items():
        inner = cut_down(record, kept)
        value = _replaced(value, place, [inner] if isinstance(record.address[-1], int) else inner)
    return value


def find_again(sanitized: Any, kept: Sequence[Record]) -> Any:
    """What became of the last of a `lineage`, in the sanitized form of `cut_down`, or `OMIT`."""
    for holder, record in pairwise(kept):
        if record.enclosed:  # an export withholds it too
            return OMIT
        *keys, last = record.address[len(holder.address) :]
        try:
            sanitized = reduce(getitem, [*keys, 0 if isinstance(last, int) else last], sanitized)
        except (LookupError, TypeError):
            return OMIT
    return sanitized


def _replaced(value: Any, place: Address, new: Any) -> Any:
    if not place:
        return new
    copy = value.copy()
    copy[place[0]] = _replaced(value[place[0]], place[1:], new)
    return copy
