"""Worker processes on this machine, each with its own copy of a job."""

import mmap
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context, parent_process
from typing import Any, NamedTuple

from governance.errors import GovernanceError

_SLOT_BYTES = 8 * 2**20
_FORKS = sys.platform == "linux"


class _Parcel(NamedTuple):
    """A pickle, or else the length of one that lies in a slot."""

    slot: int | None
    content: bytes | int


class Processes:
    """Blocks travel through memory that is shared with the workers, and never touches a disk.

    A pipe moves them in small pieces, which costs as much as parsing them.
    """

    def __init__(self, job: object, count: int, most_pending: int) -> None:
        bytes(2 * _SLOT_BYTES)  # once glibc has freed this much, it keeps its heap between blocks
        self._slots = [mmap.mmap(-1, _SLOT_BYTES) for _ in range(most_pending * _FORKS)]
        self._free = list(range(len(self._slots)))
        context = get_context("fork" if _FORKS else "spawn")
        self._pool = ProcessPoolExecutor(count, context, _adopt, (job, self._slots))

    def submit(self, call: tuple[Any, ...]) -> "_Pending":
        slot = self._free.pop() if self._free else None
        try:
            return _Pending(self, self._pool.submit(_work, _pack(call, slot, self._slots)))
        except BrokenExecutor:
            raise _died() from None

    def collect(self, future: Future[_Parcel]) -> Any:
        try:
            parcel = future.result()
        except BrokenExecutor:
            raise _died() from None
        result = _unpack(parcel, self._slots)
        if parcel.slot is not None:
            self._free.append(parcel.slot)
        return result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class _Pending(NamedTuple):
    processes: Processes
    future: Future[_Parcel]

    def result(self) -> Any:
        return self.processes.collect(self.future)


def _died() -> GovernanceError:
    return GovernanceError("a worker died, perhaps out of memory; try fewer --workers")


def _pack(value: object, slot: int | None, slots: list[mmap.mmap]) -> _Parcel:
    if slot is not None:
        with suppress(ValueError):  # it does not fit
            slots[slot].seek(0)
            pickle.dump(value, slots[slot])
            return _Parcel(slot, slots[slot].tell())
    return _Parcel(slot, pickle.dumps(value))


def _unpack(parcel: _Parcel, slots: list[mmap.mmap]) -> Any:
    slot, content = parcel
    if isinstance(content, bytes):
        return pickle.loads(content)
    return pickle.loads(memoryview(slots[slot or 0])[:content])


# In a worker
_job: object = None
_slots: list[mmap.mmap] = []


def _adopt(job: object, slots: list[mmap.mmap]) -> None:
    global _job, _slots
    _job, _slots = job, slots
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """An orphan would keep the parent's locks, which it has inherited."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(parcel: _Parcel) -> _Parcel:
    method, *arguments = _unpack(parcel, _slots)
    return _pack(getattr(_job, method)(*arguments), parcel.slot, _slots)
