"""What is found in a field. What an export leaves in place of personal data is not a finding."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from governance.detect.detector import Detector
from governance.detect.span import Span
from governance.detect.values import is_placeholder
from governance.formats.classes import FIELD_CLASSES, HARMLESS, FieldClass
from governance.formats.facts import is_machine_id
from governance.formats.times import read_time
from governance.policy import Policy
from governance.sanitize.actions import REDACTED
from governance.sanitize.places import Leaf
from governance.sanitize.scrubber import Finder, is_code_word
from governance.sanitize.values import is_freely_worded, may_identify
from governance.state.tokens import TOKEN

USER_ID = "USER_ID"
"""The type of finding for whatever stands unreplaced in a field of the class `user`."""

_MASK = r"\*(?:[^\w\n*]{0,2}\*){5,}(?:(?:[^\w\n*]{0,2}[^\W_]){4})?"


class Finding(NamedTuple):
    type: str
    text: str


class Question(NamedTuple):
    """All that decides what is found in a value."""

    text: str
    prose: bool
    """Names are looked for, and not only patterns."""
    keyed: str | None = None
    """What the text is whatever it looks like, going by its key or its class."""
    guessed: bool = False
    """A pattern that covers the text overrules `keyed`."""


def question_for(leaf: Leaf, field_class: FieldClass) -> Question | None:
    """None for a value that cannot be personal. An export looks at each value in the same way."""
    stated, value = leaf.place.stated, leaf.value
    if type(value) is bool:
        return None
    text, is_text = str(value), isinstance(value, str)
    taken_as_harmless = field_class in HARMLESS or field_class == "session"
    keyed = {"user": USER_ID, "secret": "SECRET"}.get(field_class) or leaf.hint.finding
    if keyed and not taken_as_harmless:
        return Question(text, is_text, keyed, leaf.hint.guessed and keyed == leaf.hint.finding)
    if stated == "time" and read_time(value) is not None:
        return None
    if not is_text:
        looked_at = may_identify(value) and stated not in ("trace", "count")
        return Question(text, False) if looked_at else None
    if stated == "trace" and is_machine_id(text):
        return None
    return Question(text, not taken_as_harmless or is_freely_worded(stated, text))


@lru_cache(20_000)
def question_for_key(key: str) -> Question:
    return Question(key, not is_code_word(key))


class Examiner:
    """Answers questions under a policy's own rules. Each distinct text is detected once."""

    def __init__(self, policy: Policy) -> None:
        self.finder = Finder(Detector(policy.detect))
        self._policy = policy
        types = [one.lower() for one in policy.detect.types]
        prefixes = {*FIELD_CLASSES, *types, *(word for one in types for word in one.split("_"))}
        pseudonym = rf"(?:{'|'.join(sorted(prefixes))})_[0-9a-f]{{20}}(?![0-9a-f]{{4}})"
        self._replacement = re.compile(f"{pseudonym}|{re.escape(REDACTED)}|{TOKEN.pattern}|{_MASK}")

    def answer(self, questions: Iterable[Question]) -> dict[Question, list[Finding] | None]:
        """The findings for each, or None where a detector failed."""
        answers = {question: self._by_key(question) for question in dict.fromkeys(questions)}
        open_ = [question for question, answer in answers.items() if answer is None]
        in_prose = self.finder.find_all(question.text for question in open_ if question.prose)
        for question in open_:
            text = question.text
            spans = in_prose[text] if question.prose else self.finder.identifiers(text)
            answers[question] = None if spans is None else self._unreplaced(text, spans)
        return answers

    def is_replacement(self, value: object) -> bool:
        """Whether nothing is left of it but what an export puts in place of data."""
        return type(value) is bool or not any(
            map(str.isalnum, self._replacement.sub("", str(value)))
        )

    def _by_key(self, question: Question) -> list[Finding] | None:
        """None if it takes a look at the text."""
        text, _, keyed, guessed = question
        if keyed and guessed:
            keyed = self.finder.type_of(text, keyed)
        if not keyed or not self._counts(keyed) or self.finder.detector.allows(text):
            return None
        if self.is_replacement(text):
            return []
        return None if is_placeholder(text) else [Finding(keyed, text)]

    def _unreplaced(self, text: str, spans: Sequence[Span]) -> list[Finding]:
        if not spans:
            return []
        blanked = self._replacement.sub(lambda found: " " * len(found[0]), text)
        return [
            Finding(type, text[start:end])
            for start, end, type in spans
            if self._counts(type) and any(map(str.isalnum, blanked[start:end]))
        ]

    def _counts(self, type: str) -> bool:
        return type == USER_ID or self._policy.finding_action(type) != "keep"
