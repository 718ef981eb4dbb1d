"""`governance subject` and `governance reveal`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    ConfigOption,
    JsonOption,
    PersonOption,
    PolicyOption,
    PurposeOption,
    RoleOption,
    WorkersOption,
    count,
    group,
    print_json,
    print_table,
    print_text,
    say,
)
from governance.cli.sweep import ApplyOption, finish, print_shares

if TYPE_CHECKING:
    from governance.retention.erasure import ErasureReport

app = group("Erase a person, or give them their data.")

UserOption = Annotated[str, typer.Option(metavar="ID", help="The user id, exactly as logged.")]
TenantOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only in this tenant.")]
AllTenantsOption = Annotated[
    bool, typer.Option("--all-tenants", help="The id is the same person in every tenant.")
]
UnsureOption = Annotated[
    bool, typer.Option("--include-unsure", help="What only may be theirs is theirs.")
]


@app.command()
def erase(
    user: UserOption,
    apply: ApplyOption = False,
    tenant: TenantOption = None,
    all_tenants: AllTenantsOption = False,
    include_shared: Annotated[
        bool, typer.Option("--include-shared", help="Also erase traces that name someone else too.")
    ] = False,
    include_unsure: UnsureOption = False,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a person's traces from every store, feedback or not, or preview that.

    Exits 3 if something is kept or deferred. If the id matches nothing, a preview exits 2, and
    --apply files the request, for logs that arrive late, and exits 3.
    """
    from governance.retention.erasure import erase_subject

    report = erase_subject(
        user,
        config,
        apply=apply,
        tenant=tenant,
        all_tenants=all_tenants,
        include_shared=include_shared,
        include_unsure=include_unsure,
        workers=workers,
    )
    if as_json:
        print_json(report.as_dict())
    else:
        print_shares(report.stores, report.applied)
        _print_exports(report)
    work = count(report.traces["deleted"], "trace")
    if report.anonymized:
        work += f", and their name and words from {count(report.anonymized, 'piece')} of feedback"
    if not apply:
        say(f"Would erase {work}. Add --apply to do so.")
    elif report.anonymized or any(share.fate == "deleted" for share in report.stores):
        say(f"Erased {work}. The receipt is audit entry {report.receipt}.")
    else:
        say(f"Nothing was erased. The request is {report.request}.")
    finish(report.problems, report.notes)


def _print_exports(report: "ErasureReport") -> None:
    rows = []
    for export in report.exports:
        status = "deleted by its recipient" if export.deleted else "ask its holder to erase them"
        if export.erased_in:
            status = f"{'erased' if report.applied else 'to erase'} in the store {export.erased_in}"
        rows.append([export.id, export.created, export.recipient, export.role, status])
    if rows:
        print()
        print_table(["past exports that held them", "made", "recipient", "role", "status"], rows)


@app.command()
def export(
    user: UserOption,
    out: Annotated[
        Path | None,
        typer.Option(
            "-o", "--out", metavar="FOLDER", help="For JSON and a page. Default: print JSON."
        ),
    ] = None,
    tenant: TenantOption = None,
    all_tenants: AllTenantsOption = False,
    include_unsure: UnsureOption = False,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a person their conversations, without other people's ids and comments, or secrets."""
    from governance.retention.subject_export import export_subject

    data = export_subject(
        user,
        out,
        config,
        tenant=tenant,
        all_tenants=all_tenants,
        include_unsure=include_unsure,
        workers=workers,
    )
    problems, notes = data.pop("problems"), data.pop("notes")
    if as_json or not out:
        print_json(data)
    where = f" to {out}" if out else "; add -o FOLDER for a readable page too"
    say(f"Exported {count(len(data['conversations']), 'conversation')}{where}.")
    finish(problems, notes)


def reveal(
    token: Annotated[str, typer.Argument(help="A token from `encrypt`, or a user's pseudonym.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why; it is recorded.")],
    role: RoleOption = None,
    person: PersonOption = None,
    purpose: PurposeOption = None,
    policy: PolicyOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decrypt a token, or say whose a pseudonym is. Needs a role with `reveal: true`."""
    from governance.access.reveal import reveal as reveal_value

    value = reveal_value(
        token, reason, role or (), person=person, purpose=purpose, policy=policy, config=config
    )
    if as_json:
        print_json({"value": value})
    else:
        print_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
