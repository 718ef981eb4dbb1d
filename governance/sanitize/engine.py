"""Sanitizes a batch of documents. It is all that a worker needs, and it touches no file."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from governance.containers.base import OMIT, Unreadable
from governance.detect.detector import Detector
from governance.formats.catalog import Catalog, Choice, is_manifest
from governance.formats.cursor import Memo
from governance.formats.facts import Facts
from governance.formats.jsontext import Malformed, TooDeep
from governance.formats.records import Record, RecordReader, identify
from governance.formats.traces import Trace, condense
from governance.policy.reader import Reader
from governance.policy.roles import Role, View
from governance.sanitize.actions import Keys
from governance.sanitize.known import Evidence, Known, Revealed
from governance.sanitize.learning import Scope, learn, pool, scope_of
from governance.sanitize.rewriter import Rewriter, Trail
from governance.sanitize.scrubber import NOTHING_KNOWN, Finder, Findings, Scrubber
from governance.sanitize.selection import Selection
from governance.sanitize.tally import Tally
from governance.sanitize.token_counts import TokenCounter, with_token_count

UNKNOWN_FORMAT = "no profile recognises this record; `governance scan --draft-profile` writes one"
DETECTOR_FAILED = "a detector failed or timed out, so a field was withheld"


@dataclass
class Lesson:
    """What the first pass learns from a batch."""

    facts: list[Facts] = field(default_factory=list)
    revealed: dict[str, Revealed] = field(default_factory=dict)
    scopes: set[str] = field(default_factory=set)
    findings: Findings = field(default_factory=dict)


@dataclass
class Context:
    """What the second pass is told about a batch."""

    scopes: Mapping[str, Scope]
    findings: Findings


@dataclass
class Engine:
    reader: Reader
    catalog: Catalog
    keys: Keys
    selection: Selection = field(default_factory=Selection)
    count_tokens: TokenCounter | None = None

    @property
    def needs_lessons(self) -> bool:
        """Whether records cannot be sanitized before the rest of their traces have been seen."""
        return self._scrubs or self.reader.limited or self.selection != Selection()

    def learn(self, documents: Sequence[Any]) -> Lesson:
        lesson = Lesson()
        records: list[Record] = []
        for document in documents:
            try:
                if type(document) is not Unreadable:
                    records += self.records.read(document).walk()
            except ValueError:
                continue  # the second pass meets it again, and reports it
        records = [record for record in records if record.type]
        lesson.scopes = {scope for record in records if (scope := scope_of(record.facts))}
        if self._scrubs:
            revealed, lesson.findings = learn(records, self.finder)
            for record, values in zip(records, revealed, strict=True):
                if scope := scope_of(record.facts):
                    pool(lesson.revealed, scope, values)
        lesson.facts = condense(record.facts for record in records)
        return lesson

    def rewrite(
        self, documents: Sequence[Any], context: Context | None = None
    ) -> tuple[list[Any], Tally]:
        """Each document sanitized, or `OMIT`. Without a context, no trace may need one."""
        if context and context.findings:
            self.finder.forget()
            self.finder.remember(context.findings)
        return self._pass.run(documents, context)

    @cached_property
    def records(self) -> RecordReader:
        return RecordReader(self.catalog, self.selection.zone)

    @cached_property
    def finder(self) -> Finder:
        return Finder(Detector(self.reader.policy.detect))

    def scrubber(self, view: View | None = None) -> Scrubber:
        return Scrubber(self.reader.policy, view or View(self.reader.roles), self.keys, self.finder)

    @cached_property
    def _scrubs(self) -> bool:
        return any(View((role,)).scrubs for role in self.reader.roles)

    @cached_property
    def _pass(self) -> "_Pass":
        return _Pass(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.reader, self.catalog, self.keys, self.selection, self.count_tokens)


class _Pass:
    """Takes documents apart into records, and gives each to the rewriter for its trace."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._trail = engine, Trail()
        self._found: list[str] = []
        self._rewriters: Memo[tuple[tuple[Role, ...], bool], tuple[Rewriter, Scrubber]]
        self._rewriters = Memo(self._make_rewriter)
        self._known: dict[tuple[str, ...], tuple[bytes, Known]] = {}
        self._context: Context | None = None
        self._tally = Tally()
        self._index = 0
        self._held: dict[int, Record] = {}
        self._left_out: set[int] = set()
        self._ids: Revealed = {}
        self._current = self._rewriters[engine.reader.roles, False][0]

    def run(self, documents: Sequence[Any], context: Context | None) -> tuple[list[Any], Tally]:
        self._context, self._tally = context, Tally()
        rewritten = []
        for self._index, document in enumerate(documents):
            rewritten.append(self._document(document))
        self._tally.count(self._trail, self._found)
        return rewritten, self._tally

    def _document(self, document: Any) -> Any:
        if type(document) is Unreadable:
            return self._withhold(document.cause)
        engine, trail = self._engine, self._trail
        decided, found = len(trail.decisions), len(self._found)
        try:
            record_type = identify(engine.catalog.top, document)
            if record_type is None:
                if is_manifest(document):
                    self._tally.manifests += 1
                    return OMIT
                if type(document) is not list:
                    return self._withhold(UNKNOWN_FORMAT)
                return [new for item in document if (new := self._document(item)) is not OMIT]
            record = None
            if self._context or engine.count_tokens or record_type.holds_records:
                record = engine.records.read(document)
                new = self._records(record)
            else:
                self._tally.records += 1
                new = self._rewriters[engine.reader.roles, False][0].rewrite(record_type, document)
            if ids := self._ids_in_kept_text():
                del trail.decisions[decided:], self._found[found:]
                new = self._again(record or engine.records.read(document), ids)
        except (ValueError, RecursionError) as error:
            del trail.decisions[decided:], self._found[found:]
            self._ids_in_kept_text()
            return self._withhold(cause_of(error))
        if len(self._found) > found and "" in self._found[found:]:
            self._tally.problems.append((self._index, DETECTOR_FAILED))
        return new

    def _ids_in_kept_text(self) -> Revealed:
        """The document's ids, if one of them may lie in a text that was let through."""
        trail = self._trail
        self._tally.users.update(trail.users)
        kept = "\0".join(trail.kept).lower()
        ids: Revealed = {}
        for id in {*trail.users, *trail.sessions}:
            if (
                id.lower() in kept
                or (not id.isascii() and "%" in kept)
                or ("@" in id and "%40" in kept)
            ):
                ids[id] = Evidence.ID, "user" if id in trail.users else "session"
        del trail.kept[:], trail.users[:], trail.sessions[:]
        return ids

    def _again(self, record: Record, ids: Revealed) -> Any:
        """Rewrite a document once more, now knowing its ids. This is rare, and so may be slow."""
        counted, self._tally, self._ids = self._tally, Tally(), ids
        try:
            return self._records(record)
        finally:
            self._tally, self._ids = counted, {}
            del self._trail.kept[:], self._trail.users[:], self._trail.sessions[:]

    def _records(self, top: Record) -> Any:
        if top.held:
            self._held = {id(record.value): record for record in _within(top)}
            cut = top.removals(lambda record: not self._roles(record)) if self._context else []
            self._left_out = {id(record) for record in cut}
        else:
            self._left_out = set()
        return self._record(top)

    def _rewrite_held(self, value: Any, choice: Choice) -> Any:
        if value is None:
            return None
        if record := self._held.get(id(value)):
            return self._record(record)
        # It lay inside a string, and so shares its holder's roles and session.
        record_type = identify(choice, value)
        return (
            self._current.rewrite(record_type, value)
            if record_type
            else self._withhold(UNKNOWN_FORMAT)
        )

    def _record(self, record: Record) -> Any:
        engine = self._engine
        if record.type is None:
            return self._withhold(UNKNOWN_FORMAT)
        roles = self._roles(record)
        if id(record) in self._left_out or not roles:
            for one in record.walk():
                self._tally.left_out[self._reason(one)] += 1
            return OMIT
        self._tally.records += not record.carrier
        known = self._known_to(record)
        rewriter, scrubber = self._rewriters[roles, bool(self._ids)]
        value = (
            with_token_count(record, engine.count_tokens) if engine.count_tokens else record.value
        )
        outer = scrubber.known, self._current
        scrubber.known, self._current = known, rewriter
        try:
            return rewriter.rewrite(record.type, value)
        finally:
            scrubber.known, self._current = outer

    def _scope(self, record: Record) -> Scope | None:
        return self._context.scopes.get(scope_of(record.facts) or "") if self._context else None

    def _trace(self, record: Record) -> Trace:
        scope = self._scope(record)
        return scope.trace if scope and scope.trace else Trace().add(record.facts)

    def _roles(self, record: Record) -> tuple[Role, ...]:
        """The roles under which the reader gets this record. With none, it is left out."""
        reader = self._engine.reader
        if not self._context or record.type is None:
            return reader.roles
        if (
            record.carrier
        ):  # what is said of a batch is shown only as far as all of its traces allow
            sets = [roles for one in record.walk() if (roles := self._roles(one))]
            return tuple(r for r in reader.roles if all(r in s for s in sets)) or sets[0][:1]
        trace, scope = self._trace(record), self._scope(record)
        if (scope and scope.expired) or not self._engine.selection.admits(trace):
            return ()
        if not self._limited:
            return reader.roles
        return reader.roles_for(set(trace.tenants), set(trace.agents), trace.evaluation)

    def _reason(self, record: Record) -> str:
        if (scope := self._scope(record)) and scope.expired:
            return "expired"
        return (
            "restricted" if self._engine.selection.admits(self._trace(record)) else "not selected"
        )

    @cached_property
    def _limited(self) -> bool:
        return self._engine.reader.limited

    def _known_to(self, record: Record) -> Known:
        known = NOTHING_KNOWN
        if scope := self._scope(record):
            known = self._known_in(scope)
        elif self._context and self._engine._scrubs:
            known = Known(learn([record], self._engine.finder)[0][0])
        return Known({**known.revealed, **self._ids}) if self._ids else known

    def _known_in(self, scope: Scope) -> Known:
        packed, known = self._known.get(scope.sessions, (None, NOTHING_KNOWN))
        if packed is not scope.revealed and packed != scope.revealed:
            if len(self._known) > 5000:
                self._known.clear()
            pooled: dict[str, Revealed] = {"": {}}
            for values in pickle.loads(scope.revealed):
                pool(pooled, "", values)
            known = Known(pooled[""])
        self._known[scope.sessions] = scope.revealed, known
        return known

    def _withhold(self, cause: str) -> Any:
        self._tally.withheld += 1
        self._tally.problems.append((self._index, cause))
        return OMIT

    def _make_rewriter(self, which: tuple[tuple[Role, ...], bool]) -> tuple[Rewriter, Scrubber]:
        view = View(which[0])
        scrubber = self._engine.scrubber(view)
        scrubber.found = self._found
        return Rewriter(scrubber, self._trail, self._rewrite_held, careful=which[1]), scrubber


def _within(record: Record) -> Iterator[Record]:
    for held in record.held:
        yield held
        yield from _within(held)


def cause_of(error: Exception) -> str:
    """Only our own messages are known not to quote the record."""
    if isinstance(error, RecursionError):
        return str(TooDeep())
    return str(error) if isinstance(error, Malformed) else "it holds a value that cannot be read"
