"""Facts read by column, and from skimmed lines, are those that each record gives by itself."""

import json
import random

import pytest

from governance.containers.json_blocks import TextBlock
from governance.formats.catalog import shipped_catalog
from governance.formats.traces import TraceIndex
from governance.stores.files.blocks import BlockJob
from tests.support import SAMPLES, event, read_lines

ODD_VALUES = [None, "", "null", 0, 1, True, 1.0, [], {}, ["t1"], {"a": 1}, "t1", "2026-01-01", "é"]
ODD_KEYS = ["trace_id", "TraceId", "spanId", "orgId", "session_rid", "time", "rating", "a.b", '"']


def surveyed(job, lines):
    survey = job.survey(TextBlock(b"".join(lines), 1, 0), False)
    index = TraceIndex()
    for facts in survey.facts:
        index.add(facts)
    traces = {
        id: [sorted(v) if isinstance(v, tuple) else v for v in trace_fields(trace)]
        for id, trace in index.traces.items()
    }
    owners = [survey.keys[owner] if owner >= 0 else owner for owner in survey.owners]
    aliases = {(trace, alias) for trace, own in index.aliases() for alias in own}
    size = sum(facts.size for facts in survey.facts)
    return traces, owners, aliases, size, survey.records, survey.doubts, list(survey.spans)


def trace_fields(trace):
    return [getattr(trace, name) for name in trace.__struct_fields__]


def one_by_one():
    job = BlockJob(shipped_catalog(), None, None)
    job._plain_steps = lambda block: []
    return job


def disturb(record, chance):
    record = json.loads(json.dumps(record))
    holder = record
    while (inner := [v for v in holder.values() if type(v) is dict]) and chance.random() < 0.5:
        holder = chance.choice(inner)
    key = chance.choice([*holder, *holder, *ODD_KEYS])
    match chance.randrange(4):
        case 0:
            holder.pop(key, None)
        case 1 if key in holder:
            holder[key] = json.dumps(holder[key])
        case _:
            holder[key] = chance.choice(ODD_VALUES)
    return record


def as_a_row(record):
    """As a table holds it."""
    return {key: json.dumps(v) if type(v) is dict else v for key, v in record.items()}


@pytest.mark.parametrize("form", [dict, as_a_row])
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.jsonl")), ids=lambda path: path.name)
def test_any_mix_of_records_gives_the_same_facts(path, form):
    chance, records, slow = random.Random(8), read_lines(path), one_by_one()
    for _ in range(12):
        quick = BlockJob(shipped_catalog(), None, None)
        for odd in (0, 0, 1, 0, 2, 0):
            block = chance.choices(records, k=8)
            for at in chance.sample(range(8), odd):
                block[at] = disturb(block[at], chance)
            lines = [json.dumps(form(record)).encode() + b"\n" for record in block]
            assert surveyed(quick, lines) == surveyed(slow, lines)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (b"hello", b"\xff"),
        (b'"hello"', b"NaN"),
        (b"hello", b"\\ud83d"),
        (b'"traceId": "t1"', b'"traceId": null'),
        (b'"traceId": "t1"', b'"traceId": "t1", "traceId": "t2"'),
        (b'"traceId": "t1"', b'"trace_id": "t0", "traceId": "t1"'),
        (b'"text": "hello"', b'"Caller-Identifier": "someone else"'),
        (b'"uid"', b'"eventType": "LlmFeedbackMessage", "rating": 1, "uid"'),
        (b"2026-01-01T00:00:00Z", b"03/04/2026"),
        (b"}}}", b"}}} {}"),
    ],
)
def test_skimming_overlooks_nothing(usual, odd):
    line = json.dumps(event("t1", text="hello")).encode() + b"\n"
    quick = BlockJob(shipped_catalog(), None, None)
    surveyed(quick, [line])
    assert quick._steps.skimmer and usual in line
    lines = [line, line.replace(usual, odd), line]
    assert surveyed(quick, lines) == surveyed(one_by_one(), lines)
