"""Generates labelled examples from the files in templates/.

A file holds rules: `[name]`, then one alternative a line. In a line, `{name}` expands another rule
or a slot of values.py, `«a|b»` picks one choice, `⏎` is a line break and `⇥` a tab.
"""

import random
import re
from pathlib import Path

from training.examples import THING, Example
from training.locales import LOCALES
from training.values import Values

_TEMPLATES = Path(__file__).parent / "templates"
_CHOICE = re.compile(r"«([^«»]*)»")
_REFERENCE = re.compile(r"\{([a-z_]+)\}")
_PARTICLE = re.compile(r"<([가-힣]+)/([가-힣]*)>")
_NAMED_THINGS = ("tech", "model", "brand", "product", "status", "team")


class Grammar:
    def __init__(self, rng: random.Random, values: Values, tuning: bool) -> None:
        self._rng = rng
        self._slots = values.slots()
        common = read_rules("shared") | read_rules("en")
        self._rules = {language: common | read_rules(language) for language in LOCALES}
        if tuning:
            for language, lines in read_rules("tuning").items():
                self._rules[language]["text"] = (
                    common["text"] + lines * 4
                )  # to count in so few steps

    def example(self, language: str) -> Example:
        parts = _fit_particles(self._expand("text", language))
        return Example("", [], language).rewritten(parts)

    def _expand(self, name: str, language: str) -> list[tuple[str, str | None]]:
        if name in self._slots:
            invent, label = self._slots[name]
            return [(invent(language), label)]
        if name not in self._rules[language]:
            return [(f"{{{name}}}", None)]  # a placeholder in the text itself
        line, replaced = self._rng.choice(self._rules[language][name]), True
        while replaced:
            line, replaced = _CHOICE.subn(lambda m: self._rng.choice(m[1].split("|")), line)
        parts = []
        for index, piece in enumerate(_REFERENCE.split(line)):
            literal = [(piece, THING if name in _NAMED_THINGS else None)]
            parts += self._expand(piece, language) if index % 2 else literal
        return parts


def read_rules(file: str) -> dict[str, list[str]]:
    rules = {}
    for line in (_TEMPLATES / f"{file}.txt").read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[([a-z_]+)\]", line):
            alternatives = rules[heading[1]] = []
        elif line and not line.startswith("// "):
            alternatives.append(line.replace("⏎", "\n").replace("⇥", "\t"))
    return rules


def _fit_particles(parts: list[tuple[str, str | None]]) -> list[tuple[str, str | None]]:
    """Korean particles have one form after a final consonant and another after a vowel."""
    fitted, before = [], " "
    for text, label in parts:
        while particle := _PARTICLE.search(text):
            last = (before + text[: particle.start()])[-1]
            has_consonant = "가" <= last <= "힣" and (ord(last) - ord("가")) % 28 != 0
            text = text.replace(particle[0], particle[1 if has_consonant else 2], 1)
        fitted.append((text, label))
        before = text or before
    return fitted
