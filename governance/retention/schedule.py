"""Runs the configured sweeps until stopped."""

import logging
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.interval import IntervalTrigger

from governance.config import Config, require_config
from governance.errors import Busy, GovernanceError
from governance.locations import PathLike
from governance.retention.approval import unapproved_change
from governance.retention.cron import cron_fields, cron_trigger
from governance.retention.metrics import Metrics
from governance.retention.report import SweepReport
from governance.retention.sweep import sweep
from governance.workspace import Workspace

log = logging.getLogger("governance.schedule")

_RUNS = "scheduled runs"
_RETRY_SECONDS = 60


class Scheduler:
    """The policy and the stores are read anew for each sweep; the schedule only at the start."""

    def __init__(self, config: PathLike | None = None, workers: int | None = None) -> None:
        self._config = require_config(config)
        Workspace.of(self._config)  # a broken policy is better refused now than at night
        self._path, self._workers = self._config.folder / self._config.file_name, workers
        self._journal = self._config.open_state().journal
        self._runs: dict[str, float] = self._journal.get(_RUNS) or {}
        self._stop, self._due = threading.Event(), threading.Event()
        self._metrics = Metrics(self._config, self._runs.get("success", 0))

    def stop(self) -> None:
        """Safe to call from a signal handler. A running sweep ends at its next safe point."""
        self._stop.set()
        # The interrupted code may hold this event's lock, so another thread must set it.
        threading.Thread(target=self._due.set).start()

    def run(self) -> None:
        last = self._runs.get("last")
        trigger = trigger_of(self._config, last)
        if last is None:  # from now on a missed run can be told from a first start
            self._remember(last=time.time())
        if is_overdue(trigger, last, time.time()):
            log.info("a sweep is due, and starts now")
            self._due.set()
        clock = BackgroundScheduler(timezone=UTC)
        # The sweep itself runs in this thread, which is the one that may fork and get signals.
        job = clock.add_job(self._tick, trigger, coalesce=True, misfire_grace_time=None)
        clock.start()
        log.info("the next scheduled sweep is at %s", job.next_run_time)
        try:
            retry = None
            while True:
                self._due.wait(retry)
                self._due.clear()
                if self._stop.is_set():
                    break
                retry = self._attempt()
        finally:
            clock.shutdown()
            self._metrics.close()
        log.info("stopped")

    def run_once(self) -> SweepReport:
        """One sweep, which only previews if the rules have changed so as to delete more."""
        started, workspace = time.time(), Workspace.configured(self._path)
        change = unapproved_change(workspace)
        report = sweep(workspace, apply=not change, workers=self._workers, stop=self._stop)
        if change:
            report.problems.insert(
                0,
                f"preview only: {change} could delete more; "
                "check `governance sweep`, then run `governance sweep --apply` once",
            )
        counts = ", ".join(f"{number} {fate}" for fate, number in report.traces.items())
        log.info(
            "%s: %s", "swept" if report.applied else "nothing was deleted; the plan was", counts
        )
        for message in (*report.problems, *report.notes):
            log.warning("%s", message)
        if not self._stop.is_set():
            self._remember(last=started)
            if report.complete:
                self._remember(success=time.time())
        self._metrics.observe(report, preview_only=bool(change))
        return report

    def _attempt(self) -> float | None:
        """Returns after how long to try again, if not at the next scheduled time."""
        try:
            self.run_once()
        except Busy as error:
            log.warning("%s; trying again in %d s", error, _RETRY_SECONDS)
            return _RETRY_SECONDS
        except (GovernanceError, OSError) as error:
            log.error("the sweep failed: %s", getattr(error, "strerror", None) or error)
            with suppress(OSError):
                self._metrics.observe(None)
        return None

    def _tick(self) -> None:
        schedule = self._config.spec.schedule
        assert schedule
        if not (schedule.cron and is_repeated_hour(datetime.now(schedule.timezone), schedule.cron)):
            self._due.set()

    def _remember(self, **times: float) -> None:
        self._runs |= times
        self._journal.put(_RUNS, self._runs)


def trigger_of(config: Config, last: float | None) -> BaseTrigger:
    schedule = config.spec.schedule
    if not schedule:
        raise config.source.error(
            (), 'there is no `schedule`; add one, such as `schedule: {cron: "0 3 * * *"}`'
        )
    if schedule.every:
        # Counted from the last run, so that restarts cannot put the next one off for ever.
        interval = timedelta(seconds=schedule.every.seconds)
        start = datetime.fromtimestamp(last or time.time(), UTC) + interval
        return IntervalTrigger(seconds=schedule.every.seconds, start_date=start, timezone=UTC)
    try:
        trigger = cron_trigger(schedule.cron or "", schedule.timezone)
    except ValueError as error:
        raise config.source.error(("schedule", "cron"), str(error)) from None
    if not trigger.get_next_fire_time(None, datetime.now(UTC)):
        raise config.source.error(("schedule", "cron"), "this day never comes")
    return trigger


def is_overdue(trigger: BaseTrigger, last: float | None, now: float) -> bool:
    """An interval starts with a run. A cron line waits for its time, unless one was missed."""
    if last is None:
        return isinstance(trigger, IntervalTrigger)
    due = trigger.get_next_fire_time(None, datetime.fromtimestamp(last + 0.001, UTC))
    return bool(due and due.timestamp() <= now)


def is_repeated_hour(moment: datetime, cron: str) -> bool:
    """When clocks go back, cron runs a job with a fixed hour only the first time round."""
    hour = cron_fields(cron)[1]
    return bool(moment.fold) and not hour.startswith("*")
