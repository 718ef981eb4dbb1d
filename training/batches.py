"""Turns examples into arrays, through the same tokenizer and features as the shipped tagger."""

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from governance.detect.tagger.decoding import LABELS, TYPES
from governance.detect.tagger.features import describe
from governance.detect.tagger.lexicon import Lexicon
from governance.detect.tagger.tokens import tokenize
from training.alphabet import build_alphabet
from training.examples import PLACE_OR_ADDRESS, THING, UNSURE, Example

_BYTES = 20_000


def _bits(*labels: str) -> int:
    return sum(1 << LABELS.index(label) for label in labels)


# For each label of a stretch, the labels that its first token may take, and those of the rest.
_ALLOWED = {type_: (_bits(f"B-{type_}"), _bits(f"I-{type_}")) for type_ in TYPES}
_ALLOWED |= {label: (_bits(label),) * 2 for label in ("O", "LOCATION", "ORGANIZATION")}
_ALLOWED[THING] = (_bits("O", "LOCATION", "ORGANIZATION"),) * 2
_ALLOWED[PLACE_OR_ADDRESS] = (_bits("LOCATION", "B-STREET_ADDRESS", "I-STREET_ADDRESS"),) * 2
_ALLOWED[UNSURE] = (_bits(*LABELS),) * 2


class Batch(NamedTuple):
    rows: np.ndarray
    forms: np.ndarray
    allowed: np.ndarray  # by token and label
    weights: np.ndarray  # by token; zero for boundaries


def batches(
    texts: Iterable[list[Example]], lexicon: Lexicon, rng: random.Random
) -> Iterator[Batch]:
    group, size = [], 0
    for examples in texts:
        gaps = ["\n", "", ""] if examples[0].language in ("ja", "zh") else ["\n", " ", " ", "\n\n"]
        ended = [e._replace(text=e.text + _gap(e.text, gaps, rng)) for e in examples[:-1]]
        group.append([*ended, examples[-1]])
        size += sum(len(example.text.encode()) for example in examples)
        if size > _BYTES:
            yield _batch(group, lexicon)
            group, size = [], 0


def _gap(text: str, gaps: list[str], rng: random.Random) -> str:
    return rng.choice(gaps) if text.endswith((".", "!", "?", "。", "！", "？")) else "\n"


def _batch(texts: list[list[Example]], lexicon: Lexicon) -> Batch:
    alphabet = build_alphabet()
    tokens = tokenize(["".join(e.text for e in examples) for examples in texts], alphabet)
    bits = np.full(len(tokens.starts), _ALLOWED[UNSURE][0])
    weights = np.zeros(len(tokens.starts), np.float32)

    def label(start: int, end: int, name: str, weight: float) -> None:
        first, last = tokens.ends.searchsorted(start, "right"), tokens.starts.searchsorted(end)
        if first < last:
            bits[first], bits[first + 1 : last] = _ALLOWED[name]
            weights[first:last] = weight

    for offset, examples in zip(tokens.text_starts.tolist(), texts, strict=True):
        for example in examples:
            label(offset, offset + len(example.text), example.unmarked, example.unmarked_weight)
            for start, end, name in example.marks:
                label(offset + start, offset + end, name, 1.0)
            offset += len(example.text)
    allowed = (bits[:, None] >> np.arange(len(LABELS)) & 1).astype(np.bool_)
    return Batch(*describe(tokens, alphabet, lexicon), allowed, weights)
