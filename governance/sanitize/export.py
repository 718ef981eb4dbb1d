"""An export: files in, sanitized files out, with a manifest and an entry in the register."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby
from typing import IO, Any, cast

from governance.containers.base import BadFile
from governance.containers.opening import LogFile
from governance.containers.reading import Reading
from governance.containers.sqlite_rows import SqliteFile
from governance.detect.span import Span
from governance.errors import GovernanceError
from governance.formats.times import iso_time
from governance.locations import STANDARD, describe, is_remote, list_inputs, storage_errors
from governance.policy.roles import View
from governance.sanitize.aliases import remember_exported
from governance.sanitize.destination import MANIFEST, Destination, Hashed
from governance.sanitize.engine import Engine
from governance.sanitize.naming import Namer, distinct
from governance.sanitize.passes import Job, Progress, sanitized_parts
from governance.sanitize.report import ExportReport, Problem, RuleCount, WrittenFile
from governance.sanitize.selection import Withheld
from governance.sanitize.shapes import ShapeCheck, suffix_for
from governance.sanitize.tally import Tally
from governance.state import State
from governance.workers import Workers


@dataclass(frozen=True)
class ExportRequest:
    inputs: Sequence[str]
    out: str
    recipient: str | None = None
    purpose: str | None = None
    person: str | None = None
    delete_by: float | None = None
    overwrite: bool = False
    withheld: Withheld = field(default_factory=Withheld)
    workers: int | None = None
    scheduler: str | None = None


@dataclass
class _Outcome:
    reading: Reading
    tally: Tally = field(default_factory=Tally)
    written: Hashed | None = None

    @property
    def is_log(self) -> bool:
        tally = self.tally
        return bool(tally.records or tally.left_out or not (tally.withheld or tally.manifests))


def export(
    engine: Engine, state: State, request: ExportRequest, progress: Progress
) -> ExportReport:
    if request.delete_by is not None and request.delete_by < time.time():
        raise GovernanceError("--delete-by is in the past; give a later date, or say 30d")
    made_for = {"role": engine.reader.name, "recipient": request.recipient}
    try:
        destination = Destination(request.out, request.inputs, request.overwrite, made_for)
        files = list_inputs(request.inputs, skip=destination.path)
        shapes = ShapeCheck(destination)
        if len(files) > 1:
            shapes.look_ahead(files, engine.catalog)
        with (
            destination.staging(),
            Workers(Job(engine), request.workers, request.scheduler) as workers,
        ):
            parts = sanitized_parts(engine, files, workers, request.withheld, progress)
            outcomes = list(_write(parts, destination, shapes, engine))
            total = Tally()
            for outcome in outcomes:
                total.add(outcome.tally)
            report, names = _report(engine, request, destination, outcomes, total)
            manifest = report.manifest()
            # Registered first: a kill may leave an entry with no copy, but never the reverse.
            report.id = _register(state, request, destination, report, manifest, total.users)
            destination.publish(names, manifest)
    except BrokenPipeError:
        raise
    except storage_errors() as error:
        raise GovernanceError(f"cannot write {request.out}: {describe(error)}") from None
    return report


def _write(
    parts: Iterable[tuple[Reading, tuple[Any, Tally] | None]],
    destination: Destination,
    shapes: ShapeCheck,
    engine: Engine,
) -> Iterator[_Outcome]:
    for number, (reading, results) in enumerate(groupby(parts, key=lambda part: part[0])):
        outcome = _Outcome(reading)
        with ExitStack() as stack:
            if reading.log and _schema_is_personal(reading.log, engine):
                reading.failure = BadFile(
                    "its schema, which is copied as written, holds personal data"
                )
            elif reading.log:
                shapes.admit(reading.file, reading.log)
                outcome.written = stack.enter_context(destination.open(number))
                stream = cast(IO[bytes], outcome.written)
                name = destination.out if destination.kind == "file" else ""
                writer = stack.enter_context(reading.log.writer(stream, name))
            for _, result in results:
                if result and outcome.written:
                    writer.write(result[0])
                    outcome.tally.add(result[1])
        yield outcome


def _schema_is_personal(log: LogFile, engine: Engine) -> bool:
    if not isinstance(log.container, SqliteFile) or not View(engine.reader.roles).cleans_kept:
        return False
    for statement in log.container.schema.statements:
        spans = engine.finder.identifiers(statement)
        if spans is None or not all(_is_nobodys(span, statement) for span in spans):
            return True
    return False


def _is_nobodys(span: Span, statement: str) -> bool:
    """`user_id INT64` reads like a user's name, and a default is no one's birthday or address."""
    if span.type in ("DATE_OF_BIRTH", "IP_ADDRESS"):
        return statement[: span.start].rstrip("'\"( \t\r\n").upper().endswith("DEFAULT")
    return span.type == "USERNAME"


def _report(
    engine: Engine,
    request: ExportRequest,
    destination: Destination,
    outcomes: list[_Outcome],
    total: Tally,
) -> tuple[ExportReport, dict[int, str]]:
    """The report, and the name for each file that is to be published."""
    given = [outcome.reading.file.name for outcome in outcomes]
    namer = Namer(engine.scrubber(), [*given, *total.unclassified], total)
    cleans = View(engine.reader.roles).cleans_kept
    names: dict[int, str] = {}
    files, not_logs, withheld, taken = [], [], [], {MANIFEST}
    for number, outcome in enumerate(outcomes):
        reading, tally, written = outcome.reading, outcome.tally, outcome.written
        shown = "standard input" if reading.file.location == STANDARD else namer.path(given[number])
        if reading.failure:
            withheld.append(_failure(shown, reading.failure))
        elif written and (outcome.is_log or destination.kind != "folder"):
            name = shown if cleans else given[number]
            if reading.log and reading.file.location == STANDARD:
                name = f"stdin{suffix_for(reading.log)}"
            names[number] = (
                distinct(name, taken) if destination.kind == "folder" else destination.path.name
            )
            files.append(
                WrittenFile(names[number], tally.records, written.size, written.hash.hexdigest())
            )
            withheld += (Problem(shown, line, cause) for line, cause in tally.problems)
        else:
            not_logs.append(Problem(shown, None, reading.not_data or "no record was recognised"))
            withheld += (Problem(shown, line, cause) for line, cause in tally.problems[:1])
            if reading.may_hold_logs:
                withheld.append(not_logs[-1])
    if not any(outcome.written and not outcome.reading.failure for outcome in outcomes):
        causes = "".join(f"\n  {problem}" for problem in [*withheld, *not_logs][:10])
        if destination.kind != "stream" or not total.records:
            raise GovernanceError(f"no logs could be read{causes or ': the folder is empty'}")
    unclassified: Counter[str] = Counter()
    for key, fields in total.unclassified.items():
        unclassified[namer.key(key)] += fields
    report = ExportReport(
        created=iso_time(time.time()),
        policy_hash=engine.reader.policy.hash,
        role=engine.reader.name,
        recipient=request.recipient,
        purpose=request.purpose,
        delete_by=iso_time(request.delete_by) if request.delete_by else None,
        pseudonym_key=engine.keys.pseudonymizer.key_id,
        records=sum(file.records for file in files),
        withheld_records=total.withheld,
        left_out=dict(total.left_out),
        rules=[RuleCount(*rule, fields) for rule, fields in sorted(total.rules.items())],
        findings=dict(sorted(total.findings.items())),
        files=files,
        not_logs=not_logs,
        withheld=withheld,
        unclassified=dict(sorted(unclassified.items())),
    )
    return report, names


def _failure(name: str, failure: BadFile) -> Problem:
    return Problem(name, failure.line, f"{failure}; the file is withheld")


def _register(
    state: State,
    request: ExportRequest,
    destination: Destination,
    report: ExportReport,
    manifest: bytes,
    users: Set[str],
) -> str:
    local = destination.kind != "stream" and not is_remote(request.out)
    details: dict[str, object] = {"records": report.records, "withheld": report.withheld_records}
    if request.person:
        details["reader"] = state.notes.put(request.person)
    remember_exported(state, users, request.recipient)
    return state.exports.add(
        role=report.role,
        recipient=request.recipient,
        purpose=request.purpose,
        output=str(destination.path) if local else request.out,
        delete_by=request.delete_by,
        manifest_hash=hashlib.sha256(manifest).hexdigest(),
        policy_hash=report.policy_hash,
        key_id=report.pseudonym_key,
        subjects=users,
        details=details,
    ).id
