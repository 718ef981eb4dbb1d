"""Rewrites a record for one view. Each place is compiled once, into a function of its value."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from governance.containers.base import OMIT
from governance.formats.catalog import Choice, RecordType
from governance.formats.classes import HARMLESS
from governance.formats.cursor import Memo
from governance.formats.encodings import Encoding
from governance.formats.facts import is_machine_id
from governance.formats.jsontext import NOT_JSON, dumps_like, open_string
from governance.formats.times import read_time
from governance.policy.roles import Decision
from governance.sanitize.actions import coarsen, mask, redact
from governance.sanitize.hints import Hint
from governance.sanitize.places import Place, Places
from governance.sanitize.scrubber import Scrubber

Treat = Callable[[Any, Hint | None], Any]
Held = Callable[[Any, Choice], Any]

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?|1\d{18}")
_PLAINLY: dict[str, Callable[[str], object]] = {"time": _ISO_TIME.fullmatch, "trace": is_machine_id}
_ONE_WORD = re.compile(r"[!-~]*")
_SMALLEST_IDENTIFIER = 10_000
_REMEMBERED_VALUES = 5000


@dataclass
class Trail:
    """What the rewriter has met. Its lists are only ever changed in place."""

    decisions: list[Decision] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Texts let through before it was known which ids the record holds."""
    users: list[str] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    unclassified: list[str] = field(default_factory=list)
    """The outermost keys that the profile does not list, as they were logged."""


