"""Unlabelled chat, tool output and source code: text that the tagger must mostly leave alone.

It does hold some names. Word lists and a teacher model label those, or mark them as unsure.
"""

import html
import random
import re
import sysconfig
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import wordfreq

from training import dictionaries
from training.corpus import read_records, split_long
from training.examples import THING, UNSURE, Example, Mark
from training.grammar import read_rules
from training.teacher import person_probabilities

_SETS = (
    *("en_bfcl", "en_intercode", "en_selfinstruct", "en_taskmaster", "ja_personachat"),
    *("ko_chatbot", "ko_functionchat", "mul_arena", "mul_odex"),
)
_CREDITS = re.compile(r"author|copyright|\(c\)|thanks|contribut|et al|written by|\w@\w", re.I)
_DOUBTFUL = re.compile(
    r"(?:[一-龥]{2,4}|[ァ-ー]{2,8})(?=さん|くん|ちゃん|先生)|[가-힣]{3}(?= ?[씨님])"
    r"|(?<=/home/)\w+|(?<=/Users/)\w+|[\w.]+@\w+\.\w+"
    r"|(?i:user_?(?:name|id)\W{1,4})[a-z][\w.]*"
    r"|\d+ (?:[A-Z]\w+ ){1,3}(?:St|Street|Ave|Avenue|Road|Rd|Lane|Drive|Blvd|Way)\b[^\n\"]{0,40}"
)
_PARAGRAPH = re.compile(r"<(?:p|h\d) id=[^>]*>(.*?)</(?:p|h\d)>", re.S)
_CAPITALISED_RUN = re.compile(r"\b[A-Z][a-zß-ž]+(?: (?:[A-Z]\.? )?[A-Z][a-zß-ž]+)*\b")
_EPONYM_USE = re.compile(
    r"(?:[-–][A-Z]\w+)?(?:['’]s?)?[ -]?(?:theorem|algorithm|formula|method|law|inequalit|identit"
    r"|equation|rule|lemma|transform|series|sequence|number|distribution|constant|test|distance"
    r"|matri|function|polynomial|principle|space|group|定理|公式|算法)",
    re.I,
)


def read_negatives(
    folder: Path, manual: Path, work: Path, rng: random.Random
) -> dict[str, list[Example]]:
    screen = _Screen(teacher_cache=work / "teacher.json")
    snippets = (snippet for snippet in _source_code(rng) if not screen.has_given_name(snippet))
    sets = {"source_code": [Example(snippet, [], "en", THING) for snippet in snippets]}
    for translation in ("en-US", "de", "ja", "ko", "zh-CN", "zh-TW"):
        language = translation[:2]
        paragraphs = (
            text for text in _manual(manual / translation) if not screen.has_given_name(text)
        )
        examples = [Example(text, [], language, THING) for text in paragraphs]
        sets.setdefault(f"{language}_manual", []).extend(examples)
    for name in _SETS:
        records = read_records(folder / "unlabelled" / f"{name}.jsonl.gz")
        examples = (Example(record["text"], [], record["lang"], THING) for record in records)
        sets[name] = screen.label([piece for example in examples for piece in split_long(example)])
    return sets


