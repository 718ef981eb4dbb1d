"""Takes documents apart into records, and gives each to the rewriter for its trace."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

from governance.containers.base import OMIT, Unreadable
from governance.formats.catalog import Catalog, Choice, is_manifest
from governance.formats.cursor import Memo
from governance.formats.facts import Facts
from governance.formats.jsontext import Malformed, TooDeep
from governance.formats.records import Record, RecordReader, identify
from governance.formats.traces import Trace
from governance.policy.roles import Role, View
from governance.sanitize.columns import ColumnRewriter, Unrecognised
from governance.sanitize.kept import revealed_in_kept
from governance.sanitize.known import Known, Revealed
from governance.sanitize.learning import KnownBySession, Scope, learn, scope_of
from governance.sanitize.rewriter import Rewriter
from governance.sanitize.scrubber import NOTHING_KNOWN, Finder, Findings, Scrubber
from governance.sanitize.selection import AWAITING_ERASURE, Admission, Withheld
from governance.sanitize.tally import Tally, Trail
from governance.sanitize.token_counts import TokenCounter, with_token_count
from governance.stores.base import key_of

UNKNOWN_FORMAT = "no profile recognises this record; `governance scan --draft-profile` writes one"
DETECTOR_FAILED = "a detector failed or timed out, so a field was withheld"
_WARY_BATCHES = 8

Reread = Callable[[], Sequence[Any]]
"""Gives the same documents afresh. Whoever offers this lets the first ones be changed."""


@dataclass
class Context:
    """What the second pass is told about a batch."""

    scopes: Mapping[str, Scope]
    findings: Findings
    withheld: Withheld = field(default_factory=Withheld)
    lone_scopes: Mapping[int, str] = field(default_factory=dict)
    """From the first pass, so that the facts of these documents need not be read again."""

    @cached_property
    def withholds(self) -> bool:
        return bool(self.withheld) or any(scope.expired for scope in self.scopes.values())


class BatchRewriter:
    """A document is first rewritten quickly, with results remembered from other records. If one
    of its ids then turns out to lie in a text that was kept, it is rewritten again, carefully.

    `finder` is given only if the reader scrubs.
    """

    def __init__(
        self,
        catalog: Catalog,
        records: RecordReader,
        admission: Admission,
        scrubber_for: Callable[[View], Scrubber],
        finder: Finder | None,
    ) -> None:
        self._top, self._records, self._admission = catalog.top, records, admission
        self._scrubber_for, self._finder = scrubber_for, finder
        self._trail: Trail = []
        self._found: list[str] = []
        self._sessions = KnownBySession()
        self._rewriters: Memo[tuple[tuple[Role, ...], bool], Rewriter] = Memo(self._new_rewriter)
        self._quick = self._current = self._rewriters[admission.all_roles, False]
        self._wary = 0
        # For the batch at hand
        self._context: Context | None = None
        self._count_tokens: TokenCounter | None = None
        self._tally, self._admits_all = Tally(), True
        # For the document at hand
        self._index = 0
        self._held: dict[int, Record] = {}
        self._left_out: set[int] = set()
        self._ids: Revealed = {}

    def rewrite(
        self,
        documents: Sequence[Any],
        context: Context | None,
        count_tokens: TokenCounter | None,
        reread: Reread | None,
    ) -> tuple[list[Any], Tally]:
        self._context, self._count_tokens, self._tally = context, count_tokens, Tally()
        if self._wary:
            self._wary -= 1
        elif not (context or count_tokens or self._finder):
            if done := self._by_column(documents, in_place=reread is not None):
                return done, self._tally
            documents = reread() if reread else documents
        self._admits_all = self._admission.is_open and not (context and context.withholds)
        trail, found = self._trail, self._found
        del trail[:], found[:]
        rewritten, ends, self._left_out = [], [(0, 0)], set()
        for self._index, document in enumerate(documents):
            rewritten.append(self._document(document))
            ends.append((len(trail), len(found)))
        distinct, tally = Counter(trail), self._tally
        findings = [found[start:end] for (_, start), (_, end) in pairwise(ends)] if found else []
        if revealed_in_kept(distinct):
            findings = findings or [[] for _ in documents]
            for index, ((start, _), (end, _)) in enumerate(pairwise(ends)):
                if ids := revealed_in_kept(trail[start:end]):
                    rewritten[index], findings[index] = self._again(documents[index], ids)
        tally.count(distinct, chain.from_iterable(findings))
        tally.problems += ((i, DETECTOR_FAILED) for i, types in enumerate(findings) if "" in types)
        return rewritten, tally

    def _by_column(self, documents: Sequence[Any], in_place: bool) -> list[Any] | None:
        """None if some document needs a closer look. The next few batches then get one too."""
        del self._trail[:], self._found[:]
        columns = ColumnRewriter(self._quick, in_place)
        with suppress(Unrecognised, ValueError, RecursionError):
            rewritten = columns.rewrite(self._top, list(documents))
            distinct = columns.met
            distinct.update(self._trail)
            if not (self._tally.withheld or "" in self._found or revealed_in_kept(distinct)):
                self._tally.records += columns.records
                self._tally.count(distinct, self._found)
                return rewritten
        self._tally, self._wary = Tally(), _WARY_BATCHES
        return None

    def _document(self, document: Any) -> Any:
        try:
            record_type = self._top.pick(document) or identify(self._top, document)
            if record_type is None:
                return self._unrecognised(document)
            if scope := self._lone_scope():
                return self._record(Record(record_type, document, (), Facts(scope), []))
            if self._context or self._ids or self._count_tokens:
                return self._tree(self._records.read(document))
            new = self._quick.rewrite(record_type, document)
        except (ValueError, RecursionError) as error:
            return self._withhold(cause_of(error))
        self._tally.records += not record_type.envelope
        return new

    def _lone_scope(self) -> str | None:
        """That of the document at hand, where no other fact of it matters."""
        if not self._context or not self._admits_all or self._ids or self._count_tokens:
            return None
        return self._context.lone_scopes.get(self._index)

    def _unrecognised(self, document: Any) -> Any:
        if type(document) is list:
            return [new for item in document if (new := self._document(item)) is not OMIT]
        if is_manifest(document):
            self._tally.manifests += 1
            return OMIT
        return self._withhold(document.cause if type(document) is Unreadable else UNKNOWN_FORMAT)

    def _again(self, document: Any, ids: Revealed) -> tuple[Any, list[str]]:
        """Only the findings count anew: the records and decisions are the same as before."""
        counted, self._tally, self._ids = self._tally, Tally(), ids
        del self._found[:]
        try:
            return self._document(document), self._found[:]
        finally:
            self._tally, self._ids = counted, {}

    def _tree(self, top: Record) -> Any:
        self._held, self._left_out = {}, set()
        if top.held:
            self._held = {id(record.value): record for record in top.within() if record is not top}
            if not self._admits_all:
                self._left_out = set(map(id, top.removals(lambda one: not self._roles(one))))
        try:
            return self._record(top)
        finally:
            self._held = {}

    def _record(self, record: Record) -> Any:
        if record.type is None:
            return self._withhold(UNKNOWN_FORMAT)
        if id(record) in self._left_out or not (roles := self._roles(record)):
            self._tally.left_out.update(map(self._why_not, record.walk()))
            return OMIT
        self._tally.records += not record.carrier
        value = with_token_count(record, self._count_tokens) if self._count_tokens else record.value
        rewriter, known = self._rewriters[roles, bool(self._ids)], self._known_to(record)
        if known.never_kept.revealed:  # those of its session count as the record's own
            self._trail.append(known)
        outer = self._current, rewriter.scrubber.known
        self._current, rewriter.scrubber.known = rewriter, known
        try:
            return rewriter.rewrite(record.type, value)
        finally:
            self._current, rewriter.scrubber.known = outer

    def _rewrite_held(self, value: Any, choice: Choice) -> Any:
        if value is None:
            return None
        if record := self._held.get(id(value)):
            return self._record(record)
        # No trace has roles or knowledge of its own, or else it lay inside a string of its holder.
        if record_type := identify(choice, value):
            self._tally.records += not record_type.envelope
            return self._current.rewrite(record_type, value)
        return self._withhold(UNKNOWN_FORMAT)

    def _roles(self, record: Record) -> tuple[Role, ...]:
        everyone = self._admission.all_roles
        if not self._context or record.type is None or self._admits_all:
            return everyone
        if self._awaits_erasure(record):
            return ()
        if not record.carrier:
            return self._admission.roles(*self._trace(record))
        return self._admission.reader.roles_in_common(map(self._roles, record.walk()))

    def _awaits_erasure(self, record: Record) -> bool:
        withheld = self._context and self._context.withheld
        return bool(withheld and withheld.authors and withheld.has_words_in(record))

    def _why_not(self, record: Record) -> str:
        trace, expired = self._trace(record)
        if not expired and self._awaits_erasure(record):
            return AWAITING_ERASURE
        return self._admission.why_not(trace, expired)

    def _scope(self, record: Record) -> Scope | None:
        return self._context.scopes.get(scope_of(record.facts) or "") if self._context else None

    def _trace(self, record: Record) -> tuple[Trace, bool]:
        """Its trace, and whether that has expired. A record in none is a trace by itself."""
        scope = self._scope(record)
        if scope and scope.trace:
            return scope.trace, scope.expired
        erased = self._context.withheld.keys if self._context else ()
        return Trace().add(record.facts), key_of(record.facts) in erased

    def _known_to(self, record: Record) -> Known:
        known = NOTHING_KNOWN
        if scope := self._scope(record):
            known = self._sessions.known(scope)
        elif self._finder:
            known = Known(learn([record], self._finder)[0][0])
        if self._ids.items() <= known.revealed.items():  # a session may be too large to copy
            return known
        return Known({**known.revealed, **self._ids})

    def _withhold(self, cause: str) -> Any:
        self._tally.withheld += 1
        self._tally.problems.append((self._index, cause))
        return OMIT

    def _new_rewriter(self, which: tuple[tuple[Role, ...], bool]) -> Rewriter:
        roles, careful = which
        scrubber = self._scrubber_for(View(roles))
        scrubber.found = self._found
        return Rewriter(scrubber, self._rewrite_held, self._trail, careful)


def cause_of(error: Exception) -> str:
    """Only our own messages are known not to quote the record."""
    if isinstance(error, RecursionError):
        return str(TooDeep())
    return str(error) if isinstance(error, Malformed) else "it holds a value that cannot be read"
