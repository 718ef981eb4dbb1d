"""`governance policy`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import (
    ConfigOption,
    JsonOption,
    count,
    group,
    print_json,
    print_text,
    say,
)
from governance.errors import CheckFailed, GovernanceError

app = group("Check, test and describe policies.")

FileArgument = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="Default: the config's, or the shipped one.")
]


@app.command()
def check(
    file: FileArgument = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """Validate a policy. Each error gives file:line:column, the cause and a suggestion."""
    from governance.policy import load_policy

    try:
        if file:
            policy = load_policy(file)
        else:
            from governance.workspace import Workspace

            policy = Workspace.find(config).policy
    except GovernanceError as error:
        if as_json:
            print_json({"valid": False, "errors": str(error).splitlines()})
        raise
    ttl = str(policy.retention.ttl) if policy.retention else None
    if as_json:
        print_json({"valid": True, "hash": policy.hash, "roles": list(policy.roles), "ttl": ttl})
    else:
        roles = ", ".join(policy.roles) or "none"
        print_text(f"{policy.source.name} is valid. Roles: {roles}. TTL: {ttl or 'none'}.")


@app.command()
def test(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="Test files, folders of them, or policies. Default: the config's policy.",
        ),
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a policy's cases, which NAME.test.yaml holds beside NAME.yaml. Exits 1 if one fails."""
    from governance.access.cases import run_policy_tests
    from governance.workspace import Workspace

    workspace = Workspace.find(config) if config or not files else None
    profiles = workspace.profiles if workspace else ()
    given = files or ([Path(workspace.policy.source.name)] if workspace else [])
    results = [result for file in given for result in run_policy_tests(file, profiles)]
    failed = [result for result in results if result.failures]
    if as_json:
        cases = [vars(result) for result in results]
        print_json({"passed": len(results) - len(failed), "failed": len(failed), "cases": cases})
    else:
        for result in failed:
            print_text("\n  ".join([f"{result.location} {result.name}", *result.failures]))
    if failed:
        raise CheckFailed(f"{len(failed)} of {count(len(results), 'case')} failed")
    say(f"{count(len(results), 'case')} passed.")


@app.command()
def schema(
    tests: Annotated[bool, typer.Option("--tests", help="For test files instead.")] = False,
) -> None:
    """Print the JSON Schema of policies, with which an editor completes and checks them."""
    from governance.access.case_model import CaseFile
    from governance.policy.model import PolicySpec
    from governance.policy.schema import json_schema

    print_json(json_schema(CaseFile if tests else PolicySpec))
