"""What a sweep did, or would do."""

import heapq
from collections import Counter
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
        verdicts, traces = (
            plan.verdicts,
            {id: trace for id, trace in plan.inventory.index.real() if id in plan.verdicts},
        )
        self.traces |= Counter(verdicts[id].fate for id in traces)
        self.stores = [share for store in plan.inventory.records for share in _shares(plan, store)]
        exempt = (
            (t.newest, id)
            for id, t in traces.items()
            if verdicts[id].fate == "exempt" and t.newest > 0
        )
        self.oldest_exempt = [
            ExemptTrace(show_id(id), iso_time(newest), verdicts[id].reason)
            for newest, id in heapq.nsmallest(_OLDEST_LISTED, exempt)
        ]
        overdue = ("undecided",) if self.applied else ("undecided", "deleted")
        times = [
            t.newest for id, t in traces.items() if verdicts[id].fate in overdue and t.newest > 0
        ]
        self.oldest_overdue = iso_time(min(times)) if times else None


def _shares(plan: Plan, store: str) -> list[Share]:
    totals: dict[tuple[Fate, str], list[int]] = {}
    sizes, is_trace = plan.inventory.sizes[store], plan.inventory.is_trace
    for key, records in plan.inventory.records[store].items():
        total = totals.setdefault((plan.verdicts[key] if key else NOT_IN_ANY_TRACE)[:2], [0, 0, 0])
        total[0] += bool(key and is_trace(key))
        total[1] += records
        total[2] += sizes.get(key, 0)
    order = sorted(totals, key=lambda which: (get_args(Fate).index(which[0]), which[1]))
    return [Share(store, *which, *totals[which]) for which in order]
