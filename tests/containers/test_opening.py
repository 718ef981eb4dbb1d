import bz2
import gzip
import io
import lzma
import zipfile

import pytest
import zstandard

from governance.containers.base import REMOVE, BadFile, NotData, Unreadable
from tests.containers.support import documents, edited

LINES = b'{"trace_id": "a"}\n{"trace_id": "b"}\n'
PACKERS = pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
README = b"# Logs\n\nEach has a prompt, a completion, and a cost.\nAsk Ann, or Bob, for more.\n"


def zipped(name):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(name, LINES)
    return out.getvalue()


@PACKERS
@pytest.mark.parametrize("data", [LINES, b"trace_id,prompt\na,x\nb,y\n"])
def test_compressed_files_may_be_joined_and_stay_compressed(pack, data):
    packed = pack(data[:5]) + pack(data[5:])
    assert documents(packed) == documents(data)
    new = edited(packed, lambda one: one["trace_id"] == "a" and REMOVE)
    assert new[:2] == packed[:2] and documents(new) == documents(data)[1:]


@PACKERS
def test_compressed_data_that_is_cut_short_is_never_taken_for_whole(pack):
    packed = pack(LINES * 20)
    for end in range(5, len(packed)):
        with pytest.raises(BadFile, match="cut short"):
            documents(packed[:end])


def test_a_bomb_is_refused():
    with pytest.raises(BadFile, match="expands over"):
        documents(zstandard.compress(b'{"a":"%s"}\n' % (b"x" * 2**20)) * 300)


@pytest.mark.parametrize("start", [b'{"prompt": "', b'trace_id,prompt\na,"'])
def test_a_record_without_end_is_refused(start, monkeypatch):
    monkeypatch.setattr("governance.containers.buffer.MAX_DOCUMENT_BYTES", 2**20)
    with pytest.raises(BadFile, match="over the limit of 1 MiB"):
        documents(start + b"x" * 2**21, 1000)


@pytest.mark.parametrize(
    ("data", "may_hold_logs"),
    [
        (README, False),
        (README + b'\n```\n{"trace_id": "0123456789", "prompt": "hi"}\n```\n', False),
        (b"Hello, world\nGoodbye, all\n", False),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", False),
        (b"%PDF-1.7\na,b\nc,d\n", False),
        (b"\x37\x7f\x06\x82\0\x2d\xe2\x18", False),
        (b'2026-01-01 INFO {"trace_id": "0123456789", "rating": 1}\n', True),
        (b"\0\0\x01\x20\n\x9d\x02\n\x1c\x12\x04", True),
        (b"\n\x9d\x02\n\x1c\x12\x04", True),
        (zipped("logs.jsonl"), True),
        (zipped("xl/workbook.xml"), True),
        (bz2.compress(LINES), True),
        (lzma.compress(LINES), True),
        (gzip.compress(gzip.compress(LINES)), True),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_not_read_says_whether_it_may_hold_logs(data, may_hold_logs):
    with pytest.raises(NotData) as raised:
        documents(data)
    assert raised.value.may_hold_logs is may_hold_logs


@pytest.mark.parametrize(
    "start", [b"# exported today\n", b'the end of a line"}\n', b"\0" * 99 + b"\n"]
)
@pytest.mark.parametrize(
    "rest", [LINES, b'[\n  {\n    "trace_id": "a",\n    "rating": 1\n  }\n]\n']
)
def test_json_is_found_below_a_line_that_is_not(start, rest):
    first, *others = documents(start + rest)
    assert type(first) is Unreadable and others == documents(rest)


def test_utf16_is_refused_by_name():
    with pytest.raises(BadFile, match="UTF-16"):
        documents(LINES.decode().encode("utf-16"))
