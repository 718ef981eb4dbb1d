"""Prints the table in docs/performance.md. Each ratio is between two programs timed in this run.

    python benchmarks/run.py SHARED --spacy-model en_core_web_lg

SHARED is a folder with tools/make_logs.py and data/conversations. It needs jq, the `benchmark`
extra, and GOVERNANCE_TEST_POSTGRES for the PostgreSQL row.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from unittest import mock

import inputs
import sql_sweep

from governance import Workspace

GOVERNANCE = [sys.executable, "-m", "governance"]
BASELINE = [sys.executable, Path(__file__).resolve().with_name("baselines.py")]
NOW, CUTOFF = "2027-01-01T00:00:00Z", "2026-12-02T00:00:00"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak memory of its largest process."""


class Bench:
    def __init__(self, options):
        self.options, self.work = options, options.work.resolve()
        self.work.mkdir(exist_ok=True)
        os.environ["GOVERNANCE_HOME"] = str(self.work / "state")
        self.run = cache(self._best)

    def logs(self, rounds=None, megabytes=None):
        rounds = rounds or max(round(megabytes / inputs.MEGABYTES_A_ROUND), 1)
        return inputs.chat_logs(self.options.shared.resolve(), self.work, rounds, self.options.seed)

    def _best(self, *command, one_core=False, repeat=None, before=None, cwd=None):
        """The fastest of a few runs."""
        costs = []
        for _ in range(repeat or self.options.repeat):
            shutil.rmtree(self.work / "out", ignore_errors=True)
            if before:
                before()
            os.sync()
            costs.append(self._once(command, one_core, cwd or self.work))
        return min(costs, key=lambda cost: cost.seconds)

    def _once(self, command, one_core, cwd):
        pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] * one_core
        with (self.work / "stdout").open("wb") as out, tempfile.TemporaryFile() as err:
            start = time.perf_counter()
            process = subprocess.Popen([*pinned, *command], stdout=out, stderr=err, cwd=cwd)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                err.seek(0)
                sys.exit(f"{command} failed:\n{err.read().decode()}")
        cpu = usage.ru_utime + usage.ru_stime
        return Cost(cpu if self.options.cpu_time else seconds, usage.ru_maxrss / 1024)

    def export(self, source, role, workers=None, **how):
        options = ["--workers", str(workers)] if workers else []
        return self.run(
            *GOVERNANCE, "sanitize", source, "--role", role, "-o", "out/", *options, **how
        )

    def sweep(self, source, **how):
        site = self.work / "site"

        def fresh_copy():
            shutil.rmtree(site, ignore_errors=True)
            (site / "logs").mkdir(parents=True)
            for path in source.iterdir() if source.is_dir() else [source]:
                shutil.copy(path, site / "logs")
            subprocess.run([*GOVERNANCE, "init", "logs"], cwd=site, check=True, capture_output=True)

        return self.run(
            *GOVERNANCE, "sweep", "--apply", "--now", NOW, before=fresh_copy, cwd=site, **how
        )

    def presidio(self, *files):
        model = self.options.spacy_model
        return self.run(
            *BASELINE, "presidio", model, *files, one_core=True, repeat=1 if files else None
        )


def faster(work, beside, ours, theirs, target):
    ratio = theirs.seconds / ours.seconds
    return _row(
        work,
        beside,
        ours,
        theirs,
        f"{ratio:#.3g}× as fast",
        target and f"{target}×",
        ratio >= (target or 0),
    )


def costlier(work, beside, ours, theirs, target):
    ratio = ours.seconds / theirs.seconds
    met = not target or ratio <= target
    return _row(work, beside, ours, theirs, f"{ratio:.2f}× the time", target and f"{target}×", met)


def _row(work, beside, ours, theirs, ratio, target, met):
    aim = f"{target}{'' if met else ', missed'}" if target else "none"
    return (
        f"| {work} | {beside} | {ours.seconds:.2f} s | {theirs.seconds:.2f} s | {ratio} | {aim} |"
    )


def scrubbing(bench):
    logs = bench.logs(rounds=3)
    ours = bench.export(logs, "analyst", one_core=True)
    yield faster(
        "`analyst`, 3 rounds, one core", "Presidio", ours, bench.presidio(*inputs.events(logs)), 30
    )
    ours = bench.export(inputs.converted(logs, "otlp.jsonl"), "analyst", one_core=True)
    yield faster(
        "the same text as OTLP batches",
        "Presidio",
        ours,
        bench.presidio(*inputs.events(logs)),
        None,
    )


def workers(bench):
    one, two = (bench.export(bench.logs(rounds=20), "analyst", n, repeat=1) for n in (1, 2))
    yield faster("`analyst`, 20 rounds, two workers", "one worker", two, one, 1.7)


def external(bench):
    logs, size = bench.logs(megabytes=bench.options.megabytes), f"{bench.options.megabytes:,} MB"
    otlp = inputs.converted(logs, "otlp.jsonl")
    for name, source, files, target in (
        (f"`external`, {size}, one worker", logs, inputs.events(logs), 2.5),
        ("the same as OTLP batches", otlp, [otlp], None),
    ):
        parsing = bench.run(*BASELINE, "round-trip", "stdout", *files)
        yield costlier(
            name, "orjson round trip", bench.export(source, "external", 1), parsing, target
        )
    jq = bench.run("jq", "-c", '.uid = "x" | .content.payload = {}', *inputs.events(logs), repeat=1)
    yield faster(f"`external`, {size}, all cores", "`jq -c`", bench.export(logs, "external"), jq, 3)


