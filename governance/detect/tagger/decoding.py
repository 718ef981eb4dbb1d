"""Turns the probabilities of tokens into spans."""

from collections.abc import Iterator

import numpy as np

from governance.detect.span import Span
from governance.detect.tagger.arrays import Floats, Indices
from governance.detect.tagger.tokens import Script, Tokens

TYPES = ("PERSON", "STREET_ADDRESS", "USERNAME")
# Places and organisations are never reported. Learning them helps to tell them from people.
LABELS = (
    *(f"{position}-{type_}" for type_ in TYPES for position in "BI"),
    "LOCATION",
    "ORGANIZATION",
    "O",
)

# Half a name is a leak, so a finding needs one sure token and then takes in doubtful neighbours.
_SURE = 0.5
_DOUBTFUL = 0.25


def decode(tokens: Tokens, candidates: Indices, probabilities: Floats) -> Iterator[Span]:
    """Spans in order, with offsets into `tokens.codes`."""
    by_type = probabilities[:, : 2 * len(TYPES)].reshape(-1, len(TYPES), 2)
    personal = by_type.sum(axis=(1, 2))
    inside = personal > _DOUBTFUL
    if not inside.any():
        return
    positions, by_type, personal = candidates[inside], by_type[inside], personal[inside]

    begins, continues = by_type.sum(axis=1).T
    opens = begins > continues
    opens[0] = True
    opens[1:] |= np.diff(positions) > 1
    firsts = np.flatnonzero(opens)
    sure = np.maximum.reduceat(personal, firsts) > _SURE
    types = np.add.reduceat(by_type.sum(axis=2), firsts).argmax(axis=1)
    lasts = np.append(firsts[1:], len(positions)) - 1

    runs = np.stack([positions[firsts], positions[lasts], types], axis=1)[sure]
    for first, last, type_index in runs.tolist():
        words = np.flatnonzero(tokens.scripts[first : last + 1] != Script.SYMBOL.value) + first
        if len(words):
            yield Span(int(tokens.starts[words[0]]), int(tokens.ends[words[-1]]), TYPES[type_index])
