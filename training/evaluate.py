"""Scores a model on the held-out part of the training sets."""

from governance.detect.tagger import Tagger
from governance.detect.tagger.decoding import TYPES
from training.examples import Example


def score(tagger: Tagger, examples: list[Example]) -> tuple[int, float, float]:
    """How many personal values there are, the share wholly hidden, and the names' precision."""
    values = hidden = findings = right = 0
    for example, spans in zip(examples, tagger.tag([e.text for e in examples]), strict=True):
        personal = [
            _letters(example.text, m.start, m.end) for m in example.marks if m.label in TYPES
        ]
        covered = {at for span in spans for at in range(span.start, span.end)}
        values += len(personal)
        hidden += sum(value <= covered for value in personal)
        labelled = set().union(*personal)
        for name in (_letters(example.text, s.start, s.end) for s in spans if s.type == "PERSON"):
            findings += 1
            right += 2 * len(name & labelled) >= len(name)
    return values, hidden / max(values, 1), right / max(findings, 1)


def _letters(text: str, start: int, end: int) -> set[int]:
    return {at for at in range(start, end) if text[at].isalnum()}
