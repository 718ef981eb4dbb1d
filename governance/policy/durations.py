"""Lengths of time, which always carry a unit."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_MONTHS = {"mo": 1, "y": 12}
_SPELT_OUT = {
    "second": "s", "minute": "min", "hour": "h", "day": "d", "week": "w", "month": "mo", "year": "y"
}  # fmt: skip
_LONGEST = 1000 * 365 * 86400
_EXAMPLES = "such as 12h, 30d, 6mo or 1y"


@dataclass(frozen=True)
class Duration:
    amount: int
    unit: str

    def __str__(self) -> str:
        return f"{self.amount}{self.unit}"

    @property
    def seconds(self) -> int:
        """Its typical length. `before` and `after` follow the calendar."""
        return self.amount * (_SECONDS.get(self.unit) or _MONTHS[self.unit] * 2_629_746)

    def before(self, time: float) -> float:
        return self._shift(time, -self.amount)

    def after(self, time: float) -> float:
        return self._shift(time, self.amount)

    def _shift(self, time: float, amount: int) -> float:
        if self.unit in _SECONDS:
            return time + amount * _SECONDS[self.unit]
        moment = datetime.fromtimestamp(time, UTC)
        year, month = divmod(moment.year * 12 + moment.month - 1 + amount * _MONTHS[self.unit], 12)
        day = min(moment.day, monthrange(year, month + 1)[1])
        return moment.replace(year=year, month=month + 1, day=day).timestamp()


def parse_duration(given: Any) -> Duration:
    """Raises `ValueError` for anything that could be read in two ways."""
    text = "" if given is None else str(given).strip()
    if not text:
        raise ValueError(f"is blank; give a length of time, {_EXAMPLES}")
    found = re.fullmatch(r"(\d{1,12}) ?([A-Za-z]*)", text, re.ASCII)
    if not found:
        raise ValueError(
            f'"{text}" is not a length of time; write a whole number and a unit, {_EXAMPLES}'
        )
    amount, unit = int(found[1]), found[2].lower()
    unit = _SPELT_OUT.get(unit.removesuffix("s"), unit)
    if not amount:
        raise ValueError("zero would mean everything, at once; give a longer time")
    if not unit:
        raise ValueError(f'"{text}" has no unit; did you mean "{text}d"?')
    if unit == "m":
        raise ValueError(
            f'"m" is ambiguous; write "{amount}mo" for months or "{amount}min" for minutes'
        )
    if unit not in _SECONDS | _MONTHS:
        raise ValueError(f'unknown unit "{unit}"; write it {_EXAMPLES}')
    if Duration(amount, unit).seconds > _LONGEST:
        raise ValueError("is longer than the limit of 1000 years")
    return Duration(amount, unit)


_AS_TEXT = (
    PlainValidator(parse_duration),
    PlainSerializer(lambda duration: duration and str(duration)),
    WithJsonSchema({"type": "string", "pattern": r"^[1-9]\d* ?(?!m$)[a-z]+$", "examples": ["30d"]}),
)
DurationText = Annotated[Duration, *_AS_TEXT]
OptionalDuration = Annotated[Duration | None, *_AS_TEXT]
"""It may be left out, but not left blank."""
