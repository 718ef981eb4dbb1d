"""What a person may see of their records: not other people's ids or words, nor any secret."""

from collections.abc import Iterable, Set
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
_FINDINGS = {
    "default": "redact",
    "PERSON": "keep",
    "STREET_ADDRESS": "keep",
    "DATE_OF_BIRTH": "keep",
}


class Discloser:
    """What the person typed themselves stays, unless it is a secret or another user's id.

    With `unsigned`, feedback that names no author is taken to be theirs.
    """

    def __init__(
        self, ids: Set[str], others: Set[str], records: list[Record], keys: Keys, unsigned: bool
    ) -> None:
        self._ids, self._unsigned = ids, unsigned
        settings = {
            "findings": _FINDINGS,
            "detect": {"allow": sorted({*ids, *_typed_identifiers(records)} - others)},
        }
        known = Known(dict.fromkeys(others, (Evidence.ID, "user")))

        def rewriter(role: str) -> Rewriter:
            scrubber = built_in_scrubber(_ROLES[role], keys, _Redacting, **settings)
            scrubber.known = known
            return Rewriter(scrubber, lambda held, _: OMIT)

        self._rewriter = cache(rewriter)

    def disclose(self, record: Record, facts: Facts) -> Any:
        assert record.type
        return self._rewriter(self._role(facts)).rewrite(record.type, record.value)

    def _role(self, facts: Facts) -> str:
        if is_review(facts):
            is_theirs = not self._ids.isdisjoint(facts.authors) if facts.authors else self._unsigned
            return "their own" if is_theirs else "review"
        return "their own" if self._ids >= set(facts.authors) else "reviewed step"


def is_review(facts: Facts) -> bool:
    """Whether a record is nothing but a verdict, a person's or a judge's."""
    return facts.remark and not {"feedback", "score"}.isdisjoint(facts.signals)


def _typed_identifiers(records: Iterable[Record]) -> set[str]:
    places = Places()
    typed = [
        leaf.value
        for record in records
        if record.type
        for leaf in leaves(places.root(record.type), record.value)
        if leaf.place.stated == "prompt" and isinstance(leaf.value, str)
    ]
    return {
        text[span.start : span.end]
        for text, spans in zip(typed, Detector().find_identifiers(typed), strict=True)
        for span in spans or ()
        if span.type != "SECRET"
    }


class _Redacting(Scrubber):
    """Even a pseudonym would let the person follow someone else from one record to the next."""

    def _replace(self, type: str, value: str, written: str) -> str:
        return written if self._action(type) == "keep" else REDACTED
