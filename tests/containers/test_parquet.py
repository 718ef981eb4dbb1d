import io
import json
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from governance.containers.base import OMIT, REMOVE, BadFile, Edit
from tests.containers.support import documents, edited, rendered
from tests.support import SAMPLES, planted_values, read_lines, run, write_lines

NANOS = 1767225600123456789
EVERY_TYPE = pa.table(
    {
        "trace_id": ["a", "b"],
        "timestamp": pa.array([NANOS, None], pa.timestamp("ns", "Asia/Tokyo")),
        "local": pa.array([NANOS, NANOS + 1], pa.timestamp("ns")),
        "day": pa.array([20454, 0], pa.date32()),
        "took": pa.array([1, 2], pa.duration("ns")),
        "big": pa.array([2**64 - 1, 0], pa.uint64()),
        "cost": pa.array([Decimal("0.10"), None], pa.decimal128(38, 2)),
        "model": pa.array(["x", "y"]).dictionary_encode(),
        "blob": [b"\xff\x00", b"text"],
        "id": pa.array([b"\x01" * 16, None], pa.binary(16)),
        "tags": pa.array([[("k", "v")], []], pa.map_(pa.string(), pa.string())),
        "events": pa.array(
            [[{"at": NANOS}], None], pa.list_(pa.struct([("at", pa.timestamp("ns"))]))
        ),
    },
    metadata={"note": "marisol@example.com"},
)


def parquet(table):
    out = io.BytesIO()
    pq.write_table(table, out)
    return out.getvalue()


def table_of(data):
    return pq.read_table(pa.BufferReader(data))


def exported(table, role="external"):
    pq.write_table(table, "in.parquet")
    run("sanitize", "in.parquet", "--role", role, "-o", "out.parquet")
    return pq.read_table("out.parquet")


def test_values_are_read_exactly():
    row = documents(parquet(EVERY_TYPE))[0]
    assert row["timestamp"] == "2026-01-01 09:00:00.123456789+0900"
    assert (row["big"], row["cost"], row["tags"]) == (2**64 - 1, "0.10", {"k": "v"})


@pytest.mark.parametrize("size", [1, 2**20])
def test_untouched_values_keep_their_types_but_not_the_metadata(size):
    data = rendered(parquet(EVERY_TYPE), size=size)
    original = table_of(parquet(EVERY_TYPE))
    assert table_of(data).schema == original.schema
    assert documents(data) == documents(parquet(EVERY_TYPE))
    assert not table_of(data).schema.metadata


@pytest.mark.parametrize("gone", ["a", "ab", ""])
def test_an_edit_keeps_the_schema(gone):
    data = parquet(EVERY_TYPE)
    new = edited(data, lambda row: row["trace_id"] in gone and REMOVE)
    assert documents(new) == documents(data)[len(gone) :]
    assert table_of(edited(new, lambda row: None)).schema.equals(table_of(data).schema, True)


def test_a_replaced_cell_must_fit_its_column():
    data = parquet(EVERY_TYPE)
    new = edited(data, lambda row: Edit(replace={(): {**row, "model": "z"}}))
    assert documents(new) == [{**row, "model": "z"} for row in documents(data)]
    with pytest.raises(BadFile, match="does not fit"):
        edited(data, lambda row: Edit(replace={("big",): "erased"}))


def test_an_export_changes_only_the_types_that_it_must():
    row = {"trace_id": "a", "user_id": 123456, "latency_ms": 5, "tobiah@example.com": 1}
    row |= {"context": {"marisol@example.com": "hi"}, "messages": [{"role": "user", "x": "hi"}]}
    new = exported(pa.Table.from_pylist([row]))
    assert {field.name: field.type for field in new.schema} == {
        "trace_id": pa.string(),
        "user_id": pa.string(),
        "latency_ms": pa.int64(),
        "context": pa.struct({"redacted": pa.bool_()}),
        "messages": pa.list_(pa.struct({"role": pa.string()})),
    }


def test_blocks_that_disagree_on_a_type_share_a_wider_one():
    data = parquet(pa.table({"trace_id": ["a", "b", "c"], "n": [1, 2, 3]}))
    changes = {"a": {"n": 1}, "b": {"n": "two", "more": {"x": 1}}, "c": OMIT}
    new = rendered(data, lambda row: changes[row["trace_id"]], size=1)
    assert table_of(new).to_pylist() == [{"n": "1", "more": None}, {"n": "two", "more": {"x": 1}}]


@pytest.mark.parametrize("role", ["external", "analyst"])
def test_runs_give_the_same_export_as_in_json(role):
    runs = [
        {key: json.dumps(value) if type(value) is dict else value for key, value in one.items()}
        for one in read_lines(SAMPLES / "langsmith" / "made-runs.jsonl")
    ]
    run("sanitize", write_lines("in.jsonl", runs), "--role", role, "-o", "out.jsonl")
    rows = exported(pa.Table.from_pylist(runs), role).to_pylist()
    filled = lambda rows: [{k: v for k, v in r.items() if v is not None} for r in rows]  # noqa: E731
    assert filled(rows) == filled(read_lines("out.jsonl"))
    footer = str(pq.read_metadata("out.parquet").to_dict())
    assert not [value for value in planted_values() if value in footer]


def test_a_file_cut_short_is_refused():
    with pytest.raises(BadFile, match="cut short"):
        documents(parquet(EVERY_TYPE)[:-20])


def test_a_missing_package_gives_the_install_command(monkeypatch):
    pq.write_table(EVERY_TYPE, "in.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    result = run("sanitize", "in.parquet", "--role", "external", "-o", "out", expect=2)
    assert 'pip install ".[parquet]"' in result.err
