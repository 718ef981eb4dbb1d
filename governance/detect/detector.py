"""Texts in, findings out."""

import re
import string
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from governance.detect import built_in
from governance.detect.decoding import View, decode
from governance.detect.rules import DetectionRules
from governance.detect.span import Span, merge
from governance.detect.surnames import surnames_before

if TYPE_CHECKING:
    from governance.detect.tagger import Tagger

Search = Callable[[str], Iterable[Span]]

_DIGEST = re.compile(r"_[0-9a-f]{20}")
_IN_AN_ID = string.ascii_letters + string.digits + "_-"
_ASCII_WORD = re.compile(r"[\w-]+", re.ASCII)
_RANDOM_ID = re.compile(
    r"(?:[a-z]{1,8}[_-])?"
    r"(?:(?=.*\d[a-f])[0-9a-f-]{8,}|[0-9a-f]{16,}|(?=.*[A-Z].*[A-Z].*[A-Z])(?=.*\d[A-Za-z])[\w-]{20,})",
    re.ASCII,
)
"""Hashes, and ids such as `call_6PJoLZ…`, which the tagger may take for a user's name."""


class Detector:
    """Finds personal data and secrets. What it needs is loaded when it is first needed.

    Both `find` methods answer each text with sorted spans that do not overlap, or with None if a
    detector failed on it. Such a text may hold anything, so the caller must withhold it.
    """

    def __init__(self, rules: DetectionRules | None = None) -> None:
        self._rules = rules or DetectionRules()
        self._allowed = {_spelling(value) for value in self._rules.allow}
        words = {word for type in self._rules.types for word in type.lower().split("_")}
        prefixes = "|".join(sorted({*words, *map(str.lower, self._rules.types), "user", "session"}))
        self._replacement = rf"(?a)\b(?:{prefixes})_[0-9a-f]{{20}}\b|\[REDACTED\]"

    def __reduce__(self) -> tuple[type["Detector"], tuple[DetectionRules]]:
        return Detector, (self._rules,)

    def find(self, texts: Sequence[str]) -> list[list[Span] | None]:
        """Everything: patterns, users' rules, names and addresses, and Presidio if configured."""
        views = [decode(text) for text in texts]
        searches = self._own_searches + self._presidio_searches
        names = self._tag([view.text for view in views])
        return [
            None if tagged is None else self._find(text, view, searches, tagged)
            for text, view, tagged in zip(texts, views, names, strict=True)
        ]

    def find_identifiers(self, texts: Sequence[str]) -> list[list[Span] | None]:
        """Only what patterns and deny lists find, which needs no model."""
        return [self._find(text, decode(text), self._own_searches, ()) for text in texts]

    def allows(self, value: str) -> bool:
        """Whether the allow list says that this value is never a finding."""
        return bool(self._allowed) and _spelling(value) in self._allowed

    def _find(
        self, text: str, view: View, searches: list[Search], tagged: Sequence[Span]
    ) -> list[Span] | None:
        spans: list[Span] = []
        try:
            for search in searches:
                spans += map(view.to_original, search(view.text))
                if view.text != text:  # a user's pattern may spell out what decoding changes
                    spans += search(text)
            spans += built_in.find(text, view)
        except Exception:  # not reported further, since its message may quote the text
            return None
        if tagged:
            named = (s for s in tagged if not _is_in_random_id(view.text, s))
            spans += map(view.to_original, (*named, *surnames_before(view.text, tagged)))
        return merge(self._without_exempt(text, spans)) if spans else spans

    def _without_exempt(self, text: str, spans: list[Span]) -> list[Span]:
        """Drop what lies within an allowed value or within a replacement from an earlier run."""
        replaced = re.finditer(self._replacement, text) if _may_be_replaced(text) else ()
        exempt = [Span(*match.span(), "") for match in replaced]
        if self._allowed:
            exempt += (span for span in spans if self.allows(text[span.start : span.end]))
        if not exempt:
            return spans
        exempt = merge(exempt)
        starts = [span.start for span in exempt]
        return [
            span
            for span in spans
            if not (index := bisect_right(starts, span.start)) or exempt[index - 1].end < span.end
        ]

    def _tag(self, texts: list[str]) -> Sequence[list[Span] | None]:
        if not texts:
            return []
        tagger = self._tagger  # a model that cannot load is an error, not a withheld text
        try:
            return tagger.tag(texts)
        except Exception:
            if len(texts) == 1:
                return [None]
            return [self._tag([text])[0] for text in texts]

    @cached_property
    def _tagger(self) -> "Tagger":
        from governance.detect.tagger import Tagger

        return Tagger()

    @cached_property
    def _own_searches(self) -> list[Search]:
        rules = self._rules
        if not rules.patterns and not rules.deny:
            return []
        from governance.detect.custom import OwnPattern, WordList

        denied = WordList((word, type) for type, words in rules.deny.items() for word in words)
        return [*(OwnPattern(rule).find for rule in rules.patterns), denied.find]

    @cached_property
    def _presidio_searches(self) -> list[Search]:
        if self._rules.presidio is None:
            return []
        from governance.detect.presidio import PresidioDetector

        return [PresidioDetector(self._rules.presidio).find]


def _may_be_replaced(text: str) -> bool:
    return "[REDACTED]" in text or bool(_DIGEST.search(text))


def _is_in_random_id(text: str, span: Span) -> bool:
    if span.type != "USERNAME":
        return False
    before = text[max(span.start - 60, 0) : span.start].rstrip(_IN_AN_ID)
    word = _ASCII_WORD.match(text, max(span.start - 60, 0) + len(before), span.end + 60)
    return bool(word and word.end() >= span.end and _RANDOM_ID.fullmatch(word[0]))


def _spelling(value: str) -> str:
    return decode(value).text.strip().casefold()
