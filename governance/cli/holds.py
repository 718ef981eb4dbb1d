"""`governance hold`: legal holds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    ConfigOption,
    JsonOption,
    group,
    parse_moment,
    print_json,
    print_table,
    say,
)
from governance.errors import GovernanceError

if TYPE_CHECKING:
    from governance.state import Hold

app = group("Legal holds, which stop every deletion.")

CheckOption = Annotated[
    bool, typer.Option(help="Afterwards read the stores, and warn if the id matches no trace.")
]


@app.command()
def add(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, such as a case number.")],
    user: Annotated[str | None, typer.Option(metavar="ID", help="This person's traces.")] = None,
    trace: Annotated[str | None, typer.Option(metavar="ID", help="This trace.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="This session.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="From this time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Up to this time.")] = None,
    check: CheckOption = True,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep the traces that meet all the given criteria. Prints the hold's id."""
    from governance.retention.signals import place_hold

    hold = place_hold(
        reason,
        user=user,
        trace=trace,
        session=session,
        since=parse_moment(since, "--since"),
        until=parse_moment(until, "--until", end_of_day=True),
        config=config,
    )
    if as_json:
        print_json(_report(hold))
    else:
        print(hold.id, flush=True)
    if check and (user or trace or session):
        from governance.retention.lookup import holds_a_trace

        warn_unless(lambda: holds_a_trace(hold, config))


def warn_unless(matches: Callable[[], bool]) -> None:
    """It is no error, since a trace may reach its store later than its feedback or hold."""
    try:
        if not matches():
            say("warning: no stored trace has this id, so it keeps nothing yet; is it spelt right?")
    except GovernanceError as error:
        say(f"warning: the id could not be checked: {error}")


@app.command()
def release(
    hold_id: Annotated[str, typer.Argument(help="From `hold list`.")], config: ConfigOption = None
) -> None:
    """End a hold."""
    from governance.config import require_config

    hold = require_config(config).open_state().holds.release(hold_id)
    say(
        f"Released {hold.id}. The next sweep may delete what it kept, and finish deferred erasures."
    )


@app.command("list")
def list_holds(
    include_released: Annotated[bool, typer.Option("--all", help="Released holds too.")] = False,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="Only holds that name this person.")
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the holds. Ids appear as fingerprints, which is how they are stored."""
    from governance.config import require_config

    state = require_config(config).open_state()
    holds = state.holds.all() if include_released else state.holds.active()
    if user is not None:
        holds = [hold for hold in holds if hold.user == state.keys.fingerprint("user", user)]
    reports = [_report(hold) for hold in holds]
    if as_json:
        print_json({"holds": reports})
    elif reports:
        rows = [[r["id"], r["added"], r["released"], _covers(r), r["reason"]] for r in reports]
        print_table(["id", "added", "released", "covers", "reason"], rows)
    else:
        say("No holds.")


def _report(hold: "Hold") -> dict[str, str | None]:
    from governance.formats.times import iso_time

    return {k: iso_time(v) if isinstance(v, float) else v for k, v in vars(hold).items()}


def _covers(report: dict[str, str | None]) -> str:
    ids = [f"{name} #{id[:8]}" for name in ("user", "trace", "session") if (id := report[name])]
    period = [f"{name} {report[name]}" for name in ("since", "until") if report[name]]
    return ", ".join(ids + period)
