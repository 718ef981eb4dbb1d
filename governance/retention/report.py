"""What a sweep did, or would do."""

import heapq
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from governance.formats.times import iso_time
from governance.retention.plan import NOT_IN_ANY_TRACE, Plan
from governance.retention.rule import Fate

_OLDEST_LISTED = 5
_ALWAYS_COUNTED = ("deleted", "exempt", "held", "live")


@dataclass(frozen=True)
class Share:
    """The part of one store that has one fate for one reason."""

    store: str
    fate: Fate
    reason: str
    traces: int
    records: int
    bytes: int


@dataclass(frozen=True)
class ExemptTrace:
    trace: str
    newest: str
    reason: str


@dataclass
class SweepReport:
    applied: bool
    now: str
    cutoff: str | None
    """For the policy's own TTL. None if it is not enforced."""
    policy_hash: str
    traces: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_ALWAYS_COUNTED, 0))
    """By fate. `undecided` is there only if some trace was kept out of doubt."""
    stores: list[Share] = field(default_factory=list)
    oldest_exempt: list[ExemptTrace] = field(default_factory=list)
    oldest_overdue: str | None = None
    """The newest time of the oldest trace that should be gone and is not."""
    anonymized: int = 0
    """Feedback that lost its author and text to an erasure request."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stopped: bool = False
    """Not every store could be read, so nothing was deleted."""
    receipt: int | None = None

    @property
    def complete(self) -> bool:
        return not self.problems

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def count(self, plan: Plan, show_id: Callable[[str], str]) -> None:
        by_fate: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for id, trace in plan.inventory.index.traces.items():
            if trace.steps and (verdict := plan.verdicts.get(id)):
                by_fate[verdict.fate].append((trace.newest, id))
        self.traces |= {fate: len(traces) for fate, traces in by_fate.items()}
        self.stores = [share for store in plan.inventory.stock for share in _shares(plan, store)]
        self.oldest_exempt = [
            ExemptTrace(show_id(id), iso_time(newest), plan.verdicts[id].reason)
            for newest, id in _oldest(_OLDEST_LISTED, by_fate["exempt"])
        ]
        overdue = by_fate["undecided"] + ([] if self.applied else by_fate["deleted"])
        self.oldest_overdue = next((iso_time(newest) for newest, _ in _oldest(1, overdue)), None)


def _oldest(number: int, traces: list[tuple[float, str]]) -> list[tuple[float, str]]:
    return heapq.nsmallest(number, (trace for trace in traces if trace[0] > 0))


def _shares(plan: Plan, store: str) -> list[Share]:
    totals: dict[tuple[Fate, str], list[int]] = defaultdict(lambda: [0, 0, 0])
    traces = plan.inventory.index.traces
    for key, amount in plan.inventory.stock[store].items():
        total = totals[(plan.verdicts[key] if key else NOT_IN_ANY_TRACE)[:2]]
        if key and (trace := traces.get(key)) and trace.steps:
            total[0] += 1
        total[1] += amount.records
        total[2] += amount.bytes
    order = sorted(totals, key=lambda which: (get_args(Fate).index(which[0]), which[1]))
    return [Share(store, *which, *totals[which]) for which in order]
