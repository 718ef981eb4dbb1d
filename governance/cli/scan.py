"""`governance scan`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    LEFT_UNDONE,
    ConfigOption,
    InputsArgument,
    JsonOption,
    PolicyOption,
    ProfileOption,
    SchedulerOption,
    WorkersOption,
    count,
    print_json,
    print_table,
    print_text,
    progress_line,
    say,
)
from governance.errors import CheckFailed, GovernanceError

if TYPE_CHECKING:
    from governance.scan.draft import Draft
    from governance.scan.report import ScanReport

_MOST_LISTED = 20


def scan(
    inputs: InputsArgument,
    fail_on_findings: Annotated[
        bool, typer.Option("--fail-on-findings", help="Exit 1 if anything is found.")
    ] = False,
    draft_profile: Annotated[
        bool, typer.Option("--draft-profile", help="Print a profile for an unknown format instead.")
    ] = False,
    policy: PolicyOption = None,
    profile: ProfileOption = None,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report which fields exist, their class, and what is found in them.

    No value is printed. Exits 3 if something could not be read.
    """
    from governance.scan.run import draft_profile_for, scan_files

    if draft_profile:
        if fail_on_findings:
            raise GovernanceError("give either --draft-profile or --fail-on-findings")
        _print_draft(draft_profile_for(inputs, profiles=profile or (), config=config), as_json)
        return
    with progress_line() as progress:
        report = scan_files(
            inputs,
            policy,
            profiles=profile or (),
            config=config,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        print_json(report.as_dict())
    else:
        _print_fields(report)
    _summarize(report)
    if fail_on_findings and report.findings:
        raise typer.Exit(CheckFailed.exit_code)
    # A check must not pass on what it did not look into.
    if not report.complete or (fail_on_findings and (report.not_logs or report.media)):
        raise typer.Exit(LEFT_UNDONE)


def _print_draft(draft: "Draft", as_json: bool) -> None:
    if as_json:
        print_json({"yaml": draft.yaml, "todo": draft.todo})
    else:
        print_text(draft.yaml.rstrip())
    for question in draft.todo:
        say(f"FILL IN: {question}")
    say("Save this draft and review it, then name it with --profile.")


def _print_fields(report: "ScanReport") -> None:
    for number, (record, fields) in enumerate(groupby(report.fields, lambda one: one.record)):
        total = f": {count(report.records[record], 'record')}" if record in report.records else ""
        if number:
            print()
        print_text(record + total)
        print_table(
            ("  FIELD", "CLASS", "VALUES", "FOUND"),
            ((f"  {f.path}", f.field_class, f"{f.count:,}", _counts(f.findings)) for f in fields),
        )


def _summarize(report: "ScanReport") -> None:
    records, files = count(sum(report.records.values()), "record"), count(report.files, "file")
    say(f"Scanned {records} in {files}. Found: {_counts(report.findings) or 'nothing'}.")
    if unknown := report.records.get("unknown.record"):
        say(f"No profile recognises {count(unknown, 'record')}; --draft-profile writes one.")
    if report.media:
        say(f"Not looked into: {count(report.media, 'value')} of the class media.")
    for title, problems in (("Not logs", report.not_logs), ("Not read", report.unread)):
        if problems:
            say(f"{title}:")
            for problem in problems[:_MOST_LISTED]:
                say(f"  {problem}")
            if len(problems) > _MOST_LISTED:
                say("  and more (see --json)")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items())
