"""The oldest and newest of a group's times, however they are spelled."""

from datetime import datetime, tzinfo
from typing import Any

from governance.formats.times import is_epoch, read_time, seconds_of

Period = tuple[float, float] | tuple[None, None]


def period(times: list[Any], zone: tzinfo) -> Period:
    """Epoch seconds, or None twice if any of the times is unreadable."""
    if times and type(times[0]) is str:
        try:
            oldest, newest = _of_one_sort(times, zone)
            if oldest and newest:
                return oldest, newest
        except (ValueError, TypeError):  # another spelling, or times with and without zones
            pass
    seconds = [found for time in times if (found := read_time(time, zone))]
    return (min(seconds), max(seconds)) if 0 < len(seconds) == len(times) else (None, None)


def _of_one_sort(times: list[str], zone: tzinfo) -> tuple[float | None, float | None]:
    """The quick way, for times that can be compared as they are."""
    if ":" in times[0]:
        moments = sorted(map(datetime.fromisoformat, times))
        if moments[0].tzinfo or all(":" in time for time in times):  # no bare dates
            return seconds_of(moments[0], zone), seconds_of(moments[-1], zone)
    elif all(map(is_epoch, times)):
        numbers = sorted(map(float, times))
        if numbers[-1] < 2 * numbers[0]:  # one unit
            return read_time(numbers[0]), read_time(numbers[-1])
    return None, None
