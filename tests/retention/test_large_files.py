"""Sweeps of files of several blocks, in each container, whose traces lie across one another."""

import csv
import gzip
import io
import json
import random
from itertools import islice
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.retention.conftest import NOW, OLD, YOUNG
from tests.support import event, feedback, run


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_csv(rows, gaps=()):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    for row in rows:
        text.write(",,,,\r\n" * (row["uid"] in gaps))
        writer.writerow(row)
    return text.getvalue().encode()


def from_csv(data):
    return [row for row in csv.DictReader(io.StringIO(data.decode())) if row["uid"]]


def as_indented_csv(rows):
    return as_csv(
        [row | {"content": json.dumps(json.loads(row["content"]), indent=1)} for row in rows]
    )


def from_indented_csv(data):
    return [row | {"content": json.dumps(json.loads(row["content"]))} for row in from_csv(data)]


def as_parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), stream := io.BytesIO())
    return stream.getvalue()


def from_lines(data):
    return list(map(json.loads, data.splitlines()))


CONTAINERS = {
    "jsonl": (as_lines, from_lines),
    "jsonl.gz": (
        lambda rows: gzip.compress(as_lines(rows), 1),
        lambda data: from_lines(gzip.decompress(data)),
    ),
    "json": (lambda rows: json.dumps(rows, indent=1).encode(), json.loads),
    "csv": (as_csv, from_csv),
    "gaps.csv": (lambda rows: as_csv(rows, {"u-7", "u-900"}), from_csv),
    "csv.gz": (
        lambda rows: gzip.compress(as_csv(rows), 1),
        lambda data: from_csv(gzip.decompress(data)),
    ),
    "indented.csv": (as_indented_csv, from_indented_csv),
    "parquet": (as_parquet, lambda data: pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()),
}


def as_batches(batches):
    scopes = ({"scope": {"name": "agent"}, "spans": spans} for spans in batches if spans)
    documents = ({"resourceSpans": [{"scopeSpans": [scope]}]} for scope in scopes)
    return [json.dumps(one, separators=(",", ":")) + "\n" for one in documents]


@pytest.mark.parametrize("name", ["jsonl", "jsonl.gz"])
def test_batches_lose_exactly_their_expired_spans(site, name):
    chance = random.Random(4)
    young = {f"{number:032x}" for number in chance.sample(range(1, 400), 120)}

    def span(number):
        trace = f"{number // 5 + chance.randrange(1, 4):032x}"
        time = str((1_798_000_000 if trace in young else 1_700_000_000) * 10**9)
        return {"traceId": trace, "startTimeUnixNano": time, "name": "chat " * 200}

    spans = map(span, range(1900))
    batches = list(iter(lambda: list(islice(spans, chance.choice([1, 2, 7, 30]))), []))
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith("gz") else (bytes, bytes)
    path = Path("logs", f"a.{name}")
    path.write_bytes(pack("".join(as_batches(batches)).encode()))

    run("sweep", "--apply", "--now", NOW, "--workers", "2")
    left = [[one for one in batch if one["traceId"] in young] for batch in batches]
    assert unpack(path.read_bytes()).decode().splitlines(keepends=True) == as_batches(left)


@pytest.mark.parametrize("name", CONTAINERS)
def test_exactly_the_expired_unrated_traces_go(site, name):
    chance, (write, read) = random.Random(3), CONTAINERS[name]
    rows = []
    for number in range(1500):
        trace, time = f"t{number // 6 + chance.randrange(4)}", chance.choice([OLD] * 9 + [YOUNG])
        row = event(trace, time, uid=f"u-{number}", content='a "word",\n' * 120)
        rows.append(row | {"content": json.dumps(row["content"])})
    path = Path("logs", f"a.{name}")
    path.write_bytes(write(rows))
    site.write(feedback("t5"), feedback("t200"), name="feedback.jsonl")
    staying = {"t5", "t200"} | {row["traceId"] for row in rows if row["time"] == YOUNG}
    assert 50 < len(staying) < 200

    run("sweep", "--apply", "--now", NOW, "--workers", "2")
    assert read(path.read_bytes()) == [row for row in rows if row["traceId"] in staying]
