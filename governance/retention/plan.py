"""What the stores hold, and what is to become of it. A preview prints what `--apply` acts on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from msgspec import Struct

from governance.formats.facts import Facts
from governance.formats.traces import Trace, TraceIndex
from governance.retention.judge import Judge
from governance.retention.rule import Verdict
from governance.retention.short_ids import ShortIds
from governance.stores.base import UNTRACED, key_of

NOT_IN_ANY_TRACE = Verdict("undecided", "no trace id")


class Amount(Struct, gc=False):
    records: int = 0
    bytes: int = 0


@dataclass
class Inventory:
    index: TraceIndex = field(default_factory=TraceIndex)
    untraced: dict[str, Trace] = field(default_factory=dict)
    """Records that name a user but no trace, which only erasure can remove."""
    stock: dict[str, dict[str | None, Amount]] = field(default_factory=dict)
    """By store and key."""
    short_ids: ShortIds = field(default_factory=ShortIds)
    """Filled only where it matters whose a trace is."""

    def add_store(self, name: str, facts: Iterable[Facts]) -> None:
        stock = self.stock.setdefault(name, {})
        for one in facts:
            amount = stock.setdefault(self.add(one), Amount())
            amount.records += one.records
            amount.bytes += one.size

    def add(self, facts: Facts) -> str | None:
        self.index.add(facts)
        key = facts.trace or key_of(facts)
        if key and not facts.trace and key.startswith(UNTRACED):
            self.untraced.setdefault(key, Trace()).add(facts)
        return key

    def entries(self) -> Iterator[tuple[str, Trace]]:
        return chain(self.index.traces.items(), self.untraced.items())

    def get(self, key: str) -> Trace | None:
        return self.index.traces.get(key) or self.untraced.get(key)

    def owner(self, key: str) -> tuple[str, Trace]:
        """The trace that the records under a key are about."""
        id = self.index.owners.get(key, (key,))[0]
        return id, self.index.traces.get(id) or self.untraced[id]

    def traces_named(self, id: str) -> tuple[str, ...]:
        """By a trace id, or else by an alias such as a response id."""
        return (id,) if self.is_trace(id) else self.index.named_by(id)

    def is_trace(self, key: str) -> bool:
        """Rather than remarks on one that is in no store, or records that belong to none."""
        return key in self.index.traces and self.index.traces[key].steps > 0


@dataclass
class Plan:
    inventory: Inventory
    verdicts: dict[str, Verdict]
    authors: dict[str, set[str]]
    """Under each key that stays, the authors who lose their name and words."""
    deferred: dict[str, set[str]]
    """Those who would, but for a legal hold."""

    @classmethod
    def make(cls, inventory: Inventory, judge: Judge) -> "Plan":
        verdicts = {key: judge.verdict(key, trace) for key, trace in inventory.entries()}
        plan = cls(inventory, verdicts, {}, {})
        plan._follow_owners()
        for key, remarks in inventory.entries() if judge.requests else ():
            if remarks.authors and "erasure" not in plan.verdicts[key].reason:
                id, trace = inventory.owner(key)
                began = trace.oldest if trace.oldest <= trace.newest else 0
                if authors := judge.erased_authors(remarks.authors, trace, began):
                    if judge.holds and (judge.hold(id, trace) or judge.hold(key, remarks)):
                        plan.deferred[key] = authors
                    elif plan.verdicts[key].fate != "deleted":
                        plan.authors[key] = authors
        return plan

    def judge(self, keys: Iterable[str], judge: Judge) -> None:
        get = self.inventory.get
        for key in keys:
            if trace := get(key):
                self.verdicts[key] = judge.verdict(key, trace)
        self._follow_owners()

    def keep(self, causes: dict[str, str]) -> None:
        """Leave these traces whole, since some store cannot remove its part of them."""
        for key, cause in causes.items():
            for one in (key, *self.inventory.index.owners.get(key, ())):
                if one in self.verdicts and self.verdicts[one].fate == "deleted":
                    self.verdicts[one] = Verdict("undecided", "blocked", cause)
        self._follow_owners()

    def doomed(self) -> set[str]:
        return {key for key, verdict in self.verdicts.items() if verdict.fate == "deleted"}

    def _follow_owners(self) -> None:
        """A remark that names no trace goes only with the last of the traces that it is about."""
        for key, owners in self.inventory.index.owners.items():
            if key in self.verdicts:
                verdicts = [self.verdicts[id] for id in owners if id in self.verdicts]
                staying = [verdict for verdict in verdicts if verdict.fate != "deleted"]
                self.verdicts[key] = (staying or verdicts or [NOT_IN_ANY_TRACE])[0]
