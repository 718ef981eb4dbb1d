"""Sweeps of files that applications are writing to, and sweeps that are cut short."""

import gzip
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import governance
from governance.retention.sweeper import Sweeper
from tests.retention.conftest import NOW, OLD, YOUNG
from tests.support import COMMAND, ROOT, event, feedback, run

MIXED = [event("old", OLD), event("young", YOUNG)]


def line(record):
    return (json.dumps(record) + "\n").encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfOLD\r\n\r\nYOUNG\r\n", b"\xef\xbb\xbf\r\nYOUNG\r\n"),
        (b"YOUNG\nOLD", b"YOUNG\n"),
        (b"[OLD, YOUNG]\n", b"[YOUNG]\n"),
        (b"[OLD]", b"[]"),
    ],
)
def test_survivors_keep_their_bytes(site, before, after):
    old, young = (
        json.dumps(MIXED[0]).encode(),
        json.dumps(MIXED[1] | {"n": 1}).encode()[:-1] + b".50 }",
    )
    Path("logs/a.json").write_bytes(before.replace(b"OLD", old).replace(b"YOUNG", young))
    Path("logs/b.json.gz").write_bytes(gzip.compress(Path("logs/a.json").read_bytes()))
    site.sweep()
    assert Path("logs/a.json").read_bytes() == after.replace(b"YOUNG", young)
    assert gzip.decompress(Path("logs/b.json.gz").read_bytes()) == Path("logs/a.json").read_bytes()


def test_mode_and_owner_stay_and_untouched_files_are_not_rewritten(site):
    path, other = site.write(*MIXED), site.write(MIXED[1], name="b.jsonl")
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 4321)
    before, inode = path.stat(), other.stat().st_ino
    site.sweep()
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (
        before.st_mode,
        before.st_uid,
        before.st_gid,
    )
    assert (site.traces(), other.stat().st_ino, site.strays()) == (["young"], inode, [])


@contextmanager
def appending(path, reopen):
    """Appends numbered lines from another process for as long as the block runs."""
    script = f"""
import itertools, select, sys
held = open({str(path)!r}, "ab", 0)
if {reopen}: held.close()
for n in itertools.count():
    with open(held.name if {reopen} else held.fileno(), "ab", 0, closefd={reopen}) as file:
        file.write({line(event("new-%d", YOUNG))!r} % n)
    if n == 0: print(flush=True)
    if select.select([sys.stdin], [], [], 0.0005)[0]: break
print(n + 1)
"""
    writer = subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    writer.stdout.readline()
    written = []
    try:
        yield written
    finally:
        written += (f"new-{n}" for n in range(int(writer.communicate()[0])))


@pytest.mark.parametrize("reopen", [True, False])
def test_lines_appended_during_a_sweep_are_never_lost(site, reopen):
    path = site.write(*MIXED * 2000)
    with appending(path, reopen) as written:
        assert site.sweep()["traces"]["deleted"] == 1
    assert sorted(site.traces()) == sorted(["young"] * 2000 + written)
    site.sweep()
    assert all(text.startswith(b"{") for text in path.read_bytes().splitlines())
    assert (sorted(site.traces()), site.strays()) == (sorted(["young"] * 2000 + written), [])


def test_an_open_file_that_cannot_be_blanked_keeps_its_traces_whole_everywhere(site):
    site.write(*MIXED)
    Path("logs/b.gz").write_bytes(gzip.compress(line(MIXED[0])))
    with Path("logs/b.gz").open("ab"):
        assert "open for writing" in site.sweep(expect=3)["problems"][0]
    assert site.traces() == ["old", "young"]
    assert site.sweep()["traces"]["deleted"] == 1


def csv_row(trace, time):
    return f"{trace},{time},gpt-4o,Hello\r\n".encode()


CSV_HEADER = b"trace_id,timestamp,model,prompt\r\n"


def test_an_open_csv_file_is_not_blanked(site):
    path, rows = Path("logs/a.csv"), CSV_HEADER + csv_row("old", OLD)
    path.write_bytes(rows)
    with path.open("ab"):
        assert "open for writing" in site.sweep(expect=3)["problems"][0]
    assert path.read_bytes() == rows


def test_a_csv_file_that_grows_before_the_delete_waits_for_the_next_sweep(site, monkeypatch):
    path, apply = Path("logs/a.csv"), Sweeper.apply
    path.write_bytes(CSV_HEADER + csv_row("gone", OLD) + csv_row("resumed", OLD))

    def append_and_apply(*arguments):
        with path.open("ab") as file:
            file.write(csv_row("resumed", YOUNG))
        apply(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Sweeper, "apply", append_and_apply)
        assert "changed meanwhile" in site.sweep(expect=3)["problems"][0]
    site.sweep()
    assert path.read_bytes() == CSV_HEADER + csv_row("resumed", OLD) + csv_row("resumed", YOUNG)


def append(name, record):
    with Path("logs", name).open("ab") as file:
        file.write(line(record))