class Rewriter:
    """`held` rewrites a record within a record. A `careful` one reuses no earlier result."""

    def __init__(self, scrubber: Scrubber, trail: Trail, held: Held, careful: bool = True) -> None:
        view = self._view = scrubber.view
        self._keys, self._scrubber, self._trail = scrubber.keys, scrubber, trail
        self._held, self._careful = held, careful
        self._treats: Memo[Place, Treat] = Memo(self._compile)
        places = Places(view)
        self._roots: Memo[RecordType, Treat] = Memo(lambda kind: self._treats[places.root(kind)])
        self._hint = Hint() if view.scrubs else None

    def rewrite(self, record_type: RecordType, value: Any) -> Any:
        rewritten = self._roots[record_type](value, self._hint)
        return {} if rewritten is OMIT else rewritten

    def _entering(self, place: Place) -> Treat:
        treat = self._treats[place]
        return _unwrapping(place.encoding, treat) if place.encoding else treat

    def _compile(self, place: Place) -> Treat:
        if place.guarded:
            treats, refine = self._treats, place.refine
            return lambda value, hint: treats[refine(value)](value, hint)
        if choice := place.holds:
            return lambda value, hint: self._held(value, choice)
        if place.opaque and place.stated not in ("user", "session"):
            return self._concealing(place)
        return self._descending(place)

    def _concealing(self, place: Place) -> Treat:
        decision, count = place.decision, self._trail.decisions.append
        conceal: Callable[[Any], Any] = redact
        if decision.action == "encrypt":
            conceal = self._encrypt
        elif decision.action == "drop" or _within_redacted(place):
            conceal = _omit

        def treat(value: Any, hint: Hint | None) -> Any:
            count(decision)
            return conceal(value)

        return treat

    def _descending(self, place: Place) -> Treat:
        members: Memo[str, tuple[Treat, bool]] = Memo(lambda key: self._member(place, key))
        items: Memo[None, Treat] = Memo(lambda _: self._entering(place.item))
        decision, count = place.decision, self._trail.decisions.append
        frame = place.structural and not place.paths.matched
        hidden = decision.action in ("drop", "redact")
        emptied = self._concealing(place) if hidden and not frame else None
        plainly = _PLAINLY.get(place.stated) if decision.action == "keep" else None
        remembered: dict[str, tuple[Any, Decision, Callable[[str], None]]] = {}

        def treat(value: Any, hint: Hint | None) -> Any:
            kind = type(value)
            new: Any
            if kind is str:
                if plainly and plainly(value):
                    count(decision)
                    return value
                if value in remembered:
                    new, decided, note = remembered[value]
                    count(decided)
                    note(value)
                    return new
                if (inner := open_string(value)) is NOT_JSON:
                    return self._plain(place, value, hint, remembered)
                new = treat(inner, hint)
                return new if new is OMIT else self._reencode(new, inner, value)
            if kind is dict:
                new = {}
                for key, member in value.items():
                    treat_member, named = members[key]
                    member = treat_member(member, hint and hint.member(key, value))
                    if member is not OMIT:
                        new[key if named else self._free_key(key, new)] = member
            elif kind is list:
                treat_item, hint = items[None], hint and hint.item()
                new = [done for item in value if (done := treat_item(item, hint)) is not OMIT]
                if place.item.structural and not place.item.holds:  # even their number tells
                    new = [item for item in new if not _is_hollow(item)]
            elif value is None and frame:
                return None
            else:
                return self._plain(place, value, hint, remembered)
            return emptied(value, hint) if emptied and not new else new

        return treat

    def _member(self, place: Place, key: str) -> tuple[Treat, bool]:
        below = place.members[key]
        treat, note = self._entering(below), self._trail.unclassified.append
        if place.structural and below.stated == "unclassified" and not (below.open or below.holds):

            def noting(value: Any, hint: Hint | None) -> Any:
                note(key)
                return treat(value, hint)

            return noting, below.named
        return treat, below.named

    def _reencode(self, new: Any, inner: Any, original: str) -> str:
        if (
            not self._view.cleans_kept
            and self._view.decide("secret").action == "keep"
            and new == inner
        ):
            return original
        return dumps_like(new, original)

    def _free_key(self, key: str, taken: dict[str, Any]) -> str:
        if not self._view.cleans_kept:
            return key
        self._trail.kept.append(key)
        new = self._scrubber.key(key)
        return f"{new} #{len(taken) + 1}" if new in taken else new

    def _plain(
        self, place: Place, value: Any, hint: Hint | None, remembered: dict[str, Any]
    ) -> Any:
        decision = place.decision_for(value)
        trail, field_class, action = self._trail, decision.field_class, decision.action
        trail.decisions.append(decision)
        note: Callable[[str], None] | None = None
        if field_class in ("user", "session") and type(value) in (str, int) and value != "":
            note = trail.users.append if field_class == "user" else trail.sessions.append
            note(str(value))

        new: Any
        if action == "drop" or (action == "redact" and _within_redacted(place)):
            new = OMIT
        elif value is None or value == "":
            return value
        elif action == "redact":
            new = redact(value)
        elif action == "encrypt":
            new = self._encrypt(value)
        elif action == "pseudonymize":
            new = self._keys.pseudonym(value, field_class)
        elif action == "mask":
            new = mask(value)
        elif action == "coarsen":
            new = coarsen(value, decision.role.spec.coarsen_to)
        elif action == "scrub":
            return self._scrub(value, field_class, hint)
        elif self._view.cleans(decision):
            new, note = self._clean(place, value)
        else:
            new = value
        if note and type(value) is str and not self._careful:
            if len(remembered) >= _REMEMBERED_VALUES:
                remembered.clear()
            remembered[value] = new, decision, note
        return new

    def _encrypt(self, value: Any) -> Any:
        return value if value is None or value == "" else self._keys.encrypt(value)

    def _scrub(self, value: Any, field_class: str, hint: Hint | None) -> Any:
        if type(value) is bool:
            return value
        text = value if type(value) is str else str(value)
        finding = {"user": "user", "secret": "SECRET"}.get(field_class) or (hint and hint.finding)
        if finding and text.strip():
            new = self._scrubber.keyed(text, finding)
        elif isinstance(value, str):
            new = self._scrubber.scrub(text)
        else:
            new = self._scrubber.key(text) if may_identify(value) else text
        return value if new == text else new

    def _clean(self, place: Place, value: Any) -> tuple[Any, Callable[[str], None] | None]:
        """The value, and how to note it if the result holds for any record."""
        if place.stated == "time" and read_time(value) is not None:
            return value, None
        if not isinstance(value, str):
            if place.stated in ("trace", "count") or not may_identify(value):
                return value, None
            new = self._scrubber.clean(str(value))
            return value if new == str(value) else new, None
        self._trail.kept.append(value)
        worded = place.stated in ("label", "trace") or (
            place.stated in HARMLESS and not _ONE_WORD.fullmatch(value)
        )
        if place.stated == "rating" and not value.islower() and value.isalpha():
            worded = True
        found = len(self._scrubber.found)
        new = self._scrubber.scrub(value) if worded else self._scrubber.clean(value)
        reusable = len(self._scrubber.found) == found and not (worded and self._view.scrubs)
        return new, self._trail.kept.append if reusable else None


def _within_redacted(place: Place) -> bool:
    """Whether the place only inherits `redact`, and so vanishes behind a placeholder further up."""
    return not place.selected and (place.stated != "unclassified" or bool(place.paths.matched))


def may_identify(value: Any) -> bool:
    """Small numbers and fractions are counts and measures."""
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return whole and abs(value) >= _SMALLEST_IDENTIFIER


def _is_hollow(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_hollow, value.values() if isinstance(value, dict) else value))
    return value is None


def _omit(value: Any) -> Any:
    return OMIT


def _unwrapping(encoding: Encoding, treat: Treat) -> Treat:
    def treat_wrapped(value: Any, hint: Hint | None) -> Any:
        if type(value) is not encoding.fits:
            return treat(value, hint)
        new = treat(encoding.unwrap(value), hint)
        return new if new is OMIT else encoding.wrap(new)

    return treat_wrapped
