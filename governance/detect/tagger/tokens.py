"""Cuts text into words, CJK characters and symbols, with no language setting."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from governance.detect.tagger.arrays import Codes, Flags, Indices

BOUNDARY = "\uffff"
# The networks see this many tokens to each side. As many boundary tokens part two texts, so that
# neither can affect the other.
REACH = 10


class Script(IntEnum):
    """How a character joins its neighbours."""

    SPACE = 0  # belongs to no token
    LETTER = 1  # letters, marks and digits: a run is one token
    KATAKANA = 2  # likewise
    SYMBOL = 3  # a run of the same symbol is one token
    BOUNDARY = 4  # this and the rest: one token a character
    HAN = 5
    HIRAGANA = 6
    HANGUL = 7


class Alphabet(NamedTuple):
    """Tables by code point. They ship with the model, as Unicode data differs between Pythons."""

    folded: Codes  # full-width and other compatibility forms to the plain character
    lower: Codes
    upper: Codes
    script: NDArray[np.uint8]

    def encode(self, text: str) -> Codes:
        """One folded 16-bit code for each character."""
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        codes = self.folded.take(points.astype(np.uint16))
        astral = np.flatnonzero(points > 0xFFFF)
        is_han = (points[astral] >> 17) == 1
        codes[astral] = np.where(is_han, ord("㐀"), ord("☺"))
        return codes


class Tokens(NamedTuple):
    """The tokens of several texts, laid end to end with boundaries around each."""

    codes: Codes
    text_starts: Indices
    starts: Indices
    ends: Indices
    scripts: NDArray[np.uint8]
    spaced: Flags  # whether a space comes before the token


def tokenize(texts: Sequence[str], alphabet: Alphabet) -> Tokens:
    gap = BOUNDARY * REACH
    codes = alphabet.encode(gap + gap.join(texts) + gap)
    scripts = alphabet.script.take(codes)

    cut = np.ones(len(codes) + 1, np.bool_)
    cut[1:-1] = (
        (scripts[1:] != scripts[:-1])
        | (scripts[1:] >= Script.BOUNDARY.value)
        | ((scripts[1:] == Script.SYMBOL.value) & (codes[1:] != codes[:-1]))
    )
    visible = scripts != Script.SPACE.value
    starts = np.flatnonzero(cut[:-1] & visible)
    ends = np.flatnonzero(cut[1:] & visible) + 1

    strides = np.fromiter(map(len, texts), np.int64, len(texts)) + REACH
    text_starts = np.cumsum(strides) - strides + REACH
    return Tokens(codes, text_starts, starts, ends, scripts[starts], ~visible[starts - 1])
