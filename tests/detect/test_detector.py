import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from marked import mark

from governance.detect.detector import Detector
from governance.detect.span import Span, merge
from governance.detect.tagger import Tagger

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").open("rb")]
DETECTOR = Detector()
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def scrubbed(text: str, spans: list[Span] | None) -> str:
    assert spans is not None
    for start, end, _ in reversed(spans):
        text = f"{text[:start]}█{text[end:]}"
    return text


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_known_hard_cases(case: dict[str, str]) -> None:
    result = scrubbed(case["text"], DETECTOR.find([case["text"]])[0])
    assert [value for value in case["must_hide"] if value in result] == []
    assert [value for value in case["must_keep"] if value not in result] == []


def test_names_are_found_through_escapes() -> None:
    text = json.dumps("本日、桐山奈緒様から返品の依頼がありました。")
    assert json.loads(scrubbed(text, DETECTOR.find([text])[0])).startswith("本日、█")


def test_a_text_on_which_the_tagger_fails_is_withheld_alone(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    def tag(_: Tagger, texts: list[str]) -> list[list[Span]]:
        if "bad" in texts:
            raise RuntimeError
        return [[] for _ in texts]

    monkeypatch.setattr(Tagger, "tag", tag)
    found = Detector().find(["ok", "bad", "a@example.org"])
    assert found == [[], None, [Span(0, 13, "EMAIL_ADDRESS")]]


def test_merging_covers_every_part_and_names_the_strictest() -> None:
    spans = [Span(8, 20, "B"), Span(0, 10, "A"), Span(20, 30, "A"), Span(22, 24, "SECRET")]
    assert merge(spans) == [Span(0, 20, "B"), Span(20, 30, "SECRET")]


VALUES = ["ida.berg@example.org", "4111 1111 1111 1111", "+44 20 7946 0958", "203.0.113.9"]
SPELLINGS = [
    lambda c: c,
    lambda c: f"%{ord(c):02X}",
    lambda c: quote(f"%{ord(c):02x}"),
    lambda c: f"\\u{ord(c):04x}",
    lambda c: f"\\\\u{ord(c):04X}",
    lambda c: f"&#{ord(c)};",
    lambda c: "\u3000" if c == " " else chr(ord(c) + 0xFEE0),
    lambda c: f"{c}\u200b",
]


@quick
@given(st.sampled_from(VALUES), st.text("あ漢한😀\ud800。", max_size=9), st.data())
def test_a_value_is_hidden_in_any_spelling(value: str, around: str, data: st.DataObject) -> None:
    spelled = "".join(data.draw(st.sampled_from(SPELLINGS))(character) for character in value)
    text = around + spelled + around
    assert scrubbed(text, DETECTOR.find_identifiers([text])[0]) == f"{around}█{around}"


FRAGMENTS = [
    *VALUES, *"\"'\\%@:=|{}[]<>() \n,-.0", "password", "name", "phone", "born", "1990-01-02", "%e3",
    "%c0%80", "&#55296;", "\\ud83d", "\udc00", "\u200b", "密码", "市1号", "İ", "Kim", "\0", "²",
]  # fmt: skip
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join)


@quick
@given(st.lists(texts, max_size=3))
def test_any_text_gets_ordered_spans_whatever_its_batch(batch: list[str]) -> None:
    for text, spans in zip(batch, DETECTOR.find(batch), strict=True):
        assert spans is not None
        assert [spans] == DETECTOR.find([text])
        assert all(0 <= start < end <= len(text) for start, end, _ in spans)
        assert all(left.end <= right.start for left, right in pairwise(spans))


@quick
@given(st.uuids() | st.datetimes().map(lambda time: time.isoformat()) | st.binary().map(bytes.hex))
def test_ids_times_and_hashes_are_left_alone(value: object) -> None:
    text = f"run {value} done"
    assert mark(text, DETECTOR.find_identifiers([text])[0]) == text


def test_threads_and_processes_can_share_a_detector() -> None:
    text = "mail ida@example.org " * 500
    copy = pickle.loads(pickle.dumps(DETECTOR))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(copy.find_identifiers, [[text]] * 16))
    assert all(len(spans or ()) == 500 for [spans] in results)


def test_identifiers_need_no_heavy_library() -> None:
    program = (
        "import sys; from governance.detect.detector import Detector;"
        "assert Detector().find_identifiers(['12345678Z ida@example.org'])[0];"
        "print({'numpy', 'onnxruntime', 'presidio_analyzer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    "id", ["ae384d96703fbf0f", "ef7e626b81d68000", "fp_a1923f6a47", "call_w0eKlvnaE7S9GQJeSSs0gn05"]
)
def test_a_random_id_is_no_ones_name(id):
    assert Detector().find([id, f"retrying {id} now"]) == [[], []]


@pytest.mark.parametrize(
    ("text", "word", "hidden"),
    [
        ("WHITE, JAMES T", "WHITE", True),
        ("Seen today: HILL, Mary A.", "HILL", True),
        ("Ioannidis, J. P. A. (2018). Methods.", "Ioannidis", True),
        ("Auerbach, J., Schulam, P., & Saria, S. wrote it", "Schulam", True),
        ("Sincerely, Mary K.", "Sincerely", False),
        ("However, John A. Smith said so", "However", False),
        ("Go to Washington, D.C. (2018)", "Washington", False),
    ],
)
def test_a_surname_before_a_comma(text: str, word: str, hidden: bool) -> None:
    [spans] = Detector().find([text])
    assert any(word in text[start:end] for start, end, _ in spans) is hidden


def test_a_text_with_too_much_in_doubt_is_refused_alone(monkeypatch: pytest.MonkeyPatch) -> None:
    assert Detector().find_identifiers(["user=" * 250_001, "user=kim"]) == [
        None,
        [(5, 8, "USERNAME")],
    ]
    monkeypatch.setattr("governance.detect.tagger.tagger.MOST_CANDIDATES", 500)
    few, many, fewer = Detector().find(["Ingrid Solheim, " * n for n in (150, 300, 100)])
    assert few and fewer and many is None
