"""Fuzz the parsers that this project wrote itself.

    pip install atheris
    python fuzz/fuzz.py json -max_total_time=60

The targets are json, csv, skimming, selectors, times and yaml. Further arguments go to libFuzzer.
"""

import io
import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

import atheris

with atheris.instrument_imports(include=["governance"]):
    from governance.containers.base import REMOVE, BadFile, NotData, Unreadable
    from governance.containers.json_blocks import TextBlock
    from governance.containers.opening import LogFile
    from governance.errors import GovernanceError
    from governance.formats.catalog import shipped_catalog
    from governance.formats.cursor import Rules
    from governance.formats.records import RecordReader
    from governance.formats.selectors import parse_selector
    from governance.formats.times import iso_time, read_time
    from governance.stores.files.blocks import BlockJob
    from governance.yamlfile import read_yaml

CATALOG = shipped_catalog()
READER = RecordReader(CATALOG)
SCRATCH = tempfile.TemporaryDirectory()
WHOLE = 2**20
STEP = (
    b'{"time":"2026-01-02T03:04:05Z","uid":"u","traceId":"t","owning_rid":"r",'
    b'"content":{"event_name":"e","payload":{"session_rid":"s","content":[{"a":"b"}]}}}\n'
)


def documents(data: bytes, size: int) -> list[Any]:
    blocks = LogFile(io.BytesIO(data), CATALOG, size).blocks()
    return [document for block in blocks for document in block.documents()]


def records(data: bytes, size: int) -> list[str] | None:
    """None if anything is unreadable. They are compared as text, since NaN equals nothing."""
    try:
        found = documents(data, size)
        if not all(isinstance(document, dict | list) for document in found):
            return None
        return [repr(one.value) for document in found for one in READER.read(document).walk()]
    except (BadFile, NotData, ValueError):
        return None


def rewritten(data: bytes, size: int, change: Callable[[Any], Any]) -> bytes:
    log, out = LogFile(io.BytesIO(data), CATALOG, size), io.BytesIO()
    with log.writer(out) as writer:
        for block in log.blocks():
            writer.write(change(block))
    return out.getvalue()


def json_cutting(data: bytes) -> None:
    """What Python's own parser reads is read alike in blocks, and survives a rewrite."""
    size, text = data[0] % 64 + 1, b"[{}," + data[1:] if data[0] % 2 else b"{}\n" + data[1:]
    whole, cut = records(text, WHOLE), records(text, size)
    assert cut is None or whole is None or cut == whole or len(json.loads(text)) == 2
    with suppress(ValueError, RecursionError):
        if json.loads(text.decode()) and whole is not None and text.count(b"[") < 40:
            assert cut is not None
    if cut is not None:
        assert records(rewritten(text, size, lambda block: block.edited({})), size) == cut


def csv_cutting(data: bytes) -> None:
    """Blocks change nothing, and removing the readable rows leaves just the others."""
    size, text = data[0] % 64 + 1, b"trace_id,prompt,uid\n" + data[1:]
    with suppress(NotData):
        found = documents(text, size)
        if type(LogFile(io.BytesIO(text), CATALOG).container).__name__ != "CsvFile":
            return
        assert found == documents(text, WHOLE)
        assert rewritten(text, size, lambda block: block.edited({})) == text
        left = rewritten(text, size, _without_readable)
        assert all(one.text in left for one in found if type(one) is Unreadable)


def _without_readable(block: Any) -> Any:
    found = enumerate(block.documents())
    return block.edited({index: REMOVE for index, one in found if type(one) is not Unreadable})


def skimming(data: bytes) -> None:
    """A line that is read by column has the facts that it has alone."""
    job = BlockJob(CATALOG, None, None)
    job.survey(TextBlock(STEP, 1, 0), False)
    block = TextBlock(data + b"\n", 1, 0)
    for facts, indexes in job._plain_steps(block):
        alone = [READER.read(copy(block).documents()[index]).facts for index in indexes]
        assert {(one.trace, one.session, one.subjects, one.signals) for one in alone} == {
            (facts.trace, facts.session, facts.subjects, ())
        }
        assert abs(facts.time - max(one.time for one in alone)) < 0.001


def selectors(data: bytes) -> None:
    try:
        parsed = parse_selector(data.decode())
    except ValueError:
        return
    cursor = Rules((selector, None) for selector in parsed).root
    value = {"a": [{"a": "b", "key": 1}], "b": '{"a": 1}'}
    cursor.refine(value).members["a"].refine(value["a"]).item.refine(1).members["a.0.b"]


def times(data: bytes) -> None:
    if (seconds := read_time(data.decode(errors="replace"))) is not None:
        assert "1990" <= iso_time(seconds) < "2200"


def yaml_building(data: bytes) -> None:
    path = Path(SCRATCH.name, "fuzzed.yaml")
    path.write_bytes(data)
    with suppress(GovernanceError):
        read_yaml(path)


TARGETS: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
    "json": (
        json_cutting,
        [
            b'1{"trace_id":"a\\"]"},\n {"prompt":[1,{}]}]\n',
            b'0{"n":1,"logs":[{"trace_id":"a"},{"trace_id":"b"}],"total":2}\n{\n "a": NaN\n}\n',
        ],
    ),
    "csv": (csv_cutting, [b'1a,"b""\r\nc",d\r\n,,\ne,f,g\rh,"i"j,k\n']),
    "skimming": (skimming, [STEP * 2, STEP.replace(b'"2026-01-02T03:04:05Z"', b'"1767225600"')]),
    "selectors": (selectors, [b"a.*[!b.c=x|y*].{d,e}.**", b"**[=1].a[]"]),
    "times": (
        times,
        [
            b"2026-01-02T03:04:05.6+07:00",
            b"2026/1/2 3:04 UTC",
            b"Fri, 2 Jan 2026 03:04 GMT",
            b"1767225600",
        ],
    ),
    "yaml": (yaml_building, [b"a: &x [1, {b: 2.5}]\nc: *x\n? d\n: !!str e\n<<: {f: 0x1}\n"]),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(SCRATCH.name, "corpus")
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    options = ["-max_len=256", "-timeout=10", *sys.argv[2:], str(corpus)]
    atheris.Setup([sys.argv[0], *options], lambda data: target(data) if data else None)
    atheris.Fuzz()
