"""`governance keys`: list, rotate, rewrap and destroy."""

import sys
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import ConfigOption, JsonOption, group, print_json, print_table, say
from governance.errors import GovernanceError

if TYPE_CHECKING:
    from governance.state.keyring import Key

app = group("List, rotate, rewrap and destroy keys.")

YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]


class Purpose(StrEnum):
    pseudonym = "pseudonym"
    encryption = "encryption"


@app.command("list")
def list_keys(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """List the keys, without their secrets."""
    from governance.config import find_config, open_state
    from governance.formats.times import iso_time

    keys = open_state(find_config(config)).keys
    current, master = keys.current().values(), keys.wrapped_by()
    rows = [
        {
            "id": key.id,
            "purpose": key.purpose,
            "created": iso_time(key.created),
            "status": _status(key, current),
        }
        for key in keys.list()
    ]
    if as_json:
        print_json({"keys": rows, "master_key": master})
    else:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        say(f"Wrapped by a master key ({master})." if master else "Not wrapped by a master key.")


def _status(key: "Key", current: Collection[str]) -> str:
    if key.destroyed:
        return "destroyed"
    return "current" if key.id in current else "retired"


@app.command()
def rotate(
    purpose: Annotated[Purpose, typer.Argument(help="Which key to replace.")],
    yes: YesOption = False,
    config: ConfigOption = None,
) -> None:
    """Start a new key. Earlier tokens still open; a new pseudonym key breaks joins."""
    from governance.config import find_config, open_state

    keys = open_state(find_config(config)).keys
    if purpose is Purpose.pseudonym:
        _confirm("Everyone gets a new pseudonym. This breaks joins with all earlier exports.", yes)
    key = keys.rotate(purpose.value)
    say(f"The {key.purpose} key is now {key.id}.")


@app.command()
def rewrap(
    from_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The previous master key's file.")
    ] = None,
    from_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable with the previous master key.")
    ] = None,
    from_kms: Annotated[
        str | None, typer.Option(metavar="KEY", help="The previous KMS key's id or ARN.")
    ] = None,
    region: Annotated[str | None, typer.Option(help="The region of --from-kms.")] = None,
    endpoint: Annotated[str | None, typer.Option(help="The endpoint of --from-kms.")] = None,
    config: ConfigOption = None,
) -> None:
    """Wrap the keys with the config's master key, or unwrap them if it names none."""
    from governance.config import require_config
    from governance.state import MasterKey

    given = (from_file, from_env, from_kms, region, endpoint)
    try:
        previous = MasterKey(*given) if any(given) else None
    except ValueError as error:
        raise GovernanceError(f"cannot tell the previous master key: {error}") from None
    keys = require_config(config).open_state().keys
    keys.rewrap(previous)
    if master := keys.wrapped_by():
        say(f"The keys are wrapped by the config's master key ({master}).")
    else:
        say("The config names no master key, so the keys are stored unwrapped.")


@app.command()
def destroy(
    key_id: Annotated[str, typer.Argument(help="A retired key, from `keys list`.")],
    yes: YesOption = False,
    config: ConfigOption = None,
) -> None:
    """Destroy a retired key for good, after saying what becomes unreadable."""
    from governance.config import find_config, open_state

    state = open_state(find_config(config))
    key = state.keys.destroyable(key_id)
    if key.purpose == "encryption":
        loss = f"Every token that starts with enc_v1_{key.id}_ becomes unreadable for ever."
    else:
        exports = [export.id for export in state.exports.all() if export.key_id == key.id]
        loss = (
            f"Pseudonyms made with key {key.id} can never again be traced to a person, and erasure"
            f" can no longer find them. Exports that use it: {', '.join(exports) or 'none'}."
        )
    if not key.destroyed:
        _confirm(loss, yes)
    state.keys.destroy(key.id)
    say(f"Key {key.id} is destroyed. Backups of the state still hold it.")


def _confirm(warning: str, yes: bool) -> None:
    say(warning)
    if yes:
        return
    print("Continue? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise GovernanceError("nothing was changed; answer y, or pass --yes")
