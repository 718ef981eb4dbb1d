"""The ways in which a revealed value may be written elsewhere, and which are worth looking for."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from urllib.parse import quote, quote_plus

from governance.detect.decoding import lower
from governance.sanitize.common_words import COMMON, NOT_A_NAME, SHARED_MAILBOXES, SOFTWARE

LONGEST_VALUE = 500
_LONGEST_COMMON_WORD = max(map(len, COMMON))
_USER_CUES = [
    word + gap for word in ("user", "users", "uid", "user_id", "userid") for gap in ":=/_- #"
]
_ESCAPABLE = re.compile(r"[^\w.-]", re.ASCII)
_ENDS_IN_UUID = re.compile(
    r"(?<![0-9a-f])" + "-?".join(f"([0-9a-f]{{{digits}}})" for digits in (8, 4, 4, 4, 12)) + "}?$"
)
_OWN_PART = re.compile(
    r".*[|\\](.{4,})"  # auth0|64f1c2ab, CORP\jsmith
    r"|(.{4,})@[^@]+"  # jsmith@example.org
    r"|([^+]{4,})\+.*"  # jsmith+shop
    r"|.*[:/_.-]((?=.*\d[a-z])[a-z\d]{10,}|\d{9,})"  # user_2NNEqL2nrIRd, urn:user:481516234
)
_IMPERSONAL = SOFTWARE | SHARED_MAILBOXES
_WORD_GAP = re.compile(r"[-_.]")
_CREDENTIAL = re.compile(r"(?:^\w+ |=)([\w.~+/%-]{8,}=*)(?=;|$)", re.ASCII)


@lru_cache(maxsize=16384)
def id_spellings(id: str) -> list[str]:
    """In lower case. An id such as 42 is recognised only after a word that says what it is."""
    if is_rare(id):
        return [lower(id), *parts_of_id(id)]
    return [cue + lower(id) for cue in _USER_CUES]


@lru_cache(maxsize=16384)
def parts_of_id(id: str) -> list[str]:
    """What still names the user without their provider or domain, or a UUID's dashes."""
    if len(id := lower(id)) > LONGEST_VALUE:
        return []
    if uuid := _ENDS_IN_UUID.search(id):
        return [form for gap in ("", "-") if (form := gap.join(uuid.groups())) != id]
    own = _OWN_PART.fullmatch(id)
    part = next(filter(None, own.groups())) if own else ""
    if not is_rare(part) or part in SHARED_MAILBOXES or names_software(part):
        return []
    return [part, *parts_of_id(part)]


def names_software(value: str) -> bool:
    """As `postgres` and `billing-service` do. One unlisted word, and it may be someone's."""
    return _IMPERSONAL.issuperset(_WORD_GAP.split(value.lower(), maxsplit=2))


def variants(value: str, type: str) -> Iterator[str]:
    yield value
    if _ESCAPABLE.search(value):
        yield json.dumps(value)[1:-1]
        with suppress(UnicodeEncodeError):
            yield from (quote(value, safe=""), quote_plus(value))
        if type == "PERSON":
            yield "".join(value.split())
        if type == "SECRET":  # the token after `Bearer`, and the values in a cookie
            yield from (one for one in _CREDENTIAL.findall(value) if not one.isalpha())
    if type == "DATE_OF_BIRTH":
        with suppress(ValueError):
            day = date.fromisoformat(value)
            yield from (f"{day:%m/%d/%Y}", f"{day:%d/%m/%Y}", f"{day:%d.%m.%Y}", f"{day:%Y/%m/%d}")
            yield from (f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%B %Y}")


def is_name(word: str) -> bool:
    is_initial = len(word) == 1 and word.isascii()
    return not is_initial and any(map(str.isalpha, word)) and lower(word) not in NOT_A_NAME


def is_rare(word: str) -> bool:
    if word.isdecimal():
        return len(word) >= 5
    if len(word) > _LONGEST_COMMON_WORD and word[0].isalnum():
        return True
    shortest = 2 if not any(map(is_spaced_letter, word)) and word.isalpha() else 3
    return len(word) >= shortest and any(map(str.isalnum, word)) and lower(word) not in COMMON


def is_spaced_letter(character: str) -> bool:
    """Thai, Chinese and Japanese put no space between words, nor Korean before particles."""
    return character.isalpha() and (character < "\u0e00" or "\u1e00" <= character < "\u2000")
