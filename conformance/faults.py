"""Kills sweeps, erasures and exports at many points, fills the disk, and restarts PostgreSQL.

    python conformance/faults.py [--kills 200]

After each fault, nothing that should stay may be lost. After a rerun, the result must be that of
an undisturbed run, with a receipt for each deleted trace and an audit log that verifies. The full
disk needs root, to mount a small one; the restart needs PostgreSQL's programs.
"""

import argparse
import gzip
import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import governance

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "governance"]
OLD, YOUNG = "2026-06-01T00:00:00Z", "2026-12-30T00:00:00Z"
SWEEP = ["sweep", "--apply", "--now", "2027-01-01", "--workers", "1"]
JOBS = {
    "sweep": SWEEP,
    "erase": ["subject", "erase", "--user", "user-1", "--apply"],
    "export": ["sanitize", "raw", "--role", "external", "-o", "out"],
}


def run(site, *arguments, program=COMMAND):
    return subprocess.run(
        [*program, *map(str, arguments)], cwd=site, capture_output=True, text=True
    )


def build(site, traces=300):
    """Each trace has steps in two files and a table. Only the first names its user."""
    rng = random.Random(7)
    files = {"a.jsonl": [], "b.jsonl": [], "c.jsonl.gz": []}
    rows = []
    for number in range(traces):
        trace, time = f"trace-{number:08}", rng.choice([OLD, OLD, YOUNG])
        step = {"trace_id": trace, "timestamp": time, "prompt": f"words of {trace}."}
        first, second = rng.sample(list(files), 2)
        files[first].append(step | {"user_id": f"user-{number % 4}"})
        files[second].append(step | {"timestamp": OLD})
        rows.append((trace, OLD, step["prompt"]))
        if number % 11 == 0:
            files["b.jsonl"].append({"trace_id": trace, "rating": 0, "user_id": "user-1"})
    (site / "logs").mkdir(parents=True)
    for name, records in files.items():
        text = "".join(json.dumps(record) + "\n" for record in records).encode()
        (site / "logs" / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    shutil.copytree(site / "logs", site / "raw")
    with closing(sqlite3.connect(site / "steps.db")) as database, database:
        database.execute("CREATE TABLE steps (trace_id, timestamp, prompt)")
        database.executemany("INSERT INTO steps VALUES (?, ?, ?)", rows)
    assert run(site, "init", "logs", "steps.db").returncode == 0


def contents(site):
    files = {
        path.name: (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes())
        for path in (site / "logs").glob("[!.]*")
    }
    with closing(sqlite3.connect(site / "steps.db")) as database:
        rows = database.execute("SELECT * FROM steps").fetchall()
    lines = [(name, line) for name, data in files.items() for line in data.splitlines()]
    return {*lines, *rows}


def check(site, job, expected, deleted):
    """Rerun after a fault, and compare with an undisturbed run."""
    untouched = {record for record in expected if "[REDACTED]" not in str(record)}
    assert untouched <= contents(site), "a record that should stay was lost"
    if (site / "out").exists():
        assert (site / "out/manifest.json").exists(), "half an export is in place"
    rerun = run(site, *JOBS[job])
    already_erased = job == "erase" and "no store holds" in rerun.stderr
    assert rerun.returncode == 0 or already_erased, rerun.stderr
    assert contents(site) == expected, "the rerun did not finish the job"
    strays = [*site.glob(".governance-*"), *site.glob("logs/.governance-[no]*")]
    assert not strays, strays
    database = b"".join(path.read_bytes() for path in site.glob("steps.db*"))
    assert not any(f"words of {trace}.".encode() in database for trace in deleted)
    audit = governance.Workspace.configured(site).state.audit
    audit.verify()
    assert all(len(audit.deletions(trace)) == 1 for trace in sorted(deleted)[::10]), "no receipt"


@contextmanager
def copy_of(template, parent):
    site = parent / "site"
    shutil.copytree(template, site)
    try:
        yield site
    finally:
        shutil.rmtree(site)


def undisturbed(template, work, job):
    with copy_of(template, work) as site:
        before = contents(site)
        assert run(site, *JOBS[job]).returncode == 0
        after = contents(site)
    return after, {row[0] for row in before - after if len(row) == 3}


def kills(template, work, count):
    killer = [sys.executable, ROOT / "tests/killed.py"]
    for job, arguments in JOBS.items():
        expected, deleted = undisturbed(template, work, job)
        with copy_of(template, work) as site:
            steps = int(run(site, "*", 0, *arguments, program=killer).stdout.split()[-1])
        wanted = count // 6 + 1 if job == "export" else count * 5 // 12
        # The last steps are those that change things.
        points = range(steps, 0, -1)[:wanted]
        for point in points:
            with copy_of(template, work) as site:
                assert run(site, "*", point, *arguments, program=killer).returncode == -9
                check(site, job, expected, deleted)
        print(
            f"{job}: killed before each of the last {len(points)} of its {steps} steps", flush=True
        )


def full_disks(template, work):
    disk = work / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]).returncode:
        return print("full disk: skipped, since no disk could be mounted")
    try:
        for job, arguments in JOBS.items():
            expected, deleted = undisturbed(template, work, job)
            failures = 0
            for room in (0, 4, 12, 24, 40, 64, 100, 160):
                with copy_of(template, disk) as site:
                    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room * 1024))
                    starved = run(site, *arguments)
                    assert "unexpected" not in starved.stderr, starved.stderr
                    failures += starved.returncode != 0
                    (disk / "filler").unlink()
                    check(site, job, expected, deleted)
            assert failures
            print(f"{job}: ran out of disk {failures} times", flush=True)
    finally:
        subprocess.run(["umount", disk], check=True)
    return None


