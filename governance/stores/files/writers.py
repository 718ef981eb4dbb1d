"""Tells whether any process has a file open for writing."""

import fcntl
import os
import re
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_QUIET_SECONDS = 24 * 3600
"""Writers on other machines cannot be seen, so a shared file is in use until it is this old."""
_SHARED = re.compile(r"nfs4?|cifs|smb\w*|afs|ceph|lustre|gpfs|beegfs|fuse\.(ceph|gluster|sshfs).*")
_devices: dict[int, bool] = {}
"""Whether each is a file system that other machines may write to."""


@contextmanager
def without_writers(path: Path) -> Iterator[bool]:
    """Whether no one is writing. On Linux, whoever opens the file meanwhile is made to wait."""
    with path.open("rb") as file:  # closing it ends the lease
        status = os.fstat(file.fileno())
        if _is_shared(status.st_dev, path):  # where a lease says nothing of other machines
            yield time.time() - status.st_mtime > _QUIET_SECONDS and not _seen_writing(path)
        elif (leased := _lease(file.fileno())) is not None:
            yield leased
        else:
            yield not _seen_writing(path)


def has_writers(path: Path) -> bool:
    with suppress(FileNotFoundError), without_writers(path) as quiet:
        return not quiet
    return False


def _is_shared(device: int, path: Path) -> bool:
    if device not in _devices:
        import psutil

        real = path.resolve()
        above = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
        nearest = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
        _devices[device] = bool(nearest and _SHARED.fullmatch(nearest.fstype))
    return _devices[device]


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
