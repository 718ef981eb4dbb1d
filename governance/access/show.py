"""One trace or conversation, as a reader may see it. It is built from sanitized records alone."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any

from governance.access.gathering import Gathered, Kind, gather
from governance.access.lineage import cut_down, find_again, lineage
from governance.access.sanitizer import Sanitizer
from governance.access.shown import Shown, shown_traces, withheld_from
from governance.access.steps import SanitizedReader, Step, step_of
from governance.containers.base import OMIT
from governance.errors import AccessDenied, GovernanceError
from governance.formats.facts import link_id
from governance.formats.records import Record, identify
from governance.formats.times import iso_time
from governance.formats.traces import Trace
from governance.locations import PathLike
from governance.policy import Policy
from governance.policy.roles import View
from governance.sanitize.batches import Context
from governance.sanitize.engine import Engine
from governance.sanitize.learning import Knowledge, learn, pool, scope_of
from governance.sanitize.selection import Withheld
from governance.sanitize.tally import Tally
from governance.state.signals import Attached


def show(
    inputs: PathLike | Sequence[PathLike],
    role: str | Sequence[str] = (),
    *,
    trace: str | None = None,
    session: str | None = None,
    person: str | None = None,
    purpose: str | None = None,
    recipient: str | None = None,
    policy: Policy | PathLike | None = None,
    profiles: Sequence[PathLike] = (),
    config: PathLike | None = None,
    workers: int | None = None,
) -> Shown:
    """An id may be in any spelling, or be its pseudonym. The rest is as for `Sanitizer`."""
    id = (trace or session or "").strip()
    if bool(trace) == bool(session) or not link_id(id):
        raise GovernanceError("give an id for either --trace or --session")
    kind: Kind = "trace" if trace else "session"
    sanitizer = Sanitizer(
        policy,
        role,
        person=person,
        recipient=recipient,
        purpose=purpose,
        profiles=profiles,
        config=config,
        use="view",
    )
    workspace, engine = sanitizer.workspace, sanitizer.engine
    locations = sanitizer.admit(inputs)
    gathered = gather(engine, locations, kind, id, workers)
    if not any(scope_of(record.facts) in gathered.wanted for record, _ in gathered.records):
        unread = f", though {gathered.unread:,} could not be read" if gathered.unread else ""
        raise GovernanceError(f"no record in these logs has that {kind} id{unread}")
    for one in set(gathered.wanted.values()):
        for attached in workspace.state.signals.list("feedback", one):
            record = engine.records.read(_as_document(attached))
            gathered.records.append((record, record))
    context = _context(engine, gathered, sanitizer.past_giving_out(locations, workers))
    shown = _sanitize(engine, gathered, context)
    _audit(sanitizer, kind, id, gathered, shown)
    if shown.restricted and not shown.traces:
        raise AccessDenied(f"no access to this {kind}: {'; '.join(shown.obstacles)}")
    return shown


def _as_document(attached: Attached) -> dict[str, Any]:
    """In the usual names for these fields, so that the policy treats it like logged feedback."""
    return {
        "trace_id": attached.trace,
        "span_id": attached.span,
        "timestamp": iso_time(attached.time),
        "rating": attached.rating,
        "category": attached.category,
        "comment": attached.message,
        "feedback_text": attached.metadata,
    }


def _context(engine: Engine, gathered: Gathered, withheld: Withheld) -> Context:
    """What an export's first pass would have learnt of this session."""
    records = [record for record, _ in gathered.records]
    scopes = [scope_of(record.facts) or "" for record in records]
    revealed: dict[str, Any] = {}
    if any(View((role,)).cleans_kept or View((role,)).scrubs for role in engine.reader.roles):
        for scope, values in zip(scopes, learn(records, engine.finder)[0], strict=True):
            pool(revealed, scope, values)
    knowledge = Knowledge(withheld.keys)
    knowledge.add([record.facts for record in records], revealed)
    knowledge.conclude()
    return Context(knowledge.scopes(set(scopes)), {}, withheld.without_traces())


def _sanitize(engine: Engine, gathered: Gathered, context: Context) -> Shown:
    shown = Shown(engine.reader.name, obstacles=[*engine.reader.set_aside], unread=gathered.unread)
    reader, total = SanitizedReader(engine.catalog, UTC), Tally()
    steps: dict[str, list[Step]] = {}
    expired, restricted = set(), set()
    for record, document, scope in _wanted(gathered):
        assert record.type
        kept = lineage(document, record)
        alone = cut_down(document, kept)
        if identify(engine.catalog.top, alone) is not document.type:
            shown.unread += 1  # read as another format, its fields would have other classes
            continue
        [sanitized], tally = engine.rewrite([alone], context)
        total.add(tally)
        value, trace = find_again(sanitized, kept), gathered.wanted[scope]
        if value is not OMIT:
            steps.setdefault(trace, []).append(step_of(reader.read_as(record.type, value)))
        elif tally.left_out["expired"]:
            expired.add(trace)
        elif tally.left_out["restricted"]:
            restricted.add(trace)
            known = context.scopes[scope].trace or Trace().add(record.facts)
            shown.obstacles.append(engine.reader.obstacle_to(known.agents))
        shown.unread += bool(tally.problems) or (value is OMIT and not tally.left_out)
    shown.traces = shown_traces(steps)
    shown.withheld = withheld_from(engine.reader, total)
    shown.expired, shown.restricted = len(expired), len(restricted)
    shown.obstacles = list(dict.fromkeys(shown.obstacles))
    return shown


def _wanted(gathered: Gathered) -> Iterator[tuple[Record, Record, str]]:
    """Each record once, though some formats list it twice and some exporters send it again."""
    seen = set()
    for record, document in gathered.records:
        scope = scope_of(record.facts)
        if scope in gathered.wanted and (same := (scope, repr(record.value))) not in seen:
            seen.add(same)
            yield record, document, scope


def _audit(sanitizer: Sanitizer, kind: Kind, id: str, gathered: Gathered, shown: Shown) -> None:
    """Before anything is shown, so that no view goes unrecorded."""
    fingerprint = sanitizer.workspace.state.keys.fingerprint
    traces = {one for one in gathered.wanted.values() if not one.startswith("\0")}
    sanitizer.request.audit(
        shown.reader,
        **{kind: fingerprint(kind, id)},
        traces=sorted(fingerprint("trace", one) for one in traces),
        expired=shown.expired,
        restricted=shown.restricted,
    )
