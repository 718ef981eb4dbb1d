"""Times as logs spell them. What is ambiguous is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime

LATEST_ZONE = timezone(timedelta(hours=-12))
"""The zone that gives a local time its latest possible reading."""

# Outside these years a number is a counter or a duration, and a date is a stand-in for "none".
_OLDEST = datetime(1990, 1, 1, tzinfo=UTC).timestamp()
_OLDEST_NUMBER = datetime(2010, 1, 1, tzinfo=UTC).timestamp()
"""Durations, and counts from other epochs such as .NET's and Apple's, fall before this."""
_NEWEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_ZONELESS_EPOCH = datetime(1970, 1, 1)

is_epoch = re.compile(r"\d{9,20}(?:\.\d+)?", re.ASCII).fullmatch
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?(?:[Tt ]+(\d\d?)(:.*))?")
_MONTH_NAME = re.compile(r"(\w{3}, )?\d\d? [A-Za-z]{3,9} \d{4} \d\d:\d\d(:\d\d)?( GMT| [+-]\d{4})?")
_UTC_SUFFIX = re.compile(r" ?(UTC|GMT|z)$")


def read_time(value: object, zone: tzinfo = UTC) -> float | None:
    """Epoch seconds, or None. `zone` is for times that name none; a bare date means its end."""
    if isinstance(value, str):
        if value.isdecimal() and is_epoch(value):
            return _from_epoch(int(value))
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return _read_other_spelling(value.strip(), zone)
        if moment.tzinfo is None:
            if len(value) > 10 and value[:11].isdigit():  # an epoch that happens to parse as ISO
                return _read_other_spelling(value, zone)
            if len(value) <= 10:
                moment = moment.replace(hour=23, minute=59, second=59, microsecond=999_999)
        return seconds_of(moment, zone)
    if isinstance(value, datetime):
        return seconds_of(value, zone)
    return _from_epoch(value) if isinstance(value, (int, float)) else None


def seconds_of(moment: datetime, zone: tzinfo) -> float | None:
    if moment.tzinfo:
        seconds = moment.timestamp()
    elif zone is UTC:
        seconds = (moment - _ZONELESS_EPOCH).total_seconds()  # far quicker than `replace`
    else:
        # In the repeated hour at the end of daylight saving time, fold=1 is the later reading.
        seconds = moment.replace(tzinfo=zone, fold=1).timestamp()
    return seconds if _OLDEST < seconds < _NEWEST else None


def _from_epoch(number: float) -> float | None:
    if not 0 < number < _NEWEST * 1e9:
        return None
    while number >= _NEWEST:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return number if number >= _OLDEST_NUMBER else None


def _read_other_spelling(text: str, zone: tzinfo) -> float | None:
    if is_epoch(text):
        return _from_epoch(float(text))
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(text):
            year, month, day, hour, rest = found.groups()
            iso = f"{year}-{month:0>2}-{day:0>2}"
            if hour:
                iso += f"T{hour:0>2}{_UTC_SUFFIX.sub('Z', rest)}"
            datetime.fromisoformat(iso)  # raises unless the respelling helped
            return read_time(iso, zone)
        if _MONTH_NAME.fullmatch(text):
            return read_time(parsedate_to_datetime(text), zone)
    return None


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
