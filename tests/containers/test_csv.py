import csv
import io
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.containers.base import REMOVE, Edit, Unreadable
from tests.containers.support import documents, edited, opened, rendered
from tests.support import run

CLEAN = 'trace_id,timestamp,prompt\na,2026-01-01,"one, ""two""\nthree"\nb,2026-01-02,\n'
ROWS = [["a", "2026-01-01", 'one, "two"\nthree'], ["b", "2026-01-02", None]]
AS_SAVED = {
    "clean": CLEAN,
    "from Windows": "\ufeff" + CLEAN.replace('"\nb', '"\r\nb').replace(",\n", ",\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("one;", "one,"),
    "tabs": CLEAN.replace(",", "\t").replace("one\t", "one,"),
    "spaces": CLEAN.replace(",", ", ").replace("one,  ", "one, "),
    "other case": CLEAN.replace("trace_id,timestamp", "Trace ID,TIMESTAMP"),
    "a title": "Prompt, completion and cost of Marisol,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nb", "\n\n,,\nb") + "\n",
    "two files joined": CLEAN.replace("\nb", "\n\ufefftrace_id,timestamp,prompt\nb"),
    "no last line end": CLEAN.rstrip(),
}


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def exported(data, role="external", expect=0):
    Path("in.csv").write_bytes(data)
    result = run("sanitize", "in.csv", "--role", role, "-o", "out.csv", expect=expect)
    return Path("out.csv").read_bytes().decode(), result


@pytest.mark.parametrize("size", [1, 30, 2**20])
@pytest.mark.parametrize("form", AS_SAVED)
def test_files_as_people_save_them(form, size):
    data = AS_SAVED[form].encode()
    assert [list(row.values()) for row in documents(data, size)] == ROWS
    assert edited(data, lambda row: None, size) == data
    last = data[data.rindex(b"\nb") + 1 :].splitlines(keepends=True)[0]
    assert edited(data, lambda row: "b" in row.values() and REMOVE, size) == data.replace(last, b"")


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text('",;\t\r\n {}a山', max_size=10), max_size=8),
    st.integers(1, 80),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_cell_survives_at_any_block_size(cells, size, delimiter, quoting):
    rows = [[f"t{n}", cell, "u"] for n, cell in enumerate(cells)]
    data = table([["trace_id", "prompt", "uid"], *rows], delimiter=delimiter, quoting=quoting)
    expected = [{"trace_id": id, "prompt": cell or None, "uid": "u"} for id, cell, _ in rows]
    assert documents(data, size) == expected
    assert documents(rendered(data, size=size)) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"x,secret", "has 2 cells"),
        (b"x,2026-01-01,secret,more", "has 4 cells"),
        (b'x,2026-01-01,"secret" more', "text after its quote"),
        (b"x,2026-01-01,secr\xe9t", "not UTF-8"),
        (b'x,2026-01-01,"secret\nc,2026-01-01,secret', "not closed"),
    ],
)
def test_a_row_that_cannot_be_read_is_withheld_and_never_deleted(line, cause):
    data = CLEAN.encode() + line + b"\n"
    text, result = exported(data, "admin", expect=3)
    assert text == CLEAN
    assert "in.csv:5" in result.err and cause in result.err and "secr" not in result.err
    left = edited(data, lambda row: type(row) is not Unreadable and REMOVE)
    assert left == b"trace_id,timestamp,prompt\n" + line + b"\n"


@pytest.mark.parametrize("role", ["external", "analyst"])
def test_neither_a_title_nor_a_personal_header_is_exported(role):
    data = b"Chats of marisol@example.com\ntrace_id;prompt;tobiah@example.com\r\na;hi;x\r\n"
    text, _ = exported(data, role)
    assert "example.com" not in text and text.startswith("trace_id;prompt") and "\r\na;" in text


def test_stray_quotes_mislead_no_cut():
    chance = random.Random(8)
    cells = [
        "a",
        "",
        '5" disk',
        '"a\nb"',
        '"a\n""b"",c\n"',
        '""',
        '"\n"',
        '"a"b',
        "\r",
        "\r\r",
        '"',
    ]
    for _ in range(400):
        end = chance.choice(["\n", "\r\n", "\r\r\n", "\r"])
        rows = (f"t,{chance.choice(cells)},{chance.choice(cells[:7])}{end}" for _ in range(20))
        data = b"trace_id,prompt,uid\nt,a,u\n" + "".join(rows).encode()
        whole, size = opened(data), chance.randrange(1, 200)
        expected = [(block.documents(), block.sizes()) for block in whole.blocks()]
        found = [(block.documents(), block.sizes()) for block in opened(data, size).blocks()]
        assert flat(found) == flat(expected)


def flat(blocks):
    return [pair for block in blocks for pair in zip(*block, strict=True)]


def test_a_column_that_only_later_rows_have_is_named():
    data = table([["trace_id", "note", "prompt"], ["a", "x", "1\n2"], ["b", "y", "3"]])
    new = rendered(data, lambda row: {k: v for k, v in row.items() if v != "x"}, size=1)
    assert new == data.replace(b",x,", b",,")


def test_no_formula_is_made():
    data = table([["trace_id", "prompt", "cost"], ["a", "=1+1", "-2"], ["b", "x;=2", "new"]])
    new = rendered(data, lambda row: {**row, "cost": row["cost"].replace("new", "@cmd")})
    assert new.splitlines()[1:] == [b"a,=1+1,-2", b'b,"x;=2",\'@cmd']


def test_a_cell_may_be_larger_than_a_block():
    [row] = documents(table([["trace_id", "prompt"], ["a", "line\n" * 600_000]]))
    assert len(row["prompt"]) == 3_000_000


def test_a_column_name_that_is_there_twice_loses_no_cell():
    [row] = documents(b"trace_id,rating,rating\na,5,\n")
    assert list(row.values()) == ["a", "5", None]


def test_records_in_a_cell_can_be_edited():
    scores = json.dumps([{"name": "a"}, {"name": "b"}])
    data = table([["id", "bookmarked", "timestamp", "scores"], ["t", "false", "x", scores]])
    new = edited(data, lambda row: Edit([("scores", 0)], {("timestamp",): "y"}))
    assert new == b'id,bookmarked,timestamp,scores\r\nt,false,y,"[{""name"":""b""}]"\r\n'


def test_a_row_of_data_is_not_taken_for_the_header():
    rows = documents(b"trace_id,who,what\na,user,prompt\nb,model,completion\n")
    assert [row["trace_id"] for row in rows] == ["a", "b"]


def test_a_table_with_unknown_columns_is_still_a_table():
    [block] = opened(b"who,said\nann,hi\nbob,ho\n").blocks()
    assert block.documents() == [{"who": "ann", "said": "hi"}, {"who": "bob", "said": "ho"}]
