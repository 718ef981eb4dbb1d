"""Feedback and memory that are attached to traces here, rather than written to the logs."""

import builtins
import json
import time
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Literal

from governance.errors import GovernanceError
from governance.state.database import insert, next_revision
from governance.state.register import Register
from governance.state.vault import required_id

Kind = Literal["feedback", "memory"]
Rating = bool | int | float | str


@dataclass(frozen=True)
class Attached:
    kind: Kind
    trace: str
    time: float
    author: str | None = None
    """A fingerprint."""
    span: str | None = None
    rating: Rating | None = None
    category: str | None = None
    message: str | None = None
    metadata: Mapping[str, Any] | None = None


class Signals(Register):
    def add_feedback(
        self,
        trace: str,
        rating: Rating,
        span: str | None = None,
        category: str | None = None,
        message: str | None = None,
        metadata: Mapping[str, object] | None = None,
        author: str | None = None,
    ) -> Attached:
        """Once this returns, every sweep sees it. A rating of 0 or False counts like any other."""
        if not isinstance(rating, Rating) or rating == "":
            raise GovernanceError("feedback needs a rating: a number, a word, true or false")
        text = {"category": category, "message": message, "metadata": _as_json(metadata)}
        return self._add("feedback", trace, span, rating, author, text)

    def add_memory(
        self,
        trace: str,
        category: str | None = None,
        message: str | None = None,
        metadata: Mapping[str, object] | None = None,
        author: str | None = None,
    ) -> Attached:
        """Mark a whole run as saved for reuse."""
        text = {"category": category, "message": message, "metadata": _as_json(metadata)}
        return self._add("memory", trace, None, None, author, text)

    def _add(
        self,
        kind: Kind,
        trace: str,
        span: str | None,
        rating: Rating | None,
        author: str | None,
        text: dict[str, Any],
    ) -> Attached:
        trace = required_id("trace", trace)
        span = None if span is None else required_id("span", span)
        author = self._fingerprint("user", author or None)
        added = Attached(kind, trace, time.time(), author, span, rating, **text)
        row = {
            "kind": kind,
            "trace": self._fingerprint("trace", trace),
            "span": self._fingerprint("span", span),
            "author": author,
            "time": added.time,
            "trace_id": self._vault.seal(trace),
            "verdict": self._vault.seal({"span": span, "rating": rating}),
            "text": self._vault.seal(text),
        }
        with self._state.gate(writer=True), self._database.transaction() as connection:
            insert(connection, "signals", revision=next_revision(connection), **row)
        return added

    def remove(self, kind: Kind, trace: str, span: str | None = None) -> int:
        """Remove a trace's signals of one kind, or only those on one span. Returns how many."""
        where = {
            "kind": kind,
            "trace": self._fingerprint("trace", required_id("trace", trace)),
            "span": self._fingerprint("span", span),
        }
        given = {column: value for column, value in where.items() if value}
        condition = " AND ".join(f"{column} = :{column}" for column in given)
        with self._state.gate(writer=True), self._database.transaction() as connection:
            count = connection.execute(f"DELETE FROM signals WHERE {condition}", given).rowcount
            if count:  # audited, because it may let the trace be deleted
                next_revision(connection)
                self._state.audit.append(f"{given.pop('kind')}.remove", {**given, "count": count})
        return count

    def list(self, kind: Kind | None = None, trace: str | None = None) -> builtins.list[Attached]:
        """Oldest first."""
        fingerprint = self._fingerprint("trace", trace)
        rows = self._database.rows(
            "SELECT kind, trace_id, time, author, verdict, text FROM signals"
            f" WHERE kind = coalesce(?, kind) AND {'trace =' if fingerprint else 'NULL IS'} ?"
            " ORDER BY revision",
            [kind, fingerprint],
        )
        unseal = self._vault.unseal
        return [
            Attached(
                kind, unseal(id), at, author, **unseal(verdict), **unseal(text) if text else {}
            )
            for kind, id, at, author, verdict, text in rows
        ]

    def attached(self, after: int = 0) -> Iterable[tuple[str, Kind, float]]:
        """Trace id, kind and time of each signal, or of those added `after` a revision."""
        query = "SELECT trace_id, kind, time FROM signals WHERE revision > ?"
        unseal = self._vault.unseal
        return [(unseal(id), kind, at) for id, kind, at in self._database.rows(query, [after])]

    def forget(self, traces: Set[str]) -> int:
        """Remove all that is attached to deleted traces. Returns how many signals that was."""
        known = {trace for (trace,) in self._database.rows("SELECT DISTINCT trace FROM signals")}
        fingerprints = (self._vault.fingerprint("trace", trace) for trace in traces)
        doomed = known.intersection(fingerprints) if known else set()
        return self._erase("DELETE FROM signals WHERE trace = ?", zip(doomed))

    def forget_author(self, user_fingerprint: str, traces: Iterable[str]) -> int:
        """Remove a person's name and words from their signals on these traces."""
        change = "UPDATE signals SET author = NULL, text = NULL WHERE author = ? AND trace = ?"
        rows = [(user_fingerprint, self._vault.fingerprint("trace", trace)) for trace in traces]
        return self._erase(change, rows)

    def _erase(self, change: str, rows: Iterable[tuple[str, ...]]) -> int:
        with self._state.gate(writer=True):
            with self._database.transaction() as connection:
                count = connection.executemany(change, rows).rowcount
                if count:
                    next_revision(connection)
                    connection.execute("UPDATE status SET needs_vacuum = 1")
            self._database.vacuum_if_needed()
        return count


def _as_json(metadata: Mapping[str, object] | None) -> Any:
    """A date or a UUID in the metadata becomes text, rather than costing the feedback."""
    try:
        return None if metadata is None else json.loads(json.dumps({**metadata}, default=str))
    except (TypeError, ValueError):
        raise GovernanceError("metadata must be a mapping that can be written as JSON") from None
