"""Rewrites a record for one view. Each place is compiled once, into a function of its value."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from governance.containers.base import OMIT
from governance.formats.catalog import Choice, RecordType
from governance.formats.classes import CONTENT, is_plain_text
from governance.formats.cursor import Memo
from governance.formats.encodings import Encoding
from governance.formats.facts import is_machine_id
from governance.formats.jsontext import NOT_JSON, dumps_like, open_string, repeats_a_key
from governance.sanitize.actions import redact
from governance.sanitize.hints import Hint, top_hint
from governance.sanitize.learning import revealed_under
from governance.sanitize.places import Place, Places
from governance.sanitize.scrubber import Scrubber
from governance.sanitize.tally import Note, Trail, Treated
from governance.sanitize.values import Values

Treat = Callable[[Any, Hint | None], Any]
Held = Callable[[Any, Choice], Any]
Remembered = dict[str | int, Treated]

_ISO_TIME = re.compile(
    r"\d\d\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9}+|)(?:Z|[+-]\d\d:?\d\d|)|1\d{18}", re.ASCII
)
_PLAINLY: dict[str, Callable[[str], object]] = {"time": _ISO_TIME.fullmatch, "trace": is_machine_id}
"""Tests that a kept text is just what its class says, and so needs no cleaning."""
_REMEMBERED_VALUES = 10_000


class Compiled(NamedTuple):
    treat: Treat
    """For any value. The others are short cuts, since a call costs more than most fields do."""
    treat_object: Treat
    remembered: Remembered | None = None
    plainly: Callable[[str], object] | None = None
    as_usual: Treated | None = None
    is_frame: bool = False
    """An object or a list here stays, whatever becomes of its members."""
    conceal: Callable[[Any], Any] | None = None
    """All that `treat` does, but for noting `as_usual`."""
    is_dropped: bool = False

    @staticmethod
    def of(treat: Treat) -> "Compiled":
        return Compiled(treat, treat)


class Rewriter:
    """`held` rewrites a record within a record. A `careful` one reuses no earlier result."""

    def __init__(
        self, scrubber: Scrubber, held: Held, trail: Trail | None = None, careful: bool = True
    ) -> None:
        self.scrubber, self._view, self._values = scrubber, scrubber.view, Values(scrubber)
        self._held, self._careful = held, careful
        self._met: Callable[[Any], None] = _ignore if trail is None else trail.append
        self.compiled: Memo[Place, Compiled] = Memo(self._compile)
        self._remembered: Memo[object, Remembered] = Memo(lambda _: {})
        self._key_notes: Memo[str, Note] = Memo(lambda key: Note(kept=key))
        self.places = Places(self._view)
        self._roots: Memo[RecordType, Compiled] = Memo(
            lambda kind: self.compiled[self.places.root(kind)]
        )
        self._hint = top_hint() if self._view.scrubs else None

    def rewrite(self, record_type: RecordType, value: Any) -> Any:
        root = self._roots[record_type]
        rewritten = (root.treat_object if type(value) is dict else root.treat)(value, self._hint)
        return {} if rewritten is OMIT else rewritten

    def entering(self, place: Place) -> Compiled:
        if not place.encoding:
            return self.compiled[place]
        return Compiled.of(_unwrapping(place.encoding, self.compiled[place]))

    def _compile(self, place: Place) -> Compiled:
        if place.guarded:
            compiled, refine = self.compiled, place.refine
            return Compiled(
                lambda value, hint: compiled[refine(value)].treat(value, hint),
                lambda value, hint: compiled[refine(value)].treat_object(value, hint),
            )
        if choice := place.holds:
            return Compiled.of(lambda value, hint: self._held(value, choice))
        if place.opaque and place.stated not in ("user", "session"):
            return self._concealing(place)
        return self._descending(place)

    def _concealing(self, place: Place) -> Compiled:
        concealed, met = Treated(place.decision), self._met
        conceal: Callable[[Any], Any] = redact
        if place.decision.action == "encrypt":
            conceal = self.scrubber.keys.encrypt
        elif place.decision.action == "drop" or place.only_inherits:
            conceal = _omit

        def note_on(value: Any) -> Note:
            return Note(revealed=revealed_under(place.telling_key, value))

        notes: Memo[str, Note] = Memo(note_on, limit=1000)

        def treat(value: Any, hint: Hint | None) -> Any:
            met(concealed)
            if place.telling_key:
                met(notes[value] if type(value) is str else note_on(value))
            return conceal(value)

        only = None if place.telling_key else conceal
        return Compiled(treat, treat, as_usual=concealed, conceal=only, is_dropped=conceal is _omit)

    def _descending(self, place: Place) -> Compiled:
        decision = place.decision
        frame = place.structural and not place.paths.matched
        hidden = decision.action in ("drop", "redact")
        emptied = self._concealing(place).treat if hidden and not frame else None
        treat_object = self._objects(place, emptied)
        remembered = self._remembered[decision, place.stated, place.only_inherits]
        as_usual, met, scrub = Treated(decision), self._met, self.scrubber.scrub
        scrubs = decision.action == "scrub" and place.stated in (*CONTENT, "unclassified")

        def treat(value: Any, hint: Hint | None) -> Any:
            kind = type(value)
            if kind is dict:
                return treat_object(value, hint)
            if kind is list:
                items = self._items(place.item, value, hint)
                return emptied(value, hint) if emptied and not items else items
            if kind is str and (inner := open_string(value)) is not NOT_JSON:
                return self.reencode(treat(inner, hint), inner, value)
            if scrubs and kind is str and hint and not hint.finding and is_plain_text(value):
                met(as_usual)
                return scrub(value)
            return None if value is None and frame else self._plain(place, value, hint, remembered)

        quick = decision.action == "keep" and not self._careful
        plainly = _PLAINLY.get(place.stated) if quick else None
        return Compiled(treat, treat_object, remembered, plainly, as_usual, is_frame=not emptied)

    def _objects(self, place: Place, emptied: Treat | None) -> Treat:
        """The innermost loop of every export."""
        members: Memo[str, tuple[Any, ...]] = Memo(lambda key: self._member(place, key))
        met, free_key = self._met, self._free_key

        def treat_object(value: dict[str, Any], hint: Hint | None) -> Any:
            new: dict[str, Any] = {}
            for key, member in value.items():
                treat, treat_object, remembered, plainly, as_usual, named = members[key]
                kind = type(member)
                if kind is dict:
                    member = treat_object(member, hint and hint.member(key, value))
                elif remembered and kind is str and (treated := remembered.get(member)):
                    met(treated)
                    member = treated.value
                elif plainly and kind is str and plainly(member):
                    met(as_usual)
                    if plainly is is_machine_id:
                        met(member)  # it may be the id of the user too
                else:
                    member = treat(member, hint and hint.member(key, value))
                if member is not OMIT:
                    new[key if named else free_key(place, key, value, new)] = member
            return emptied(value, hint) if emptied and not new else new

        return treat_object

    def _member(self, place: Place, key: str) -> tuple[Any, ...]:
        below = place.members[key]
        compiled = self.entering(below)
        if note := self.note_on(place, key):
            treat = compiled.treat

            def noting(value: Any, hint: Hint | None) -> Any:
                self._met(note)
                return treat(value, hint)

            compiled = Compiled.of(noting)
        return *compiled[:5], below.named

    @staticmethod
    def note_on(place: Place, key: str) -> Note | None:
        """For a key in the format's frame that the profile does not list."""
        below = place.members[key]
        if place.structural and below.stated == "unclassified" and not (below.open or below.holds):
            return Note(unclassified=key)
        return None

    def _items(self, place: Place, items: list[Any], hint: Hint | None) -> list[Any]:
        treat = self.entering(place).treat
        hints = hint.items(items) if hint else [None] * len(items)
        new = [done for done in map(treat, items, hints) if done is not OMIT]
        if place.structural and not place.holds:  # even the number of emptied events would tell
            return [item for item in new if not _is_hollow(item)]
        return new

    def _plain(self, place: Place, value: Any, hint: Hint | None, remembered: Remembered) -> Any:
        exact = type(value) in (str, int)  # as a key, True or 1.0 would be taken for 1
        treated = remembered.get(value) if exact and remembered else None
        if not treated:
            treated = self._values.treat(place, value, hint)
            if treated.reusable and exact and not self._careful:
                if len(remembered) >= _REMEMBERED_VALUES:
                    remembered.clear()
                remembered[value] = treated
        self._met(treated)
        return treated.value

    def reencode(self, new: Any, inner: Any, original: str) -> Any:
        """What was JSON in a string becomes that again."""
        if new is OMIT:
            return OMIT
        # A repeated key could hide text that nobody has looked at.
        unchanged = new == inner and (self._sees_all or not repeats_a_key(original))
        return original if unchanged else dumps_like(new, original)

    @cached_property
    def _sees_all(self) -> bool:
        return not self._view.cleans_kept and self._view.decide("secret").action == "keep"

    def _free_key(
        self, place: Place, key: str, holder: dict[str, Any], taken: dict[str, Any]
    ) -> str:
        if not self._view.cleans_kept:
            return key
        self._met(self._key_notes[key])
        new = self._values.key(place, key, holder)
        return f"{new} #{len(taken) + 1}" if new in taken else new


def _ignore(met: object) -> None:
    pass


def _is_hollow(value: Any) -> bool:
    if isinstance(value, (dict, list)):
        return all(map(_is_hollow, value.values() if isinstance(value, dict) else value))
    return value is None


def _omit(value: Any) -> Any:
    return OMIT


def _unwrapping(encoding: Encoding, compiled: Compiled) -> Treat:
    treat, treat_object = compiled[:2]

    def treat_wrapped(value: Any, hint: Hint | None) -> Any:
        if type(value) is not encoding.fits:
            return treat(value, hint)
        plain = encoding.unwrap(value)
        new = (treat_object if type(plain) is dict else treat)(plain, hint)
        return new if new is OMIT else encoding.wrap(new)

    return treat_wrapped
