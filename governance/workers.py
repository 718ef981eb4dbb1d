"""Runs a job's methods on blocks, in order: here, on all cores or on a Dask cluster."""

import gc
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from governance.extras import require

T = TypeVar("T")
Call = tuple[Any, ...]
"""The name of a method of the job, and its arguments."""

RARELY = 500_000
"""New objects between two searches for cycles."""
_BYTES_BEFORE_FORKING = 2**20
"""Less work than this is done sooner than workers could start."""
_BUNDLE_SECONDS, _BUNDLE_BYTES, _BUNDLE_CALLS = 0.02, 2**21, 16
_SPARE_BUNDLES = 8
"""Quick ones that wait their turn, to keep the workers busy while we wait for the disk."""


def call(method: str, block: object | None, *more: object) -> Call | None:
    """There is nothing to call at the end of a file, which has no block."""
    return None if block is None else (method, block, *more)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Records form no cycles, and by default the collector would rescan each block many times."""
    thresholds = gc.get_threshold()
    gc.set_threshold(RARELY, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass
class _Runner:
    job: object

    def run(self, calls: list[Call | None]) -> list[Any]:
        results = []
        while calls:
            call = calls.pop(0)  # so that each block is freed before the next is parsed
            results.append(call and getattr(self.job, call[0])(*call[1:]))
        return results


class Workers:
    """`job` must pickle. Each worker keeps its own copy, and so its caches, for the whole run."""

    def __init__(self, job: object, count: int | None = None, scheduler: str | None = None) -> None:
        self._runner, self._count, self._scheduler = _Runner(job), count or all_cores(), scheduler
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
        running: deque[tuple[list[T], Callable[[], list[Any]]]] = deque()
        for tags, calls in self._bundles(work):
            spare = _SPARE_BUNDLES if len(calls) > 1 else 0  # one block alone may be huge
            running.append((tags, self._start(calls)))
            while len(running) > (2 * self._count + spare if self._submit else 0):
                tags, results = running.popleft()
                yield from zip(tags, results(), strict=True)
        for tags, results in running:
            yield from zip(tags, results(), strict=True)

    def _bundles(
        self, work: Iterable[tuple[T, Call | None]]
    ) -> Iterator[tuple[list[T], list[Call | None]]]:
        """Quick calls travel together, since each trip to a worker has a cost of its own."""
        tags, calls, size = [], [], 0
        sent, began = 0, time.monotonic()
        for tag, call in work:
            tags.append(tag)
            calls.append(call)
            size += call[1].size if call else 0
            pace = sent / (time.monotonic() - began + _BUNDLE_SECONDS)
            enough = min(pace * _BUNDLE_SECONDS, _BUNDLE_BYTES)
            if not (self._submit and 0 < size < enough and len(calls) < _BUNDLE_CALLS):
                self._bytes += size
                yield tags, calls
                tags, calls, size, sent = [], [], 0, sent + size
        yield tags, calls

    def _start(self, calls: list[Call | None]) -> Callable[[], list[Any]]:
        if not self._submit and self._count > 1 and self._bytes > _BYTES_BEFORE_FORKING:
            self._submit = self._fork()
        if not (self._submit and any(calls)):
            return lambda: self._runner.run(calls)
        return self._submit(("run", calls)).result  # type: ignore[no-any-return]

    def _fork(self) -> Callable[[Call], Any]:
        from governance.processes import Processes

        processes = Processes(self._runner, self._count, 2 * self._count + _SPARE_BUNDLES + 1)
        self._cleanup.callback(processes.close)
        return processes.submit

    def _connect(self, address: str) -> Callable[[Call], Any]:
        require("distributed", "dask")
        from governance.cluster import Cluster

        cluster = self._cleanup.enter_context(Cluster(address, self._runner))
        self._count = cluster.width
        return cluster.submit
