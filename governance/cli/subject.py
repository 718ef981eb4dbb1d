"""`governance subject` and `governance reveal`."""

import json
from pathlib import Path
from typing import Annotated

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

app = group("Erase a person, or give them their data.")

UserOption = Annotated[str, typer.Option(metavar="ID", help="The user id, exactly as logged.")]
TenantOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only in this tenant.")]
AllTenantsOption = Annotated[
    bool, typer.Option("--all-tenants", help="The id is the same person in every tenant.")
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
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a person's traces from every store, feedback or not, or preview that.

    Exits 2 if the id matches nothing, and 3 if a legal hold defers some of it.
    """
    from governance.retention.erasure import erase_subject

    report = erase_subject(
        user,
        config,
        apply=apply,
        tenant=tenant,
        all_tenants=all_tenants,
        include_shared=include_shared,
        workers=workers,
    )
    if as_json:
        print_json(report.as_dict())
    else:
        print_shares(report.stores, report.applied)
        if report.exports:
            print()
            print_table(
                ["past exports that held them", "made", "recipient", "role", "deleted"],
                [
                    [e.id, e.created, e.recipient, e.role, "yes" if e.deleted else "no"]
                    for e in report.exports
                ],
            )
    work = count(report.traces["deleted"], "trace")
    if report.anonymized:
        work += f", and their name and words from {count(report.anonymized, 'piece')} of feedback"
    if apply:
        say(f"Erased {work}. The receipt is audit entry {report.receipt}.")
    else:
        say(f"Would erase {work}. Add --apply to do so.")
    finish(report.problems)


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
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a person their conversations, without other people's ids or your secrets."""
    from governance.retention.subject_export import export_subject

    data = export_subject(
        user, out, config, tenant=tenant, all_tenants=all_tenants, workers=workers
    )
    problems = data.pop("problems")
    if as_json or not out:
        print_json(data)
    where = f" to {out}" if out else "; add -o FOLDER for a readable page too"
    say(f"Exported {count(len(data['conversations']), 'conversation')}{where}.")
    finish(problems)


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
