"""`governance exports`: who was given what."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import ConfigOption, JsonOption, group, print_json, print_table, say

if TYPE_CHECKING:
    from governance.state import Export

app = group("The register of sanitized copies.")

_COLUMNS = ["id", "time", "role", "recipient", "purpose", "output", "delete_by", "status"]


@app.command("list")
def list_exports(
    overdue: Annotated[
        bool, typer.Option("--overdue", help="Only copies past their delete-by date.")
    ] = False,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="Only copies that hold this person.")
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List who was given what, and which copies are past their delete-by date."""
    from governance.config import find_config, open_state

    state, now = open_state(find_config(config)), time.time()
    if user is None:
        exports = state.exports.all()
    else:
        exports = state.exports.holding(state.keys.fingerprint("user", user))
    reports = [_report(export, now) for export in exports if export.is_overdue(now) or not overdue]
    if as_json:
        print_json({"exports": reports})
    elif reports:
        print_table(_COLUMNS, [[report[name] for name in _COLUMNS] for report in reports])
    else:
        say("No exports.")


def _report(export: "Export", now: float) -> dict[str, object]:
    from governance.formats.times import iso_time

    status = "deleted" if export.deleted else "overdue" if export.is_overdue(now) else "shared"
    fields = {k: iso_time(v) if isinstance(v, float) else v for k, v in vars(export).items()}
    return {**fields, "status": status}


@app.command("confirm-deleted")
def confirm_deleted(
    export_id: Annotated[str, typer.Argument(help="From `exports list`.")],
    config: ConfigOption = None,
) -> None:
    """Record that the recipient has deleted their copy."""
    from governance.config import find_config, open_state

    export = open_state(find_config(config)).exports.confirm_deleted(export_id)
    say(f"Recorded that {export.id} is deleted.")
