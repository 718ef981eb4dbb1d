"""What a person may see of their records: not other people's ids or words, nor any secret."""

from collections.abc import Iterable, Iterator, Set
from functools import cache
from typing import Any

from governance.containers.base import OMIT
from governance.detect.detector import Detector
from governance.formats.classes import FIELD_CLASSES
from governance.formats.facts import Facts
from governance.formats.records import Record
from governance.sanitize.actions import REDACTED, Keys
from governance.sanitize.built_in_roles import built_in_scrubber
from governance.sanitize.known import Evidence, Known
from governance.sanitize.places import Places, leaves
from governance.sanitize.rewriter import Rewriter
from governance.sanitize.scrubber import Scrubber

_ALWAYS = {
    **dict.fromkeys(("operational", "time", "trace", "session"), "keep"),
    **dict.fromkeys(("system_prompt", "secret", "media"), "drop"),
}
_ROLES: dict[str, dict[Any, str]] = {
    "their own": dict.fromkeys(FIELD_CLASSES, "scrub") | _ALWAYS,
    "reviewed step": dict.fromkeys(FIELD_CLASSES, "scrub") | _ALWAYS | {"feedback_text": "redact"},
    "review": dict.fromkeys(FIELD_CLASSES, "redact") | _ALWAYS,
}
_SYSTEM_PROMPTS = (
    "**.{system,developer}_{prompt,message,instruction}{,s}",
    "**.*[role=system|developer].content",
)
"""Wherever they lie, since a profile names only the usual places."""
_ABOUT_PEOPLE = ("PERSON", "STREET_ADDRESS", "DATE_OF_BIRTH")


class Discloser:
    """What the person typed themselves stays, unless it is a secret or another user's id.

    With `unsure`, all names and addresses stay, as do the words of feedback that has no author.
    """

    def __init__(
        self, ids: Set[str], others: Set[str], records: list[Record], keys: Keys, unsure: bool
    ) -> None:
        self._ids, self._unsure = ids, unsure
        settings = {
            "findings": {"default": "redact"}
            | dict.fromkeys(_ABOUT_PEOPLE if unsure else (), "keep"),
            "detect": {"allow": sorted({*ids, *_known_to_them(records)} - others)},
        }
        known = Known(dict.fromkeys(others, (Evidence.ID, "user")))

        def rewriter(role: str) -> Rewriter:
            own = {"fields": _ROLES[role], "paths": dict.fromkeys(_SYSTEM_PROMPTS, "drop")}
            scrubber = built_in_scrubber({}, keys, _Redacting, roles={"own": own}, **settings)
            scrubber.known = known
            return Rewriter(scrubber, lambda held, _: OMIT)

        self._rewriter = cache(rewriter)

    def disclose(self, record: Record, facts: Facts) -> Any:
        assert record.type
        return self._rewriter(self._role(facts)).rewrite(record.type, record.value)

    def _role(self, facts: Facts) -> str:
        if is_review(facts):
            is_theirs = not self._ids.isdisjoint(facts.authors) if facts.authors else self._unsure
            return "their own" if is_theirs else "review"
        return "their own" if self._ids >= set(facts.authors) else "reviewed step"


def is_review(facts: Facts) -> bool:
    """Whether a record is nothing but a verdict, a person's or a judge's."""
    return facts.remark and not {"feedback", "score"}.isdisjoint(facts.signals)


def _known_to_them(records: Iterable[Record]) -> Iterator[str]:
    """The findings in what they typed, and the names and addresses in what they were told."""
    places, said = Places(), dict[str, bool]()
    for record in records:
        for leaf in leaves(places.root(record.type), record.value) if record.type else ():
            if leaf.place.stated in ("prompt", "response") and isinstance(leaf.value, str):
                said[leaf.value] = said.get(leaf.value) or leaf.place.stated == "prompt"
    for (text, typed), spans in zip(said.items(), Detector().find(list(said)), strict=True):
        for span in spans or ():
            found = text[span.start : span.end]
            if span.type in _ABOUT_PEOPLE or (typed and span.type != "SECRET"):
                yield found
            if span.type == "PERSON":
                yield from found.split()


class _Redacting(Scrubber):
    """Even a pseudonym would let the person follow someone else from one record to the next."""

    def _replace(self, type: str, value: str, written: str) -> str:
        return written if self._action(type) == "keep" else REDACTED
