"""`governance audit`: read and check the signed log."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import ConfigOption, JsonOption, group, print_json, print_table, say
from governance.errors import CheckFailed, GovernanceError

if TYPE_CHECKING:
    from governance.state import State

app = group("Read and check the signed audit log.")


@app.command("list")
def list_entries(
    event: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this event, such as sweep or export.")
    ] = None,
    trace: Annotated[
        str | None, typer.Option(metavar="ID", help="Say when and why this trace was deleted.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only the newest entries.")
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what was done, oldest first. Exits 1 if the log does not verify."""
    from governance.config import find_config, open_state
    from governance.formats.times import iso_time
    from governance.state.notes import with_notes

    state = open_state(find_config(config))
    if trace is None:
        entries = [vars(entry) for entry in state.audit.entries(event)]
    else:
        entries = [
            {**vars(deletion.receipt), "reason": deletion.reason}
            for deletion in state.audit.deletions(trace)
            if event in (None, deletion.receipt.event)
        ]
    notes = _readable_notes(state)
    entries = [
        {**entry, "time": iso_time(entry["time"]), "data": with_notes(entry["data"], notes)}
        for entry in entries[-last if last else 0 :]
    ]
    if as_json:
        print_json({"entries": entries})
    elif entries:
        columns = ["number", "time", "event", *([] if trace is None else ["reason"])]
        rows = [[*(entry[name] for name in columns), _details(entry["data"])] for entry in entries]
        print_table([*columns, "details"], rows)
    else:
        say("No entry matches." if trace is None else "No receipt lists this trace as deleted.")
    state.audit.checkpoint()  # raises if what was just shown cannot be trusted


def _readable_notes(state: "State") -> dict[str, str]:
    from governance.state.master_key import KeyUnavailable

    try:
        return state.notes.all()
    except KeyUnavailable as error:
        say(f"Notes are not shown: {error}")
        return {}


def _details(data: dict[str, object]) -> str:
    from governance.formats.times import iso_time

    def shown(name: str, value: object) -> str:
        if name in ("at", "cutoff", "delete_by", "since", "until") and isinstance(value, float):
            return iso_time(value)
        if name.endswith("_hash") and isinstance(value, str):
            return value[:12]
        return json.dumps(value, ensure_ascii=False)

    return " ".join(f"{k}={shown(k, value)}" for k, value in data.items() if value is not None)


@app.command()
def verify(
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The log must reach this checkpoint.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this copy, without a state.")
    ] = None,
    public_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Trust this key, not the state's.")
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the chain and its signatures. Exits 1 and names the first bad entry."""
    from governance.config import find_config, open_state
    from governance.state import Checkpoint, chain

    expected = Checkpoint.from_json(_read(checkpoint)) if checkpoint else None
    key = _read(public_key) if public_key else None
    try:
        if log is None:
            audit = open_state(find_config(config)).audit
            log, verified = audit.path, audit.verify(expected, key)
        elif key is None:
            raise GovernanceError("--log needs --public-key")
        else:
            verified = chain.verify(log, key, expected)
    except CheckFailed as failure:
        if as_json:
            print_json({"valid": False, "problem": str(failure)})
        raise
    reached = verified.checkpoint
    if as_json:
        print_json({"valid": True, "checkpoint": vars(reached), "torn_bytes": verified.torn_bytes})
        return
    say(f"{log} is intact up to its last entry, number {reached.count:,}.")
    if verified.torn_bytes:
        say("It ends with an unfinished write, which the next entry will replace.")
    if expected is None:
        say("Only --checkpoint can show whether entries were cut from its end.")


def _read(path: Path) -> bytes:
    from governance.state.files import explained

    with explained(f"read {path}", GovernanceError):
        return path.read_bytes()


@app.command()
def checkpoint(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Print how far the log reaches, as JSON. Keep it elsewhere, for `verify --checkpoint`."""
    from governance.config import find_config, open_state

    print(open_state(find_config(config)).audit.checkpoint().to_json())


@app.command("public-key")
def public_key(config: ConfigOption = None) -> None:
    """Print the key that an auditor needs in order to verify the log."""
    from governance.config import find_config, open_state

    print(open_state(find_config(config)).audit.public_key(), end="")
