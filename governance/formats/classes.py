"""Field classes: the vocabulary that profiles and policies share."""

import re
from typing import Any, Literal, get_args

from governance.formats.encodings import Binary
from governance.formats.facts import is_machine_id

ContentClass = Literal[
    "prompt",
    "response",
    "system_prompt",
    "tool_input",
    "tool_output",
    "context",
    "variables",
    "error",
    "feedback_text",
]
FieldClass = Literal[
    "operational",
    "time",
    "trace",
    "session",
    "user",
    ContentClass,
    "media",
    "secret",
    "unclassified",
]
ProfileClass = Literal[FieldClass, "count", "rating", "label"]
"""Profiles have three more, which are `operational` only if the value is of the right kind."""

CONTENT: tuple[FieldClass, ...] = get_args(ContentClass)
FIELD_CLASSES: tuple[FieldClass, ...] = get_args(FieldClass)
HARMLESS = frozenset({"operational", "time", "trace", "count", "rating", "label"})
"""These describe a plain value. An object found in its place is not taken to be harmless."""

LONGEST_HARMLESS_TEXT = 256

_NUMBER = re.compile(r"-?\d{1,12}(\.\d+)?([eE][+-]?\d+)?")
_MEASURE = re.compile(rf"[$€£¥]?{_NUMBER.pattern} ?([mµn]?s|%|OK)?|\d\d?:\d\d:\d\d(\.\d+)?")
_WORD = re.compile(r"(?<!\S)[^\s\u0e00-\u9fff]*[^\W\d_\u0e00-\u9fff][^\s\u0e00-\u9fff]*")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]")
_VERDICT = re.compile(r"[A-Za-z_-]{1,24}|[^\x00-\x7f]{1,4}|(?i:thumbs|not|very) [a-zA-Z]{1,12}")
_INLINE_FILE = re.compile(
    r"data:[\w/+.-]*(;[\w=.-]+)*;base64,[\w+/=\s-]*|[\w+/-]{512,}={0,2}", re.A
)


def usual_class(stated: ProfileClass) -> FieldClass:
    return "operational" if stated in ("count", "rating", "label") else stated


def class_of(stated: ProfileClass, value: Any) -> FieldClass:
    """The class of one plain value, given what the profile says of its place."""
    if not isinstance(value, str) or not value:
        return usual_class(stated)
    if stated in ("user", "session", "secret"):
        return usual_class(stated)
    if type(value) is Binary or _INLINE_FILE.fullmatch(value):
        return "media"
    if stated == "count":
        return "operational" if _MEASURE.fullmatch(value) else "unclassified"
    if stated == "rating":
        is_verdict = _NUMBER.fullmatch(value) or _VERDICT.fullmatch(value)
        return "operational" if is_verdict else "feedback_text"
    if stated == "time" and not any(map(str.isdigit, value)):
        return "unclassified"
    if stated in HARMLESS and _is_prose(value, 2 if stated == "operational" else 6):
        return "trace" if stated == "trace" and is_machine_id(value) else "context"
    return usual_class(stated)


def is_plain_text(text: str) -> bool:
    """Whether a text in a place for content is of that place's class."""
    return bool(text) and not _INLINE_FILE.fullmatch(text)


def _is_prose(text: str, most_words: int) -> bool:
    """Loggers put messages where names should be. Three ideographs or kana count as a word."""
    if len(text) > LONGEST_HARMLESS_TEXT:
        return True
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return len(_WORD.findall(text)) + unspaced / 3 > most_words
