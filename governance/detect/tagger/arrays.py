"""Array types, and hashing of many substrings at once."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Hashes = NDArray[np.uint64]
Indices = NDArray[np.int64]
Codes = NDArray[np.uint16]

_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xD6E8FEB86659FD93)


class Substrings:
    """Gives the polynomial hash of any slice of `codes` in constant time.

    A slice's first character has weight 1, so adding to a hash replaces that character.
    """

    def __init__(self, codes: Codes) -> None:
        powers, self._inverse_powers = _powers(max(len(codes).bit_length(), 12))
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(codes * powers[: len(codes)], out=self._sums[1:])

    def hash(self, starts: Indices, ends: Indices) -> Hashes:
        return (self._sums[ends] - self._sums[starts]) * self._inverse_powers[starts]


def scramble(hashes: Hashes) -> NDArray[np.uint32]:
    """Fold hashes to 32 evenly spread bits."""
    mixed = (hashes ^ (hashes >> np.uint64(32))) * _MIXER
    return (mixed >> np.uint64(32)).astype(np.uint32)


def concatenated_ranges(starts: Indices, lengths: Indices) -> Indices:
    """`range(start, start + length)` for each pair, end to end."""
    offsets = np.cumsum(lengths) - lengths
    shifts: Indices = np.repeat(starts - offsets, lengths)
    return shifts + np.arange(len(shifts))


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    def series(ratio: int) -> Hashes:
        terms = np.full(1 << bits, ratio, np.uint64)
        terms[0] = 1
        return np.cumprod(terms, dtype=np.uint64)

    return series(_BASE), series(pow(_BASE, -1, 1 << 64))
