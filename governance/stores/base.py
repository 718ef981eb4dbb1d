"""What a sweep asks of any store."""

from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from governance.formats.facts import Facts

UNTRACED = "\0untraced"

SHORTEST_SEARCHED_ID = 4
"""A shorter one is the value of too many other things for a search to mean anything."""


def key_of(facts: Facts) -> str | None:
    """`Facts.key`, or for a record of no trace, a name by which to erase its user or session."""
    if key := facts.key:
        return key
    people = facts.authors if facts.remark else facts.subjects
    owner = people or (facts.session and ("", facts.session))
    return "\0".join([UNTRACED, facts.tenant or "", *owner]) if owner else None


def is_telling(id: str) -> bool:
    """Whether a value that equals this user id must be the id, whatever its field."""
    return len(id) >= SHORTEST_SEARCHED_ID and not id.isdecimal()


def has_only_a_session(key: str) -> bool:
    return key.startswith(UNTRACED) and not key.split("\0")[3]


@dataclass(frozen=True)
class Order:
    """What to remove, named by `key_of`."""

    keys: Set[str]
    authors: Mapping[str, Set[str]] = field(default_factory=dict)
    """Under each of these keys, remarks by these authors stay but lose their author and text."""


Confirm = Callable[[], AbstractContextManager[Set[str]]]
"""Entered round each step that cannot be undone, which must be short.

It looks for late arrivals in every store, gives all the keys that have been spared since the
order was made, and keeps new feedback and holds waiting until it is left.
"""


@dataclass
class Removal:
    """What a store removed, as found by reading it again afterwards."""

    records: int = 0
    anonymized: int = 0
    remaining: set[str] = field(default_factory=set)
    """Keys of the order that the store still holds, for whatever reason."""
    problems: list[str] = field(default_factory=list)
    """Work left undone, each with its cause and remedy."""


class Store(Protocol):
    """Any method raises `StoreError` if the store cannot be read, and `Busy` if it is locked."""

    def recover(self) -> list[str]:
        """Finish the clean-up of an interrupted run, and return what is still left undone."""

    def read(self) -> Iterator[Facts]:
        """The facts of every record. Changes nothing."""

    def read_new(self) -> Iterator[Facts]:
        """At least the signals that arrived since the last read. Cheap if there are none."""

    def doubts(self, going: Set[str]) -> list[str]:
        """Where records have no readable time or trace id, apart from those under these keys."""

    def undeletable(self, keys: Set[str]) -> dict[str, str]:
        """Those keys that cannot be removed now, with the cause, so that they stay whole."""

    def remove(self, order: Order, confirm: Confirm) -> Removal:
        """Carry out the order. A kill at any point must lose no other record."""

    def close(self) -> None: ...
