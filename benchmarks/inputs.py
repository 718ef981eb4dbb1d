"""The logs that the benchmarks run on, made once and kept in the work folder."""

import csv
import gzip
import shutil
import subprocess
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path

import orjson

MEGABYTES_A_ROUND = 15.5
SPANS_A_BATCH = 50


def chat_logs(shared: Path, work: Path, rounds: int, seed: int) -> Path:
    """Palantir-style events in four files, and a file of feedback."""
    folder = work / f"chat-{rounds}-{seed}"
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        maker = [sys.executable, shared / "tools/make_logs.py", shared / "data/conversations"]
        subprocess.run([*maker, folder, "--rounds", str(rounds), "--seed", str(seed)], check=True)
        (folder / "done").touch()
    return folder / "logs"


def events(logs: Path) -> list[Path]:
    return sorted(logs.glob("events-*"))


def lines(logs: Path):
    for path in events(logs):
        with path.open("rb") as file:
            yield from file


def converted(logs: Path, shape: str) -> Path:
    """The same events as one file in another shape."""
    path = logs.parent / f"all.{shape}"
    if not path.exists():
        _WRITERS[shape](logs, unfinished := path.with_name("unfinished"))
        unfinished.rename(path)
    return path


def _as_lines(logs, path, opener=open):
    with opener(path, "wb") as file:
        file.writelines(lines(logs))


def _as_array(logs, path):
    with path.open("wb") as file:
        for number, line in enumerate(lines(logs)):
            file.write((b"," if number else b"[") + line)
        file.write(b"]")


def _rows(logs):
    for event in map(orjson.loads, lines(logs)):
        yield event | {"content": orjson.dumps(event["content"]).decode()}


def _as_csv(logs, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(next(_rows(logs))))
        writer.writeheader()
        writer.writerows(_rows(logs))


def _as_parquet(logs, path):
    import pyarrow.parquet

    rows = _rows(logs)
    schema = pyarrow.Table.from_pylist([next(_rows(logs))]).schema
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, 20_000)):
            writer.write_table(pyarrow.Table.from_pylist(batch))


def _as_otlp(logs, path):
    spans = map(_span, enumerate(map(orjson.loads, lines(logs)), 1))
    resource = {"attributes": _attributes({"service.name": "support-agent"})}
    with path.open("wb") as file:
        while batch := list(islice(spans, SPANS_A_BATCH)):
            scope = {"scope": {"name": "agent"}, "spans": batch}
            document = {"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}
            file.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))


def _span(numbered):
    number, event = numbered
    name, payload = event["content"]["event_name"], event["content"]["payload"]
    start = int(datetime.fromisoformat(event["time"]).timestamp() * 1000) * 10**6
    content = "gen_ai.tool.call.result" if "tool_name" in payload else "gen_ai.input.messages"
    attributes = {
        "gen_ai.operation.name": name,
        "gen_ai.request.model": "gpt-4o-mini",
        "user.id": event["uid"],
        "gen_ai.conversation.id": payload.pop("session_rid"),
        content: orjson.dumps([payload]).decode(),
    }
    return {
        "traceId": event["traceId"],
        "spanId": f"{number:016x}",
        "name": name,
        "kind": 1,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 10**8),
        "attributes": _attributes(attributes),
        "status": {"code": 1},
    }


def _attributes(plain):
    return [{"key": key, "value": {"stringValue": value}} for key, value in plain.items()]


_WRITERS = {
    "jsonl": _as_lines,
    "jsonl.gz": lambda logs, path: _as_lines(logs, path, lambda *a: gzip.open(*a, 3)),  # noqa: SIM115
    "json": _as_array,
    "csv": _as_csv,
    "parquet": _as_parquet,
    "otlp.jsonl": _as_otlp,
}
