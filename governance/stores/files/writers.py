"""Tells whether any process on this machine has a file open for writing."""

import fcntl
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def without_writers(path: Path) -> Iterator[bool]:
    """Whether no one is writing. On Linux, whoever opens the file meanwhile is made to wait."""
    with path.open("rb") as file:  # closing it ends the lease
        leased = _lease(file.fileno())
        yield not _seen_writing(path) if leased is None else leased


def has_writers(path: Path) -> bool:
    with suppress(FileNotFoundError), without_writers(path) as quiet:
        return not quiet
    return False


def _lease(descriptor: int) -> bool | None:
    """The kernel grants a read lease only on a file with no writer. None if it cannot say."""
    if sys.platform != "linux":
        return None
    try:
        # A new writer is announced by a signal, and the default one would kill us.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _seen_writing(path: Path) -> bool:
    import psutil

    target = os.path.realpath(path)
    for process in psutil.process_iter(["open_files"]):
        for file in process.info["open_files"] or ():
            # Where the mode is not reported, every other process counts as a writer.
            mode = getattr(file, "mode", "r" if process.pid == os.getpid() else "w")
            if file.path == target and mode != "r":
                return True
    return False
