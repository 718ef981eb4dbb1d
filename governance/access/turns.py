"""An engine keeps the state of the record at hand, so its callers must take turns."""

import os
import threading
from contextlib import ExitStack
from weakref import WeakSet

from governance.errors import GovernanceError

_thread = threading.local()
_all: "WeakSet[Turns]" = WeakSet()
_all_lock = threading.RLock()


class Turns:
    """A lock that no thread can take twice, and that no forked process finds taken."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        with _all_lock:
            _all.add(self)

    def __enter__(self) -> None:
        if getattr(_thread, "has_a_turn", False):
            raise GovernanceError("a sanitizer was called from within a sanitizer")
        self.lock.acquire()
        _thread.has_a_turn = True

    def __exit__(self, *error: object) -> None:
        _thread.has_a_turn = False
        self.lock.release()


def _before_fork() -> None:
    """A server may fork its workers while a thread exports spans."""
    _thread.held = held = ExitStack()
    held.enter_context(_all_lock)
    for turns in _all:
        held.enter_context(turns.lock)


def _after_fork() -> None:
    _thread.held.close()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
