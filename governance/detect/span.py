"""The one type that every detector returns."""

from collections.abc import Iterable
from typing import NamedTuple

MOST_CANDIDATES = 250_000
"""Places in one text that a detector looks at closely. Past this it gives up, to bound its work."""


class Span(NamedTuple):
    """A finding: `text[start:end]` is a value of this type, such as `EMAIL_ADDRESS`."""

    start: int
    end: int
    type: str


def merge(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap, so that nothing found is left uncovered.

    A joined span is a secret if any part is, since secrets get the strictest treatment.
    Otherwise it has the type of its longest part, and among equals of the one given first.
    """
    merged: list[Span] = []
    best = (False, 0)
    for span in sorted(spans, key=lambda span: span.start):
        claim = (span.type == "SECRET", span.end - span.start)
        if merged and span.start < merged[-1].end:
            last = merged.pop()
            span = Span(last.start, max(last.end, span.end), (span if claim > best else last).type)
            claim = max(claim, best)
        merged.append(span)
        best = claim
    return merged
