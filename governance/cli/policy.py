"""`governance policy`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import ConfigOption, JsonOption, group, print_json, print_text
from governance.errors import GovernanceError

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