def restart(work):
    """The server is started, and stopped without warning, by the script that CI uses."""
    site = work / "server"
    site.mkdir()
    (site / "governance.yaml").write_text(
        "stores:\n  db:\n    url_env: GOVERNANCE_TEST_POSTGRES\n"
        "    tables: {steps: {trace: trace, time: at}}"
    )
    script = f"""
        set -e; trap stop_postgres EXIT; source {ROOT}/.ci/postgres
        sql() {{ psql "$GOVERNANCE_TEST_POSTGRES" -Atc "$1"; }}
        sql "CREATE TABLE steps AS SELECT 't' || n / 4 AS trace, (CASE WHEN n / 4 % 3 = 0
             THEN '{YOUNG}' ELSE '{OLD}' END)::timestamptz AS at FROM generate_series(0, 599999) n;
             CREATE INDEX ON steps (trace)" > /dev/null
        "$@" init
        "$@" {" ".join(SWEEP)} & sweep=$!
        while [ "$(sql 'SELECT count(*) FROM steps')" = 600000 ]; do kill -0 $sweep; done
        _as_postgres "$(_postgres_programs)/pg_ctl" restart --silent --wait --mode immediate \\
            --pgdata "$POSTGRES_FOLDER/data" --log "$POSTGRES_FOLDER/log"
        wait $sweep && exit 1
        [ -z "$(sql 'SELECT trace FROM steps GROUP BY trace HAVING count(*) < 4')" ]
        "$@" {" ".join(SWEEP)}
        [ "$(sql "SELECT count(*), min(at) > '{OLD}' FROM steps")" = '200000|t' ]
        "$@" audit verify
    """
    done = subprocess.run(
        ["bash", "-c", script, "-", *COMMAND], cwd=site, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    receipts = governance.Workspace.configured(site).state.audit.entries("sweep")
    assert [len(receipts), sum(r.data["traces"]["deleted"] for r in receipts)] == [2, 100_000]
    print("PostgreSQL: restarted mid-sweep")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        build(template := work / "template")
        full_disks(template, work)
        restart(work)
        kills(template, work, options.kills)


if __name__ == "__main__":
    main()
