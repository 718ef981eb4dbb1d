"""One trace or conversation, as a reader may see it. It is built from sanitized records alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from governance.access.documents import cut_down, find_again, lineage
from governance.access.gathering import Gathered, Kind, gather
from governance.access.sanitizer import Sanitizer
from governance.access.steps import SanitizedReader, Step, arrange, step_of
from governance.containers.base import OMIT
from governance.errors import AccessDenied, GovernanceError
from governance.formats.classes import CONTENT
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
from governance.sanitize.tally import Tally
from governance.state.signals import Attached


@dataclass
class ShownTrace:
    id: str | None
    """As the reader sees it. Traces whose ids they do not see are shown as one."""
    steps: list[Step]
    feedback: list[Step]
    session: str | None
    user: str | None


@dataclass
class Shown:
    reader: str
    traces: list[ShownTrace] = field(default_factory=list)
    withheld: dict[str, list[str]] = field(default_factory=dict)
    """For each action but `keep`, the classes and paths that it was applied to."""
    expired: int = 0
    """Traces left out because the next sweep would delete them."""
    restricted: int = 0
    obstacles: list[str] = field(default_factory=list)
    """Why access is only partial, and what to ask for."""
    unread: int = 0
    """Records and files that could not be read or treated. Any of them may belong here."""

    def as_dict(self) -> dict[str, Any]:
        traces = [
            vars(trace)
            | {part: [s.as_dict() for s in getattr(trace, part)] for part in ("steps", "feedback")}
            for trace in self.traces
        ]
        return vars(self) | {"traces": traces}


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
    context = _context(engine, gathered, Knowledge(sanitizer.expired(locations, workers)))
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


def _context(engine: Engine, gathered: Gathered, knowledge: Knowledge) -> Context:
    """What an export's first pass would have learnt of this session."""
    records = [record for record, _ in gathered.records]
    scopes = [scope_of(record.facts) or "" for record in records]
    revealed: dict[str, Any] = {}
    if any(View((role,)).cleans_kept or View((role,)).scrubs for role in engine.reader.roles):
        for scope, values in zip(scopes, learn(records, engine.finder)[0], strict=True):
            pool(revealed, scope, values)
    knowledge.add([record.facts for record in records], revealed)
    knowledge.conclude()
    return Context(knowledge.scopes(set(scopes)), {})


def _sanitize(engine: Engine, gathered: Gathered, context: Context) -> Shown:
    shown = Shown(engine.reader.name, obstacles=[*engine.reader.set_aside], unread=gathered.unread)
    reader, total = SanitizedReader(engine.catalog, UTC), Tally()
    steps: dict[str, list[Step]] = {}
    left_out: dict[str, set[str]] = {"expired": set(), "restricted": set()}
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
            left_out["expired"].add(trace)
        elif tally.left_out["restricted"]:
            left_out["restricted"].add(trace)
            known = context.scopes[scope].trace or Trace().add(record.facts)
            shown.obstacles.append(engine.reader.obstacle_to(known.agents))
        shown.unread += bool(tally.problems) or (value is OMIT and not tally.left_out)
    shown.traces = _traces(steps)
    shown.withheld = _withheld(engine, total)
    shown.expired, shown.restricted = map(len, left_out.values())
    shown.obstacles = list(dict.fromkeys(shown.obstacles))
    return shown


def _wanted(gathered: Gathered) -> Iterator[tuple[Record, Record, str]]:
    """Each record once, though some formats list it twice and some exporters send it again."""
    seen = set()
    for record, document in gathered.records:
        scope = scope_of(record.facts)
        if scope in gathered.wanted and (text := repr(record.value)) not in seen:
            seen.add(text)
            yield record, document, scope


def _traces(steps: dict[str, list[Step]]) -> list[ShownTrace]:
    by_shown_id: dict[str | None, list[Step]] = {}
    for own in steps.values():
        visible = [step for step in own if step.fields]
        by_shown_id.setdefault(_first(visible, "trace"), []).extend(visible)
    traces = [
        ShownTrace(
            id,
            arrange([step for step in own if not step.is_feedback]),
            arrange([step for step in own if step.is_feedback]),
            _first(own, "session"),
            _first(own, "subject"),
        )
        for id, own in by_shown_id.items()
        if own
    ]
    return sorted(traces, key=lambda trace: (trace.steps or trace.feedback)[0].start or 0)


def _first(steps: list[Step], fact: str) -> str | None:
    in_order = sorted(steps, key=lambda step: step.is_feedback)
    return next((str(step.facts[fact]) for step in in_order if fact in step.facts), None)


def _withheld(engine: Engine, tally: Tally) -> dict[str, list[str]]:
    paths = {str(rule): rule.subject for role in engine.reader.roles for rule in role.paths}
    kept = {field_class for _, action, field_class in tally.rules if action == "keep"}
    withheld: dict[str, set[str]] = {}
    for rule, action, field_class in tally.rules:
        # That an `error` was dropped would tell the reader that something failed.
        vague = action == "drop" and field_class in CONTENT
        if action != "keep":
            name = paths.get(rule) or ("content" if vague else field_class)
            name += " (in part)" * (name in kept)
            withheld.setdefault(action, set()).add(name)
    return {action: sorted(names) for action, names in sorted(withheld.items())}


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
