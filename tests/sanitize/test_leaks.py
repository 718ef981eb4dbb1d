"""A value planted anywhere in a record, in any container, is in nothing that an export leaves:
its files, manifest, report, errors, state and temporary files. LEAK_EXAMPLES=500 tries longer."""

import csv
import gzip
import io
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import SAMPLES, all_text, read_documents, run

MAIL = "qx.vellacourt@example.org"
"""Patterns find this, so it may stand even in a field that is kept."""
WORDS = "qx zephyr marmalade"
"""No detector finds these, so only the policy can keep them out."""

DOCUMENTS = [
    document
    for path in sorted(SAMPLES.glob("*/*.json*"))
    for document in read_documents(path)[:12:3]
    if len(json.dumps(document)) < 40_000
]


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in list(value)[:40] if isinstance(value, dict) else range(min(len(value), 4)):
            yield from places(value[key], (*path, key))


def planted(value, path, change):
    if not path:
        return change(value)
    copy = value.copy()
    copy[path[0]] = planted(value[path[0]], path[1:], change)
    return copy


def wrapped(text):
    layer = st.sampled_from([lambda v: [v], lambda v: {"x": v}, json.dumps, lambda v: {text: v}])

    def apply(layers):
        value = text
        for wrap in layers:
            value = wrap(value)
        return value

    return st.lists(layer, max_size=4).map(apply)


def any_value(value):
    """As OTLP writes it."""
    if isinstance(value, dict):
        pairs = [{"key": key, "value": any_value(member)} for key, member in value.items()]
        return {"kvlistValue": {"values": pairs}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"stringValue": value}


@st.composite
def tainted(draw):
    document = draw(st.sampled_from(DOCUMENTS))
    path = draw(st.sampled_from(list(places(document))))
    mail, words = draw(wrapped(MAIL)), draw(wrapped(WORDS))
    key = draw(st.sampled_from(["zz", MAIL]))

    def change(value):
        if isinstance(value, dict):
            return {**value, key: words}
        if isinstance(value, list) and value and isinstance(value[0], dict) and "key" in value[0]:
            return [*value, {"key": key, "value": any_value(words)}]
        return mail

    return planted(document, path, change)


def cells(document):
    row = document if isinstance(document, dict) else {"data": document}
    return {key: one if isinstance(one, str) else json.dumps(one) for key, one in row.items()}


def as_lines(document):
    return json.dumps(document).encode() + b"\n"


def as_csv(document):
    text = io.StringIO()
    csv.writer(text).writerows([[WORDS], *zip(*cells(document).items(), strict=True)])
    return text.getvalue().encode()


def as_parquet(document):
    data = io.BytesIO()
    try:
        pq.write_table(pa.Table.from_pylist([document], metadata={MAIL: WORDS}), data)
    except (pa.ArrowException, AttributeError, OverflowError):  # it fits no schema
        data = io.BytesIO()
        pq.write_table(pa.Table.from_pylist([cells(document)]), data)
    return data.getvalue()


def as_sqlite(document):
    row = {key.lower(): cell for key, cell in cells(document).items()}
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE logs({', '.join(map(json.dumps, row))})")
        database.execute(f"INSERT INTO logs VALUES ({', '.join('?' * len(row))})", [*row.values()])
        return database.serialize()


CONTAINERS = {
    "lines": as_lines,
    "array": lambda document: as_lines([document]),
    "envelope": lambda document: as_lines({"data": [document], "note": WORDS, MAIL: 1}),
    "indented": lambda document: json.dumps(document, indent=2).encode() * 2,
    "broken": lambda document: as_lines(document)[:-2] + b"\n" + as_lines(document),
    "gzip": lambda document: gzip.compress(as_lines(document)),
    "cut gzip": lambda document: gzip.compress(as_lines(document))[:-9],
    "zstd": lambda document: zstandard.compress(as_csv(document)),
    "csv": as_csv,
    "parquet": as_parquet,
    "sqlite": as_sqlite,
}
WAYS = [
    ["in", "-o", "out/", "--json"],
    ["in", "-o", "out/", "--since", "2001-01-01"],  # in two passes
    ["-", "-o", "out/copy.data"],
    ["-"],
]


@contextmanager
def nothing_is_removed():
    """Temporary files get names and stay, so that they can be searched afterwards."""
    named = partial(tempfile.NamedTemporaryFile, delete=False)
    with (
        mock.patch.multiple(
            tempfile,
            tempdir=str(Path.cwd()),
            TemporaryFile=named,
            SpooledTemporaryFile=lambda size: named(),
        ),
        mock.patch("os.unlink"),
        mock.patch("shutil.rmtree"),
    ):
        yield


def readable(data):
    with suppress(EOFError, zstandard.ZstdError):
        if data.startswith(b"\x1f\x8b"):
            return readable(gzip.decompress(data))
        if data.startswith(zstandard.FRAME_HEADER):
            return readable(zstandard.ZstdDecompressor().decompressobj().decompress(data))
    if data.startswith(b"PAR1"):
        file = pq.ParquetFile(io.BytesIO(data))
        return f"{file.read().to_pylist()} {file.metadata.metadata} {file.schema}"
    return data.decode(errors="replace")


def left_by_an_export(data, role, way):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("in").mkdir()
        Path(f"in/{MAIL}.log").write_bytes(data)
        with nothing_is_removed():
            result = run("sanitize", *way, "--role", role, stdin=data, expect=None)
        shutil.rmtree("in")
        paths = [*Path().rglob("*"), *Path(os.environ["GOVERNANCE_HOME"]).rglob("*")]
        files = [readable(path.read_bytes()) for path in paths if path.is_file()]
    return all_text([result.out, result.err, *map(str, paths), *files])


SEEDED = settings(
    max_examples=int(os.environ.get("LEAK_EXAMPLES", "10")),
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)


@pytest.mark.parametrize("container", CONTAINERS)
@SEEDED
@given(tainted(), st.sampled_from(["external", "analyst"]), st.sampled_from(WAYS))
def test_nothing_planted_is_left(container, document, role, way):
    left = left_by_an_export(CONTAINERS[container](document), role, way)
    assert "vellacourt" not in left
    assert role == "analyst" or "zephyr" not in left


@SEEDED
@given(st.data(), wrapped(MAIL), st.sampled_from(["external", "analyst"]), st.sampled_from(WAYS))
def test_nothing_planted_in_a_database_is_left(data, mail, role, way):
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize((SAMPLES / "phoenix/made-phoenix.db").read_bytes())
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE NOT c.pk"
        )
        table, column = data.draw(st.sampled_from(columns.fetchall()))
        cell = mail if isinstance(mail, str) else json.dumps(mail)
        database.execute(f"UPDATE OR IGNORE {table} SET {column} = ?", [cell])
        assert "vellacourt" not in left_by_an_export(database.serialize(), role, way)


@pytest.mark.parametrize("container", sorted(CONTAINERS.keys() - {"cut gzip"}))
def test_the_search_finds_what_a_role_keeps(container):
    data = CONTAINERS[container]({"trace_id": "t1", "prompt": "the vellacourt file"})
    assert "vellacourt" in left_by_an_export(data, "admin", ["-", "-o", "out/"])
