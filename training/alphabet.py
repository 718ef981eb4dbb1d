"""Builds the tagger's character tables from Python's Unicode data."""

import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from governance.detect.tagger.tokens import BOUNDARY, Alphabet, Script

_LOOKALIKES = {"’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", "−": "-"}
_LOOKALIKES |= {"·": "・", "•": "・", "‧": "・", "\r": "\n", "ﾞ": "ー", "ﾟ": "ー"}


@cache
def build_alphabet() -> Alphabet:
    characters = [chr(code) for code in range(1 << 16)]

    def table(change: Callable[[str], str]) -> np.ndarray:
        pairs = ((old, change(old)) for old in characters)
        changed = (new if len(new) == 1 and new < BOUNDARY else old for old, new in pairs)
        return np.array([ord(character) for character in changed], np.uint16)

    return Alphabet(
        folded=table(lambda c: _LOOKALIKES.get(c) or unicodedata.normalize("NFKC", c)),
        lower=table(lambda c: c.lower()[0]),
        upper=table(str.upper),
        script=np.array([_script(character) for character in characters], np.uint8),
    )


def _script(character: str) -> Script:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character == BOUNDARY:
        return Script.BOUNDARY
    if character in "\n\t":
        return Script.SYMBOL
    if category[0] in "ZC" or name.startswith("VARIATION SELECTOR"):
        return Script.SPACE
    if category[0] not in "LMN":
        return Script.SYMBOL
    if name.startswith(("CJK", "IDEOGRAPHIC")) or character in "ヶヵ":
        return Script.HAN
    for script in (Script.KATAKANA, Script.HIRAGANA, Script.HANGUL):
        if name.startswith(script.name):
            return script
    return Script.LETTER
