"""What the last read found, so that a delete can find it again and tell if it has changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

from msgspec import Struct

from governance.formats.facts import Facts, session_key, target_key
from governance.stores.base import UNTRACED, has_only_a_session, key_of
from governance.stores.sql.database import RawId
from governance.stores.sql.tables import Selection

LAST_ROWID = 2**63 - 1
_MOST_STRETCHES = 64


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive row ids of a table whose trace ids have no index. It stands in for one."""

    table: str
    first: int
    last: int


class Entry(Struct, gc=False):
    """The rows under one key. It comes out the same however the rows were grouped."""

    spellings: tuple[RawId, ...]
    stretches: tuple[Stretch, ...] = ()
    rows: int = 0
    digest: int = 0
    newest: float = 0

    def same_rows(self, other: "Entry") -> bool:
        return (self.rows, self.digest, self.newest) == (other.rows, other.digest, other.newest)


class Ledger:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.blanks: set[RawId] = set()
        self.unread_from: dict[str, int] = {}
        """For each table that has stretches, the first row id that a new row may have."""

    def add(self, facts: Facts, raw: RawId, stretch: Stretch | None = None) -> None:
        if (key := facts.trace or key_of(facts)) is None:
            return
        if (entry := self.entries.get(key)) is None:
            entry = self.entries[key] = Entry((key if key == raw else raw,))
        elif raw not in entry.spellings:
            entry.spellings += (raw,)
        if stretch and stretch not in entry.stretches:
            entry.stretches += (stretch,)
        entry.rows += facts.records
        what = facts.session, facts.subjects, facts.agent, facts.tenant, facts.evaluation
        entry.digest += hash((what, facts.signals, facts.targets)) * facts.records
        if (time := facts.time or (0 if facts.remark else inf)) > entry.newest:
            entry.newest = time

    def select(self, keys: Iterable[str]) -> Selection:
        selection = Selection(blanks=self.blanks)
        target, session = target_key(""), session_key("")
        stretches: set[Stretch] = set()
        for key in keys:
            entry = self.entries[key]
            if entry.stretches:
                stretches.update(entry.stretches)
            if key[0] != "\0":  # which starts every key that is no trace id
                selection.traces += entry.spellings
            elif key.startswith(target):
                selection.targets += entry.spellings
            elif key.startswith(session):
                selection.sessions += entry.spellings
            elif has_only_a_session(key):
                tenant = owner_in(key)[0]
                selection.untraced += ([tenant, "", str(raw)] for raw in entry.spellings)
            else:
                selection.untraced.append(owner_in(key))
        ranges = defaultdict(list)
        for stretch in stretches:
            ranges[stretch.table].append((stretch.first, stretch.last))
        for table, first in self.unread_from.items():
            merged = _merged([*ranges[table], (first, LAST_ROWID)])
            if len(merged) <= _MOST_STRETCHES:
                selection.stretches[table] = merged
        return selection


def owner_in(key: str) -> list[str]:
    """The tenant and the users that `key_of` named in the key of untraced records."""
    return key.removeprefix(UNTRACED).split("\0")[1:]


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged
