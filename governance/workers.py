"""Runs a job's methods on blocks, in order: here, on all cores or on a Dask cluster."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self, TypeVar

from governance.errors import GovernanceError
from governance.extras import require

T = TypeVar("T")
Call = tuple[Any, ...]
"""The name of a method of the job, and its arguments."""

_BYTES_BEFORE_FORKING = 2**20
"""Less work than this is done sooner than workers could start."""


def call(method: str, block: object | None, *more: object) -> Call | None:
    """There is nothing to call at the end of a file, which has no block."""
    return None if block is None else (method, block, *more)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Records form no cycles, and by default the collector would rescan each block many times."""
    thresholds = gc.get_threshold()
    gc.set_threshold(500_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """`job` must pickle. Each worker keeps its own copy, and so its caches, for the whole run."""

    def __init__(self, job: object, count: int | None = None, scheduler: str | None = None) -> None:
        self._job, self._count, self._scheduler = job, count or all_cores(), scheduler
        self._cleanup = ExitStack()
        self._submit: Callable[[Call], Any] | None = None
        self._bytes = 0

    def __enter__(self) -> Self:
        if self._scheduler:
            self._submit = self._connect(self._scheduler)
        self._cleanup.enter_context(collecting_rarely())
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def fork_no_more(self) -> None:
        """For when locks or files are about to be held, which a new worker would inherit."""
        if not self._submit:
            self._count = 1

    def map(self, work: Iterable[tuple[T, Call | None]]) -> Iterator[tuple[T, Any]]:
        """Each tag with the result of its call, whose first argument must have a `size`."""
        running: deque[tuple[T, Callable[[], Any]]] = deque()
        for tag, call in work:
            running.append((tag, self._start(call)))
            while len(running) > (2 * self._count if self._submit else 0):
                tag, result = running.popleft()
                yield tag, result()
        for tag, result in running:
            yield tag, result()

    def _start(self, call: Call | None) -> Callable[[], Any]:
        if call is None:
            return lambda: None
        self._bytes += call[1].size
        if not self._submit and self._count > 1 and self._bytes > _BYTES_BEFORE_FORKING:
            self._submit = self._fork()
        if not self._submit:
            return lambda: _call(self._job, call)
        future = self._submit(call)
        return lambda: _result(future)

    def _fork(self) -> Callable[[Call], Any]:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        context = get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(self._count, context, _adopt, (self._job,))
        self._cleanup.callback(pool.shutdown, cancel_futures=True)
        return lambda call: pool.submit(_call_adopted, call)

    def _connect(self, address: str) -> Callable[[Call], Any]:
        require("distributed", "dask")
        from governance.cluster import Cluster

        cluster = self._cleanup.enter_context(Cluster(address, self._job))
        self._count = cluster.width
        return cluster.submit


def _call(job: object, call: Call) -> Any:
    return getattr(job, call[0])(*call[1:])


def _result(future: Any) -> Any:
    from concurrent.futures import BrokenExecutor

    try:
        return future.result()
    except BrokenExecutor:
        raise GovernanceError("a worker died, perhaps out of memory; try fewer --workers") from None


_adopted: object = None


def _adopt(job: object) -> None:
    global _adopted
    _adopted = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """An orphan would keep the parent's locks, which it has inherited."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call_adopted(call: Call) -> Any:
    return _call(_adopted, call)
