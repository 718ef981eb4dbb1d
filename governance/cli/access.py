"""`governance access`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    LEFT_UNDONE,
    ConfigOption,
    JsonOption,
    PersonOption,
    PolicyOption,
    ProfileOption,
    RoleOption,
    WorkersOption,
    count,
    group,
    print_json,
    print_table,
    print_text,
    printable,
    say,
)
from governance.errors import CheckFailed, GovernanceError

if TYPE_CHECKING:
    from governance.access.matrix import Matrix

app = group("Who may see which fields.")

LogsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[INPUT...]", help="Logs whose paths to report on.")
]


@app.command()
def matrix(
    inputs: LogsArgument = None,
    role: Annotated[
        list[str] | None,
        typer.Option("--role", metavar="ROLE", help="Only this role; A+B is both. Repeatable."),
    ] = None,
    person: Annotated[
        list[str] | None,
        typer.Option("--as", metavar="NAME", help="Only this person or group. Repeatable."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write CSV; - is standard output.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page to filter and print.")
    ] = None,
    policy: PolicyOption = None,
    profile: ProfileOption = None,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """What each role and person sees of each class of field, and of each path in some logs.

    Exits 3 if a record or a file could not be read.
    """
    from governance.access.matrix import access_matrix
    from governance.access.matrix_files import to_csv, to_html
    from governance.workspace import Workspace

    if [str(csv), str(html)].count("-") + as_json > 1:
        raise GovernanceError("only one report can go to standard output")
    workspace = Workspace.find(config, policy, profile or ())
    report = access_matrix(
        workspace, inputs or (), roles=role or (), people=person or (), workers=workers
    )
    if csv:
        _write(csv, to_csv(report))
    if html:
        _write(html, to_html(report))
    if as_json:
        print_json(report.as_dict())
    elif not csv and not html:
        _print_matrix(report)
    if report.unread:
        say(f"Not read, and withheld from exports: {count(report.unread, 'record')} or files.")
        raise typer.Exit(LEFT_UNDONE)


def _write(file: Path, text: str) -> None:
    text = printable(text)
    if str(file) == "-":
        print(text, end="")
        return
    try:
        if _holds_something_else(file):
            raise GovernanceError(f"{file} is there already, and is not a matrix; name a new file")
        file.write_text(text, "utf-8")
    except OSError as error:
        raise GovernanceError(f"cannot write {file}: {error.strerror}") from None
    say(f"Wrote {file}.")


def _holds_something_else(file: Path) -> bool:
    """As when `--csv` is taken for a switch, and the logs follow it."""
    if not file.is_file() or not file.stat().st_size:
        return False
    with file.open("rb") as stream:
        return not stream.read(100).startswith((b"format,path,class,", b"<!doctype html>"))


def _print_matrix(report: "Matrix") -> None:
    from governance.access.matrix_files import in_words

    names = [column.name for column in report.columns]
    by_class = [[row.field_class, *map(in_words, row.cells)] for row in report.classes]
    permissions = [
        [name.lower(), *(column.permissions[name] for column in report.columns)]
        for name in report.columns[0].permissions
    ]
    print_table(["CLASS", *names], [*by_class, [""] * (len(names) + 1), *permissions])
    if report.path_rules:
        print()
        rules = ([r.subject, r.role, r.action, r.location] for r in report.path_rules)
        print_table(["EXCEPT AT PATH", "ROLE", "ACTION", "RULE"], rules)
    for format, rows in groupby(report.paths, key=lambda row: row.format):
        print()
        print_table(
            [f"PATH ({format})", "CLASS", "VALUES", *names],
            (
                [row.path, _marked(row.field_class), f"{row.count:,}", *map(in_words, row.cells)]
                for row in rows
            ),
        )
    retention = report.policy.spec.retention_in_words()
    print_text("\nRetention. " + "; ".join(f"{name}: {value}" for name, value in retention.items()))


def _marked(field_class: str) -> str:
    return "unclassified (!)" if field_class == "unclassified" else field_class


@app.command()
def explain(
    field: Annotated[
        str, typer.Argument(metavar="FIELD", help="A class such as prompt, or a path in a record.")
    ],
    inputs: LogsArgument = None,
    role: RoleOption = None,
    person: PersonOption = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read FIELD as a path of this log format.")
    ] = None,
    policy: PolicyOption = None,
    profile: ProfileOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the rule that decides a field for a reader, and the rules that it overrode."""
    from governance.access.explain import explain
    from governance.workspace import Workspace

    workspace = Workspace.find(config, policy, profile or ())
    report = explain(workspace, field, inputs or (), roles=role or (), person=person, format=format)
    if as_json:
        print_json(report.as_dict())
        return
    permissions = "; ".join(
        f"{name.lower()}: {value}" for name, value in report.permissions.items()
    )
    print_text(f"{report.reader} ({permissions})")
    for answer in report.answers:
        where = f" in {', '.join(answer.formats)}" if answer.formats else ""
        often = f", {count(answer.count, 'value')}" if answer.count else ""
        about = f" ({answer.field_class}{where}{often})" if answer.formats else ""
        print_text(f"\n{answer.field}{about}: {answer.outcome.label}")
        print_text(f"  decided by {answer.outcome.rule.cited}")
        for rule in answer.outcome.overridden:
            print_text(f"  overrode   {rule.cited}, which says {rule.action}")
    if report.exceptions:
        print_text("\nWhere one of these paths matches, it decides instead:")
        for rule in report.exceptions:
            print_text(f"  {rule.cited}: {rule.action}")
    if not inputs and any(answer.formats for answer in report.answers):
        say("A record's other values can change a path's class. Give logs for the exact answer.")


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A policy, or a config.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The same, as changed.")],
    as_json: JsonOption = False,
) -> None:
    """List what each role gains and loses.

    Exits 1 if anyone may see or do more, or if a sweep may delete more.
    """
    from governance.access.diff import access_diff

    report = access_diff(old, new)
    if as_json:
        print_json(report.as_dict())
    else:
        for who, changes in groupby(report.changes, key=lambda change: change.who):
            print_text(who)
            for one in changes:
                rule = f"  [{one.rule}]" if one.rule else ""
                print_text(f"  {one.effect:7} {one.what}: {one.before} -> {one.after}{rule}")
    failures = []
    if report.widens:
        gaining = dict.fromkeys(one.who for one in report.changes if one.effect == "gains")
        failures.append(f"access widens for {', '.join(gaining)}")
    if report.deletes_more:
        failures.append("a sweep may delete more")
    if failures:
        raise CheckFailed("; ".join(failures))
    say("No one's access widens." if report.changes else "No change in access or retention.")