@pytest.mark.parametrize(
    "arrive",
    [
        lambda: governance.record_feedback("saved", 0),
        lambda: governance.place_hold("case 7", trace="saved"),
        lambda: append("a.jsonl", feedback("saved")),
        lambda: append("new.jsonl", feedback("saved")),
        lambda: append("a.jsonl", event("saved", YOUNG)),
    ],
    ids=["attached", "hold", "appended", "new file", "new step"],
)
def test_what_arrives_between_plan_and_delete_saves_its_trace(site, monkeypatch, arrive):
    site.write(event("saved", OLD), *MIXED)
    site.write(event("saved", OLD), name="b.jsonl")
    apply = Sweeper.apply
    monkeypatch.setattr(Sweeper, "apply", lambda *arguments: (arrive(), apply(*arguments)))
    assert site.sweep()["traces"]["deleted"] == 1
    assert (site.traces()[:2], site.traces("b.jsonl")) == (["saved", "young"], ["saved"])
    assert run("sweep", "--explain", "saved", "--json").json["fate"] != "gone"


def test_a_file_rewritten_between_plan_and_delete_is_left_alone(site, monkeypatch):
    site.write(*MIXED)
    apply = Sweeper.apply
    other = [event("abc", YOUNG), event("young", YOUNG)]
    monkeypatch.setattr(
        Sweeper, "apply", lambda *arguments: (site.write(*other), apply(*arguments))
    )
    assert "rewritten" in site.sweep(expect=3)["problems"][0]
    assert site.traces() == ["abc", "young"]


def test_feedback_from_many_threads_during_a_sweep_is_either_seen_or_too_late(site):
    ids = [f"t{n}" for n in range(60)]
    site.write(*(event(id, OLD) for id in ids))
    governance.record_feedback(ids[0], 1)
    threads = [
        threading.Thread(target=governance.record_feedback, args=(id, 1)) for id in ids[1:30]
    ]
    for thread in threads:
        thread.start()
    site.sweep()
    for thread in threads:
        thread.join()
    assert ids[0] in site.traces()
    assert set(site.traces()) <= set(ids[:30])
    run("audit", "verify")


@pytest.mark.parametrize(
    "step", ["os.link", "os.rename:.governance-new", "os.remove:.governance-old", "open:log.jsonl"]
)
@pytest.mark.parametrize("occurrence", [1, 2])
def test_a_kill_loses_nothing_and_the_next_run_finishes(site, step, occurrence):
    for name in ("a.jsonl", "b.jsonl"):
        site.write(*MIXED, name=name)
    killer = [sys.executable, ROOT / "tests/killed.py", step, str(occurrence)]
    done = subprocess.run([*killer, "sweep", "--apply", "--now", NOW], capture_output=True)
    assert done.returncode == -9 or occurrence == 2
    assert "young" in site.traces()
    site.sweep()
    assert (site.traces(), site.traces("b.jsonl"), site.strays()) == (["young"], ["young"], [])
    assert len(governance.Workspace.configured().state.audit.deletions("old")) == 1
    run("audit", "verify")


def test_a_line_written_to_the_old_file_survives_a_kill(site):
    site.write(*MIXED)
    killer = [sys.executable, ROOT / "tests/killed.py", "os.remove:.governance-old", "1"]
    subprocess.run([*killer, "sweep", "--apply", "--now", NOW], capture_output=True)
    [old] = site.strays()
    append(old, event("late", YOUNG))
    site.sweep()
    assert (site.traces(), site.strays()) == (["young", "late"], [])


def test_an_old_file_that_was_rewritten_replaces_nothing(site):
    site.write(*MIXED)
    killer = [sys.executable, ROOT / "tests/killed.py", "os.remove:.governance-old", "1"]
    subprocess.run([*killer, "sweep", "--apply", "--now", NOW], capture_output=True)
    site.write(event("rewritten", YOUNG), name=site.strays()[0])
    append("a.jsonl", event("appended", YOUNG))
    site.sweep(expect=3)
    [recovered] = Path("logs").glob("recovered-*")
    assert (site.traces(), site.traces(recovered.name)) == (["young", "appended"], ["rewritten"])


def test_a_full_disk_changes_nothing_and_the_next_run_finishes(site):
    before = site.write(*MIXED * 3000).read_bytes()
    site.write(MIXED[0], name="b.jsonl")
    limited = ["bash", "-c", 'ulimit -f 300; exec "$@"', "-", *COMMAND]
    done = subprocess.run([*limited, "sweep", "--apply", "--now", NOW], capture_output=True)
    assert done.returncode == 3, done.stderr
    assert (Path("logs/a.jsonl").read_bytes(), site.traces("b.jsonl"), site.strays()) == (
        before,
        ["old"],
        [],
    )
    assert site.sweep()["traces"]["deleted"] == 1


def test_on_a_network_a_file_counts_as_open_until_it_has_been_quiet_for_a_day(site, monkeypatch):
    mounts = [("/", "ext4"), (str(Path("logs").resolve()), "nfs4")]
    mounts = [SimpleNamespace(mountpoint=point, fstype=kind) for point, kind in mounts]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    monkeypatch.setattr("governance.stores.files.writers._devices", {})
    live, quiet = site.write(*MIXED), site.write(*MIXED, name="b.jsonl")
    os.utime(quiet, (0, time.time() - 25 * 3600))
    before = live.stat()
    site.sweep()
    assert (live.stat().st_ino, live.stat().st_size) == (before.st_ino, before.st_size)
    assert (site.traces(), quiet.read_bytes()) == (["young"], line(MIXED[1]))
