"""Options and printing that all commands share."""

import json
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from governance.errors import GovernanceError

LEFT_UNDONE = 3

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="Default: GOVERNANCE_CONFIG or ./governance.yaml."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
InputsArgument = Annotated[
    list[str],
    typer.Argument(metavar="INPUT...", help="Files, folders, s3:// URLs, or - for standard input."),
]
PolicyOption = Annotated[
    Path | None,
    typer.Option("--policy", metavar="FILE", help="A policy file, or a shipped policy's name."),
]
ProfileOption = Annotated[
    list[Path] | None,
    typer.Option("--profile", metavar="FILE", help="A format profile of your own. Repeatable."),
]
RoleOption = Annotated[
    list[str] | None, typer.Option("--role", metavar="ROLE", help="The reader's role. Repeatable.")
]
PersonOption = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="A person or group from the config.")
]
PurposeOption = Annotated[
    str | None, typer.Option("--purpose", metavar="TEXT", help="Why; it is recorded.")
]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", metavar="N", min=1, help="Default: all cores.")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]

# Control characters, and those that reorder the text round them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would keep the last of `--user a --user b`, and drop the first unsaid."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and times > 1:
                ctx.fail(f"{option.opts[-1]} takes one value, but is given {times} times.")
        return super().parse_args(ctx, args)


class _Group(typer.Typer):
    def command(self, name: str | None = None, **settings: Any) -> Any:
        return super().command(name, cls=_Command, **settings)


def group(help: str) -> typer.Typer:
    """A group of commands, without Rich: it is slow to load, and its tracebacks print locals."""
    return _Group(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def printable(text: object) -> str:
    """Text that a terminal will show and not obey."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: str) -> None:
    """Progress and summaries go to standard error, so that standard output holds only data."""
    print(printable(message), file=sys.stderr)


def print_text(text: str) -> None:
    print(printable(text))


def print_json(report: object) -> None:
    print(json.dumps(report, indent=2, default=str))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that are never cut short, since ids get copied from them."""
    from rich.cells import cell_len

    table = [[_cell(value) for value in row] for row in (headers, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def _cell(value: object) -> str:
    return "" if value is None else printable(value).replace("\n", "\\n").replace("\t", "\\t")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def parse_time(
    text: str, option: str = "a time", *, end_of_day: bool = False, ahead: bool = False
) -> float:
    """Epoch seconds from ISO 8601, in UTC unless it names a zone, or from a time ago such as 7d."""
    from governance.formats.times import read_time
    from governance.policy.durations import parse_duration

    if re.fullmatch(r"\d+ ?[a-z]+", text):
        try:
            duration = parse_duration(text)
        except ValueError as error:
            raise GovernanceError(f"{option}: {error}") from None
        return duration.after(time.time()) if ahead else duration.before(time.time())
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    seconds = read_time(f"{text}T00:00" if is_date and not end_of_day else text)
    if seconds is None:
        raise GovernanceError(f"{option}: write it like 2027-01-31, 2027-01-31T09:00Z or 7d")
    return seconds


def parse_moment(
    text: str | None, option: str, *, end_of_day: bool = False, ahead: bool = False
) -> datetime | None:
    if text is None:
        return None
    return datetime.fromtimestamp(parse_time(text, option, end_of_day=end_of_day, ahead=ahead), UTC)


@contextmanager
def progress_line() -> Iterator[Callable[[str, int], None]]:
    """Tells how far a long run has come: in place on a terminal, now and then in a log."""
    terminal = sys.stderr.isatty()
    interval = 0.5 if terminal else 5
    done: dict[str, int] = {}
    started = shown = time.monotonic()

    def advance(phase: str, size: int) -> None:
        nonlocal shown
        done[phase] = done.get(phase, 0) + size
        if (now := time.monotonic()) - shown >= interval:
            shown = now
            line = f"{phase}: {done[phase] / 1e6:,.0f} MB after {now - started:.0f} s"
            print(
                f"\r{line}\x1b[K" if terminal else line,
                end="" if terminal else "\n",
                file=sys.stderr,
            )

    try:
        yield advance
    finally:
        if terminal and shown > started:
            print("\r\x1b[K", end="", file=sys.stderr)
