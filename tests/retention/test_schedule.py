"""When scheduled sweeps run, and when they only preview."""

import signal
import socket
import subprocess
import threading
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import governance
from governance.retention.cron import cron_trigger
from governance.retention.schedule import is_repeated_hour
from governance.retention.sweeper import Sweeper
from tests.retention.conftest import OLD
from tests.support import COMMAND, event, run, write_lines


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 3 * * 0", [3, 10, 17]),
        ("0 3 * * 7", [3, 10, 17]),
        ("0 3 * * 5-7", [1, 2, 3]),
        ("0 3 * * MON-fri", [1, 4, 5]),
        ("0 3 * * */3", [2, 3, 6]),
        ("0 3 5 * 0", [3, 5, 10]),
        ("@weekly", [3, 10, 17]),
    ],
)
def test_cron_has_its_own_weekdays(line, days):
    """1 January 2027 is a Friday."""
    trigger, moment, fired = (
        cron_trigger(line, ZoneInfo("UTC")),
        datetime(2027, 1, 1, tzinfo=UTC),
        [],
    )
    for _ in days:
        moment = trigger.get_next_fire_time(None, moment).replace(second=1)
        fired.append(moment.day)
    assert fired == days


def test_a_fixed_hour_does_not_fire_again_when_clocks_go_back():
    zone = ZoneInfo("Europe/Berlin")
    first, second = (datetime(2026, 10, 25, h, 30, tzinfo=UTC).astimezone(zone) for h in (0, 1))
    assert [is_repeated_hour(moment, "30 2 * * *") for moment in (first, second)] == [False, True]
    assert not is_repeated_hour(second, "30 * * * *")


@pytest.mark.parametrize("line", ["0 3 * *", "0 3 * * 8", "61 3 * * *"])
def test_a_bad_cron_line_is_refused_at_its_place(site, line):
    site.configure(schedule={"cron": line})
    assert "governance.yaml:1:" in run("schedule", expect=2).err


def log_of_a_run(until):
    """Start the scheduler, and end it with SIGTERM once its log has this text."""
    with subprocess.Popen([*COMMAND, "schedule"], stderr=subprocess.PIPE, text=True) as process:
        seen = ""
        while until not in seen and (line := process.stderr.readline()):
            seen += line
        process.send_signal(signal.SIGTERM)
        seen += process.stderr.read()
    assert process.returncode == 0, seen
    return seen


def test_an_interval_starts_with_a_sweep_and_a_restart_does_not_repeat_it(site):
    site.write(event("t", OLD))
    site.configure(schedule={"every": "1h"})
    assert "1 deleted" in log_of_a_run(until="swept")
    assert "is due" not in log_of_a_run(until="next scheduled")


def test_a_missed_run_is_caught_up(site):
    site.write(event("t", OLD))
    site.configure(schedule={"cron": "0 3 1 1 *"})
    assert "is due" not in log_of_a_run(until="next scheduled")
    governance.Workspace.configured().state.journal.put("scheduled runs", {"last": 1.6e9})
    log_of_a_run(until="swept")
    assert site.traces() == []


@pytest.mark.parametrize(
    ("change", "previews"),
    [
        ({"ttl": "29d"}, True),
        ({"keep_when": ["memory"]}, True),
        ({"keep_at_most": "1y"}, True),
        ({"overrides": [{"tenant": "a", "ttl": "1d"}]}, True),
        ({"overrides": [{"tenant": "a", "ttl": "1y"}]}, False),
        ({"ttl": "5w", "keep_when": ["score", "memory", "feedback"]}, False),
    ],
)
def test_after_a_change_that_could_delete_more_it_previews_until_applied(site, change, previews):
    site.configure(schedule={"every": "1h", "metrics_file": "metrics.prom"})
    governance.Scheduler().run_once()
    site.write(event("t", OLD))
    site.retain(**change)
    report = governance.Scheduler().run_once()
    assert (report.applied, site.traces()) == (not previews, ["t"] * previews)
    metrics = Path("metrics.prom").read_text()
    assert f"governance_sweep_preview_only {float(previews)}" in metrics
    assert f'governance_sweep_traces{{fate="deleted"}} {float(not previews)}' in metrics
    assert ("governance_sweep_oldest_overdue_seconds 0.0" in metrics) is not previews
    site.sweep()
    assert governance.Scheduler().run_once().applied


def test_excluding_files_also_waits_for_approval(site):
    governance.Scheduler().run_once()
    site.configure(logs={"exclude": ["feedback*"]})
    assert "the stores" in governance.Scheduler().run_once().problems[0]


def test_a_stop_ends_a_sweep_at_a_safe_point_and_the_next_one_finishes(site, monkeypatch):
    site.write(event("t", OLD))
    stop, apply = threading.Event(), Sweeper.apply
    monkeypatch.setattr(Sweeper, "apply", lambda *arguments: (stop.set(), apply(*arguments)))
    assert governance.sweep(apply=True, stop=stop).stopped
    assert (site.traces(), site.strays()) == (["t"], [])
    assert site.sweep()["traces"]["deleted"] == 1


def test_metrics_are_served(site):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site.write(event("t", OLD))
    site.configure(schedule={"every": "1h", "metrics_port": port})
    scheduler = governance.Scheduler()
    scheduler.run_once()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/metrics")
        assert b"governance_sweep_deleted_traces_total 1.0" in connection.getresponse().read()
    scheduler.stop()
    scheduler.run()


def test_a_draft_with_an_open_question_waits_for_a_sweep_by_hand():
    log = write_lines("l/a.jsonl", [{"req": "r-1-98f13708", "ts": OLD, "body": "Hello there"}])
    assert "FILL IN" in run("init", "l", expect=3).err
    assert "FILL IN" in run("schedule", "--once", expect=3).err
    assert log.read_text()
    run("sweep", "--apply")
    run("schedule", "--once")
