"""`governance sanitize`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    LEFT_UNDONE,
    ConfigOption,
    InputsArgument,
    JsonOption,
    PersonOption,
    PolicyOption,
    ProfileOption,
    PurposeOption,
    RoleOption,
    SchedulerOption,
    WorkersOption,
    count,
    parse_moment,
    print_json,
    progress_line,
    say,
)
from governance.errors import GovernanceError

if TYPE_CHECKING:
    from governance.sanitize.report import ExportReport

_MOST_LISTED = 20


def sanitize(
    inputs: InputsArgument,
    out: Annotated[
        str,
        typer.Option(
            "-o", "--out", metavar="OUT", help="A folder, a file, or - for standard output."
        ),
    ] = "-",
    role: RoleOption = None,
    person: PersonOption = None,
    recipient: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who gets it. Each has pseudonyms of their own."),
    ] = None,
    purpose: PurposeOption = None,
    delete_by: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the copy must be gone: a date, or 30d.")
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this agent's traces. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only traces active at or after this time.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Only traces begun by then; a date is included."),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace a file, a changed export, or another reader's."),
    ] = False,
    policy: PolicyOption = None,
    profile: ProfileOption = None,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a copy of logs as one role may see them.

    Exits 3 if a record or a file had to be withheld.
    """
    from governance.access.sanitizer import Sanitizer

    if as_json and out == "-":
        raise GovernanceError(
            "--json needs -o, since the records would share standard output with it"
        )
    sanitizer = Sanitizer(
        policy,
        role or (),
        person=person,
        recipient=recipient,
        purpose=purpose,
        profiles=profile or (),
        config=config,
    )
    for reason in sanitizer.reader.set_aside:
        say(f"partial access: {reason}")
    with progress_line() as progress:
        report = sanitizer.files(
            inputs,
            out,
            agents=agent or (),
            since=parse_moment(since, "--since"),
            until=parse_moment(until, "--until", end_of_day=True),
            delete_by=parse_moment(delete_by, "--delete-by", end_of_day=True, ahead=True),
            overwrite=overwrite,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        print_json(report.as_dict())
    _summarize(report, "standard output" if out == "-" else out)
    if not report.complete:
        raise typer.Exit(LEFT_UNDONE)


def _summarize(report: "ExportReport", out: str) -> None:
    from governance.sanitize.selection import NO_TIME, NOT_SELECTED

    records, files = count(report.records, "record"), count(len(report.files), "file")
    say(f"Wrote {records} in {files} to {out} for {report.role}.")
    by_action: Counter[str] = Counter()
    for rule in report.rules:
        by_action[rule.action] += rule.fields
    _list_counts("Fields", dict(by_action.most_common()))
    _list_counts("Replaced in text", report.findings)
    _list_counts("Records left out", report.left_out)
    if NOT_SELECTED in report.left_out and not report.records:
        say(
            "warning: the export is empty, since no trace matches --agent, --since and --until"
            " as given. An agent's id must match exactly."
        )
    if NO_TIME in report.left_out:
        say("--since and --until take no trace without a time; `governance scan` lists the fields.")
    _list_counts("Unclassified fields", report.unclassified)
    for title, problems in (("Not copied", report.not_logs), ("Withheld", report.withheld)):
        if problems:
            say(f"{title}:")
            for problem in problems[:_MOST_LISTED]:
                say(f"  {problem}")
            if len(problems) > _MOST_LISTED:
                say("  and more, which --json lists")
    if report.withheld_records:
        say(f"{count(report.withheld_records, 'record')} withheld in all.")


def _list_counts(title: str, counts: dict[str, int]) -> None:
    if counts:
        listed = [f"{name[:80]} {number:,}" for name, number in counts.items()]
        more = f" and {len(listed) - 50} more (see --json)" if len(listed) > 50 else ""
        say(f"{title}: {', '.join(listed[:50])}{more}")
