"""Tags any number of texts, of any length, in bounded memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from governance.detect.span import MOST_CANDIDATES, Span
from governance.detect.tagger.decoding import decode
from governance.detect.tagger.features import describe
from governance.detect.tagger.lexicon import Lexicon
from governance.detect.tagger.networks import Networks
from governance.detect.tagger.tokens import REACH, Alphabet, Script, tokenize

SHIPPED_MODEL = Path(__file__).parent / "model"

# All in characters.
_BATCH = 400_000
_PIECE = 100_000
_OVERLAP = 1_000


class _Piece(NamedTuple):
    """A stretch of one text, with some of what surrounds it as context."""

    text_index: int
    offset: int
    text: str
    owned: range  # the piece reports the findings that start here


class Tagger:
    """Finds names, street addresses and usernames. A text's result depends on that text alone."""

    def __init__(self, model: Path = SHIPPED_MODEL) -> None:
        with np.load(model / "alphabet.npz") as tables:
            self._alphabet = Alphabet(**tables)
        self._lexicon = Lexicon(np.load(model / "keys.npy"))
        self._networks = Networks(model, np.load(model / "vectors.npy"))

    def tag(self, texts: Sequence[str]) -> list[list[Span] | None]:
        """For each text, its findings in order of position, or None if too much is in doubt."""
        found: list[list[Span]] = [[] for _ in texts]
        work = [0] * len(texts)
        for batch in _batches(texts, work):
            for piece, span in self._tag_batch(batch, work):
                found[piece.text_index].append(span)
        return [
            None if done > MOST_CANDIDATES else one for one, done in zip(found, work, strict=True)
        ]

    def _tag_batch(self, pieces: list[_Piece], work: list[int]) -> Iterator[tuple[_Piece, Span]]:
        tokens = tokenize([piece.text for piece in pieces], self._alphabet)
        features = describe(tokens, self._alphabet, self._lexicon)
        taggable = tokens.scripts != Script.BOUNDARY.value
        candidates, probabilities = self._networks.classify(features, taggable)
        firsts = np.searchsorted(tokens.starts[candidates], tokens.text_starts)
        for piece, count in zip(
            pieces, np.diff(firsts, append=len(candidates)).tolist(), strict=True
        ):
            work[piece.text_index] += count
        piece_starts = tokens.text_starts.tolist()
        for start, end, type_ in decode(tokens, candidates, probabilities):
            index = bisect_right(piece_starts, start) - 1
            piece = pieces[index]
            shift = piece.offset - piece_starts[index]
            if start + shift in piece.owned:
                yield piece, Span(start + shift, end + shift, type_)


def _batches(texts: Sequence[str], work: list[int]) -> Iterator[list[_Piece]]:
    """`work` grows meanwhile, by the tokens of each text that have passed the gate."""
    batch, size = [], 0
    for index, text in enumerate(texts):
        for start in range(0, len(text), _PIECE):
            if work[index] > MOST_CANDIDATES:
                break
            owned = range(start, start + _PIECE)
            offset = max(start - _OVERLAP, 0)
            batch.append(_Piece(index, offset, text[offset : owned.stop + _OVERLAP], owned))
            size += len(batch[-1].text) + REACH
            if size >= _BATCH:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
