"""Finds one trace or session in logs of any size. It reads facts only, and detects nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from governance.access.reading import Logs, read_documents
from governance.containers.base import Block
from governance.containers.spill import Spill
from governance.formats.facts import Facts, is_machine_id, link_id, session_key
from governance.formats.records import Record
from governance.formats.traces import TraceIndex, condense
from governance.sanitize.engine import Engine
from governance.sanitize.learning import scope_of
from governance.workers import Workers

Kind = Literal["trace", "session"]


@dataclass
class Gathered:
    records: list[tuple[Record, Record]] = field(default_factory=list)
    """Those of the whole session, each with the document that it lies in."""
    wanted: dict[str, str] = field(default_factory=dict)
    """For the scope of each record that was asked for, the trace that it belongs to."""
    unread: int = 0


@dataclass
class _Glance:
    facts: list[Facts] = field(default_factory=list)
    matches: set[str] = field(default_factory=set)
    unread: int = 0


@dataclass
class _Search:
    engine: Engine
    kind: Kind
    id: str

    def glance(self, block: Block) -> _Glance:
        met = [
            one
            for document in read_documents(self.engine.records, block)
            for one in document.walk()
        ]
        records = [record for record in met if record.type]
        glance = _Glance(unread=len(met) - len(records))
        glance.matches = {
            id
            for record in records
            if (id := getattr(record.facts, self.kind)) and self._is_asked_for(id, record)
        }
        glance.facts = condense(record.facts for record in records)
        return glance

    def _is_asked_for(self, id: str, record: Record) -> bool:
        """By the UUID at the end of its id, or by the pseudonym of its id as that was logged."""
        if self.id.startswith(f"{self.kind}_"):
            logged = record.found.get(self.kind, ())
            return any(self.engine.keys.pseudonym(one, self.kind) == self.id for one in logged)
        _, dot, ending = id.rpartition(".")
        return bool(dot and link_id(ending) == link_id(self.id) and is_machine_id(ending))


def gather(
    engine: Engine, inputs: Sequence[str], kind: Kind, id: str, workers: int | None = None
) -> Gathered:
    gathered, index = Gathered(), TraceIndex()
    matches = {link_id(id) or id}
    scopes_by_block = []
    logs = Logs(inputs, engine.catalog)
    with Spill() as spill, Workers(_Search(engine, kind, id), workers) as pool:
        for block, glance in pool.map((block, ("glance", block)) for block in logs):
            spill.add(block)
            scopes_by_block.append({scope_of(facts) for facts in glance.facts})
            matches |= glance.matches
            gathered.unread += glance.unread
            for facts in glance.facts:
                index.add(facts)
        gathered.unread += logs.unread
        index.link()
        if kind == "session":
            gathered.wanted = _scopes_of_sessions(index, matches)
        else:
            gathered.wanted = _scopes_of_traces(index, matches & index.traces.keys())
        traces = [index.traces[one] for one in gathered.wanted.values() if one in index.traces]
        sessions = {session for trace in traces for session in trace.sessions}
        related = {*gathered.wanted, *_scopes_of_sessions(index, sessions)}
        for scopes, block in zip(scopes_by_block, spill if related else (), strict=False):
            if not related.isdisjoint(scopes):
                gathered.records += (
                    (record, document)
                    for document in read_documents(engine.records, block)
                    for record in document.walk()
                    if record.type and scope_of(record.facts) in related
                )
    return gathered


def _scopes_of_sessions(index: TraceIndex, sessions: set[str]) -> dict[str, str]:
    traces = {id for id, trace in index.traces.items() if not sessions.isdisjoint(trace.sessions)}
    loose = {session_key(session): session_key(session) for session in sessions}
    return _scopes_of_traces(index, traces) | loose


def _scopes_of_traces(index: TraceIndex, traces: set[str]) -> dict[str, str]:
    """The traces themselves, and the feedback that reaches them by an alias or their session."""
    scopes = {id: id for id in traces}
    for key, owners in index.owners.items():
        if owner := next((one for one in owners if one in traces), None):
            scopes[key] = owner
    return scopes
