import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.containers.base import REMOVE, BadFile, Edit, Unreadable
from governance.formats.catalog import shipped_catalog
from governance.formats.records import RecordReader
from tests.containers.support import documents, edited, opened, rendered

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
read = RecordReader(shipped_catalog()).read

texts = st.text('{}[]",:\\\n ab山', max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**130), 2**130) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
logs = st.lists(values, min_size=1, max_size=8).map(
    lambda prompts: [{"trace_id": f"t{n}", "prompt": prompt} for n, prompt in enumerate(prompts)]
)
sizes = st.integers(1, 400)


def compact(value):
    return json.dumps(value, ensure_ascii=False)


SHAPES = {
    "lines": lambda log: "".join(compact(one) + "\n" for one in log),
    "windows": lambda log: "\ufeff" + "\r\n\r\n".join(map(compact, log)),
    "touching": lambda log: "".join(map(compact, log)),
    "indented": lambda log: "\n".join(json.dumps(one, indent=2) for one in log),
    "array": compact,
    "indented array": lambda log: "\ufeff" + json.dumps(log, indent=1) + "\n",
    "two arrays": lambda log: compact(log[:1]) + "\n" + compact(log[1:]),
    "envelope": lambda log: json.dumps({"page": 1, "logs": log, "total": 9}, indent=1),
}
shapes = pytest.mark.parametrize("shape", SHAPES)


def records(data, size=2**20):
    return [record.value for one in documents(data, size) for record in read(one).walk()]


@shapes
@seeded
@given(logs, sizes)
def test_any_block_size_reads_and_writes_the_same_records(shape, log, size):
    data = SHAPES[shape](log).encode()
    assert records(data, size) == log
    assert records(rendered(data, size=size)) == log
    if shape == "envelope":
        assert json.loads(rendered(data, size=size)) == json.loads(data)


@shapes
@seeded
@given(logs, sizes, st.sets(st.integers(0, 8)))
def test_an_edit_removes_just_its_records(shape, log, size, numbers):
    gone = {f"t{n}" for n in numbers}

    def edit_for(document):
        cut = read(document).removals(lambda record: record.facts.trace in gone)
        return Edit([record.address for record in cut]) if cut else None

    left = [one for one in log if one["trace_id"] not in gone]
    new = edited(SHAPES[shape](log).encode(), edit_for, size)
    assert records(new) == left
    if shape in ("lines", "windows", "touching", "array"):
        assert all(compact(one).encode() in new for one in left)
    if shape == "lines":
        assert new == SHAPES[shape](left).encode()


@shapes
@seeded
@given(logs, sizes, st.data())
def test_a_file_cut_short_never_yields_a_record_that_was_not_there(shape, log, size, draws):
    data = SHAPES[shape](log).encode()
    data = data[: draws.draw(st.integers(4, len(data)))]
    try:
        found = [one for one in documents(data, size) if type(one) is not Unreadable]
    except BadFile:
        return
    assert all(record.value in log for one in found for record in read(one).walk())


@seeded
@given(logs, sizes, st.data())
def test_a_broken_line_costs_only_itself(log, size, draws):
    lines = [compact(one).encode() for one in log * 3]
    broken = draws.draw(st.integers(0, len(lines) - 1))
    lines[broken] = lines[broken][: draws.draw(st.integers(2, len(lines[broken]) - 1))]
    data = b"\n".join(lines) + b"\n"
    found = documents(data, size)
    assert type(found.pop(broken)) is Unreadable
    assert found == (log * 3)[:broken] + (log * 3)[broken + 1 :]
    remove_the_rest = lambda one: None if type(one) is Unreadable else REMOVE  # noqa: E731
    assert edited(data, remove_the_rest, size) == lines[broken] + b"\n"


def test_a_long_list_keeps_its_mark_and_its_line_ends():
    data = ("\ufeff[" + ",\r\n ".join(['{"trace_id": "a"}'] * 9) + "]\r\n").encode()
    assert edited(data, lambda one: None, 40) == data


def test_a_long_list_is_never_held_whole():
    log = [{"trace_id": f"t{n}", "prompt": "x" * 50} for n in range(500)]
    for document in (log, {"records": log}):
        blocks = list(opened(compact(document).encode(), 1000).blocks())
        assert max(block.size for block in blocks) < 1200


@pytest.mark.parametrize("holder", [{"trace_id": "t"}, {"id": "t", "bookmarked": True}])
def test_a_long_record_is_not_taken_for_an_envelope(holder):
    inner = [{"id": "o", "traceId": "t", "prompt": "x" * 50}] * 200
    document = {**holder, "observations" if "id" in holder else "spans": inner}
    assert documents(compact(document).encode(), 100) == [document]


def test_a_problem_is_found_on_its_line():
    data = b'[\n{"trace_id": "a"},\n{"trace_id": nope},\n{"trace_id": "c"}\n]'
    lines = [
        block.line_of(index)
        for block in opened(data, 8).blocks()
        for index, document in enumerate(block.documents())
        if type(document) is Unreadable
    ]
    assert lines == [3]
