"""Replaces what is found in a text, and what its session has revealed elsewhere."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from governance.detect.decoding import decode
from governance.detect.detector import Detector
from governance.detect.span import Span, merge
from governance.policy import Policy
from governance.policy.roles import View
from governance.sanitize.actions import REDACTED, Keys, mask
from governance.sanitize.common_words import IN_FILE_NAMES
from governance.sanitize.known import Known, Mention

Findings = dict[str, list[Span] | None]
"""The spans in each text. None where a detector failed."""

NOTHING_KNOWN = Known({})

_CACHED_CHARACTERS = 30_000_000
_REMEMBERED_CHARACTERS = 2_000_000
_DECODED = {"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "IP_ADDRESS"}
"""These get one pseudonym however they are escaped."""
_CODE_WORD = re.compile(
    r"[a-z\d@_$][\w.:/@$+-]*|[A-Z\d_.-]+"
    r"|[A-Z]\w*(Ids?|Type|Name|Time|Date|At|Key|Code|Count|Number|Url|Version|Status|Data|Info)",
    re.ASCII,
)
_NOT_OF_A_NAME = re.compile(
    rf"(?<![a-z])(?:[0-9a-f]*\d[0-9a-f]*|[a-z]|{'|'.join(IN_FILE_NAMES)})(?![a-z])|[^a-z]", re.I
)
_INLINE_FILE = re.compile(r"data:[\w/+.;=-]{0,100};base64,[\w+/=-]+", re.ASCII)


class Finder:
    """Detects each distinct text once."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.findings: Findings = {}
        self._characters = 0
        self.identifiers = lru_cache(20_000)(lambda text: detector.find_identifiers([text])[0])

    def find_all(self, texts: Iterable[str]) -> Findings:
        """Texts are best given together, since the model works on batches."""
        distinct = dict.fromkeys(texts)
        if self._characters > _CACHED_CHARACTERS:
            self.findings, self._characters = {}, 0
        if new := [text for text in distinct if text not in self.findings]:
            self.remember(dict(zip(new, self.detector.find(new), strict=True)))
        return {text: self.findings[text] for text in distinct}

    def find(self, text: str) -> list[Span] | None:
        return self.findings[text] if text in self.findings else self.find_all([text])[text]

    def type_of(self, text: str, guess: str) -> str:
        """What a pattern finds the whole text to be, as in `customer: CARD`, or else the guess."""
        spans = self.identifiers(text)
        if spans is None:
            return "SECRET"  # it may be anything
        return next((type for start, end, type in spans if end - start == len(text)), guess)

    def remember(self, findings: Findings) -> None:
        self._characters += sum(len(text) + 100 for text in findings if text not in self.findings)
        self.findings.update(findings)

    def forget(self) -> None:
        self.findings, self._characters = {}, 0


def is_code_word(text: str) -> bool:
    """A key such as `first_name`, or a value such as `gpt-4o`: only patterns need look at it."""
    return bool(_CODE_WORD.fullmatch(text))


