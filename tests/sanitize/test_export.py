"""An export as an event: its files, its manifest, its register entry and its failures."""

import gzip
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import fsspec
import pytest

from tests.support import COMMAND, SAMPLES, event, feedback, read_lines, run, write_lines

EVENTS = SAMPLES / "palantir/made-events.jsonl"
TABLE = b"trace_id,prompt\nt1,hello\n"


def export(*arguments, role="external", **options):
    return run("sanitize", *arguments, "--role", role, **options)


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def test_a_folder_is_mirrored_with_a_manifest_and_registered():
    write_lines("logs/2026/a.jsonl", [event("t1", odd="x")])
    Path("logs/b.jsonl.gz").write_bytes(gzip.compress(EVENTS.read_bytes()))
    Path("logs/notes.txt").write_text("Call Wren about these.\n")
    options = ["--recipient", "acme", "--purpose", "ticket 7", "--delete-by", "30d"]
    result = export("logs", "-o", "out", *options)

    assert files_in("out") == ["2026/a.jsonl", "b.jsonl.gz", "manifest.json"]
    assert len(gzip.decompress(Path("out/b.jsonl.gz").read_bytes()).splitlines()) == 47
    assert "Unclassified fields: odd 1" in result.err
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert [manifest[key] for key in ("role", "recipient", "purpose")] == [
        "external",
        "acme",
        "ticket 7",
    ]
    assert manifest["policy_hash"] == run("policy", "check", "--json").json["hash"]
    assert [entry["file"] for entry in manifest["not_logs"]] == [None]
    assert "notes.txt" in result.err
    counts = {rule["rule"]: rule["fields"] for rule in manifest["rules"]}
    assert counts["external.fields.user"] == 48 + 6
    for file in manifest["files"]:
        assert hashlib.sha256(Path("out", file["name"]).read_bytes()).hexdigest() == file["sha256"]
    assert "acme" in run("exports", "list", expect=None).out
    assert "export" in run("audit", "list").out


def test_standard_input_goes_to_standard_output():
    result = export("-", "-o", "-", role="analyst", stdin=EVENTS.read_bytes())
    assert len([json.loads(line) for line in result.out.splitlines()]) == 47
    assert "Marisol" not in result.out


def test_a_bad_line_is_withheld_and_named_without_its_content():
    good = json.dumps(event("t1"))
    Path("a.jsonl").write_text(f'{good}\n{{"uid": "wren@example.org", oops\n{good}\n')
    result = export("a.jsonl", "-o", "out", role="admin", expect=3)
    assert len(read_lines("out/a.jsonl")) == 2
    assert "a.jsonl:2: not valid JSON" in result.err
    assert "wren" not in result.err + Path("out/manifest.json").read_text()


def test_a_damaged_file_is_withheld_whole():
    write_lines("logs/good.jsonl", [event("t1")])
    Path("logs/cut.jsonl.gz").write_bytes(gzip.compress(EVENTS.read_bytes())[:-200])
    assert "cut.jsonl.gz" in export("logs", "-o", "out", expect=3).err
    assert files_in("out") == ["good.jsonl", "manifest.json"]


def test_file_names_are_cleaned():
    write_lines("logs/u-1001-x/wren@example.org.jsonl", [event("t1")])
    Path("logs/from wren@example.org.txt").write_text("A note.\n")
    result = export("logs", "-o", "out")
    manifest, name = files_in("out")
    assert name.startswith(read_lines(f"out/{name}")[0]["uid"] + "/email_")
    assert name.endswith(".jsonl")
    assert "wren" not in name + result.err + Path("out", manifest).read_text()


def test_a_link_out_of_the_folder_is_not_followed():
    write_lines("logs/a.jsonl", [event("t1")])
    Path("logs/b.jsonl").symlink_to(EVENTS)
    assert "b.jsonl: a link that leads outside" in export("logs", "-o", "out", expect=3).err


