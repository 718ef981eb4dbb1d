"""Chooses the lexicon's words and gathers what pretrained models and dictionaries know of each.

Training distils each word's several hundred numbers into the 16 bytes that ship.
"""

import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import srsly
import torch
import wordfreq
from huggingface_hub import hf_hub_download
from opencc import OpenCC
from safetensors import safe_open
from spacy.strings import hash_string
from spacy.vocab import Vocab
from tokenizers import Tokenizer

from governance.detect.tagger.arrays import Substrings, scramble
from governance.detect.tagger.features import LONGEST_CJK_WORD
from governance.detect.tagger.tokens import Script
from training import dictionaries
from training.alphabet import build_alphabet

XLMR = "FacebookAI/xlm-roberta-base"
MBERT = "google-bert/bert-base-multilingual-cased"
# The width of each source's part of a word's row. Training hides whole parts at random.
PARTS = {"xlmr": 144, "mbert": 80, "en": 144, "de": 48, "ja": 56, "ko": 56, "lists": 48}
_LANGUAGES = ("en", "de", "ja", "zh", "ko", "es", "fr", "ru")
_SCRIPT_LETTERS = dict(zip(Script, " lks#ccc", strict=True))
_LOOKED_UP = re.compile(f"l{{1,24}}|k{{1,24}}|s|c{{1,{LONGEST_CJK_WORD}}}")


class WordVectors(NamedTuple):
    rows: dict[str, int]  # the most frequent words first
    vectors: np.ndarray


def build(spacy_models: Path, work: Path) -> None:
    english = _spacy_vectors(spacy_models / "en_core_web_lg")
    german = _spacy_vectors(spacy_models / "de_core_news_lg")
    japanese = _spacy_vectors(dictionaries.package_folder("ja_ginza"))
    simplified = _simplified_spellings()
    keys, words = _index([*_choose_words(english, german, japanese), *simplified])
    meanings = [simplified.get(word, word) for word in words]
    parts = [
        _pooled_pieces(XLMR, words, PARTS["xlmr"]),
        _pooled_pieces(MBERT, words, PARTS["mbert"]),
        _whole_words(english, words, PARTS["en"]),
        _whole_words(german, words, PARTS["de"]),
        _whole_words(japanese, words, PARTS["ja"]),
        _korean_ngrams(spacy_models / "ko_core_news_lg", words, PARTS["ko"]),
        _list_entries(words, meanings),
    ]
    np.save(work / "keys.npy", keys)
    np.save(work / "knowledge.npy", np.hstack(parts))


def _choose_words(
    english: WordVectors, german: WordVectors, japanese: WordVectors
) -> Iterator[str]:
    yield from (piece.lstrip("▁") for piece in sorted(_tokenizer(XLMR).get_vocab()))
    yield from (piece.lstrip("#") for piece in sorted(_tokenizer(MBERT).get_vocab()))
    yield from (word for word in islice(english.rows, 110_000) if word.isalpha())
    yield from (word for word in islice(english.rows, 380_000) if word.isalpha() and word.istitle())
    yield from (word for word in islice(german.rows, 90_000) if word.isalpha())
    yield from (word for word in islice(japanese.rows, 150_000) if not word.isascii())
    for language in ("zh", "ja", "ko"):
        yield from (word for word in wordfreq.top_n_list(language, 60_000) if not word.isascii())
    for kind, words in dictionaries.chinese().items():
        is_name = kind in ("full_name", "foreign")
        yield from (word for word, weight in words.items() if weight > (0.5 if is_name else 0.62))
    for kind in ("family", "given", "person", "noun"):
        yield from dictionaries.japanese()[kind]
    for kind in ("family", "given", "person"):
        yield from dictionaries.japanese_names()[kind]
    for kind, longest in {"person": 4, "place": 3, "noun": 2}.items():
        ranked = sorted(dictionaries.korean()[kind].items(), key=lambda entry: -entry[1])
        yield from islice((word for word, _ in ranked if len(word) <= longest), 70_000)
    for source in (dictionaries.census(), dictionaries.world_names()):
        yield from (word for words in source.values() for word in islice(words, 50_000))


def _simplified_spellings() -> dict[str, str]:
    """Common Chinese words in traditional characters, which the dictionary lacks."""
    convert = OpenCC("s2t").convert
    common = [w for kind in dictionaries.chinese().values() for w in kind if kind[w] > 0.8]
    return {traditional: word for word in common if (traditional := convert(word)) != word}


def _index(words: list[str]) -> tuple[np.ndarray, list[str]]:
    """The words that the tagger can come to look up, in the order of their keys."""
    alphabet = build_alphabet()
    folded = dict(enumerate(alphabet.folded.tolist()))
    scripts = {code: _SCRIPT_LETTERS[script] for code, script in enumerate(alphabet.script)}
    distinct = dict.fromkeys(word.translate(folded) for word in words)
    usable = [word for word in distinct if _LOOKED_UP.fullmatch(word.translate(scripts))]
    lengths = np.array([len(word) for word in usable])
    ends = np.cumsum(lengths)
    hashes = Substrings(alphabet.encode("".join(usable))).hash(ends - lengths, ends)
    keys, firsts = np.unique(scramble(hashes), return_index=True)
    return keys, [usable[index] for index in firsts]


