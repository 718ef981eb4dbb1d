"""A wrapper for any OpenTelemetry span exporter."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import signature

from governance.access.sanitizer import Sanitizer
from governance.extras import require
from governance.live.documents import once
from governance.policy.roles import View

try:
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

    from governance.live.otlp import from_otlp, outline, to_otlp
except ImportError:
    require("opentelemetry.sdk.trace", "otel")
    raise


class SanitizingSpanExporter(SpanExporter):
    """Gives `inner` sanitized copies of spans."""

    def __init__(self, inner: SpanExporter, sanitizer: Sanitizer) -> None:
        self._inner, self._sanitizer = inner, sanitizer
        reader = sanitizer.reader
        view = View(reader.roles)
        self._may_see_outlines = not reader.limited and all(
            view.decide(one).action == "keep" for one in ("trace", "time", "operational")
        )
        self.withheld = 0
        """How many spans could not be sanitized."""

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        sanitized = self._sanitized(spans) if spans else []
        return self._inner.export(sanitized) if sanitized else SpanExportResult.SUCCESS

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return self._inner.force_flush(timeout_millis)

    def shutdown(self, timeout_millis: float = 30_000) -> None:
        """The SDK passes the time that is left only to an exporter that names it, and so do we."""
        shutdown: Callable[..., None] = self._inner.shutdown
        if "timeout_millis" in signature(shutdown).parameters:
            shutdown(timeout_millis=timeout_millis)
        else:
            shutdown()

    def _sanitized(self, spans: Sequence[ReadableSpan]) -> list[ReadableSpan]:
        if (sanitized := self._attempt(spans)) is not None:
            return sanitized
        # The sound spans go together again, since one may reveal a name that another holds.
        sound = [span for span in spans if len(spans) > 1 and self._attempt([span]) is not None]
        if not sound or (sanitized := self._attempt(sound)) is None:
            sound, sanitized = [], []
        passed = set(map(id, sound))
        for span in spans:
            if id(span) not in passed:
                self.withheld += 1
                with suppress(Exception):
                    if self._may_see_outlines:  # so that its children keep their parent
                        sanitized.append(outline(span))
        return sanitized

    def _attempt(self, spans: Sequence[ReadableSpan]) -> list[ReadableSpan] | None:
        with suppress(Exception), once():
            return from_otlp(self._sanitizer.record(to_otlp(spans), remember=True))
        return None
