"""The SDK's spans to OTLP/JSON and back. Only what the document still holds comes back."""

import re
from base64 import b64decode
from collections.abc import Sequence
from hashlib import shake_128
from itertools import groupby
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import (
    Link,
    SpanContext,
    SpanKind,
    Status,
    StatusCode,
    TraceFlags,
    TraceState,
)

from governance.formats.encodings import Binary
from governance.live.documents import WITHHELD, Document, attributes_of, to_pairs
from governance.sanitize.actions import REDACTED

_REMOTE = 0x200
"""The bit of OTLP's `flags` that marks a span's parent, or a link's target, as remote."""
_KINDS = {kind.value + 1: kind for kind in SpanKind}  # OTLP counts from 1
_CODES = {code.value: code for code in StatusCode}
_HEX = re.compile("[0-9a-f]+")


def to_otlp(spans: Sequence[ReadableSpan]) -> Document:
    """Runs of spans that share a resource and a scope are grouped, so that their order holds."""
    return {
        "resourceSpans": [
            _resource_document(list(run)) for _, run in groupby(spans, lambda s: id(s.resource))
        ]
    }


def from_otlp(batch: Document) -> list[ReadableSpan]:
    spans: list[ReadableSpan] = []
    for of_resource in _objects(batch, "resourceSpans"):
        attributes = _attributes(_object(of_resource, "resource"))
        resource = Resource(attributes, of_resource.get("schemaUrl"))
        for of_scope in _objects(of_resource, "scopeSpans"):
            scope = _scope(of_scope)
            spans += (_Span(span, resource, scope) for span in _objects(of_scope, "spans"))
    return spans


def outline(span: ReadableSpan) -> ReadableSpan:
    """The span's place in its trace, without any text."""
    document = {**_frame(span), "name": WITHHELD, "status": {"code": span.status.status_code.value}}
    return _Span(document, Resource({}), InstrumentationScope(WITHHELD))


def _resource_document(spans: list[ReadableSpan]) -> Document:
    return {
        "resource": {"attributes": to_pairs(spans[0].resource.attributes)},
        "schemaUrl": spans[0].resource.schema_url,
        "scopeSpans": [
            {**_scope_document(scope), "spans": [_span_document(span) for span in run]}
            for scope, run in groupby(spans, lambda span: span.instrumentation_scope)
        ],
    }


def _scope_document(scope: InstrumentationScope | None) -> Document:
    if scope is None:
        return {}
    own = {"name": scope.name, "version": scope.version, "attributes": to_pairs(scope.attributes)}
    return {"scope": own, "schemaUrl": scope.schema_url}


def _frame(span: ReadableSpan) -> Document:
    frame = {
        **_ids(span.context, remote=bool(span.parent and span.parent.is_remote)),
        "kind": span.kind.value + 1,
        "startTimeUnixNano": str(span.start_time or 0),
        "endTimeUnixNano": str(span.end_time or 0),
    }
    if span.parent:
        frame["parentSpanId"] = f"{span.parent.span_id:016x}"
    return frame


def _span_document(span: ReadableSpan) -> Document:
    optional = {
        "traceState": span.context.trace_state.to_header(),
        "droppedEventsCount": span.dropped_events,
        "droppedLinksCount": span.dropped_links,
        "events": [_event_document(event) for event in span.events],
        "links": [_link_document(link) for link in span.links],
    }
    return {
        **_frame(span),
        "name": span.name,
        **_attributed(span),
        "status": {"code": span.status.status_code.value, "message": span.status.description},
        **{key: value for key, value in optional.items() if value},
    }


def _event_document(event: Event) -> Document:
    return {"name": event.name, "timeUnixNano": str(event.timestamp), **_attributed(event)}


def _link_document(link: Link) -> Document:
    state = link.context.trace_state.to_header()
    return {**_ids(link.context, link.context.is_remote), "traceState": state, **_attributed(link)}


def _attributed(holder: ReadableSpan | Event | Link) -> Document:
    document = {"attributes": to_pairs(holder.attributes)}
    if holder.dropped_attributes:
        document["droppedAttributesCount"] = holder.dropped_attributes
    return document


