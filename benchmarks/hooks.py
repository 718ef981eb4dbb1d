"""Prints the cost of the live hooks in docs/live.md, on the texts of some chat logs.

python benchmarks/hooks.py LOGS
"""

import logging
import sys
import time
from pathlib import Path

import inputs
import orjson
from baselines import strings_in
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from governance import LangfuseMask, Sanitizer, SanitizingFilter, SanitizingSpanExporter

BATCH = 512


def texts_in(logs):
    events = map(orjson.loads, inputs.lines(logs))
    lines = (line for event in events for text in strings_in(event) for line in text.splitlines())
    return list(dict.fromkeys(line[:220] for line in lines if line[120:] and line[0] not in '{["'))


def spans_of(texts):
    provider, finished = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(finished))
    for number in range(3 * BATCH):
        attributes = {
            "user.id": f"u-81f3{number // 8}",
            "session.id": f"s-99{number // 4}",
            "input.value": texts[2 * number],
            "output.value": texts[2 * number + 1],
            "llm.model_name": "gpt-4o",
            "gen_ai.usage.input_tokens": number,
            "gen_ai.usage.output_tokens": 5,
            "openinference.span.kind": "LLM",
        }
        provider.get_tracer("shop").start_span("chat", attributes=attributes).end()
    return finished.get_finished_spans()


def milliseconds(hook, items):
    """For each item after the first, which loads the model."""
    hook(items[0])
    start = time.process_time()
    for item in items[1:]:
        hook(item)
    return (time.process_time() - start) * 1000 / (len(items) - 1)


def costs(role, texts, spans):
    def exporter():
        return SanitizingSpanExporter(InMemorySpanExporter(), Sanitizer(role=role)).export

    batches = [spans[start : start + BATCH] for start in range(0, len(spans), BATCH)]
    records = [logging.makeLogRecord({"msg": text[:90]}) for text in texts[:1000]]
    mask = LangfuseMask(Sanitizer(role=role))
    return {
        f"A span, in a batch of {BATCH}": milliseconds(exporter(), batches) / BATCH,
        "A span alone": milliseconds(exporter(), [[span] for span in spans]),
        "A log record": milliseconds(SanitizingFilter(Sanitizer(role=role)).filter, records),
        "A masked text": milliseconds(lambda text: mask(data=text), texts[:1000]),
    }


def main():
    texts = texts_in(Path(sys.argv[1]))
    external, analyst = (costs(role, texts, spans_of(texts)) for role in ("external", "analyst"))
    print("| | `external` | `analyst` |\n|---|---|---|")
    for name in external:
        print(f"| {name} | {external[name]:.2f} ms | {analyst[name]:.2f} ms |")


if __name__ == "__main__":
    main()