@pytest.mark.parametrize("out", ["logs", "logs/a.jsonl", ".", "link.jsonl"])
def test_the_input_is_never_overwritten(out):
    before = write_lines("logs/a.jsonl", [event("t1")]).read_bytes()
    Path("link.jsonl").symlink_to("logs/a.jsonl")
    export("logs/a.jsonl", "-o", out, "--overwrite", expect=2)
    assert Path("logs/a.jsonl").read_bytes() == before


def test_only_an_earlier_export_is_replaced_unasked():
    for _ in range(2):
        export(EVENTS, "-o", "out")
        export(EVENTS, "-o", "one.jsonl")
    Path("out/mine.txt").write_text("my notes")
    Path("raw.jsonl").write_text("my logs")
    assert "--overwrite" in export(EVENTS, "-o", "raw.jsonl", expect=2).err
    export(EVENTS, "-o", "raw.jsonl", "--overwrite")
    assert "other files" in export(EVENTS, "-o", "out", "--overwrite", expect=2).err
    assert Path("out/mine.txt").exists()


@pytest.mark.parametrize("out", ["out", "one.jsonl"])
@pytest.mark.parametrize(
    ("role", "options"),
    [("admin", ["--recipient", "acme"]), ("external", ["--recipient", "globex"]), ("external", [])],
)
def test_another_readers_export_is_not_replaced_unasked(out, role, options):
    export(EVENTS, "-o", out, "--recipient", "acme")
    before = {name: Path(name).read_bytes() for name in files_in(".")}
    assert "for another" in export(EVENTS, "-o", out, *options, role=role, expect=2).err
    assert {name: Path(name).read_bytes() for name in files_in(".")} == before
    export(EVENTS, "-o", out, *options, "--overwrite", role=role)


@pytest.mark.parametrize("given", [".", "a.jsonl", "..", "../.."])
def test_a_store_is_not_read_without_its_config(given, monkeypatch):
    write_lines("site/logs/day/a.jsonl", [event("t1")])
    monkeypatch.chdir("site")
    run("init", "logs")
    monkeypatch.chdir("logs/day")
    assert "--config" in export(given, "-o", "../../../out", expect=2).err
    assert "--config" in run("show", given, "--trace", "t1", "--role", "admin", expect=2).err
    assert "expired 1" in export("a.jsonl", "--config", "../..").err


def test_an_empty_selection_is_explained():
    assert "no trace matches --agent" in export(EVENTS, "--agent", "typo").err


def test_a_copy_cannot_be_due_before_it_is_made():
    assert "in the past" in export(EVENTS, "-o", "out", "--delete-by", "2020-01-31", expect=2).err
    assert not Path("out").exists()


def test_an_export_within_its_input_does_not_read_itself():
    write_lines("a.jsonl", [event("t1")])
    for _ in range(2):
        export(".", "-o", "out")
    assert files_in("out") == ["a.jsonl", "manifest.json"]


def test_a_full_disk_leaves_no_output():
    write_lines("logs/a.jsonl", [event(f"{n:032x}") for n in range(1, 5000)])
    export(EVENTS, "-o", "-")  # so that the state exists
    limited = ["bash", "-c", 'ulimit -f 300; exec "$@"', "-", *COMMAND]
    done = subprocess.run(
        [*limited, "sanitize", "logs", "--role", "external", "-o", "out"], capture_output=True
    )
    assert (done.returncode, os.listdir()) == (2, ["logs"])  # noqa: PTH208
    assert b"cannot write out: File too large" in done.stderr


@pytest.mark.parametrize(
    ("options", "traces"),
    [
        (["--since", "2026-02-01"], ["night", "night", "late", "night"]),
        (["--until", "2026-01-31"], ["early", "night", "night", "night"]),
        (["--agent", "other"], ["late"]),
    ],
)
def test_selection_takes_whole_traces_with_their_feedback(options, traces):
    records = [
        event("early", "2026-01-05T00:00:00Z"),
        event("night", "2026-01-31T23:59:59Z"),
        event("night", "2026-02-01T00:00:01Z"),
        event("late", "2026-03-01T00:00:00Z") | {"owning_rid": "other"},
        feedback("night", timestamp=1790000000000),
    ]
    export(write_lines("a.jsonl", records), "-o", "b.jsonl", *options)
    assert [r.get("traceId") or r["trace_id"] for r in read_lines("b.jsonl")] == traces


