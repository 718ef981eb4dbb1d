"""Sanitizes a batch of documents. It is all that a worker needs, and it touches no file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from governance.containers.base import Unreadable
from governance.containers.reading import read_document
from governance.detect.detector import Detector
from governance.formats.catalog import Catalog
from governance.formats.facts import Facts
from governance.formats.records import Record, RecordReader
from governance.formats.traces import condense
from governance.policy.reader import Reader
from governance.policy.roles import View
from governance.sanitize.actions import Keys
from governance.sanitize.batches import BatchRewriter, Context, Reread
from governance.sanitize.known import Revealed
from governance.sanitize.learning import learn, pool, scope_of
from governance.sanitize.scrubber import Finder, Findings, Scrubber
from governance.sanitize.selection import Admission, Selection
from governance.sanitize.tally import Tally
from governance.sanitize.token_counts import TokenCounter


@dataclass
class Lesson:
    """What the first pass learns from a batch."""

    facts: list[Facts] = field(default_factory=list)
    revealed: dict[str, Revealed] = field(default_factory=dict)
    scopes: set[str] = field(default_factory=set)
    findings: Findings = field(default_factory=dict)
    lone_scopes: dict[int, str] = field(default_factory=dict)
    """The scope of each document that is a single record, by its position."""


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
        for index, document in enumerate(documents):
            # The second pass meets an unreadable one again, and reports it.
            if not isinstance(top := read_document(self.records, document), Unreadable):
                records += top.walk()
                if not (top.held or top.carrier) and (scope := scope_of(top.facts)):
                    lesson.lone_scopes[index] = scope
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
        self, documents: Sequence[Any], context: Context | None = None, reread: Reread | None = None
    ) -> tuple[list[Any], Tally]:
        """Each document sanitized, or `OMIT`. Without a context, no trace may need one."""
        if context and context.findings:
            self.finder.forget()
            self.finder.remember(context.findings)
        return self._batches.rewrite(documents, context, self.count_tokens, reread)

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
    def _batches(self) -> BatchRewriter:
        admission = Admission(self.reader, self.selection)
        finder = self.finder if self._scrubs else None
        return BatchRewriter(self.catalog, self.records, admission, self.scrubber, finder)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.reader, self.catalog, self.keys, self.selection, self.count_tokens)
