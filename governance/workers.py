"""Runs a job's methods on blocks, in order: here, on all cores or on a Dask cluster."""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self, TypeVar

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
            return lambda: getattr(self._job, call[0])(*call[1:])
        return self._submit(call).result  # type: ignore[no-any-return]

    def _fork(self) -> Callable[[Call], Any]:
        from governance.processes import Processes

        processes = Processes(self._job, self._count)
        self._cleanup.callback(processes.close)
        return processes.submit

    def _connect(self, address: str) -> Callable[[Call], Any]:
        require("distributed", "dask")
        from governance.cluster import Cluster

        cluster = self._cleanup.enter_context(Cluster(address, self._job))
        self._count = cluster.width
        return cluster.submit
