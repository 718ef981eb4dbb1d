"""Reads the key that stands before a `:` or `=` in plain text."""

import re
from typing import NamedTuple

from governance.detect import vocabulary
from governance.detect.keys import kind_of_key
from governance.detect.scanner import Match

_LOOK_BACK = 300  # characters

# These read backwards from the separator, so they are matched against reversed text.
_KEY = re.compile(
    r"(?P<separator>>[dh]t/<|[:=>|┃])(?P<space>[ \t]*)\**\]?(?P<quote>[\"']?)(?:\([^\n()]{1,20}\))?"
    r"(?P<key>[\w.-]+(?:[ '][^\W\d]+){0,3})(?P<lead>.?)",
    re.DOTALL,
)
_PARENT = re.compile(r"\s*(?:,\s*\}[^{}]*\{\s*)*\[?\s*[:=]?\s*[\"']?(\w+)")
_NAMED_BY = re.compile(r"[\"']?[\s,]{1,20}[\"']?([\w.-]+)[\"']?\s*[:=]\s*[\"']?(?i:yek|eman)\b")


class WrittenKey(NamedTuple):
    name: str
    kind: str
    separator: str
    is_quoted: bool
    is_variable_likely: bool  # after `key = ` and `"key": `, a bare word is mostly code
    is_form_label: bool  # `Key:` at the start of a line

    @property
    def type(self) -> str:
        return vocabulary.REPORTED_AS.get(self.kind, self.kind)


def key_before(text: str, end: int) -> WrittenKey | None:
    """The key whose separator ends here, if it says what its value is."""
    match = _KEY.match(text[max(end - _LOOK_BACK, 0) : end][::-1])
    if match is None or (match["separator"] == ">" and match["lead"] != "<"):
        return None
    separator, is_quoted = match["separator"], bool(match["quote"])
    is_variable_likely = is_quoted or (separator == "=" and bool(match["space"]))
    # Without quotes, the first words may belong to the sentence: `retry with pwd=…`.
    words = match["key"][::-1].split(" ")
    for start in range(1 if is_quoted else len(words)):
        name = " ".join(words[start:])
        if start and separator != "=" and name.lower() in ("name", "address", "token"):
            break  # "Product name:" and "memory address:"
        kind = kind_of_key(name) or _kind_in_context(name, match)
        if kind and kind != "IP_ADDRESS":  # whose own pattern knows them all
            starts_line = not start and match["lead"] in "\n"
            is_form_label = starts_line and separator == ":" and name[0].isupper()
            return WrittenKey(name, kind, separator, is_quoted, is_variable_likely, is_form_label)
    return None


def _kind_in_context(name: str, key: Match) -> str | None:
    """Some keys say little by themselves, but where and how they are written says more."""
    is_label = key["separator"] == ":" and not key["quote"]
    if name.lower() == "name":
        if is_label and name != "name":
            return "PERSON"
        return kind_of_key(name, _parent(key.string, key.end("key")))
    if name.lower() == "value":  # `{"name": "DB_PASSWORD", "value": …}`
        sibling = _NAMED_BY.match(key.string, key.end("key"))
        return kind_of_key(sibling[1][::-1]) if sibling else None
    if name.lower() == "pass" and key["quote"]:
        return "SECRET"
    return "USERNAME" if name == "user" and not is_label else None  # a label opens a line of chat


def _parent(backwards: str, position: int) -> str:
    """The key of the object, or the name of the class, that is open at this position."""
    depth = 0
    for bracket in re.compile(r"[{}()]").finditer(backwards, position):
        depth += 1 if bracket[0] in "})" else -1
        if depth < 0:
            parent = _PARENT.match(backwards, bracket.end())
            return parent[1][::-1] if parent else ""
    return ""


def _last_words() -> tuple[str, ...]:
    """The word that ends a label is trigger enough, since `kind_of_key` has the last say."""
    tables = (*vocabulary.LABELS.values(), *vocabulary.BARE_LABELS.values(), vocabulary.FILLERS)
    words = {label.split()[-1] for labels in tables for label in labels}
    return tuple(sorted(words | {"token", "pass", "user"}))


TRIGGER = vocabulary.as_trigger(_last_words(), whole_words=False) + (
    r"""(?i:e?s)?[_ ]?\d?["']?\]?\*{0,2}[ \t]*(?:[:=>|]|┃|</t[dh]>)"""
)
