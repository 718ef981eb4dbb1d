import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from governance import Sanitizer
from governance.live.spans import SanitizingSpanExporter

EMAIL, USER = "maria.keller@example.org", "u-81f3a9c2"
REMOTE = trace.SpanContext(
    2**127 + 5, 4111111111111111, True, trace.TraceFlags(1), trace.TraceState([("vendor", "x1")])
)


def converse(tracer):
    caller = trace.set_span_in_context(trace.NonRecordingSpan(REMOTE))
    attributes = {"user.id": USER, "session.id": "s-1", "input.value": "is the brown one ready?"}
    with tracer.start_as_current_span("chat", caller, trace.SpanKind.SERVER, attributes) as root:
        root.set_attribute("gen_ai.usage.input_tokens", 12)
        root.set_attribute("gen_ai.request.temperature", 0.5)
        root.set_attribute("gen_ai.response.finish_reasons", ["stop"])
        root.set_attribute("output.value", f"Sent to {EMAIL}, under the name Quillon.")
        links = [trace.Link(REMOTE, {"note": f"for {EMAIL}"})]
        with pytest.raises(KeyError), tracer.start_as_current_span("lookup", links=links) as tool:
            tool.set_attribute("gen_ai.tool.call.result", '{"last_name": "Quillon"}')
            tool.set_attribute("upload", b"\x00\x01")
            raise KeyError(EMAIL)


def exported(sanitizer, work=converse, processor=BatchSpanProcessor, **options):
    """The spans that another exporter gets after the wrapper has run, and those behind it."""
    raw, sanitized = InMemorySpanExporter(), InMemorySpanExporter()
    resource = Resource({"service.name": "shop", "process.owner": "mkeller"}, "https://schema/1")
    provider = TracerProvider(resource=resource, shutdown_on_exit=False, **options)
    provider.add_span_processor(processor(SanitizingSpanExporter(sanitized, sanitizer)))
    provider.add_span_processor(SimpleSpanProcessor(raw))
    work(provider.get_tracer("shop.agent", "1.2"))
    provider.shutdown()
    return raw.get_finished_spans(), sanitized.get_finished_spans()


def frame(span):
    contexts = [span.context, span.parent, *(link.context for link in span.links)]
    return (
        [(one.trace_id, one.span_id, one.is_remote, one.trace_flags) for one in contexts if one],
        (span.name, span.kind, span.start_time, span.end_time, span.status.status_code),
        [(event.name, event.timestamp) for event in span.events],
        (span.resource.attributes["service.name"], span.resource.schema_url),
        span.instrumentation_scope,
    )


def with_fields(fields):
    Path("policy.yaml").write_text(f"version: 1\nroles:\n  own:\n    fields: {fields}\n")
    return Sanitizer("policy.yaml", "own")


@pytest.mark.parametrize("role", ["external", "analyst"])
def test_spans_keep_their_frame_and_lose_personal_data(role):
    raw, spans = exported(Sanitizer(role=role))
    assert [frame(span) for span in spans] == [frame(span) for span in raw]
    wire, raw_wire = (encode_spans(one).SerializeToString() for one in (spans, raw))
    for value in (EMAIL, USER, "Quillon", "mkeller"):
        assert value.encode() in raw_wire
        assert value.encode() not in wire
    attributes = spans[1].attributes
    assert attributes["gen_ai.usage.input_tokens"] == 12
    assert attributes["gen_ai.response.finish_reasons"] == ("stop",)
    assert ("brown one" in attributes["input.value"]) == (role == "analyst")


def test_a_role_that_keeps_everything_sends_the_same_bytes():
    limits = SpanLimits(max_span_attributes=6, max_event_attributes=1, max_link_attributes=0)
    raw, (tool, root) = exported(Sanitizer(role="admin"), span_limits=limits)
    assert root.dropped_attributes == tool.links[0].dropped_attributes == 1
    assert tool.events[0].dropped_attributes > 0
    assert encode_spans([tool, root]) == encode_spans(raw)