@pytest.mark.parametrize("role", ["external", "analyst"])
def test_any_number_of_workers_gives_the_same_bytes(role):
    filler = [
        event(f"{n:032x}", content="word " * 400, session_rid=f"s-{n % 9}") for n in range(1, 1500)
    ]
    write_lines("logs/a.jsonl", filler)
    write_lines("logs/b.jsonl", read_lines(EVENTS))
    for workers in (1, 3):
        export("logs", "-o", f"out{workers}", "--workers", workers, role=role)
    for name in ("a.jsonl", "b.jsonl"):
        assert Path("out1", name).read_bytes() == Path("out3", name).read_bytes()


def test_it_opens_no_socket():
    script = (
        "import sys, governance.cli\n"
        "def refuse(event, _):\n"
        "    if event.startswith('socket.'): raise SystemExit('network: ' + event)\n"
        "sys.addaudithook(refuse)\n"
        "governance.cli.main()"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "sanitize",
        SAMPLES / "otlp",
        "--role",
        "analyst",
        "-o",
        "out",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("option", ["--since", "--until"])
def test_a_period_takes_no_trace_without_a_time_and_says_so(option):
    write_lines("a.jsonl", [{"trace_id": "t1", "time": "03/04/2026"}, feedback("t2")])
    result = export("a.jsonl", "-o", "b.jsonl", option, "2026-01-01", "--json")
    assert (result.json["records"], result.json["left_out"]) == (0, {"no readable time": 2})
    assert "no trace without a time" in result.err


@pytest.mark.parametrize(
    ("data", "out", "advice"),
    [
        (EVENTS.read_bytes(), "x.csv", ".jsonl"),
        (EVENTS.read_bytes(), "x.PARQUET.gz", ".jsonl"),
        (TABLE, "x.json", ".csv"),
        (gzip.compress(TABLE), "x.json", ".csv.gz"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_name_may_not_lie_about_its_file(data, out, advice):
    assert export("-", "-o", out, stdin=data, expect=2).err.strip().endswith(advice)
    assert files_in(".") == []
    export("-", "-o", "out", stdin=data)
    assert files_in("out") == ["manifest.json", f"stdin{advice}"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_name_of_one_file_decides_its_compression(pack):
    for out, start in (("x.jsonl", b"{"), ("x.jsonl.GZ", b"\x1f\x8b")):
        export("-", "-o", out, stdin=pack(EVENTS.read_bytes()))
        assert Path(out).read_bytes().startswith(start)


@pytest.mark.parametrize(
    "pair",
    [(EVENTS.read_bytes(), TABLE), (TABLE, TABLE), (EVENTS.read_bytes(), gzip.compress(b"{}"))],
    ids=["mixed", "two tables", "half compressed"],
)
def test_only_json_files_share_standard_output(pair):
    Path("a").write_bytes(pair[0])
    Path("b").write_bytes(pair[1])
    result = export("a", "b", expect=2)
    assert result.out == "" and "give a folder" in result.err
    assert len(export(EVENTS, "-", stdin=EVENTS.read_bytes()).out.splitlines()) == 2 * 47


def test_a_store_in_object_storage_is_not_read_without_its_config(tmp_path):
    url = f"memory://{tmp_path.name}/logs"
    storage, path = fsspec.url_to_fs(url)
    storage.pipe(f"{path}/day/a.jsonl", EVENTS.read_bytes())
    export(f"{url}/day")
    storage.pipe(f"{path}/.governance-store", b"0123456789abcdef\n")
    assert "--config" in export(f"{url}/day", expect=2).err
