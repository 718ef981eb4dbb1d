"""Asks a large English model which capitalised words of the unlabelled text are people."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from re import Match

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

TEACHER = "dslim/bert-base-NER"
_CONTEXT = 40  # characters on either side

_Question = tuple[str, str, str]  # the text before, the words, the text after


def person_probabilities(matches: Sequence[Match[str]], cache: Path) -> list[float]:
    """For each match, the chance that it names a person, averaged over its words."""
    questions = [
        (m.string[: m.start()][-_CONTEXT:], m[0], m.string[m.end() :][:_CONTEXT]) for m in matches
    ]
    saved = json.loads(cache.read_bytes()) if cache.exists() else []
    answers = {tuple(question): answer for question, answer in saved}
    if unasked := sorted(set(questions) - answers.keys()):
        answers.update(_ask(unasked))
        cache.write_text(json.dumps(list(answers.items())))
    return [answers[question] for question in questions]


@torch.no_grad()
def _ask(questions: list[_Question]) -> Iterator[tuple[_Question, float]]:
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    model = AutoModelForTokenClassification.from_pretrained(TEACHER, dtype=torch.bfloat16).eval()
    person_labels = [model.config.label2id[label] for label in ("B-PER", "I-PER")]
    by_length = sorted(questions, key=lambda question: len(tokenizer.tokenize("".join(question))))
    for start in range(0, len(by_length), 32):
        batch = by_length[start : start + 32]
        encoded = tokenizer(list(map("".join, batch)), padding=True, return_tensors="pt")
        chances = model(**encoded).logits.float().softmax(-1)[..., person_labels].sum(-1)
        for row, (before, words, after) in enumerate(batch):
            capitals = (at for at, letter in enumerate(words, len(before)) if letter.isupper())
            pieces = [encoded.char_to_token(row, capital) for capital in capitals]
            yield (before, words, after), chances[row, pieces].mean().item()
