"""Users' own patterns and word lists."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import ahocorasick
import regex

from governance.detect.decoding import decode, lower
from governance.detect.span import Span

if TYPE_CHECKING:
    from governance.detect.rules import PatternRule

_CUE_DISTANCE = 50  # characters
_SECONDS_PER_TEXT = 1.0
_SECONDS_PER_CHARACTER = 2e-6
_FIRST_CJK = "\u2e80"


def compile_regex(source: str) -> regex.Pattern[str]:
    try:
        pattern = regex.compile(source)
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if pattern.fullmatch(""):
        raise ValueError("this regular expression matches empty text")
    return pattern


class WordList:
    """Finds whole words and phrases in any case, in one pass however many there are."""

    def __init__(self, typed_words: Iterable[tuple[str, str]]) -> None:
        self._automaton = ahocorasick.Automaton()
        for word, type in typed_words:
            spelling = lower(decode(word).text)
            self._automaton.add_word(spelling, (len(spelling), type))
        self._automaton.make_automaton()

    def find(self, text: str) -> Iterator[Span]:
        if not len(self._automaton):
            return
        for last, (length, type) in self._automaton.iter(lower(text)):
            start, end = last + 1 - length, last + 1
            if _is_word_edge(text, start) and _is_word_edge(text, end):
                yield Span(start, end, type)


class OwnPattern:
    """A user's regular expression. If it is too slow, `find` raises `TimeoutError`."""

    def __init__(self, rule: "PatternRule") -> None:
        self._type = rule.type
        self._regex = compile_regex(rule.regex)
        self._group = "value" if "value" in self._regex.groupindex else 0
        self._cues = WordList((cue, rule.type) for cue in rule.cues) if rule.cues else None

    def find(self, text: str) -> Iterator[Span]:
        timeout = _SECONDS_PER_TEXT + _SECONDS_PER_CHARACTER * len(text)
        # `\b` sees no edge between a value and CJK text, so look again with that text blanked.
        variants = dict.fromkeys([text, text if text.isascii() else _blank_cjk(text)])
        for variant in variants:
            for match in list(self._regex.finditer(variant, timeout=timeout)):
                start, end = match.span(self._group)
                nearby = text[max(start - _CUE_DISTANCE, 0) : end + _CUE_DISTANCE]
                is_real = start < end and variant[start:end] == text[start:end]
                if is_real and (self._cues is None or any(self._cues.find(nearby))):
                    yield Span(start, end, self._type)


def _blank_cjk(text: str) -> str:
    return regex.sub(f"[{_FIRST_CJK}-\ud7af]", "\0", text)


def _is_word_edge(text: str, position: int) -> bool:
    """CJK text has no spaces, so any place next to it counts as an edge."""
    pair = text[max(position - 1, 0) : position + 1]
    return len(pair) < 2 or position == 0 or not pair.isalnum() or max(pair) >= _FIRST_CJK
