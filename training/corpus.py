"""Reads the public labelled sets, and holds part of each out for choosing thresholds."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

from governance.detect.tagger.decoding import TYPES
from training.examples import PLACE_OR_ADDRESS, THING, UNSURE, Example, Mark

_HELD_OUT_SHARE = 0.06
_LONGEST = 700
_WORD = re.compile(r"[^\W\d_]+")


def read_records(path: Path) -> list[dict]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def read_labelled(folder: Path) -> tuple[dict[str, list[Example]], dict[str, list[Example]]]:
    """The training and the held-out examples of each set."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    sets = {
        name: [
            _example(record, name, about) for record in read_records(folder / f"{name}.jsonl.gz")
        ]
        for name, about in manifest.items()
        if about["labelled_types"]
    }
    for language in ("en", "de", "es"):
        cased = [
            e for name, es in sets.items() if re.match(f"{language}_(?!multi)", name) for e in es
        ]
        spellings = _usual_spellings(cased)
        name = f"{language}_multiconer"
        sets[name] = [_restore_case(example, spellings) for example in sets[name]]

    training, held_out = {}, {}
    for name, examples in sets.items():
        cut = round(len(examples) * (1 - _HELD_OUT_SHARE))  # the tail, to keep documents together
        training[name] = [piece for example in examples[:cut] for piece in split_long(example)]
        held_out[name] = examples[cut:]
    return training, held_out


def split_long(example: Example) -> list[Example]:
    """Cut at line ends, into pieces of a few hundred characters."""
    cuts = [0]
    for line_end in re.finditer("\n", example.text):
        at = line_end.end()
        if at - cuts[-1] > _LONGEST / 2 and not any(m.start < at <= m.end for m in example.marks):
            cuts.append(at)
    return [
        example._replace(
            text=example.text[start:end],
            marks=[
                Mark(mark.start - start, mark.end - start, mark.label)
                for mark in example.marks
                if start <= mark.start < end
            ],
        )
        for start, end in zip(cuts, [*cuts[1:], len(example.text)], strict=True)
        if end > start
    ]


def _example(record: dict, name: str, about: dict) -> Example:
    text, labelled = record["text"], about["labelled_types"]
    marks = []
    for span in sorted(record["spans"], key=lambda span: span["start"]):
        start, end, label = span["start"], span["end"], span["type"]
        if label == "LOCATION" and re.search(r"\d", text[max(start - 40, 0) : end + 12]):
            label = PLACE_OR_ADDRESS
        elif label == "EMAIL_ADDRESS" or (label == "OTHER" and name == "de_germeval"):
            label = UNSURE  # GermEval's OTHER holds compounds such as "Merkel-Regierung"
        elif label == "OTHER" or (label == "STREET_ADDRESS" and _is_venue(text[start:end], name)):
            label = THING
        elif label not in (*TYPES, "LOCATION", "ORGANIZATION"):
            label = "O"
        marks.append(Mark(start, end, label))
    unmarked = "O" if "ORGANIZATION" in labelled else THING
    if "PERSON" not in labelled:
        unmarked = UNSURE
    weight = 0.3 if about.get("many_missing_labels") else 1.0
    return Example(text, marks, name[:2], unmarked, weight)


def _is_venue(address: str, set_name: str) -> bool:
    """This set labels shops and restaurants as addresses."""
    return set_name == "en_anonymizer" and not re.search(r"\d|St\b|Street|Ave|Road", address)


def _usual_spellings(examples: list[Example]) -> dict[str, str]:
    """How each word outside any name is most often written."""
    unmarked = (text for example in examples for text, label in example.parts() if not label)
    counts = Counter(word for text in unmarked for word in _WORD.findall(text))
    return {word.lower(): word for word, _ in reversed(counts.most_common())}


def _restore_case(example: Example, spellings: dict[str, str]) -> Example:
    """MultiCoNER is in lower case and misses names, so its unfamiliar words prove nothing."""
    parts = []
    for text, label in example.parts():
        if label:
            parts.append((text.title(), label))
            continue
        for piece in re.split(f"({_WORD.pattern})", text):
            is_unfamiliar = piece.isalpha() and piece not in spellings
            parts.append((spellings.get(piece, piece), UNSURE if is_unfamiliar else None))
    restored = example.rewritten(parts)
    return restored._replace(text=restored.text[:1].upper()[:1] + restored.text[1:])