class _Screen:
    def __init__(self, teacher_cache: Path) -> None:
        self._teacher_cache = teacher_cache
        self._frequency = wordfreq.get_frequency_dict("en")
        census = dictionaries.census()
        self._given_names = {name for name, weight in census["given"].items() if weight > 0.8}
        self._rarer_given_names = {*census["given"], *dictionaries.world_names()["given"]}
        self._family_names = set(islice(census["family"], 5_000))
        self._scientists = set(re.findall(r"\w+", read_rules("shared")["scientist"][0]))
        self._cjk_names = _cjk_names()

    def has_given_name(self, text: str) -> bool:
        return any(run[0].split()[0] in self._given_names for run in self._runs(text))

    def label(self, examples: list[Example]) -> list[Example]:
        marks = [list(self._doubts(example)) for example in examples]
        english = ((index, e.text) for index, e in enumerate(examples) if e.language == "en")
        runs = [(index, run) for index, text in english for run in self._runs(text)]
        chances = person_probabilities([run for _, run in runs], self._teacher_cache)
        for (index, run), chance in zip(runs, chances, strict=True):
            first, *rest = run[0].split()
            if chance > 0.9 and (first in self._rarer_given_names or (rest and chance > 0.99)):
                marks[index].append(Mark(*run.span(), "PERSON"))
            elif chance > 0.5 or (first in self._given_names and self._family_names & set(rest)):
                marks[index].append(Mark(*run.span(), UNSURE))
        return [e._replace(marks=_merged(found)) for e, found in zip(examples, marks, strict=True)]

    def _runs(self, text: str) -> Iterator[re.Match[str]]:
        """Capitalised words that are worth the teacher's time."""
        for run in _CAPITALISED_RUN.finditer(text):
            if run[0] in self._scientists or _EPONYM_USE.match(text, run.end()):
                continue
            if any(self._may_be_a_name(word) for word in run[0].split()):
                yield run

    def _may_be_a_name(self, word: str) -> bool:
        frequency = self._frequency.get(word.lower(), 0)
        return (
            word in self._given_names
            or (word in self._family_names and frequency < 1e-4)
            or (word in self._rarer_given_names and frequency < 3e-5)
            or (len(word) > 2 and frequency < 3e-6)
        )

    def _doubts(self, example: Example) -> Iterator[Mark]:
        """What the teacher cannot judge: other types, and names in other languages."""
        text = example.text
        yield from (Mark(*match.span(), UNSURE) for match in _DOUBTFUL.finditer(text))
        if example.language == "en":
            return
        for run in self._runs(text):
            words = set(run[0].split())
            if words & self._rarer_given_names or words & self._family_names:
                yield Mark(*run.span(), UNSURE)
        for start in range(len(text)):
            for end in range(start + 2, min(start + 6, len(text)) + 1):
                if text[start:end] in self._cjk_names and not _EPONYM_USE.match(text, end):
                    yield Mark(start, end, UNSURE)


def _cjk_names() -> set[str]:
    """Dictionary names that are not also everyday words."""
    chinese, japanese, korean = (
        dictionaries.chinese(),
        dictionaries.japanese(),
        dictionaries.korean(),
    )
    names = {*japanese["family"], *chinese["full_name"]}
    for source in (chinese, japanese, korean):
        names |= {name for name in source["person"] if len(name) > 2}
    everyday = {word for language in ("zh", "ko") for word in wordfreq.top_n_list(language, 8_000)}
    return {name for name in names - everyday - japanese["noun"].keys() if name[0] > "ヿ"}


def _merged(marks: list[Mark]) -> list[Mark]:
    merged = []
    for mark in sorted(marks):
        if merged and mark.start < merged[-1].end:
            merged[-1] = Mark(merged[-1].start, max(mark.end, merged[-1].end), UNSURE)
        else:
            merged.append(mark)
    return merged


def _source_code(rng: random.Random) -> list[str]:
    """Snippets of Python's standard library and of packages that training installs."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")) * 6
    for package, pattern in {"torch": "*.h", "transformers": "*.py", "sympy": "*.py"}.items():
        files += rng.choices(sorted(dictionaries.package_folder(package).rglob(pattern)), k=800)
    snippets = []
    for path in files:
        lines = path.read_text("utf-8", "replace").splitlines()
        for start in rng.choices(range(len(lines) + 1), k=2):
            snippets.append("\n".join(lines[start : start + 12])[:800])
    return [snippet for snippet in snippets if snippet and not _CREDITS.search(snippet)]


def _manual(translation: Path) -> list[str]:
    """Paragraphs of LibreOffice's help: technical and mathematical prose in many languages."""
    pages = (path.read_text("utf-8") for path in (translation / "text").rglob("*.html"))
    markup = (match for page in pages for match in _PARAGRAPH.findall(page))
    paragraphs = {" ".join(html.unescape(re.sub("<[^>]+>", "", part)).split()) for part in markup}
    is_cjk = translation.name.startswith(("ja", "ko", "zh"))
    return sorted(text for text in paragraphs if text and not (is_cjk and text.isascii()))
