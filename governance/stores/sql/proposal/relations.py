"""Which tables have to do with traces, and how they hang together."""

import re
from collections.abc import Collection, Iterator
from itertools import permutations

from governance.stores.sql.catalog import ForeignKey
from governance.stores.sql.fields import join_names
from governance.stores.sql.proposal import columns
from governance.stores.sql.proposal.columns import Guess, kind_of, spelled, times_of, trace_of
from governance.stores.sql.proposal.samples import Sample, snake


class Guesser:
    def __init__(self, tables: dict[str, Sample], declared: Collection[ForeignKey]) -> None:
        self._tables = tables
        keys = [key for key in declared if {key.table, key.referred_table} <= tables.keys()]
        self._keys = [key for key in keys if len(key.columns) == 1]
        self._keys += self._implied_keys({(key.table, key.columns) for key in declared})
        self._traces = {name: trace_of(table) for name, table in tables.items()}
        self._records = [name for name, table in tables.items() if kind_of(table) == "records"]
        self._guesses: dict[str, Guess] = {}

    def guess(self) -> dict[str, Guess]:
        """Each table comes after its parent."""
        tables, guesses = self._tables, self._guesses
        roots = [name for name in tables if self._traces[name] and not self._needs_parent(name)]
        if not set(roots) & set(self._records):
            logs = [name for name in self._records if tables[name].is_called(columns.LOGS)]
            roots += (logs or self._records)[:1]
        for name in roots:
            self._add(tables[name], None)
        for key in self._keys:
            if key.table in guesses and key.referred_table not in guesses:
                self._add_sessions(key)
        while parent := self._next_child():
            self._add(tables[parent.table], parent)
        for name, table in tables.items():
            if name not in guesses and table.is_called(columns.FEEDBACK):
                self._add(table, None)
        for name in guesses:
            self._question_links(name)
        return guesses

    def _implied_keys(self, taken: Collection[object]) -> Iterator[ForeignKey]:
        """`span_id` for `spans.id`, where no foreign key says so but the types agree."""
        for parent, child in permutations(self._tables.values(), 2):
            if len(key := parent.info.primary_key) != 1:
                continue
            stem = snake(parent.name).removesuffix("s")
            pointers = f"({re.escape(stem)}|{re.escape(stem.rpartition('_')[2])})_?(id|rowid|pk)"
            family = parent.info.columns[key[0]].family
            for path in child.named(pointers, deepest=1):
                # With a `span_id` of its own, the parent's `id` is meant only if both are numbers.
                rival = path != key and path in parent.values and family != "integer"
                alike = child.info.columns[path[0]].family == family
                if alike and not rival and (child.name, path) not in taken:
                    yield ForeignKey(child.name, path, parent.name, key, "NO ACTION")

    def _needs_parent(self, name: str) -> bool:
        """Whether what looks like a trace id is a row number, or has no time beside it."""
        undated = name in self._records and not times_of(self._tables[name])
        return any(
            undated or self._traces[key.referred_table] != [key.referred_columns]
            for key in self._keys
            if key.table == name and self._traces[name] == [key.columns]
            if self._traces[key.referred_table]
        )

    def _ways_in(self, name: str) -> list[ForeignKey]:
        return [k for k in self._keys if k.table == name != k.referred_table in self._guesses]

    def _next_child(self) -> ForeignKey | None:
        def distance(key: ForeignKey) -> tuple[bool, bool]:
            to_session = self._guesses[key.referred_table].entry.get("kind") == "sessions"
            return to_session, not self._tables[key.table].always_has(key.columns)

        others = self._tables.keys() - self._guesses.keys()
        keys = (key for name in sorted(others) for key in self._ways_in(name))
        return min(keys, key=distance, default=None)

    def _add(self, table: Sample, parent: ForeignKey | None) -> None:
        guess = self._guesses[table.name] = Guess()
        goes_anyway = parent and parent.on_delete == "CASCADE"
        if (kind := kind_of(table)) != "records":
            guess.offer(kind=kind)
        elif not (goes_anyway or table.is_called(columns.LOGS) or self._records == [table.name]):
            guess.ask("kind", "records, if its rows may be deleted with their trace")
        if parent:
            referred = join_names(parent.referred_table, *parent.referred_columns)
            guess.offer(parent={join_names(*parent.columns): referred})
            several = len(self._ways_in(table.name)) > 1
            if several and kind != "records" and not table.always_has(parent.columns):
                guess.ask("parent", "no one key reaches every row's trace; see docs/databases.md")
        else:
            guess.offer(trace=spelled(self._traces[table.name]))
        guess.offer(time=spelled(times_of(table)))
        (columns.describe_records if kind == "records" else columns.describe_remarks)(table, guess)

    def _add_sessions(self, key: ForeignKey) -> None:
        sessions = self._tables[key.referred_table]
        if not sessions.is_called(columns.SESSIONS):
            return
        guess = self._guesses[sessions.name] = Guess()
        guess.offer(kind="sessions", session=join_names(*key.referred_columns))
        user = sessions.first(*columns.USER)
        if rating := sessions.first(columns.RATING, columns.SAVED, deepest=1):
            guess.offer(kind="feedback")
            guess.ask("feedback", f"{rating}, if it keeps the session's traces")
        else:
            guess.notes["kind"] = "a row goes with the last trace of its session"
            if user:
                tenant = sessions.first(columns.TENANT, deepest=2)
                guess.offer(user=user, tenant=tenant, time=spelled(times_of(sessions)))
        member, pointer = self._guesses[key.table], join_names(*key.columns)
        member.offer(session=pointer)
        if user and key.table in self._records and "user" not in member.entry:
            member.offer(user=f"{pointer} -> {join_names(sessions.name)}.{user}")

    def _question_links(self, name: str) -> None:
        """Ids that no record seems to share would leave rated traces unprotected."""
        guess = self._guesses[name]
        records = [other for other in self._records if other in self._guesses and other != name]
        if not records:
            return
        if "trace" in guess.entry and (own := self._traces[name]):
            names = {self._trace_name(other) for other in records if self._traces[other]}
            if names and self._trace_name(name) not in {*names, "trace"}:
                guess.ask("trace", f"{join_names(*own[0])}, if it is the other tables' trace id")
        if name in self._records or guess.entry.keys() & {"trace", "parent"}:
            return
        for link, counterpart in (("target", "aliases"), ("session", "session")):
            if link in guess.entry and not any(
                self._shares(name, link, other) for other in records
            ):
                question = f"the column that the {link} of {name} points at"
                self._guesses[records[0]].ask(counterpart, question)

    def _trace_name(self, name: str) -> str:
        """`run` for `run_id`, `runId` and `runs.id`."""
        words = snake("_".join((name, *self._traces[name][0])))
        found = re.search(r"([a-z]+?)s?_?(id|uuid)?$", words)
        return found[1] if found else words

    def _shares(self, remarks: str, link: str, records: str) -> bool:
        if link == "session":
            return link in self._guesses[records].entry
        target = self._tables[remarks].named(columns.ALIAS, deepest=3)[0]
        return bool(self._tables[records].named(re.escape(snake(target[-1])), deepest=3))
