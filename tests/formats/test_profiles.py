"""What each shipped profile recognises, and what it takes to keep a trace."""

import json

import pytest

from governance.errors import GovernanceError
from governance.formats.catalog import Catalog, shipped_catalog
from governance.formats.records import RecordReader
from governance.formats.times import read_time
from governance.formats.traces import TraceIndex
from tests.support import event, read_lines, run, write_lines

T, U = "a1" * 16, "b2" * 16
ROOT, CHILD = "a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1", "c3c3c3c3-c3c3-c3c3-c3c3-c3c3c3c3c3c3"
WHEN = "2026-01-01T00:00:00Z"
SAID = "my secret plan"
read = RecordReader(shipped_catalog()).read


def index_of(*documents):
    index = TraceIndex()
    for document in documents:
        for record in read(document).walk():
            assert record.type
            index.add(record.facts)
    index.link()
    return index


def exported(*documents):
    run("sanitize", write_lines("in.jsonl", documents), "--role", "external", "-o", "out.jsonl")
    return read_lines("out.jsonl")


def step(**more):
    return {"timestamp": WHEN, "trace_id": T, "prompt": SAID, **more}


def langfuse_trace(**more):
    return {"id": T, "timestamp": WHEN, "bookmarked": False, "input": SAID, **more}


def langfuse_score(**more):
    return {"id": "s", "name": "q", "value": 0, "source": "API", "dataType": "NUMERIC", **more}


def langsmith_run(**more):
    order = f"20260101T000000000000Z{ROOT}.20260101T000005000000Z{CHILD}"
    return {"dotted_order": order, "inputs": {"q": SAID}, **more}


def langsmith_feedback(kind="app", **more):
    return {"key": "q", "score": 0, "feedback_source": {"type": kind}, **more}


def mlflow_trace(*assessments):
    info = {"trace_id": f"tr-{T}", "request_time": WHEN, "request_preview": SAID}
    return {"info": {**info, "assessments": list(assessments)}, "data": {"spans": []}}


def assessment(source, **more):
    return {"assessment_name": "q", "source": {"source_type": source}, **more}


def sdk_span(trace=T, **attributes):
    context = {"trace_id": f"0x{trace}", "span_id": "0x" + "d4" * 8}
    return {"context": context, "start_time": WHEN, "attributes": attributes}


def jaeger_trace():
    tags = [
        {"key": "gen_ai.prompt", "type": "string", "value": SAID},
        {"key": "user.id", "type": "int64", "value": 123456},
    ]
    span = {"traceID": T, "spanID": "d4" * 8, "operationName": "chat", "tags": tags}
    return {"traceID": T, "spans": [{**span, "startTime": 1767225600000000}]}


KINDS = {
    "langfuse.trace": langfuse_trace(),
    "langsmith.run": langsmith_run(),
    "mlflow.trace": mlflow_trace(),
    "mlflow.trace ": {
        "info": {"request_id": T, "timestamp_ms": 1767225600000, "tags": {"q": SAID}}
    },
    "mlflow.row": {"trace_id": T, "request_time": WHEN, "trace_metadata": {}, "request": SAID},
    "span_dumps.span": sdk_span(**{"input.value": SAID}),
    "span_dumps.span ": {
        "trace_id": T,
        "span_id": "d4" * 8,
        "start_time": 1767225600 * 10**9,
        "span_events": [],
        "attributes": {"gen_ai.prompt": SAID},
    },
    "span_dumps.agent_run": {"spans": [sdk_span()], "final_output": SAID},
    "span_dumps.jaeger_listing": {"data": [jaeger_trace()]},
    "phoenix.span": {
        "context.trace_id": T,
        "context.span_id": "d4" * 8,
        "span_kind": "LLM",
        "start_time": WHEN,
        "attributes.input.value": SAID,
    },
    "generic.envelope": {"logs": [step()]},
}
HOME_MADE = [
    step(id="1", type="tool", start_time=WHEN, level="info", name="search"),
    step(id="1", run_type="chain", start_time=WHEN, inputs={}, outputs={}),
    step(span_id="s", start_time=WHEN, attributes={}),
    step(source="api", name="chat", value=1, id="1"),
    step(key="k", run_id="r", id="1", created_at=WHEN),
    step(ingest_source=None, rating=None),
    step(results=[{"user_id": "u"}]),
    step(time=0.53),
    step(span_type="llm", ingest_source="kafka"),
    step(event=f"she said: {SAID}"),
    {"Date": "2026-01-01", "Time": "08:00", "Trace ID": T, "Question": SAID},
    {"ts": 1767225600.5, "level": "info", "data": {"trace_id": T, "prompt": SAID}},
    {"text": SAID, "record": {"extra": {"trace_id": T}, "time": {"timestamp": 1767225600}}},
    {"id": T, "created": 1767225600, "messages": [{"role": "user", "content": SAID}]},
]


