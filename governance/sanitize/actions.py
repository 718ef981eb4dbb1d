"""What each action makes of a value."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

from governance.formats.jsontext import dumps, looks_like_json
from governance.formats.times import read_time
from governance.policy.model import TimeUnit
from governance.state import Encrypter, Pseudonymizer

REDACTED = "[REDACTED]"

_PREFIXES = {
    "EMAIL_ADDRESS": "email",
    "PHONE_NUMBER": "phone",
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "IP_ADDRESS": "ip",
    "STREET_ADDRESS": "address",
    "ACCOUNT_NUMBER": "account",
    "USERNAME": "user",
}
_WRITTEN_WITH_SEPARATORS = {"PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "NATIONAL_ID"}
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_REDACTED_JSON = {"{": '{"redacted":true}', "[": f'["{REDACTED}"]', '"': f'"{REDACTED}"'}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:(.)\d\d:\d\d:\d\d(\.\d+)?(Z|[+-][\d:]+)?)?")


@dataclass(frozen=True)
class Keys:
    """All the key material that sanitizing needs. It is what travels to workers."""

    pseudonymizer: Pseudonymizer
    encrypter: Encrypter | None = None

    def pseudonym(self, value: object, kind: str) -> str:
        """`kind` is a field class or a type of finding."""
        return pseudonym(self.pseudonymizer, value, kind)

    def encrypt(self, value: Any) -> Any:
        if value is None or value == "":
            return value
        assert self.encrypter, "it is made whenever the policy says `encrypt`"
        return self.encrypter.encrypt(dumps(value))


def pseudonym(pseudonymizer: Pseudonymizer, value: object, kind: str) -> str:
    """Users keep exports, so what goes into the digest must never change."""
    text = str(value)
    if kind.isupper() and kind not in ("USERNAME", "SECRET"):
        text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
        if kind in _WRITTEN_WITH_SEPARATORS:
            text = re.sub(r"\W", "", text)
    elif "@" in text and _EMAIL.fullmatch(text):
        text = text.casefold()
    digest = pseudonymizer.digest(text, "session" if kind == "session" else "value")
    return f"{_PREFIXES.get(kind) or kind.lower()}_{digest}"


def redact(value: Any) -> Any:
    """A placeholder of the value's own JSON type, so that the format's readers still load it."""
    kind = type(value)
    if kind is dict:
        return {"redacted": True} if value else {}
    if kind is list:
        return [REDACTED] if value else []
    if kind is str and looks_like_json(value):
        return _REDACTED_JSON[value.lstrip()[0]]
    return value if value is None or value == "" else REDACTED


def mask(value: object) -> str:
    """Stars for letters and digits. The last four stay, if at least six others are hidden."""
    text = str(value)
    hidden = [index for index, character in enumerate(text) if character.isalnum()]
    end = hidden[-4] if len(hidden) >= 10 else len(text)
    return "".join("*" if c.isalnum() else c for c in text[:end]) + text[end:]


def coarsen(value: Any, unit: TimeUnit) -> Any:
    """The time rounded down, in its own spelling. What is not a time is redacted."""
    seconds = read_time(value)
    if seconds is None:
        return value if value in (0, "0") else REDACTED
    kept = get_args(TimeUnit).index(unit) + 1
    if isinstance(value, str) and (iso := _ISO.fullmatch(value)):
        cut = (4, 7, 10, 13, 16)[kept - 1]
        start = f"0000-01-01{iso[1]}00:00:00" if iso[1] else "0000-01-01"
        fraction = re.sub(r"\d", "0", iso[2] or "")
        return value[:cut] + start[cut:] + fraction + (iso[3] or "")
    parts = datetime.fromtimestamp(seconds, UTC).timetuple()[:kept] + (0, 1, 1, 0, 0)[kept:]
    rounded = datetime(*parts, tzinfo=UTC)  # type: ignore[misc, arg-type]
    if isinstance(value, datetime):
        return rounded
    if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
        return rounded.isoformat()
    per_second = next(n for n in (10**9, 10**6, 10**3, 1) if float(value) / seconds > n / 2)
    return type(value)(int(rounded.timestamp()) * per_second)
