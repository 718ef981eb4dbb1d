"""What a key says about the value under it."""

import re
from functools import lru_cache

from governance.detect import vocabulary
from governance.detect.vocabulary import OWNERS, PEOPLE, PEOPLE_AS_KEYS

_LONGEST_KEY = 200
_LONGEST_LABEL = 5  # words
_NAME_PARTS = {"first", "last", "middle", "given", "family", "full"}
_NOT_BY_PEOPLE = {"sorted", "grouped", "caused", "powered", "filtered", "ranked"}
# camelCase, UPPER and lower-case Latin words, then runs of any other script. Digits only separate.
_WORD = re.compile(r"[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]+(?![a-zß-ÿ])|[^\W\d_A-Za-zÀ-ÿ]+")


def words_of(key: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(key[-_LONGEST_KEY:])]


def _by_spelling(labels: dict[str, tuple[str, ...]]) -> dict[str, str]:
    return {re.sub(r"\W", "", label): kind for kind in labels for label in labels[kind]}


_KINDS = _by_spelling(vocabulary.LABELS)
_BARE_KINDS = _by_spelling(vocabulary.BARE_LABELS)
# Chinese, Japanese and Korean write compounds as one word, and so does `PGPASSWORD`.
_ENDINGS = tuple(label for label in _KINDS if label[-1] > "\u3000" or label == "password")
_JOINED_FILLERS = tuple(filler for filler in vocabulary.FILLERS if not filler.isascii())


@lru_cache(maxsize=8192)
def type_of_key(key: str, parent: str = "") -> str | None:
    """The finding type of any value under this key, or None if the key does not tell.

    `parent` is the key of the enclosing object or list.

    >>> type_of_key("lastName"), type_of_key("name"), type_of_key("name", parent="passengers")
    ('PERSON', None, 'PERSON')
    """
    kind = kind_of_key(key, parent)
    return kind and vocabulary.REPORTED_AS.get(kind, kind)


@lru_cache(maxsize=8192)
def kind_of_key(key: str, parent: str = "") -> str | None:
    """Like `type_of_key`, but tells a postcode from an address and a PIN from a password."""
    *outer, words = [part for part in map(words_of, key.split(".")) if part] or [[]]
    if not words:
        return None
    around = outer[-1] if outer else words_of(parent)
    if around[-1:] in (["info"], ["details"], ["data"], ["profile"]):
        around = around[:-1]
    within = _singular(around[-1]) if around else ""
    if words == ["name"] or words == ["names"]:
        return "PERSON" if within in PEOPLE else None
    if len(words) == 1 and words[0] in _NAME_PARTS:
        return "PERSON" if within == "name" else None
    if words == ["token"] and within in vocabulary.HARMLESS_TOKENS:
        return None
    if words == ["address"] and within in vocabulary.MACHINES:
        return None
    if within in PEOPLE_AS_KEYS and " ".join(words) in vocabulary.ALIASES:
        return "PERSON" if words[0] == "display" else "USERNAME"
    kind = _kind_of_words(words)
    if kind is None and words[:2] in (["x", "auth"], ["x", "authenticated"]):
        return "USERNAME" if words[-1] in PEOPLE else "SECRET"
    if kind is None and around and (outer or words[-1] in ("id", "key", *vocabulary.FILLERS)):
        # `card: {number: …}` and `api.key` spread one label over two levels.
        kind = _kind_of_words([*around[:-1], within, *words])
    return kind


@lru_cache(maxsize=8192)
def may_name_someone(key: str) -> bool:
    """`user`, `X-Forwarded-User` and `created_by`, whose values may as well be what they said."""
    *before, last = words_of(key) or [""]
    if last == "by":
        return bool(before) and before[-1].endswith("ed") and before[-1] not in _NOT_BY_PEOPLE
    is_count = bool(before) and before[0] in vocabulary.NOT_THE_VALUE
    return _singular(last) in PEOPLE_AS_KEYS and not is_count


@lru_cache(maxsize=8192)
def lists_people(key: str) -> bool:
    """`users` and `by_customer`."""
    return may_name_someone(key) and (
        key.endswith("s") or words_of(key)[-2:-1] in (["by"], ["per"])
    )


@lru_cache(maxsize=8192)
def names_a_session(key: str) -> bool:
    return "".join(words_of(key)[-2:]) in ("sessionid", "conversationid", "threadid", "chatid")


def _kind_of_words(words: list[str]) -> str | None:
    if len(words) > 1 and words[0] in vocabulary.NOT_THE_VALUE:
        return None
    while words:
        *before, last = words
        if kind := _kind_of_ending(before, last):
            return kind
        if last != "tokens" and (kind := _kind_of_ending(before, _singular(last))):
            return kind
        if last in vocabulary.FILLERS:
            words = before
        elif filler := next(filter(last.endswith, _JOINED_FILLERS), None):
            words = [*before, last.removesuffix(filler)]
        else:
            break
    return None


def _kind_of_ending(before: list[str], last: str) -> str | None:
    for start in range(max(len(before) - _LONGEST_LABEL, 0), len(before) + 1):
        if kind := _KINDS.get("".join([*before[start:], last])):
            return kind
    if last.endswith(_ENDINGS):
        return _KINDS[max(filter(last.endswith, _ENDINGS), key=len)]
    owner = before[-1] if before else ""
    if last == "name":
        return "PERSON" if owner in PEOPLE else None
    if last == "token":
        return None if owner in vocabulary.HARMLESS_TOKENS else "SECRET"
    if last == "pass" and owner in ("db", "user", "admin", "root", "smtp", "mail", "ftp", "auth"):
        return "SECRET"
    return _BARE_KINDS.get(last) if not owner or owner in OWNERS else None


def _singular(word: str) -> str:
    if word.endswith("sses"):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")
