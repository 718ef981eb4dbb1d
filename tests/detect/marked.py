"""Expected findings are written into the text: `call «PHONE_NUMBER 415-555-0173» today`."""

import re
from collections.abc import Sequence

from governance.detect.detector import Detector
from governance.detect.span import Span


def unmarked(marked: str) -> str:
    return re.sub("«[A-Z_]+ |»", "", marked)


def mark(text: str, spans: Sequence[Span] | None) -> str:
    assert spans is not None
    for start, end, type in reversed(spans):
        text = f"{text[:start]}«{type} {text[start:end]}»{text[end:]}"
    return text


def assert_finds(marked: str, detector: Detector | None = None) -> None:
    """Patterns find exactly the marked values, with their offsets and types."""
    text = unmarked(marked)
    [spans] = (detector or Detector()).find_identifiers([text])
    assert mark(text, spans) == marked
