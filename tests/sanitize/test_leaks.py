"""A value planted anywhere in a record is found nowhere in what an `external` export leaves."""

import csv
import gzip
import json
import os
import tempfile
from pathlib import Path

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


@st.composite
def tainted(draw):
    document = draw(st.sampled_from(DOCUMENTS))
    path = draw(st.sampled_from(list(places(document))))
    mail, words, key = (
        draw(wrapped(MAIL)),
        draw(wrapped(WORDS)),
        draw(st.sampled_from(["zz", MAIL])),
    )

    def change(value):
        return {**value, key: words} if isinstance(value, dict) else mail

    return planted(document, path, change)


def save(document, container):
    line = json.dumps(document)
    if container == "csv" and isinstance(document, dict):
        with Path("in").open("w", newline="") as file:
            cells = [v if isinstance(v, str) else json.dumps(v) for v in document.values()]
            csv.writer(file).writerows([document, cells])
        return
    text = {
        "array": f"[{line}]",
        "indented": json.dumps(document, indent=2) * 2,
        "broken": f"{line}\n{line[:-1]}\n{line}\n",
    }.get(container, f"{line}\n")
    Path("in").write_bytes(gzip.compress(text.encode()) if container == "gzip" else text.encode())


@settings(
    max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
@given(tainted(), st.sampled_from(["lines", "array", "indented", "broken", "gzip", "csv"]))
def test_nothing_planted_is_left(monkeypatch, document, container):
    Path("tmp").mkdir(exist_ok=True)
    monkeypatch.setattr(tempfile, "tempdir", str(Path("tmp").resolve()))
    save(document, container)
    result = run("sanitize", "in", "--role", "external", "-o", "out/", "--json", expect=None)
    left = [result.out, result.err]
    for path in (
        *Path("out").rglob("*"),
        *Path("tmp").rglob("*"),
        *Path(os.environ["GOVERNANCE_HOME"]).rglob("*"),
    ):
        if path.is_file():
            data = path.read_bytes()
            left.append(
                (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(
                    errors="replace"
                )
            )
    text = all_text(left)
    assert "vellacourt" not in text
    assert "zephyr" not in text
