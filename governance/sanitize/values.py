"""Applies a decision to one plain value."""

import re
from typing import Any

from governance.containers.base import OMIT
from governance.detect.keys import words_of
from governance.formats.classes import HARMLESS, ProfileClass
from governance.formats.facts import exact_id, is_machine_id
from governance.formats.times import read_time
from governance.policy.roles import Decision
from governance.sanitize.actions import coarsen, mask, redact
from governance.sanitize.common_words import OF_A_USER, VERDICTS
from governance.sanitize.hints import SMALLEST_IDENTIFIER, Hint
from governance.sanitize.places import Place
from governance.sanitize.scrubber import Scrubber
from governance.sanitize.tally import Treated

_ONE_WORD = re.compile(r"[!-~]*")
_GENERATED = re.compile(
    r"(?i)[a-z]{0,2}\d*|[a-z]*\d+[a-z]\w*|[a-f]+\d+|(?=.*\d)\w{16,}"
    r"|trace|span|run|req|request|resp|response|call|toolu|chatcmpl|msg|turn|step|root|job|task",
    re.ASCII,
)
"""A part of an id that a program made up, and that the tagger might take for a user's name."""
_FIELD_NAME = re.compile(r"[a-z][A-Za-z_]*")
_OWN_ID = frozenset({"id", "uid", "uuid", "sub", "user_id", "userId", "username", "email"})
_FINDING_OF_CLASS = {"user": "user", "secret": "SECRET"}


class Values:
    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber, self._keys = scrubber, scrubber.keys

    def treat(self, place: Place, value: Any, hint: Hint | None) -> Treated:
        decision = place.decision_for(value)
        field_class, action = decision.field_class, decision.action
        id = exact_id(value) if field_class in ("user", "session") else None
        is_id = id is not None
        if action == "drop" or (action == "redact" and place.only_inherits):
            return Treated(decision, OMIT, is_id, id=id)
        if value is None or value == "":
            return Treated(decision, value)
        match action:
            case "scrub":
                return Treated(decision, self._scrub(value, field_class, hint), id=id)
            case "keep" if self._scrubber.view.cleans(decision):
                return self._clean(place.stated, value, decision)
            case "redact":
                value = redact(value)
            case "encrypt":
                value = self._keys.encrypt(value)
            case "pseudonymize":
                value = self._keys.pseudonym(id or value, field_class)
            case "mask":
                value = mask(value)
            case "coarsen":
                value = coarsen(value, decision.role.spec.coarsen_to)
        return Treated(decision, value, is_id, id=id)

    def key(self, place: Place, key: str, holder: dict[str, Any]) -> str:
        """For a key that no rule spells out. Within a user's object, it may be theirs too."""
        hides_user = place.stated == "user" and place.decision.action == "pseudonymize"
        if hides_user and not _is_an_attribute(key, holder):
            return self._keys.pseudonym(key, "user")
        return self._scrubber.key(key)

    def _scrub(self, value: Any, field_class: str, hint: Hint | None) -> Any:
        if type(value) is bool:
            return value
        text = str(int(value) if may_identify(value) else value)
        if field_class in _FINDING_OF_CLASS and text.strip():
            new = self._scrubber.keyed(text, _FINDING_OF_CLASS[field_class])
        elif hint and hint.finding and text.strip():
            new = self._scrubber.keyed(text, hint.finding, hint.guessed)
        elif isinstance(value, str):
            new = self._scrubber.scrub(text)
        else:
            new = self._scrubber.key(text) if may_identify(value) else text
        return value if new == text else new

    def _clean(self, stated: ProfileClass, value: Any, decision: Decision) -> Treated:
        scrubber = self._scrubber
        if stated == "time" and read_time(value) is not None:
            return Treated(decision, value)
        is_text = isinstance(value, str)
        if not is_text and (stated == "count" or not may_identify(value)):
            return Treated(decision, value, reusable=True)
        if stated == "trace" and (not is_text or is_machine_id(value)):
            text, private = str(value), scrubber.known.never_kept.without("session")
            whole = [one for one in private.find(text) if one.end - one.start == len(text)]
            new = scrubber.keyed(text, whole[0].type) if whole else value
            return Treated(decision, new, kept=text)
        if not is_text:
            new = scrubber.clean(text := str(int(value)))
            return Treated(decision, value if new == text else new, kept=text)
        worded, found = is_freely_worded(stated, value), len(scrubber.found)
        known = scrubber.known
        if stated == "trace" and not scrubber.view.scrubs:
            # In one pass, records that name no session would keep the id, and no longer join.
            scrubber.known = known.without("session")
        elif stated not in HARMLESS:  # a rule that keeps a secret by its path means it
            scrubber.known = known.without("SECRET")
        elif worded:
            scrubber.known = known.in_labels
        new = scrubber.scrub(value) if worded else scrubber.clean(value)
        scrubber.known = known
        reusable = len(scrubber.found) == found and not (worded and scrubber.view.scrubs)
        return Treated(decision, new, reusable, kept=value)


def _is_an_attribute(key: str, holder: dict[str, Any]) -> bool:
    """A usual key, or a programmer's word for a plain value beside the user's own id."""
    if OF_A_USER.issuperset(words_of(key)):
        return True
    is_plain = type(holder[key]) is not dict and bool(_FIELD_NAME.fullmatch(key))
    return is_plain and not _OWN_ID.isdisjoint(holder)


def is_freely_worded(stated: ProfileClass, text: str) -> bool:
    """Whether a value that is taken to be harmless may yet be, or hold, someone's name."""
    if stated == "trace":
        return not all(map(_GENERATED.fullmatch, re.split(r"[-_.:/]", text)))
    if stated == "label" or (
        stated == "rating" and text.istitle() and text.lower() not in VERDICTS
    ):
        return True
    return stated in HARMLESS and not _ONE_WORD.fullmatch(text)


def may_identify(value: Any) -> bool:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return whole and abs(value) >= SMALLEST_IDENTIFIER
