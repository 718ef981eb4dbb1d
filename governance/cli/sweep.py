"""`governance init`, `sweep` and `schedule`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    LEFT_UNDONE,
    ConfigOption,
    JsonOption,
    WorkersOption,
    count,
    parse_moment,
    print_json,
    print_table,
    print_text,
    say,
)
from governance.errors import GovernanceError

if TYPE_CHECKING:
    from governance.retention.report import Share, SweepReport
    from governance.retention.sweep import Explanation

ApplyOption = Annotated[bool, typer.Option("--apply", help="Delete. Without it, only preview.")]

_MOST_PROBLEMS = 30


def init(
    stores: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STORE]...", help="Folders, s3:// URLs, SQLite files or database URLs."
        ),
    ] = None,
    config: ConfigOption = None,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Take over the per-user keys, to keep your pseudonyms.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a config, a policy and a state in the current folder.

    Where a config exists, mark the stores that were added to it. Exits 3 if a line must be
    filled in.
    """
    from governance.config import config_path
    from governance.retention import setup

    done = setup.init(stores or (), adopt=adopt, config=config_path(config))
    if as_json:
        print_json(asdict(done))
    for title, names in (("Wrote", done.written), ("Marked the stores", done.marked)):
        if names:
            say(f"{title}: {', '.join(names)}")
    if done.todo:
        say("\n  ".join(["Fill in these lines before you sweep:", *done.todo]))
    if not done.is_ready:
        raise typer.Exit(LEFT_UNDONE)
    say("Next: `governance sweep` shows what would be deleted, and `--apply` deletes it.")


def sweep(
    apply: ApplyOption = False,
    now: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Sweep as at this time; a future one previews."),
    ] = None,
    explain: Annotated[
        str | None, typer.Option(metavar="TRACE", help="Only say why this trace stays or goes.")
    ] = None,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete the traces that are past their TTL, or preview that.

    Exits 3 if something was kept out of doubt, and 4 if another sweep is running.
    """
    from governance.retention import sweep as sweeps

    moment = parse_moment(now, "--now", ahead=True)
    if explain is not None:
        if apply:
            raise GovernanceError("--explain changes nothing; leave out --apply")
        found = sweeps.explain_trace(explain, config, now=moment, workers=workers)
        if as_json:
            print_json(asdict(found))
        else:
            _print_explanation(found)
        return
    report = sweeps.sweep(config, apply=apply, now=moment, workers=workers)
    if as_json:
        print_json(report.as_dict())
    elif not report.stopped:
        _print_plan(report)
    _summarize(report)
    finish(report.problems, report.notes)


def schedule(
    once: Annotated[
        bool, typer.Option("--once", help="Run one sweep and exit, for cron or Kubernetes.")
    ] = False,
    config: ConfigOption = None,
    workers: WorkersOption = None,
) -> None:
    """Run the configured sweeps until stopped.

    After a change that could delete more, it only previews until `sweep --apply` has run once.
    """
    import logging
    import signal

    from governance.retention.schedule import Scheduler, log

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    scheduler = Scheduler(config, workers)
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: scheduler.stop())
    if not once:
        scheduler.run()
    elif not scheduler.run_once().complete:
        raise typer.Exit(LEFT_UNDONE)


_OUTCOMES = {
    "deleted": "The next sweep deletes this trace",
    "exempt": "This trace stays, exempt",
    "held": "This trace stays, held",
    "live": "This trace stays",
    "undecided": "This trace stays, out of doubt",
    "gone": "This trace is gone",
}


def print_shares(shares: "list[Share]", applied: bool) -> None:
    def fate(share: "Share") -> str:
        return "to delete" if share.fate == "deleted" and not applied else share.fate

    rows = [
        [
            s.store,
            fate(s),
            s.reason,
            f"{s.traces:,}",
            f"{s.records:,}",
            f"{s.bytes:,}" if s.bytes else "-",
        ]
        for s in shares
    ]
    if rows:
        print_table(["store", "fate", "reason", "traces", "records", "bytes"], rows)


def finish(problems: list[str], notes: list[str]) -> None:
    for note in notes:
        say(f"note: {note}")
    for problem in problems[:_MOST_PROBLEMS]:
        say(f"left undone: {problem}")
    if len(problems) > _MOST_PROBLEMS:
        say(f"and {len(problems) - _MOST_PROBLEMS:,} more; --json lists them all")
    if problems:
        raise typer.Exit(LEFT_UNDONE)


def _print_explanation(found: "Explanation") -> None:
    print_text(f"{_OUTCOMES[found.fate]} ({found.reason}): {found.detail or found.reason}.")
    if found.records:
        stores = ", ".join(f"{count(n, 'record')} in {name}" for name, n in found.records.items())
        print_text(f"It has {stores}; the newest is from {found.newest or 'an unknown time'}.")


def _print_plan(report: "SweepReport") -> None:
    print_shares(report.stores, report.applied)
    if report.oldest_exempt:
        print()
        rows = [[one.trace, one.newest, one.reason] for one in report.oldest_exempt]
        print_table(["oldest exempt traces", "newest record", "reason"], rows)


def _summarize(report: "SweepReport") -> None:
    if report.stopped:
        return say("The sweep stopped part way." if report.applied else "Nothing was deleted.")
    others = ", ".join(f"{n:,} {fate}" for fate, n in report.traces.items() if fate != "deleted")
    deleted = count(report.traces["deleted"], "trace")
    cutoff = f"The cut-off is {report.cutoff}." if report.cutoff else "The TTL is not enforced."
    if report.applied:
        return say(
            f"{cutoff} Deleted {deleted}; {others}. The receipt is audit entry {report.receipt}."
        )
    return say(f"{cutoff} Would delete {deleted}; {others}. Add --apply to do so.")
