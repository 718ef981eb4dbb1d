"""Locks between threads and processes. The kernel releases them when their holder dies."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from governance.errors import Busy
from governance.state.files import explained, owner_only

_PATIENCE = 0.25
"""Seconds that a sweep stands back for waiting writers, before it queues like one of them."""

_descriptors: set[int] = set()
_gates_held: set[tuple[Path, int]] = set()


def _drop_inherited_locks() -> None:
    """A forked worker must not keep a lock alive after its parent is killed."""
    while _descriptors:
        os.close(_descriptors.pop())
    _gates_held.clear()


os.register_at_fork(after_in_child=_drop_inherited_locks)


@contextmanager
def locked(path: Path, *, shared: bool = False, busy: str | None = None) -> Iterator[None]:
    """Hold a lock on `path`. Wait for it, or raise `Busy` at once if `busy` gives a message."""
    with explained(f"open {path}"):
        descriptor = owner_only(path, os.O_RDWR | os.O_CREAT)
    _descriptors.add(descriptor)
    mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (fcntl.LOCK_NB if busy else 0)
    try:
        try:
            fcntl.flock(descriptor, mode)
        except BlockingIOError:
            raise Busy(busy) from None
        yield
    finally:
        if descriptor in _descriptors:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            _descriptors.discard(descriptor)
            os.close(descriptor)


class Gate:
    """Keeps new feedback, memory and holds apart from a sweep's irreversible steps.

    A sweep that releases a plain lock and takes it again at once nearly always wins it back.
    So writers announce themselves on a second lock, and the sweep lets them through first.
    """

    def __init__(self, folder: Path) -> None:
        self._gate = folder / "gate.lock"
        self._queue = folder / "queue.lock"

    @contextmanager
    def enter(self, *, writer: bool) -> Iterator[None]:
        """A thread that is already inside may enter again."""
        holder = (self._gate, threading.get_ident())
        if holder in _gates_held:
            yield
            return
        with ExitStack() as inside:
            if writer:
                with locked(self._queue, shared=True):
                    inside.enter_context(locked(self._gate))
            else:
                self._let_writers_pass()
                inside.enter_context(locked(self._gate))
            _gates_held.add(holder)
            inside.callback(_gates_held.discard, holder)
            yield

    def _let_writers_pass(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(Busy), locked(self._queue, busy="writers are waiting"):
                return
            time.sleep(0.001)
