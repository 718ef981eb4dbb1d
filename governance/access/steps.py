"""Arranges sanitized records as the steps of a trace.

Everything here is read from what the reader may see, so a display cannot tell them more.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, NamedTuple

from governance.formats.catalog import Choice, RecordType
from governance.formats.classes import CONTENT, FieldClass, class_of
from governance.formats.facts import Facts, link_id
from governance.formats.records import Record, RecordReader
from governance.sanitize.actions import REDACTED
from governance.sanitize.places import Places, leaves

_SPOKEN = ("system_prompt", "prompt", "response")
_FRAMING_KEYS = ("role", "type", "finish_reason")
_SAYING_NOTHING = ("content", "text", "value", "message", "comment", "input", "output", "error")
"""Keys that tell no more about a text than its class does."""
_DEEPEST = 100
_PLACES = Places()


class Field(NamedTuple):
    path: str
    field_class: FieldClass
    value: Any


@dataclass
class Step:
    """One record. What the reader may not see is None, as if it had not been logged."""

    fields: list[Field]
    facts: dict[str, Any]
    """The first value of each fact that has one, other than a placeholder."""
    start: float | None
    duration_ms: float | None
    is_feedback: bool
    retry: int = 0
    """How many calls of the same tool have failed just before this one."""
    texts: dict[FieldClass, list[str]] = field(default_factory=dict)
    children: list["Step"] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return "failed" in self.facts

    def as_dict(self) -> dict[str, Any]:
        return {
            **{name: self.facts.get(name) for name in ("span", "name", "tool", "model", "rating")},
            "start": self.start,
            "duration_ms": self.duration_ms,
            "failed": self.failed,
            "retry": self.retry,
            "texts": self.texts,
            "fields": [
                {"path": f.path, "class": f.field_class, "value": f.value} for f in self.fields
            ],
            "steps": [child.as_dict() for child in self.children],
        }


class SanitizedReader(RecordReader):
    def read_as(self, record_type: RecordType, sanitized: Any) -> Record:
        """The type is given, since the keys by which it is recognised may have been dropped."""
        return self._read(_Settled([record_type]), sanitized, (), Facts())


class _Settled(Choice):
    def pick(self, value: Any) -> RecordType:
        return self.types[0]


def step_of(record: Record) -> Step:
    """`record` has been read from sanitized output."""
    assert record.type
    facts = {
        name: shown[0]
        for name, values in record.found.items()
        if (shown := [value for value in values if value != REDACTED])
    }
    fields = [
        Field(".".join(path), class_of(place.stated, value), value)
        for path, place, value, _ in leaves(_PLACES.root(record.type), record.value)
    ]
    start = record.facts.earliest or record.facts.time
    return Step(fields, facts, start, _duration(record, facts), record.type.spec.remark)


def _duration(record: Record, facts: dict[str, Any]) -> float | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if isfinite(stated := float(facts["duration_ms"])):
            return stated
    start, end = record.facts.earliest, record.facts.time
    return round((end - start) * 1000, 3) if start and end and end > start else None


def arrange(steps: list[Step]) -> list[Step]:
    """The steps of one trace as trees, in order of time where all have one."""
    if all(step.start for step in steps):
        steps = sorted(steps, key=lambda step: step.start or 0)
    _count_retries(steps)
    said: set[tuple[FieldClass, str]] = set()
    for step in steps:
        for field_class, text in dict.fromkeys(_texts(step)):
            # Each call of a model repeats the conversation so far.
            if field_class not in _SPOKEN or text == REDACTED or (field_class, text) not in said:
                step.texts.setdefault(field_class, []).append(text)
                said.add((field_class, text))
    return _nest(steps)


def _count_retries(steps: list[Step]) -> None:
    """A call may be logged as two records, of which only the second tells how it ended."""
    failures: Counter[str] = Counter()
    for step in steps:
        if "tool" in step.facts:
            tool = str(step.facts["tool"])
            step.retry = failures[tool]
            if step.failed:
                failures[tool] += 1
            elif step.duration_ms or any(f.field_class == "tool_output" for f in step.fields):
                failures[tool] = 0


def _texts(step: Step) -> Iterator[tuple[FieldClass, str]]:
    for path, field_class, value in step.fields:
        key = path.rstrip(".*").rpartition(".")[2]
        if field_class not in CONTENT:
            continue
        if value == REDACTED or (key, value) == ("redacted", True):
            yield field_class, REDACTED
        elif field_class in _SPOKEN or key.lower().endswith(_SAYING_NOTHING):
            if key not in _FRAMING_KEYS:
                yield field_class, str(value)
        else:
            yield field_class, f"{key}: {value}"


def _nest(steps: list[Step]) -> list[Step]:
    spans = {link_id(step.facts.get("span")): step for step in reversed(steps)}
    parents: dict[int, Step] = {}
    roots = []
    for step in steps:
        parent = spans.get(id_) if (id_ := link_id(step.facts.get("parent"))) else None
        above = parent
        for _ in range(_DEEPEST):
            if above and above is not step:  # logs can hold a cycle, and masked ids can make one
                above = parents.get(id(above))
        if parent and not above:
            parents[id(step)] = parent
            parent.children.append(step)
        else:
            roots.append(step)
    return roots
