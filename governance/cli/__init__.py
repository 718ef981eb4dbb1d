"""The command line. Each command parses, calls the library and prints.

Commands import the library inside their bodies, so that `--help` starts at once.
"""

import atexit
import gc
import os
import sys
import traceback
from typing import Annotated

import typer

from governance.cli import (
    access,
    audit,
    detect,
    exports,
    feedback,
    holds,
    keys,
    policy,
    sanitize,
    scan,
    show,
    subject,
    sweep,
)
from governance.cli.common import group, say
from governance.errors import GovernanceError
from governance.workers import RARELY

app = group(
    """Privacy and retention for LLM and agent trace logs.

    Exit codes: 0 done; 1 a check failed; 2 bad usage, policy, config or input, and nothing was
    changed; 3 finished with something withheld or left undone; 4 store busy.
    """
)
app.command()(sweep.init)
app.command()(sanitize.sanitize)
app.command()(detect.detect)
app.command()(scan.scan)
app.command()(show.show)
app.command()(sweep.sweep)
app.command()(sweep.schedule)
app.command()(subject.reveal)
app.add_typer(subject.app, name="subject")
app.add_typer(feedback.feedback_app, name="feedback")
app.add_typer(feedback.memory_app, name="memory")
app.add_typer(holds.app, name="hold")
app.add_typer(access.app, name="access")
app.add_typer(policy.app, name="policy")
app.add_typer(exports.app, name="exports")
app.add_typer(audit.app, name="audit")
app.add_typer(keys.app, name="keys")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"governance {version('governance')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(RARELY)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads would spin a while
    atexit.register(gc.freeze)  # a last search for cycles in all that a run has read takes long
    try:
        app(prog_name="governance")
    except GovernanceError as error:
        say(f"error: {error}")
        sys.exit(error.exit_code)
    except Exception as error:
        # Neither the message nor the locals are shown: both may hold prompts or keys.
        traceback.print_tb(error.__traceback__)
        say(f"error: an unexpected {type(error).__name__}; please report it with the lines above")
        if os.environ.get("GOVERNANCE_DEBUG"):
            raise
        sys.exit(2)