class Scrubber:
    def __init__(self, policy: Policy, view: View, keys: Keys, finder: Finder) -> None:
        self._policy, self.view, self.keys, self._finder = policy, view, keys, finder
        self._hides_media = view.decide("media").action != "keep"
        self._replacement = lru_cache(20_000)(self._replace)
        self._action = lru_cache(None)(self._action_for)
        self._done: dict[object, tuple[str, list[str]]] = {}
        self._characters = 0
        self.known = NOTHING_KNOWN
        """What the session of the record at hand has revealed."""
        self.found: list[str] = []
        """The type of each finding replaced so far, and "" for each text that was withheld."""

    def scrub(self, text: str) -> str:
        """Everything, names included."""
        return self._once(Scrubber._scrub, text)

    def clean(self, text: str) -> str:
        """What patterns find, and the ids of the user and session. For text that is not prose."""
        return self._rewrite(text, self._finder.identifiers(text), self.known.never_kept.find(text))

    def key(self, text: str) -> str:
        """For a key, which is usually a programmer's word but may be a person's."""
        return self._once(Scrubber._key, text)

    def file_name(self, text: str) -> str:
        """Here `jane_doe` is no programmer's word, so the tagger reads the words apart."""
        if not is_code_word(text):
            return self.scrub(text)
        words = _NOT_OF_A_NAME.sub(lambda other: " " * len(other[0]), text)
        names = self._finder.find(words) if words.strip() else []
        others = self._finder.identifiers(text)
        spans = None if names is None or others is None else [*others, *names]
        return self._rewrite(text, spans, self.known.find(text))

    def _scrub(self, text: str) -> str:
        return self._rewrite(text, self._finder.find(text), self.known.find(text))

    def _key(self, text: str) -> str:
        if not is_code_word(text):
            return self._scrub(text)
        # `brown` may be a programmer's word, but `LI` alone is not.
        own = text.isupper() and text.isalpha()
        certain = [m for m in self.known.find(text) if own or m.type != "PERSON" or m.value == text]
        return self._rewrite(text, self._finder.identifiers(text), certain)

    def _once(self, method: Callable[["Scrubber", str], str], text: str) -> str:
        """A session repeats its keys, its system prompt and each of its messages."""
        if done := self._done.get(work := (method, self.known, text)):
            self.found += done[1]
            return done[0]
        if self._characters > _REMEMBERED_CHARACTERS:
            self._done, self._characters = {}, 0
        before = len(self.found)
        new = method(self, text)
        self._done[work] = new, self.found[before:]
        self._characters += len(text) + 500
        return new

    def keyed(self, text: str, finding: str, guessed: bool = False) -> str:
        """For a value that its key shows to be a finding."""
        if guessed:
            finding = self._finder.type_of(text, finding)
        if self._action(finding) == "keep" or self._finder.detector.allows(text):
            return self.scrub(text)
        if finding != "SECRET":
            finding = self.known.revealed.get(text, (0, finding))[1]
        whole = [m for m in self.known.find(text) if m.end - m.start == len(text)]
        self.found.append(finding)
        return self._replacement(finding, whole[0].value if whole else text, text)

    def _rewrite(self, text: str, spans: Sequence[Span] | None, mentions: list[Mention]) -> str:
        if spans is None:
            self.found.append("")
            return REDACTED
        if self._hides_media and ";base64," in text:
            spans = [*(Span(*m.span(), "media") for m in _INLINE_FILE.finditer(text)), *spans]
        if not spans and not mentions:
            return text
        mentions = [mention for mention in mentions if self._action(mention.type) != "keep"]
        mentioned = merge(Span(*mention[:3]) for mention in mentions)
        spans = [span for span in spans if self._action(span.type) != "keep"]
        if mentioned:
            covered = _coverage(text, mentioned)
            spans = [span for span in spans if span.type != "PERSON" or not covered(span)]
        values = {(mention.start, mention.end): mention.value for mention in mentions}
        pieces: list[str] = []
        done = 0
        for start, end, type in merge([*mentioned, *spans]):
            written = text[start:end]
            replacement = self._replacement(type, values.get((start, end), written), written)
            pieces += (text[done:start], replacement)
            self.found.append(type)
            done = end
        return "".join([*pieces, text[done:]])

    def _action_for(self, type: str) -> str:
        if type in ("user", "session"):
            return self.view.decide("user" if type == "user" else "session").action
        return "redact" if type == "media" else self._policy.finding_action(type)

    def _replace(self, type: str, value: str, written: str) -> str:
        match self._action(type):
            case "pseudonymize" | "scrub":
                return self.keys.pseudonym(decode(value).text if type in _DECODED else value, type)
            case "mask":
                return mask(written)
            case "encrypt":
                return str(self.keys.encrypt(written))
            case "keep":
                return written
        return REDACTED


def _coverage(text: str, spans: list[Span]) -> Callable[[Span], bool]:
    """A test of whether every letter and digit of a span lies in one of these."""
    marks = bytearray(len(text))
    for start, end, _ in spans:
        marks[start:end] = b"\1" * (end - start)
    return lambda span: all(marks[i] or not text[i].isalnum() for i in range(span.start, span.end))