def _tokenizer(model: str) -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))


def _pooled_pieces(model: str, words: list[str], width: int) -> np.ndarray:
    """The mean input embedding of each word's pieces, and how few pieces it has."""
    tokenizer = _tokenizer(model)
    with safe_open(hf_hub_download(model, "model.safetensors"), "np") as weights:
        name = next(name for name in weights.keys() if "word_embeddings" in name)  # noqa: SIM118
        table = torch.from_numpy(_reduce(weights.get_tensor(name), width - 1))
    vocabulary = tokenizer.get_vocab()
    pooled = np.zeros((len(words), width), np.float16)
    for start in range(0, len(words), 50_000):
        batch = words[start : start + 50_000]
        bags, counts = [], []
        encodings = tokenizer.encode_batch_fast(batch, add_special_tokens=False)
        for word, encoding in zip(batch, encodings, strict=True):
            # Chinese and Japanese have no spaces, so the piece for "inside a word" fits better.
            inner = [vocabulary[word]] if word in vocabulary and word > "\u3000" else []
            initial = [vocabulary["▁" + word]] if "▁" + word in vocabulary else []
            pieces = [piece for piece in encoding.ids if piece != vocabulary.get("▁")]
            bags.append(inner + initial or pieces or [0])
            counts.append(1 if inner else max(len(pieces), 1))
        offsets = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        flat = torch.tensor([piece for bag in bags for piece in bag])
        means = torch.nn.functional.embedding_bag(flat, table, offsets).numpy()
        pooled[start : start + len(batch)] = np.column_stack([means, 3 / np.array(counts)])
    return pooled


def _spacy_vectors(package: Path) -> WordVectors:
    (folder,) = package.glob("*/vocab")
    strings = {hash_string(s): s for s in json.loads((folder / "strings.json").read_bytes())}
    rows = srsly.read_msgpack(folder / "key2row")
    by_word = {strings[key]: row for key, row in rows.items() if key in strings}
    return WordVectors(by_word, np.load(folder / "vectors", mmap_mode="r"))


def _whole_words(source: WordVectors, words: list[str], width: int) -> np.ndarray:
    """Each word's vector and how common the word is, or zeros if the source lacks it."""
    table = _reduce(source.vectors, width - 1)
    ranks = {word: rank for rank, word in enumerate(source.rows)}
    known = [index for index, word in enumerate(words) if word in ranks]
    part = np.zeros((len(words), width), np.float16)
    part[known, :-1] = table[[source.rows[words[index]] for index in known]]
    part[known, -1] = [7 - math.log10(ranks[words[index]] + 10) for index in known]
    return part


def _korean_ngrams(package: Path, words: list[str], width: int) -> np.ndarray:
    """These vectors are sums over n-grams, so every Hangul word has one."""
    (folder,) = package.glob("*/vocab")
    hangul = [index for index, word in enumerate(words) if "가" <= word[0] <= "힣"]
    vectors = Vocab().from_disk(folder).vectors.get_batch([words[index] for index in hangul])
    part = np.zeros((len(words), width), np.float16)
    part[hangul] = _reduce(vectors, width)
    return part


def _reduce(vectors: np.ndarray, width: int) -> np.ndarray:
    """The leading principal components of the unit vectors, half whitened, at unit variance."""
    unit = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    unit -= unit.mean(axis=0)
    variances, axes = np.linalg.eigh(unit[::4].T @ unit[::4])
    reduced = unit @ (axes[:, -width:] * variances[-width:] ** -0.25)
    return (reduced / reduced.std()).astype(np.float32)


def _list_entries(words: list[str], meanings: list[str]) -> np.ndarray:
    """Each word's weight in every class of every word list, and its frequency by language."""
    capitalised = [word.capitalize() for word in words]
    lower = [word.lower() for word in meanings]
    sources = [
        (dictionaries.chinese(), meanings),
        (dictionaries.japanese(), words),
        (dictionaries.japanese_names(), words),
        (dictionaries.korean(), words),
        (dictionaries.census(), capitalised),
        (dictionaries.world_names(), capitalised),
        (dictionaries.places(), capitalised),
    ]
    columns = [
        np.array([classes[kind].get(word, 0) for word in spellings], np.float16) * 3
        for classes, spellings in sources
        for kind in sorted(classes)
    ]
    for language in _LANGUAGES:
        frequency = wordfreq.get_frequency_dict(language)
        zipf = np.log10([frequency.get(word, 1e-9) for word in lower]) + 9
        columns.append(zipf.astype(np.float16) / 2)
    columns += [np.zeros(len(words), np.float16)] * (PARTS["lists"] - len(columns))
    return np.column_stack(columns)
