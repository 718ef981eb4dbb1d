"""Surnames that stand first, before a comma, where the tagger often sees only the given name."""

import re
from collections.abc import Iterable, Iterator

from governance.detect.scanner import Pattern, found_as
from governance.detect.span import Span

_SURNAME = r"(?<![\w'-])[A-ZÀ-Þ][A-Za-zÀ-ÿ'-]{1,30}"
_BEFORE_COMMA = re.compile(rf"({_SURNAME}), \Z")
_GIVEN_NAME = re.compile(r"[^\W\d]+(?P<initial>(?:\.? [A-Z])*)\.?")
_OPENERS = re.compile(
    r"(?i)thanks|regards|sincerely|best|cheers|yours|love|hello|hey|hi|yes|no|ok|okay|well|sorry"
    r"|please|however|also|then|now|today|yesterday|first|finally|asap|note|urgent"
)


def surnames_before(text: str, names: Iterable[Span]) -> Iterator[Span]:
    """As in "SMITH, John" and "Smith, John A.", but not in "Paris, John" or "CEO, John Smith"."""
    for start, end, type in names:
        if type != "PERSON" or not text.endswith(", ", 0, start):
            continue
        word = _BEFORE_COMMA.search(text, max(start - 33, 0), start)
        given = _GIVEN_NAME.fullmatch(text, start, end)
        if not word or not given or _OPENERS.fullmatch(word[1]):
            continue
        if given["initial"] or (word[1].isupper() and len(word[1]) > 3):
            yield Span(*word.span(1), type)


# An author in a list of references: "Okafor, C. N. (2018)", "Okafor, C., & Baker, T."
CITED = Pattern(
    r"[a-z], [A-Z]\.[ ,-]",
    rf"(?P<value>{_SURNAME}, [A-Z](?:\.[ -][A-Z]){{0,2}})\."
    rf"(?= \((?:19|20)\d\d|,? (?:& |and )?{_SURNAME}, [A-Z]\.|,? et al)",
    found_as("PERSON"),
    reach=36,
)