def sweeping(bench):
    logs = bench.logs(megabytes=bench.options.megabytes)
    jq = bench.run("jq", "-c", f'select(.time > "{CUTOFF}")', *inputs.events(logs), repeat=1)
    yield faster(
        f"`sweep --apply`, {bench.options.megabytes:,} MB",
        "`jq -c select`",
        bench.sweep(logs),
        jq,
        2,
    )
    otlp = inputs.converted(logs, "otlp.jsonl")
    since = int(datetime.fromisoformat(f"{CUTOFF}Z").timestamp())
    young = f'.resourceSpans[].scopeSpans[].spans |= map(select(.endTimeUnixNano > "{since}"))'
    jq = bench.run("jq", "-c", young, otlp, repeat=1)
    yield faster("the same as OTLP batches", "`jq -c select`", bench.sweep(otlp), jq, None)


def databases(bench):
    shape = sql_sweep.Shape(rows=bench.options.rows)
    server = os.environ.get("GOVERNANCE_TEST_POSTGRES")
    for name, url in [("SQLite", None), *([("PostgreSQL", server)] if server else [])]:
        timing = sql_sweep.measure(shape, url)
        ours, theirs = Cost(timing.sweep, 0), Cost(timing.plain, 0)
        yield costlier(f"sweep of {shape.rows:,} rows, {name}", "plain SQL", ours, theirs, 1.5)


def containers(bench):
    logs = bench.logs(rounds=20)
    for work, measure in (
        ("`external`", lambda shape: bench.export(inputs.converted(logs, shape), "external", 1)),
        ("sweep", cache(lambda shape: bench.sweep(inputs.converted(logs, shape)))),
    ):
        for name, shape in (
            ("one JSON array", "json"),
            ("gzip", "jsonl.gz"),
            ("CSV", "csv"),
            ("Parquet", "parquet"),
        ):
            ours, as_lines = measure(shape), measure("jsonl")
            yield costlier(f"{work}, 20 rounds as {name}", "JSON Lines", ours, as_lines, 2)


def start_up(bench):
    ten = bench.work / "ten.jsonl"
    ten.write_bytes(b"".join(islice(inputs.lines(bench.logs(rounds=3)), 10)))
    for name, ours, target in (
        ("`--help`", bench.run(*GOVERNANCE, "--help", repeat=5), 10),
        ("`policy check`", bench.run(*GOVERNANCE, "policy", "check", repeat=5), 5),
        ("scrubbing ten records", bench.export(ten, "analyst", repeat=5), 1),
    ):
        yield faster(name, "Presidio's start-up", ours, bench.presidio(), target)


def scale(bench):
    size = 3 * bench.options.megabytes
    small, large = bench.logs(megabytes=size / 10), bench.logs(megabytes=size)
    for name, measure in (
        ("`external`", lambda source: bench.export(source, "external", repeat=1)),
        ("sweep", lambda source: bench.sweep(source, repeat=1)),
    ):
        for shape, pick in (
            ("JSON Lines", lambda logs: logs),
            ("one array", lambda logs: inputs.converted(logs, "json")),
        ):
            ours = measure(pick(large))
            work = f"{name}, {size:,} MB as {shape} (peak {ours.megabytes:.0f} MB)"
            yield costlier(work, "a tenth of it", ours, measure(pick(small)), 11)


def commands(bench):
    logs, site = bench.logs(rounds=3), bench.work / "site"
    first = json.loads(next(inputs.lines(logs)))
    export = bench.export(logs, "external", 1)
    for name, *arguments in (
        ("`show --role analyst`", "show", logs, "--trace", first["traceId"], "--role", "analyst"),
        ("`access matrix`", "access", "matrix", logs),
        ("`scan`", "scan", logs),
    ):
        ours = bench.run(*GOVERNANCE, *arguments, "--workers", "1")
        yield costlier(f"{name}, 3 rounds, one worker", "`external`", ours, export, None)
    bench.sweep(logs)
    user = json.loads(next(inputs.lines(site / "logs")))["uid"]
    erase = ["subject", "erase", "--user", user, "--apply", "--workers", "1"]
    ours = bench.run(*GOVERNANCE, *erase, cwd=site, repeat=1)
    yield costlier(
        "`subject erase`, on what a sweep leaves of them", "`external`", ours, export, None
    )
    yield _verifying(bench, site)


def _verifying(bench, site):
    audit = Workspace.configured(site / "governance.yaml").state.audit
    with mock.patch("os.fsync"):
        for number in range(100_000):
            audit.append("view", {"role": "analyst", "trace": f"{number:032x}"})
    ours = bench.run(*GOVERNANCE, "audit", "verify", cwd=site)
    parsing = bench.run(*BASELINE, "round-trip", "stdout", audit.path)
    return costlier("`audit verify`, 100,000 entries", "orjson round trip", ours, parsing, None)


PARTS = {
    part.__name__: part
    for part in (
        scrubbing,
        workers,
        external,
        sweeping,
        databases,
        containers,
        start_up,
        scale,
        commands,
    )
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--spacy-model", default="en_core_web_lg", help="installed, or a folder")
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir(), "governance-benchmark")
    )
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=sql_sweep.Shape.rows)
    parser.add_argument("--repeat", type=int, default=2)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; one core only")
    options = parser.parse_args()
    bench = Bench(options)
    print("| Work | Beside | Ours | Theirs | Ratio | Target |\n|---|---|---|---|---|---|")
    for name in options.only:
        for row in PARTS[name](bench):
            print(row, flush=True)


if __name__ == "__main__":
    main()