def test_pseudonyms_are_those_of_an_export():
    sanitizer = Sanitizer(role="external")
    _, spans = exported(sanitizer)
    assert spans[1].attributes["user.id"] == sanitizer.record({"prompt": "", "uid": USER})["uid"]


def test_times_and_ids_follow_the_policy():
    raw, (tool, root) = exported(with_fields("{time: coarsen, trace: pseudonymize}"))
    assert root.start_time == raw[1].start_time // (3600 * 10**9) * 3600 * 10**9
    assert tool.events[0].timestamp % (3600 * 10**9) == 0
    assert tool.parent.span_id == root.context.span_id != raw[1].context.span_id
    assert tool.context.trace_id == root.context.trace_id not in (0, REMOTE.trace_id)
    assert b"chat" not in encode_spans([tool, root]).SerializeToString()


def test_a_faulty_span_is_withheld_and_the_rest_still_share_what_they_reveal():
    def work(tracer):
        converse(tracer)
        too_deep = "[" * 300 + f'"{EMAIL}"' + "]" * 300
        tracer.start_span(f"for {EMAIL}", attributes={"input.value": too_deep}).end()

    raw, spans = exported(Sanitizer(role="analyst"), work)
    assert [span.name for span in spans] == ["lookup", "chat", "[WITHHELD]"]
    assert (spans[2].context, spans[2].end_time) == (raw[2].context, raw[2].end_time)
    wire = encode_spans(spans).SerializeToString()
    assert EMAIL.encode() not in wire
    assert b"Quillon" not in wire


@pytest.mark.parametrize(("time", "outlines"), [("keep", 2), ("coarsen", 0)])
def test_an_internal_error_shows_no_more_than_the_policy(time, outlines, monkeypatch, caplog):
    sanitizer = with_fields(f"{{time: {time}, trace: keep, operational: keep}}")
    monkeypatch.setattr(sanitizer, "record", lambda record, remember: {}[EMAIL])
    _, spans = exported(sanitizer, processor=SimpleSpanProcessor)
    assert [dict(span.attributes) for span in spans] == [{}] * outlines
    assert not caplog.records


def test_what_a_session_has_revealed_stays_hidden_in_later_batches():
    def work(tracer):
        def chat(session, text):
            return tracer.start_as_current_span(
                "chat", attributes={"session.id": session, "input.value": text}
            )

        with chat("s-1", "hello"):  # its child ends first, and names no session
            result = {"gen_ai.tool.call.result": '{"last_name": "lanterns"}'}
            tracer.start_span("lookup", attributes=result).end()
        for session in ("s-1", "s-2"):
            with chat(session, "we sell lanterns"):
                pass

    _, spans = exported(Sanitizer(role="analyst"), work, SimpleSpanProcessor)
    same, other = (span.attributes["input.value"] for span in spans[2:])
    assert same.startswith("we sell person_") and other == "we sell lanterns"


@pytest.mark.parametrize("takes_a_timeout", [True, False])
def test_the_time_left_for_shutting_down_is_passed_on(takes_a_timeout):
    given = []

    class Inner(InMemorySpanExporter):
        def shutdown(self, timeout_millis=None):
            given.append(timeout_millis)

    inner = Inner() if takes_a_timeout else InMemorySpanExporter()
    SanitizingSpanExporter(inner, Sanitizer(role="external")).shutdown(timeout_millis=250)
    assert given == [250] * takes_a_timeout
    assert takes_a_timeout or inner.export([]) is SpanExportResult.FAILURE


def test_threads_share_the_wrapper():
    def work(tracer):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(converse, [tracer] * 40))

    _, spans = exported(Sanitizer(role="analyst"), work, SimpleSpanProcessor)
    assert sorted(span.name for span in spans) == ["chat"] * 40 + ["lookup"] * 40
    assert EMAIL.encode() not in encode_spans(spans).SerializeToString()


def test_a_missing_sdk_gives_the_install_command():
    code = "import sys; sys.modules['opentelemetry'] = None; import governance.live.spans"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[otel]"' in result.stderr
