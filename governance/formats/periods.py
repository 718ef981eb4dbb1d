"""The oldest and newest of a group's times, however they are spelled."""

from datetime import datetime, tzinfo
from typing import Any

from governance.formats.times import is_epoch, read_time

Period = tuple[float, float] | tuple[None, None]


def period(times: list[Any], zone: tzinfo) -> Period:
    """Epoch seconds, or None twice if any of the times is unreadable."""
    if extremes := _extremes(times):
        oldest, newest = read_time(extremes[0], zone), read_time(extremes[1], zone)
        if oldest and newest:
            return oldest, newest
    seconds = [found for time in times if (found := read_time(time, zone))]
    return (min(seconds), max(seconds)) if 0 < len(seconds) == len(times) else (None, None)


def _extremes(times: list[Any]) -> tuple[datetime, datetime] | tuple[float, float] | None:
    """The quick way, for times that are all of one sort and so can be compared as they are."""
    if not times or type(times[0]) is not str:
        return None
    try:
        if ":" in times[0]:
            moments = sorted(map(datetime.fromisoformat, times))
            if moments[0].tzinfo or all(":" in time for time in times):  # no bare dates
                return moments[0], moments[-1]
        elif all(map(is_epoch, times)):
            numbers = sorted(map(float, times))
            if numbers[-1] < 2 * numbers[0]:
                return numbers[0], numbers[-1]  # one unit
    except (ValueError, TypeError):  # another spelling, or times with and without zones
        pass
    return None
