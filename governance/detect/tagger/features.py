"""Describes each token by a few rows of the table of vectors.

| Slot | A word or symbol              | A Chinese, Japanese or Korean character     |
|------|-------------------------------|---------------------------------------------|
| 0    | as written                    | the character                               |
| 1    | in lower case                 | the longest known word that starts with it  |
| 2    | capitalised                   | the longest known word that ends with it    |
| 3    | its longest known prefix      | the longest known word with it inside       |
| 4    | its longest known suffix      | hashed with the character before            |
| 5    | its last 3 characters, hashed | hashed with the character after             |
| 6    | its first 3, hashed           | hashed alone                                |
| 7    | case, digits, length, spacing | script, spacing, lengths of the known words |
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from governance.detect.tagger.arrays import Codes, Flags, Indices, Substrings, concatenated_ranges
from governance.detect.tagger.lexicon import NGRAM_ROWS, SHAPE_ROWS, UNKNOWN, Lexicon, hashed_rows
from governance.detect.tagger.tokens import Alphabet, Script, Tokens

SLOTS = 8
LONGEST_CJK_WORD = 5
_AFFIX_SIZES = np.arange(2, 11)


class Features(NamedTuple):
    """Token `i` is described by `rows[forms[i]]`. Repeats of a word share one form."""

    rows: Indices
    forms: Indices


def describe(tokens: Tokens, alphabet: Alphabet, lexicon: Lexicon) -> Features:
    substrings = Substrings(tokens.codes)
    is_cjk = tokens.scripts >= Script.HAN.value
    words, characters = np.flatnonzero(~is_cjk), np.flatnonzero(is_cjk)

    identity = substrings.hash(tokens.starts[words], tokens.ends[words])
    identity += tokens.spaced[words].astype(np.uint64) << np.uint64(63)
    distinct, word_forms = np.unique(identity, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[word_forms] = words

    forms = np.empty(len(is_cjk), np.int64)
    forms[words] = word_forms
    forms[characters] = np.arange(len(characters)) + len(distinct)
    word_rows = _describe_words(tokens, examples, alphabet, lexicon)
    character_rows = _describe_characters(tokens, characters, substrings, lexicon)
    return Features(np.concatenate([word_rows, character_rows]), forms)


def _describe_words(
    tokens: Tokens, chosen: Indices, alphabet: Alphabet, lexicon: Lexicon
) -> Indices:
    lengths = tokens.ends[chosen] - tokens.starts[chosen]
    written = tokens.codes[concatenated_ranges(tokens.starts[chosen], lengths)]
    ends = np.cumsum(lengths)
    starts = ends - lengths
    lower = alphabet.lower[written]
    lowered = Substrings(lower)
    capitalise = alphabet.upper[lower].astype(np.uint64) - lower  # add to a hash that starts there

    word, sizes = np.nonzero(lengths[:, None] > _AFFIX_SIZES)
    sizes = _AFFIX_SIZES[sizes]
    first, last = starts[word], ends[word]
    head, tail = lowered.hash(first, first + sizes), lowered.hash(last - sizes, last)
    affixes = [head + capitalise[first], tail + capitalise[last - sizes], tail]
    prefixes, capitalised, suffixes = lexicon.rows(np.concatenate(affixes)).reshape(3, -1)
    suffixes = np.where(suffixes == UNKNOWN, capitalised, suffixes)

    whole = lowered.hash(starts, ends)
    spellings = [Substrings(written).hash(starts, ends), whole, whole + capitalise[starts]]
    shape = _shape(
        tokens.scripts[chosen],
        tokens.spaced[chosen],
        np.digitize(lengths, [2, 3, 4, 5, 6, 8, 12, 20]),
        *_case_and_digits(written, lower, starts, lengths),
    )
    slots = [
        *lexicon.rows(np.concatenate(spellings)).reshape(3, -1),
        _last_known(prefixes, word, len(chosen)),
        _last_known(suffixes, word, len(chosen)),
        hashed_rows(lowered.hash(np.maximum(ends - 3, starts), ends), NGRAM_ROWS, salt=1),
        hashed_rows(lowered.hash(starts, np.minimum(starts + 3, ends)), NGRAM_ROWS, salt=2),
        shape,
    ]
    return np.stack(slots, axis=1)


def _last_known(rows: Indices, owners: Indices, words: int) -> Indices:
    """For each word, the last of its rows that is known. `owners` are in order."""
    rows, owners = rows[rows != UNKNOWN], owners[rows != UNKNOWN]
    is_last = np.diff(owners, append=words) > 0
    found = np.full(words, UNKNOWN)
    found[owners[is_last]] = rows[is_last]
    return found


def _case_and_digits(
    written: Codes, lower: Codes, starts: Indices, lengths: Indices
) -> list[Flags | Indices]:
    """For capitals and for digits: whether a word starts with one, and how many it has."""
    traits: list[Flags | Indices] = []
    for marked in (written != lower, (written >= ord("0")) & (written <= ord("9"))):
        count = np.add.reduceat(marked.astype(np.int64), starts)
        traits += [marked[starts], np.where(count == lengths, 4, np.minimum(count, 3))]
    return traits


def _describe_characters(
    tokens: Tokens, chosen: Indices, substrings: Substrings, lexicon: Lexicon
) -> Indices:
    if not len(chosen):
        return np.empty((0, SLOTS), np.int64)
    starts = tokens.starts[chosen]
    starting, ending, around = matches = np.full((3, len(chosen)), UNKNOWN)
    starting_size, ending_size, around_size = sizes = np.zeros_like(matches)
    for size in range(2, LONGEST_CJK_WORD + 1):  # a longer match overwrites a shorter one
        at = np.flatnonzero(starts[size - 1 :] - starts[: 1 - size] == size - 1)
        rows = lexicon.rows(substrings.hash(starts[at], starts[at] + size))
        at, rows = at[rows != UNKNOWN], rows[rows != UNKNOWN]
        starting[at], starting_size[at] = rows, size
        ending[at + size - 1], ending_size[at + size - 1] = rows, size
        for inner in range(1, size - 1):
            around[at + inner], around_size[at + inner] = rows, size

    alone = substrings.hash(starts, starts + 1)
    slots = [
        lexicon.rows(alone),
        *matches,
        hashed_rows(substrings.hash(starts - 1, starts + 1), NGRAM_ROWS, salt=3),
        hashed_rows(substrings.hash(starts, starts + 2), NGRAM_ROWS, salt=3),
        hashed_rows(alone, NGRAM_ROWS, salt=4),
        _shape(tokens.scripts[chosen], tokens.spaced[chosen], *sizes),
    ]
    return np.stack(slots, axis=1)


def _shape(*traits: NDArray[np.integer | np.bool_]) -> Indices:
    """One row for each combination of small numbers."""
    packed = np.zeros(len(traits[0]), np.uint64)
    for trait in traits:
        packed = packed << np.uint64(4) | trait.astype(np.uint64)
    return hashed_rows(packed, SHAPE_ROWS, salt=0)
