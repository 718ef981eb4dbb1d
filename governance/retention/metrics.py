"""Prometheus metrics of scheduled sweeps."""

import time
from datetime import datetime

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    start_http_server,
    write_to_textfile,
)

from governance.config import Config
from governance.errors import GovernanceError
from governance.retention.report import SweepReport


class Metrics:
    def __init__(self, config: Config, last_success: float) -> None:
        self._registry = registry = CollectorRegistry()

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"governance_sweep_{name}", meaning, labels, registry=registry)

        self._success = gauge(
            "last_success_timestamp_seconds", "When a sweep last left nothing undone."
        )
        self._traces = gauge("traces", "Traces in the last sweep, by fate.", "fate")
        self._overdue = gauge(
            "oldest_overdue_seconds", "The age of the oldest trace that should be gone."
        )
        self._preview = gauge("preview_only", "1 while a change waits for `sweep --apply`.")
        self._problems = gauge("problems", "What the last sweep left undone.")
        self._deleted = Counter(
            "governance_sweep_deleted_traces", "Traces deleted since the start.", registry=registry
        )
        self._success.set(last_success)

        schedule = config.spec.schedule
        self._file = (
            config.path(schedule.metrics_file) if schedule and schedule.metrics_file else None
        )
        self._server = None
        if schedule and schedule.metrics_port:
            try:
                self._server, _ = start_http_server(
                    schedule.metrics_port, schedule.metrics_address, registry
                )
            except OSError as error:
                raise GovernanceError(f"cannot serve metrics: {error.strerror}") from None

    def observe(self, report: SweepReport | None, preview_only: bool = False) -> None:
        """With no report, the sweep could not even start."""
        self._problems.set(len(report.problems) if report else 1)
        self._preview.set(preview_only)
        if report and not report.stopped:
            deleted = report.traces["deleted"] if report.applied else 0
            self._deleted.inc(deleted)
            for fate, number in {"undecided": 0, **report.traces, "deleted": deleted}.items():
                self._traces.labels(fate).set(number)
            oldest = report.oldest_overdue
            self._overdue.set(
                time.time() - datetime.fromisoformat(oldest).timestamp() if oldest else 0
            )
            if report.applied and report.complete:
                self._success.set_to_current_time()
        if self._file:
            write_to_textfile(str(self._file), self._registry)

    def close(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