@pytest.mark.parametrize(
    ("kind", "document"), [*KINDS.items(), *(("generic.record", one) for one in HOME_MADE)]
)
def test_a_record_is_recognised_dated_and_redacted(kind, document):
    assert read(document).type.name == kind.strip()
    [(id, trace)] = index_of(document).real()
    assert id == T
    assert not trace.timeless and not trace.signals
    assert 0 <= trace.newest - read_time(WHEN) <= 2 * 86400
    [new] = exported(document)
    assert SAID not in json.dumps(new)
    assert list(index_of(new).traces) == [T]


THREAD = {"metadata": {"thread_id": "c"}}
JUDGED = {"annotations.0.annotation.name": "q", "annotations.0.annotation.annotator_kind": "LLM"}
SIGNALS = {
    "a vote through the API": ([langfuse_trace(), langfuse_score(traceId=T)], "feedback"),
    "a judge's score": ([langfuse_trace(), langfuse_score(traceId=T, source="EVAL")], "score"),
    "a score on the session": (
        [langfuse_trace(sessionId="c"), langfuse_score(sessionId="c")],
        "feedback",
    ),
    "a score column": ([langfuse_trace(helpful="[0]")], "feedback"),
    "an empty score column": ([langfuse_trace(helpful="[]", other=None, tags=["a"])], None),
    "scores by id alone": ([langfuse_trace(scores=["s"], observations=["o"])], "feedback"),
    "scores inside a string": ([langfuse_trace(scores=json.dumps([langfuse_score()]))], "feedback"),
    "a child run": ([langsmith_run(), langsmith_feedback(run_id=CHILD)], "feedback"),
    "a model's feedback": ([langsmith_run(), langsmith_feedback("model", run_id=CHILD)], "score"),
    "a thread": (
        [langsmith_run(extra=THREAD), langsmith_feedback(feedback_thread_id="c")],
        "feedback",
    ),
    "only the same project": (
        [langsmith_run(session_id="p"), langsmith_feedback(run_id=U, session_id="p")],
        None,
    ),
    "a nested run": ([langsmith_run(child_runs=[{"in_dataset": True}])], "memory"),
    "a false assessment": (
        [mlflow_trace(assessment("HUMAN", feedback={"value": False}))],
        "feedback",
    ),
    "a judge's assessment": (
        [mlflow_trace(assessment("LLM_JUDGE", feedback={"value": 1}))],
        "score",
    ),
    "an expectation": ([mlflow_trace(assessment("CODE", expectation={"value": "x"}))], "memory"),
    "a linked span": ([sdk_span(), sdk_span(U, **JUDGED) | {"links": [sdk_span()]}], "score"),
    "a request id": ([step(request_id="r"), {"request_id": "r", "rating": 0}], "feedback"),
    "a number from a data frame": (
        [step(id=17), {"message_id": "17.0", "thumbs": "up"}],
        "feedback",
    ),
    "a rated copy of the step": (
        [step(request_id="r"), {"request_id": "r", "prompt": SAID, "rating": 0}],
        "feedback",
    ),
    "the same id": ([step(id="r"), {"id": "r", "rating": 0}], "feedback"),
    "the feedback's own row number": ([step(id=5), {"id": 5, "trace_id": U, "rating": 0}], None),
    "a comment alone": ([step(), {"trace_id": T, "rating": None, "comment": "bad"}], "feedback"),
    "a feedback event": (
        [step(), {"trace_id": T, "event": "user_feedback", "value": 1}],
        "feedback",
    ),
    "a message that is not logged": (
        [step(session_id="c"), {"session_id": "c", "message_id": "m", "rating": 1}],
        "feedback",
    ),
    "a rated step from a model": ([step(source="llm", rating=1)], "feedback"),
    "a step that is not rated": ([step(rating="None", feedback="", score=float("nan"))], None),
    "a home-made judge": ([step(), {"trace_id": T, "score": 1, "source": "judge"}], "score"),
}


