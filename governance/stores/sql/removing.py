"""Deleting in short transactions, each of which first checks that its traces are as planned."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from typing import TypeVar

from governance.errors import Busy, StoreError
from governance.stores.base import Confirm, Order, Removal
from governance.stores.sql import database, session_row_key
from governance.stores.sql.authors import anonymize
from governance.stores.sql.references import References
from governance.stores.sql.sessions import Sessions
from governance.stores.sql.survey import Survey
from governance.stores.sql.tables import holding_rows

FIRST_BATCH_ROWS = 2000
BATCH_SECONDS = 1.0
SHARE_WORTH_CLEARING = 0.1
"""Of all traces. Each clean-up reads every index, however few rows have gone."""

T = TypeVar("T")


class Remover:
    def __init__(self, survey: Survey, references: References, confirm: Confirm) -> None:
        self._survey, self._references, self._confirm = survey, references, confirm
        self._db, self._ledger = survey.db, survey.ledger
        self._tables = references.children_first()
        self._sessions = Sessions(self._db, self._tables, references)
        # Records need no lock: one that is written during a batch is as one written after it.
        self._guarded = [table.name for table in holding_rows(self._tables) if table.takes_remarks]
        self._committed_at: float | None = None
        self._took = 0.0

    def carry_out(self, order: Order) -> Removal:
        removal, entries = Removal(), self._ledger.entries
        keys = [key for key in entries if key in order.keys]  # neighbours on disk go together
        authors = {key: names for key, names in order.authors.items() if key in entries}
        if not keys and not authors:
            return removal
        try:
            self._db.prepare(self._references.enforced, self._references.declared)
            pinned: Mapping[str, str] = {}
            uncleared = 0
            for batch in self._batches(keys):
                if uncleared > SHARE_WORTH_CLEARING * len(entries) and self._start_clean_up():
                    uncleared = 0
                # What pinned a key may be in this batch, so it gets another try.
                pinned = self._transact(partial(self._delete, {*batch, *pinned}))
                uncleared += len(batch)
            removal.problems += [
                f"{self._db.label}: a trace was kept, because {cause}"
                for cause in sorted(set(pinned.values()))
            ]
            for names, judged in _by_authors(authors).items():
                removal.anonymized += self._transact(partial(self._anonymize, judged, names))
        except (Busy, StoreError) as error:
            if self._committed_at is None:
                self._db.clean_up(())
                raise
            removal.problems.append(f"{error}; sweep again to finish")
        removal.problems += self._db.clean_up([table.name for table in self._tables])
        present = self._survey.present(keys)
        removal.remaining = {key for key in present if key and key in order.keys}
        removal.records = sum(entries[key].rows for key in keys if key not in present)
        return removal

    def _start_clean_up(self) -> bool:
        """Not on the guarded tables, whose locks it would keep from the next batch."""
        names = [table.name for table in self._tables if table.name not in self._guarded]
        return self._db.start_clean_up(names)

    def _batches(self, keys: list[str]) -> Iterator[list[str]]:
        """Batches grow until they take about a second and spend most of it on deleting.

        The first is tiny, so it shows what any batch costs. Where that is a scan of a table,
        outgrowing it keeps the number of scans small, and so the whole sweep linear.
        """
        size, overhead = float(FIRST_BATCH_ROWS), float("inf")
        start = rows = 0
        for end, key in enumerate(keys, 1):
            rows += self._ledger.entries[key].rows
            if rows >= size or end == len(keys):
                yield keys[start:end]
                overhead = min(overhead, self._took)
                size *= min(8, max(1, max(BATCH_SECONDS, 3 * overhead) / self._took))
                start, rows = end, 0

    def _transact(self, work: Callable[[Set[str]], T]) -> T:
        """Run `work` on the keys spared so far, in one transaction, once its locks are free."""
        waits = list(database.WAITS)
        while True:
            if self._committed_at is not None:
                time.sleep(max(0, self._committed_at + self._db.pause - time.monotonic()))
            started, wait = time.perf_counter(), waits.pop(0)
            try:
                with self._confirm() as spared, self._db.writing(self._guarded, wait):
                    self._survey.follow_rowids()
                    result = work(spared)
                    self._survey.follow_rowids()
                    self._took = time.perf_counter() - started
            except Busy:
                if not waits:
                    raise
            else:
                self._committed_at = time.monotonic()
                return result

    def _delete(self, keys: set[str], spared: Set[str]) -> dict[str, str]:
        """Returns the keys that other rows still depend on, each with the cause."""
        keys = {key for key in keys if key not in spared}
        selection = self._ledger.select(keys)
        changed = self._survey.changed(keys, selection)
        pinned = self._references.pinned(self._survey.readers, keys - changed, selection)
        if changed or pinned:
            keys = keys - changed - pinned.keys()
            selection = self._ledger.select(keys)
        sessions = self._sessions.of(selection)
        sessions = {one for one in sessions if one and session_row_key(one) not in spared}
        deleted = sum(
            self._db.run(table.sql.delete().where(table.within(selection))).rowcount
            for table in holding_rows(self._tables)
        )
        planned = sum(self._ledger.entries[key].rows for key in keys)
        if deleted > planned and not selection.untraced:  # whose children are under no key
            raise StoreError(
                f"{self._db.label}: a delete matched rows that were not in the plan and was"
                " undone; check the collation of the id columns, and any triggers"
            )
        self._sessions.remove_if_empty(sessions)
        return pinned

    def _anonymize(self, keys: set[str], authors: Set[str], spared: Set[str]) -> int:
        selection = self._ledger.select(key for key in keys if key not in spared)
        signed = (r for r in self._survey.readers if r.table.mapping.author and r.signals)
        return sum(anonymize(reader, selection, authors) for reader in signed)


def _by_authors(authors: Mapping[str, Set[str]]) -> dict[frozenset[str], set[str]]:
    keys = defaultdict(set)
    for key, names in authors.items():
        keys[frozenset(names)].add(key)
    return keys
