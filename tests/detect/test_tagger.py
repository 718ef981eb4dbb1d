"""The shipped tagger. The texts are model-written and appear in no training set."""

import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.detect.tagger import Tagger
from governance.detect.tagger.tagger import SHIPPED_MODEL

FOUND = [
    ("Please forward the lease to Odalys Brennagh today.", "Odalys Brennagh", "PERSON"),
    ("My name is Lucan R. Pettigrew and I lost my card.", "Lucan R. Pettigrew", "PERSON"),
    ("The parcel was signed for by Niamh O'Loughlin.", "Niamh O'Loughlin", "PERSON"),
    ("hi this is priya raman, my order never came", "priya raman", "PERSON"),
    ("Ingrid Solheim", "Ingrid Solheim", "PERSON"),
    ('{"customer": "Mateo Ibarra", "plan": "Premium"}', "Mateo Ibarra", "PERSON"),
    ("See you then.\n\nRegards,\nHelen Marsh", "Helen Marsh", "PERSON"),
    ("Gestern hat Jürgen Wollschläger den Vertrag gekündigt.", "Jürgen Wollschläger", "PERSON"),
    ("明日の会議には森川 千尋さんも出席します。", "森川 千尋", "PERSON"),
    ("请把合同寄给赵雅琴，她明天出差。", "赵雅琴", "PERSON"),
    ("어제 박서윤 고객님이 환불을 요청하셨습니다.", "박서윤", "PERSON"),
    ("🎉🎉 Ｄｅａｒ Ｏｌｉｖｉａ Ｂａｘｔｅｒ, welcome!", "Ｏｌｉｖｉａ Ｂａｘｔｅｒ", "PERSON"),
    ("Ship it to 48 Larkspur Avenue before Friday.", "48 Larkspur Avenue", "STREET_ADDRESS"),
    ("My username is dkowalski88 and I am locked out.", "dkowalski88", "USERNAME"),
]

LEFT_ALONE = [
    "get_user_details",
    "ChatOpenAI",
    "LangGraph",
    "RunnableSequence",
    "claude-3-5-sonnet-20241022",
    "Flight HAT123 leaves JFK for SEA at 09:40.",
    "Use Dijkstra's algorithm, then apply Euler's formula.",
    '{"name": "Water Bottle", "options": {"color": "blue", "material": "glass"}}',
    'File "main.py", line 12, in <module>\n    raise ValueError("Missing Header")',
    "この関数はリストを並べ替えて返します。",
    "这个函数返回排序后的列表。",
    "이 함수는 정렬된 목록을 반환합니다.",
    "",
    " \n",
]

TEXTS = [text for text, _, _ in FOUND] + LEFT_ALONE


@pytest.fixture(scope="module")
def tagger() -> Tagger:
    return Tagger()


@pytest.mark.parametrize(("text", "value", "type_"), FOUND)
def test_finds_exactly_the_value(tagger: Tagger, text: str, value: str, type_: str) -> None:
    start = text.index(value)
    assert tagger.tag([text]) == [[(start, start + len(value), type_)]]


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_leaves_technical_text_alone(tagger: Tagger, text: str) -> None:
    assert tagger.tag([text]) == [[]]


def test_no_texts(tagger: Tagger) -> None:
    assert tagger.tag([]) == []


def test_a_result_does_not_depend_on_the_batch(tagger: Tagger) -> None:
    # Scraps of sentences are the doubtful cases that a neighbour would tip over.
    rng = random.Random(0)
    scraps = [text[rng.randrange(20) :][: rng.randrange(40)] for text in TEXTS * 60]
    alone = [tagger.tag([scrap])[0] for scrap in scraps]
    assert any(alone)
    assert tagger.tag(scraps) == alone
    assert tagger.tag(scraps[::-1]) == alone[::-1]


def test_every_name_in_a_long_text_is_found_once(tagger: Tagger) -> None:
    line, name = "Please forward the lease to Odalys Brennagh.\n", "Odalys Brennagh"
    starts = range(line.index(name), len(line) * 25_000, len(line))
    (found,) = tagger.tag([line * 25_000])
    assert found == [(start, start + len(name), "PERSON") for start in starts]


@pytest.mark.parametrize("text", ["a" * 300_000, "\ud83d", "\uffff\0", "山" * 9_000])
def test_odd_text_does_not_hide_a_name_that_follows(tagger: Tagger, text: str) -> None:
    _, after = tagger.tag([text, "Ingrid Solheim"])
    assert after == [(0, 14, "PERSON")]


@settings(deadline=None, max_examples=50)
@given(st.lists(st.sampled_from(TEXTS) | st.text(st.characters(exclude_categories=()))))
def test_spans_are_ordered_and_inside_the_text(tagger: Tagger, parts: list[str]) -> None:
    text = "".join(parts)
    (spans,) = tagger.tag([text])
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    assert edges == sorted(edges)
    assert all(span.start < span.end for span in spans)


def test_the_model_stays_small() -> None:
    assert sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir()) <= 25_000_000


def test_telemetry_is_off_before_onnxruntime_loads() -> None:
    script = """
import os, sys

def report(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(report)
from governance.detect.tagger import Tagger
Tagger()
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["1"]
