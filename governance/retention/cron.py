"""Crontab lines as APScheduler triggers, with cron's own meaning."""

import re
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def cron_fields(line: str) -> list[str]:
    fields = _SHORTHANDS.get(line.strip(), line).lower().split()
    if len(fields) != 5:
        raise ValueError('expected five fields, such as "0 3 * * *" for 03:00 each day')
    return fields


def cron_trigger(line: str, zone: ZoneInfo) -> BaseTrigger:
    """Raises `ValueError` for a line that is not valid."""
    minute, hour, day, month, weekday = cron_fields(line)

    def trigger(**days: str) -> BaseTrigger:
        return CronTrigger(minute=minute, hour=hour, month=month, timezone=zone, **days)

    if day.startswith("*") or weekday.startswith("*"):
        return trigger(day=day, day_of_week=_weekday_names(weekday))
    # With both given, cron runs on either, where APScheduler would need both.
    return OrTrigger([trigger(day=day), trigger(day_of_week=_weekday_names(weekday))])


def _weekday_names(field: str) -> str:
    """APScheduler counts from Monday and cron from Sunday, but they agree on the names."""
    for number, name in enumerate(_DAYS):
        field = field.replace(name, str(number))
    days: set[int] = set()
    for part in field.split(","):
        found = re.fullmatch(r"(?:\*|([0-7])(?:-([0-7]))?)(?:/([1-7]))?", part)
        if not found:
            raise ValueError("a weekday is 0 to 7 or sun to sat, with Sunday as 0 or 7")
        start, end, step = found.groups()
        first = int(start or 0)
        is_one_day = start and not end and not step
        last = first if is_one_day else int(end or 7)
        if last < first:  # as in fri-mon
            last += 7
        days.update(range(first, last + 1, int(step or 1)))
    return ",".join(sorted({_DAYS[day % 7] for day in days}))
