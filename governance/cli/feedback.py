"""`governance feedback` and `governance memory`: what keeps a trace past its TTL."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from governance.cli.common import ConfigOption, JsonOption, group, print_json, print_table, say
from governance.cli.holds import CheckOption, warn_unless
from governance.errors import GovernanceError

if TYPE_CHECKING:
    from governance.state import State
    from governance.state.signals import Kind, Rating

feedback_app = group("Attach feedback, which keeps a trace.")
memory_app = group("Mark whole runs as memory, which keeps them.")

TraceArgument = Annotated[str, typer.Argument(help="The trace's id.")]
TraceFilter = Annotated[str | None, typer.Argument(help="Only this trace.")]
SpanOption = Annotated[str | None, typer.Option(metavar="ID", help="One step of the trace.")]
CategoryOption = Annotated[str | None, typer.Option(metavar="TEXT", help="A label of your own.")]
MessageOption = Annotated[str | None, typer.Option(metavar="TEXT", help="A comment.")]
MetadataOption = Annotated[str | None, typer.Option(metavar="JSON", help="A JSON object.")]
AuthorOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Whose words these are, so erasure finds them.")
]

_RECEIPTS_SEARCHED = 10
"""Each receipt may list millions of traces, and a warning is not worth a long wait."""


@feedback_app.command("add")
def add_feedback(
    trace_id: TraceArgument,
    rating: Annotated[str, typer.Option(metavar="R", help="A number, a word, true or false.")],
    span: SpanOption = None,
    category: CategoryOption = None,
    message: MessageOption = None,
    metadata: MetadataOption = None,
    author: AuthorOption = None,
    check: CheckOption = True,
    config: ConfigOption = None,
) -> None:
    """Attach feedback to a trace or to one of its steps. Either keeps the whole trace."""
    state = _state(config)
    state.signals.add_feedback(
        trace_id, _rating(rating), span, category, message, _metadata(metadata), author
    )
    _report_added(state, "feedback", trace_id, config, check)


@feedback_app.command("remove")
def remove_feedback(
    trace_id: TraceArgument, span: SpanOption = None, config: ConfigOption = None
) -> None:
    """Remove a trace's attached feedback, or only that on one step."""
    _remove(_state(config), "feedback", trace_id, span)


@feedback_app.command("list")
def list_feedback(
    trace_id: TraceFilter = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List attached feedback. Feedback that is in the logs themselves is not listed."""
    columns = ["trace", "span", "time", "rating", "category", "message"]
    _list(_state(config), "feedback", trace_id, columns, as_json)


@memory_app.command("add")
def add_memory(
    trace_id: TraceArgument,
    category: CategoryOption = None,
    message: MessageOption = None,
    metadata: MetadataOption = None,
    author: AuthorOption = None,
    check: CheckOption = True,
    config: ConfigOption = None,
) -> None:
    """Mark a whole run as saved for reuse."""
    state = _state(config)
    state.signals.add_memory(trace_id, category, message, _metadata(metadata), author)
    _report_added(state, "memory", trace_id, config, check)


@memory_app.command("remove")
def remove_memory(trace_id: TraceArgument, config: ConfigOption = None) -> None:
    """Remove a run's attached memory."""
    _remove(_state(config), "memory", trace_id, None)


@memory_app.command("list")
def list_memory(
    trace_id: TraceFilter = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List attached memory. Memory that is in the logs themselves is not listed."""
    _list(_state(config), "memory", trace_id, ["trace", "time", "category", "message"], as_json)


def _state(config: Path | None) -> "State":
    from governance.config import require_config

    return require_config(config).open_state()


def _report_added(
    state: "State", kind: "Kind", trace: str, config: Path | None, check: bool
) -> None:
    from governance.formats.times import iso_time

    say(f"Attached {kind} to the trace.")
    with suppress(GovernanceError):  # it is attached, whatever state the receipts are in
        for deletion in state.audit.deletions(trace, latest=_RECEIPTS_SEARCHED)[-1:]:
            when = iso_time(deletion.receipt.time)
            say(f"This trace was already deleted at {when} ({deletion.reason}).")
            return
    if check:
        from governance.retention.lookup import names_a_trace

        warn_unless(lambda: names_a_trace(trace, config))


def _remove(state: "State", kind: "Kind", trace: str, span: str | None) -> None:
    count = state.signals.remove(kind, trace, span)
    if not count:
        raise GovernanceError(
            f"no attached {kind} matches; {kind} that is in the logs must be removed there"
        )
    say(f"Removed attached {kind}: {count}. Sweeps may delete the trace if nothing else keeps it.")


def _list(
    state: "State", kind: "Kind", trace: str | None, columns: list[str], as_json: bool
) -> None:
    from governance.formats.times import iso_time

    reports = [{**vars(s), "time": iso_time(s.time)} for s in state.signals.list(kind, trace)]
    if as_json:
        print_json({kind: reports})
    elif reports:
        print_table(columns, [[report[name] for name in columns] for report in reports])
    else:
        say(f"No attached {kind}.")


def _rating(text: str) -> "Rating":
    with suppress(ValueError):
        value = json.loads(text)
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
    return text


def _metadata(text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise GovernanceError('--metadata must be a JSON object, such as {"page": 2}')