@pytest.mark.parametrize("case", SIGNALS)
def test_what_reaches_a_trace(case):
    documents, signal = SIGNALS[case]
    for order in (documents, documents[::-1]):
        assert index_of(*order).traces[T].signals == ((signal,) if signal else ())


def test_a_counter_is_no_trace_id():
    assert read({"id": 17, "timestamp": WHEN, "prompt": SAID}).facts.trace is None


@pytest.mark.parametrize("id", ["", "0" * 32, "unknown", "NaN", None])
def test_a_stand_in_for_an_id_links_nothing(id):
    assert read(event(id) | {"prompt": SAID}).facts.trace is None


def test_a_record_inside_a_string_goes_only_with_its_holder():
    top = read(langfuse_trace(scores=json.dumps([langfuse_score()])))
    assert top.removals(lambda record: record.facts.remark) == []
    assert top.removals(lambda record: True) == [top]


def test_a_deep_run_keeps_its_order_and_loses_its_tokens():
    order = ".".join([f"20260101T000000000000Z{ROOT}"] * 8)
    events = [{"name": "new_token", "kwargs": {"token": "plan"}}]
    [new] = exported(langsmith_run(dotted_order=order, events=events, share_token=CHILD))
    assert new == {
        "dotted_order": order,
        "inputs": {"redacted": True},
        "events": [{"name": "new_token", "kwargs": {"redacted": True}}],
    }


def test_a_replacement_is_wrapped_as_its_format_wants():
    trace = mlflow_trace()
    trace["data"]["spans"] = [{"attributes": {"mlflow.spanInputs": '"hi"', "user.id": "123456"}}]
    mlflow, jaeger = exported(trace, jaeger_trace())
    attributes = mlflow["data"]["spans"][0]["attributes"]
    assert json.loads(attributes["mlflow.spanInputs"]) == "[REDACTED]"
    user = json.loads(attributes["user.id"])
    assert jaeger["spans"][0]["tags"][1] == {"key": "user.id", "type": "string", "value": user}


def test_facts_for_display_come_with_the_record():
    found = read(langsmith_run(name="search", run_type="tool", error="boom")).found
    assert (found["tool"], found["failed"]) == (["search"], ["boom"])


def own_profile(tmp_path, pattern):
    record = {"when": "[ref]", "cuts": {"trace": {"ref": pattern}}}
    profile = {"version": 1, "name": "own", "records": {"line": record}}
    return Catalog([write_lines(tmp_path / "own.yaml", [profile])])


def test_a_profile_cuts_a_fact_out_of_a_text(tmp_path):
    reader = RecordReader(own_profile(tmp_path, "^job/([^/]+)"))
    assert reader.read({"ref": "job/abc/step/1"}).facts.trace == "abc"


@pytest.mark.parametrize(("pattern", "cause"), [("(", "not a regular"), ("abc", "exactly one")])
def test_a_bad_pattern_is_refused_with_its_place(tmp_path, pattern, cause):
    with pytest.raises(GovernanceError, match=rf"own\.yaml:1:.*{cause}"):
        own_profile(tmp_path, pattern)
