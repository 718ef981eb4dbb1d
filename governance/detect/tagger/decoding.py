"""Turns the probabilities of tokens into spans."""

from collections.abc import Iterator

import numpy as np

from governance.detect.span import Span
from governance.detect.tagger.arrays import Flags, Floats, Indices
from governance.detect.tagger.tokens import Script, Tokens

TYPES = ("PERSON", "STREET_ADDRESS", "USERNAME")
# Places and organisations are never reported. Learning them helps to tell them from people.
LABELS = (
    *(f"{position}-{type_}" for type_ in TYPES for position in "BI"),
    "LOCATION",
    "ORGANIZATION",
    "O",
)

# A miss costs more than a false alarm, and half a name is a leak. So a finding needs one likely
# token, and then takes in its doubtful neighbours.
_LIKELY = 0.25
_DOUBTFUL = 0.08


def decode(tokens: Tokens, candidates: Indices, probabilities: Floats) -> Iterator[Span]:
    """Spans in order, with offsets into `tokens.codes`."""
    by_type = probabilities[:, : 2 * len(TYPES)].reshape(-1, len(TYPES), 2)
    personal = by_type.sum(axis=(1, 2))
    inside = _inside_findings(candidates, personal)
    if not len(inside):
        return
    positions, by_type = candidates[inside], by_type[inside]

    begins, continues = by_type.sum(axis=1).T
    firsts = np.flatnonzero(_follows_gap(positions) | (begins > continues))
    types = np.add.reduceat(by_type.sum(axis=2), firsts).argmax(axis=1)

    # A finding starts and ends with a word.
    is_word = tokens.scripts[positions] != Script.SYMBOL.value
    first_words = np.minimum.reduceat(np.where(is_word, positions, positions[-1] + 1), firsts)
    last_words = np.maximum.reduceat(np.where(is_word, positions, -1), firsts)
    worded = last_words >= 0
    runs = [tokens.starts[first_words[worded]], tokens.ends[last_words[worded]], types[worded]]
    for start, end, type_index in np.stack(runs, axis=1).tolist():
        yield Span(start, end, TYPES[type_index])


def _inside_findings(candidates: Indices, personal: Floats) -> Indices:
    """The candidates that lie in a run of doubtful tokens with a likely one among them."""
    doubtful = np.flatnonzero(personal > _DOUBTFUL)
    runs = np.cumsum(_follows_gap(candidates[doubtful]))
    return doubtful[np.isin(runs, runs[personal[doubtful] > _LIKELY])]


def _follows_gap(positions: Indices) -> Flags:
    return np.diff(positions, prepend=0) > 1
