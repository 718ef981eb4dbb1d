"""Finds the words that the model has a vector for."""

import numpy as np
from numpy.typing import NDArray

from governance.detect.tagger.arrays import Hashes, Indices, scramble

# The table of vectors: one row for "unknown", then shapes, hashed n-grams and the lexicon's words.
UNKNOWN = 0
SHAPE_ROWS = range(1, 1 << 12)
NGRAM_ROWS = range(SHAPE_ROWS.stop, 1 << 16)
FIRST_WORD_ROW = NGRAM_ROWS.stop

_BUCKET_BITS = 20


class Lexicon:
    """A set of words, held as their sorted 32-bit hashes."""

    def __init__(self, keys: NDArray[np.uint32]) -> None:
        self._keys = np.append(keys, np.uint32(0xFFFFFFFF))  # the sentinel ends every search
        sizes = np.bincount(keys >> (32 - _BUCKET_BITS), minlength=1 << _BUCKET_BITS)
        self._bucket_starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def rows(self, hashes: Hashes) -> Indices:
        """Each word's row in the table of vectors, or `UNKNOWN`."""
        wanted = scramble(hashes)
        at = self._bucket_starts.take(wanted >> (32 - _BUCKET_BITS)).astype(np.int64)
        behind = np.flatnonzero(self._keys[at] < wanted)
        while len(behind):
            at[behind] += 1
            behind = behind[self._keys[at[behind]] < wanted[behind]]
        found = (self._keys[at] == wanted) & (at < len(self._keys) - 1)
        return np.where(found, at + FIRST_WORD_ROW, UNKNOWN)


def hashed_rows(hashes: Hashes, rows: range, salt: int) -> Indices:
    """Spread an open set of features over `rows`. The salt keeps kinds of feature apart."""
    spread = scramble(hashes + np.uint64(salt << 48)) % np.uint32(len(rows))
    return spread.astype(np.int64) + rows.start
