"""Text as a reader would see it, with a way back to the offsets of the text as written."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from governance.detect.span import Span

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff"
_NAMED = {
    "n": "\n", "r": "\r", "t": "\t",
    "&amp;": "&", "&apos;": "'", "&quot;": '"', "&lt;": "<", "&gt;": ">", "&nbsp;": " ",
}  # fmt: skip

# Every branch starts with a literal, which lets `re` skip quickly over the text between them.
_ESCAPES = [
    # Nested JSON doubles the backslashes at each level. `C:\Users\nora` holds no line break.
    r"""\\(?<!\\\\)(?<![Uu]sers\\)\\*+(?:[nrt"'/]|x[2-7][0-9a-fA-F]|u[0-9a-fA-F]{4})""",
    r"&(?:amp|apos|quot|lt|gt|nbsp|#[0-9]{2,5}|#[xX][0-9a-fA-F]{2,4});",
    *_INVISIBLE,
]
# One UTF-8 character. Each further round of encoding turns `%` into `%25`.
_PERCENT = r"%(?:25){0,3}(?i:0[9ad]|[2-7][0-9a-f]|[c-f][0-9a-f](?:%(?:25){0,3}[89ab][0-9a-f]){1,3})"
_ESCAPE = re.compile("|".join(_ESCAPES))
_ESCAPE_OR_PERCENT = re.compile("|".join([*_ESCAPES, _PERCENT]))

# Odd spaces, Arabic and Indic digits, dashes, curly quotes, surrogates and full-width forms.
# The full-width comma and semicolon stay: they end a clause, never a part of a value.
_LOOKALIKE = re.compile(
    "[\u00a0\u2002-\u200a\u202f\u3000\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u2010-\u2013\u2212"
    "\u2018\u2019\u201c\u201d\ud800-\udfff\uff01-\uff0b\uff0d-\uff1a\uff1c-\uff5e]"
    "|[ー―ｰ](?<=\\d.)(?=\\d)"  # Japanese keyboards give a long-vowel mark for a hyphen
)
_CURLY_QUOTES = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}


class View(NamedTuple):
    """Decoded text. From `edges[i]` onwards, its offsets lag the original's by `lags[i]`."""

    text: str
    edges: Sequence[int] = ()
    lags: Sequence[int] = ()

    def to_original(self, span: Span) -> Span:
        """The same finding in the text as written, with whole escapes."""
        if not self.edges:
            return span
        start = span.start + self.lags[bisect_right(self.edges, span.start) - 1]
        last = bisect_right(self.edges, span.end) - 1
        return Span(start, span.end + self.lags[last], span.type)


def decode(text: str, *, percent: bool = True) -> View:
    """Undo escapes, drop invisible characters, and fold look-alike characters to ASCII."""
    escape = _ESCAPE_OR_PERCENT if percent else _ESCAPE
    if not escape.search(text):
        return View(_fold(text))
    pieces: list[str] = []
    edges, lags = [0], [0]
    done = 0
    for match in escape.finditer(text):
        plain = _unescape(match[0])
        pieces += text[done : match.start()], plain
        done = match.end()
        lags.append(lags[-1] + len(match[0]) - len(plain))
        edges.append(done - lags[-1])
    pieces.append(text[done:])
    return View(_fold("".join(pieces)), edges, lags)


def lower(text: str) -> str:
    """Lower case of the same length, so that offsets hold."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("’", "'").lower()


def _unescape(escape: str) -> str:
    if escape[0] == "\\":
        code = escape.lstrip("\\")
        plain = chr(int(code[1:], 16)) if len(code) > 1 else _NAMED.get(code, code)
    elif escape[0] == "%":
        plain = bytes.fromhex("".join(byte[-2:] for byte in escape.split("%"))).decode(
            errors="replace"
        )
    elif escape.startswith("&#"):
        code = escape[2:-1].lower()
        plain = chr(int(code[1:], 16) if code[0] == "x" else int(code))
    else:
        plain = _NAMED.get(escape, escape)
    return plain.strip(_INVISIBLE)


def _fold(text: str) -> str:
    return text if text.isascii() else _LOOKALIKE.sub(lambda match: _plain(match[0]), text)


@cache
def _plain(character: str) -> str:
    """One character for one, so that folding moves no offset."""
    category = unicodedata.category(character)
    if category == "Nd":
        return str(int(character))
    if category == "Cs":
        return "\ufffd"
    if category == "Pd" or character in "\u2212ーｰ":
        return "-"
    return _CURLY_QUOTES.get(character) or unicodedata.normalize("NFKC", character)
