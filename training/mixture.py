"""An endless stream of examples: public, generated and negative, each varied at random."""

import random
import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from statistics import mean

from training.examples import Example, Mark
from training.grammar import Grammar
from training.values import Values

# Each source's share of the bytes that training sees.
SHARES = {
    "en_ewt": 5.5, "en_btc": 6, "en_wnut17": 3, "en_anonymizer": 3.5, "en_wikigold": 1.5,
    "en_pud": 0.7, "en_sec": 0.6, "en_sgd": 0.8, "en_polyai": 1.2, "en_hwu": 0.4,
    "en_stackoverflow": 2, "en_multiconer": 3.5, "en_re3d": 0.1,
    "de_germeval": 4, "de_multiconer": 1.5, "da_ddt": 1, "sv_pud": 0.3, "sv_talbanken": 0.2,
    "pt_bosque": 1.5, "pt_pud": 0.2, "es_meddocan": 0.8, "es_multiconer": 0.8,
    "fr_europeana": 0.5, "nl_multiconer": 0.3, "ru_factrueval": 1, "ru_pud": 0.2,
    "ja_gsd": 5.5, "ja_stockmark": 4.5, "ja_wac": 2, "ko_klue": 4.5, "ko_multiconer": 2.5,
    "zh_gsd": 3.5, "zh_gsd_trad": 1, "zh_pud": 0.9, "zh_kdconv_person": 0.3,
    "zh_kdconv_address": 0.03, "zh_multiconer": 0.2,
    "made_en": 12, "made_de": 1, "made_other": 1, "made_ja": 2.5, "made_zh": 3, "made_ko": 4.5,
    "mul_arena": 4.5, "en_bfcl": 2, "en_intercode": 0.7, "en_selfinstruct": 0.4,
    "en_taskmaster": 0.2, "mul_odex": 0.4, "source_code": 3, "ja_personachat": 1,
    "ko_chatbot": 1, "ko_functionchat": 0.3, "en_manual": 0.7, "de_manual": 0.6,
    "ja_manual": 1, "zh_manual": 2, "ko_manual": 1.7,
}  # fmt: skip
_PRONOUN = "PRONOUN"
_PRONOUNS = {
    "en": re.compile(r"\b(?:[Ss]he|[Hh]e|him)(?= )"),
    "de": re.compile(r"\b(?:[Ee]r|ihn|ihm)(?= )"),
    "ja": re.compile(
        r"(?<![一-龥])(?:彼女|彼|私|僕|夫|妻|息子|娘|父|母|友人|友達)(?=[はがのをにもと])"
    ),
    "zh": re.compile(r"(?<![其吉利排])[他她](?![们們人国國])"),
    "ko": re.compile(r"(?<!\S)(?:그녀|그|친구|엄마|아빠)(?=의 |에게|한테|도 |는 |가 |를 )"),
}
_FEW_DISTINCT_VALUES = ("en_anonymizer", "en_sgd", "es_meddocan")


class Mixture:
    def __init__(self, sets: dict[str, list[Example]], rng: random.Random, tuning: bool) -> None:
        self._rng = rng
        self._values = Values(rng, [example for examples in sets.values() for example in examples])
        grammar = Grammar(rng, self._values, tuning)
        self._sources = [
            partial(grammar.example, name.removeprefix("made_"))
            if name.startswith("made_")
            else partial(self._draw, sets[name], 0.9 if name in _FEW_DISTINCT_VALUES else 0.4)
            for name in SHARES
        ]
        sizes = [mean(len(draw().text.encode()) for _ in range(200)) for draw in self._sources]
        self._odds = list(
            accumulate(s / size for s, size in zip(SHARES.values(), sizes, strict=True))
        )

    def __iter__(self) -> Iterator[list[Example]]:
        """Each item is one text, made of examples that follow one another."""
        while True:
            (draw,) = self._rng.choices(self._sources, cum_weights=self._odds)
            yield [self._recase(draw()) for _ in range(self._rng.choice([1, 1, 2, 4]))]

    def _draw(self, examples: list[Example], substitution_rate: float) -> Example:
        example = self._rng.choice(examples)
        if self._rng.random() > substitution_rate:
            return example
        example = self._name_a_pronoun(example)
        parts = example.parts()
        substitutes = {part: self._substitute(*part, example.language) for part in parts}
        return example.rewritten(
            [(substitutes[part], "PERSON" if part[1] == _PRONOUN else part[1]) for part in parts]
        )

    def _name_a_pronoun(self, example: Example) -> Example:
        """Where "she" stands a name could, which yields many more natural contexts for names."""
        pattern = _PRONOUNS.get(example.language)
        pronouns = list(pattern.finditer(example.text)) if pattern else []
        if not pronouns:
            return example
        start, end = self._rng.choice(pronouns).span()
        if any(mark.start < end and start < mark.end for mark in example.marks):
            return example
        return example._replace(marks=sorted([*example.marks, Mark(start, end, _PRONOUN)]))

    def _substitute(self, text: str, label: str | None, language: str) -> str:
        if label == _PRONOUN:
            return self._values.people.short(language)
        if label == "PERSON":
            name = self._values.people.like(text, language)
            return name.lower() if text.islower() else name
        if label == "STREET_ADDRESS" and language in ("en", "zh"):
            return self._values.addresses.whole(language)
        if label == "USERNAME" and self._rng.random() < 0.5:
            return self._values.username()
        if language in ("ja", "zh", "ko") and self._rng.random() < 0.4:
            if label == "LOCATION":
                return self._values.city(language)
            if label == "ORGANIZATION":
                return self._values.organization(language)
        return text

    def _recase(self, example: Example) -> Example:
        """People type in lower case, and forms shout."""
        roll = self._rng.random()
        if roll > 0.08:
            return example
        recase = str.lower if roll > 0.012 else str.upper
        return example.rewritten([(recase(text), label) for text, label in example.parts()])