def _ids(context: SpanContext, remote: bool) -> Document:
    return {
        "traceId": f"{context.trace_id:032x}",
        "spanId": f"{context.span_id:016x}",
        "flags": context.trace_flags | (_REMOTE * remote),
    }


class _Dropping:
    """The SDK's own classes cannot be told how much its limits have dropped."""

    _document: Document

    @property
    def dropped_attributes(self) -> int:
        return _number(self._document, "droppedAttributesCount")


class _Event(_Dropping, Event):
    def __init__(self, event: Document) -> None:
        name, time = event.get("name", REDACTED), _number(event, "timeUnixNano")
        super().__init__(name, _attributes(event), time)
        self._document = event


class _Link(_Dropping, Link):
    def __init__(self, link: Document) -> None:
        super().__init__(_context(link, "spanId"), _attributes(link))
        self._document = link


class _Span(_Dropping, ReadableSpan):
    def __init__(
        self, span: Document, resource: Resource, scope: InstrumentationScope | None
    ) -> None:
        status = _object(span, "status")
        code = _CODES.get(_number(status, "code"), StatusCode.UNSET)
        super().__init__(
            name=span.get("name", REDACTED),
            context=_context(span, "spanId", may_be_remote=False),
            parent=_context(span, "parentSpanId") if "parentSpanId" in span else None,
            resource=resource,
            attributes=_attributes(span),
            events=[_Event(event) for event in _objects(span, "events")],
            links=[_Link(link) for link in _objects(span, "links")],
            kind=_KINDS.get(_number(span, "kind"), SpanKind.INTERNAL),
            status=Status(code, status.get("message") if code is StatusCode.ERROR else None),
            start_time=_number(span, "startTimeUnixNano"),
            end_time=_number(span, "endTimeUnixNano"),
            instrumentation_scope=scope,
        )
        self._document = span

    @property
    def dropped_events(self) -> int:
        return _number(self._document, "droppedEventsCount")

    @property
    def dropped_links(self) -> int:
        return _number(self._document, "droppedLinksCount")


def _scope(holder: Document) -> InstrumentationScope | None:
    if not (scope := _object(holder, "scope")):
        return None
    return InstrumentationScope(
        scope.get("name", REDACTED),
        scope.get("version"),
        holder.get("schemaUrl"),
        _attributes(scope),
    )


def _context(holder: Document, span_key: str, may_be_remote: bool = True) -> SpanContext:
    flags = _number(holder, "flags", TraceFlags.SAMPLED)
    state = holder.get("traceState")
    return SpanContext(
        _id(holder.get("traceId"), 16),
        _id(holder.get(span_key), 8),
        is_remote=may_be_remote and bool(flags & _REMOTE),
        trace_flags=TraceFlags(flags & 0xFF),
        trace_state=TraceState.from_header([state]) if state and "=" in state else None,
    )


def _id(text: str | None, size: int) -> int:
    """An id must be a number, so a pseudonym is hashed to one: spans still find their parents."""
    if not text:
        return 0
    if len(text) == 2 * size and _HEX.fullmatch(text):
        return int(text, 16)
    return int.from_bytes(shake_128(text.encode()).digest(size))


def _attributes(holder: Document) -> Document:
    return {key: _attribute(value) for key, value in attributes_of(holder).items()}


def _attribute(value: Any) -> Any:
    if type(value) is list:
        return tuple(map(_attribute, value))
    if type(value) is dict:
        return {key: _attribute(member) for key, member in value.items()}
    return b64decode(value) if type(value) is Binary else value


def _number(holder: Document, key: str, default: int = 0) -> int:
    """A policy may have dropped a number, or replaced it with text."""
    text = str(holder.get(key))
    return int(text) if text.isdecimal() else default


def _object(holder: Document, key: str) -> Document:
    return member if type(member := holder.get(key)) is dict else {}


def _objects(holder: Document, key: str) -> list[Document]:
    items = holder.get(key)
    return [item for item in items if type(item) is dict] if type(items) is list else []
