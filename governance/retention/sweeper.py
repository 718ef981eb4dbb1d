"""One run over the stores: read them all, make a plan, and carry it out."""

import threading
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache

from governance.errors import StoreError
from governance.formats.facts import Facts, is_machine_id
from governance.formats.times import iso_time
from governance.formats.traces import Trace
from governance.retention.judge import Judge
from governance.retention.plan import Inventory, Plan
from governance.retention.receipts import Receipt, finish_interrupted, unfinished
from governance.retention.report import SweepReport
from governance.retention.rule import Rule
from governance.sanitize.aliases import aliases
from governance.sanitize.naming import name_cleaner
from governance.stores.base import Order, Store
from governance.workers import collecting_rarely
from governance.workspace import Workspace


class Stopped(StoreError):
    def __init__(self) -> None:
        super().__init__("stopped on request; the next sweep finishes the job")


class Sweeper:
    """With `erasure_only`, nothing is deleted for its age."""

    def __init__(
        self,
        workspace: Workspace,
        stores: Mapping[str, Store],
        now: float,
        erasure_only: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        self._workspace, self._state, self.stores = workspace, workspace.state, stores
        self._stop = stop or threading.Event()
        self._event = "erase" if erasure_only else "sweep"
        retention = None if erasure_only else workspace.policy.retention
        self._rule = Rule(retention, now)
        cutoff = (
            iso_time(max(retention.ttl.before(now), 0)) if retention and retention.enforce else None
        )
        self.report = SweepReport(False, iso_time(now), cutoff, workspace.policy.hash)
        self.inventory = Inventory()
        self.resumed = False
        """Whether it has finished the receipt of a run that was killed."""
        self.details: dict[str, object] = {}
        """More for the receipt."""
        self._revision = 0
        self._spared: set[str] = set()

    def read(self, recover: bool) -> None:
        """Raises `StoreError` unless every store can be read, since any may hold feedback."""
        with collecting_rarely():
            for name, store in self.stores.items():
                if recover:
                    self.report.problems += store.recover()
                self.inventory.add_store(name, self._until_stopped(store.read()))
                if (
                    self._event == "sweep"
                ):  # a record's time, and others' records, are no matter here
                    self.report.problems += store.doubts()
            if recover:
                self.resumed = finish_interrupted(self._state, self.inventory)
            self._add_attached()
            self.inventory.index.link()

    def judge(self) -> Judge:
        state, stands_for = self._state, aliases(self._state)
        holds = state.holds.active()

        @lru_cache(maxsize=100_000)
        def fingerprint(kind: str, id: str) -> str:
            own = state.keys.fingerprint(kind, id) if id.strip("0- ") else ""
            return stands_for.get(own, own)

        return Judge(
            self._rule,
            fingerprint,
            holds,
            state.erasures.all(),
            state.erasures.traces(),
            unfinished(state, self._workspace.policy.hash),
            self.inventory.session_users() if any(hold.user for hold in holds) else {},
        )

    def draft(self, judge: Judge | None = None) -> Plan:
        """What should happen, whether or not the stores allow it."""
        self._judge = judge or self.judge()
        with collecting_rarely():
            return Plan.make(self.inventory, self._judge)

    def plan(self, judge: Judge | None = None) -> Plan:
        plan = self.draft(judge)
        doomed = plan.doomed()
        for store in self.stores.values():
            causes = store.undeletable(doomed)
            plan.keep(causes)
            self.report.problems += (
                f"{cause}; the traces concerned are kept whole"
                for cause in dict.fromkeys(causes.values())
            )
        return plan

    def apply(self, plan: Plan) -> None:
        state, report, doomed = self._state, self.report, plan.doomed()
        self._note_erased(plan)
        receipt = Receipt(state, self._event, report.policy_hash, report.cutoff)
        receipt.begin(plan, doomed)
        self._plan, self._doomed, report.applied = plan, doomed, True
        remaining: set[str] = set()
        removed = {}
        for name, store in self.stores.items():
            # What one store could not remove stays in the others too.
            order = Order(doomed - remaining - self._spared, plan.authors)
            removal = store.remove(order, self._confirm)
            remaining |= removal.remaining | (self._spared & self.inventory.records[name].keys())
            report.problems += removal.problems
            report.anonymized += removal.anonymized
            removed[name] = removal.records
        left = remaining - self._spared
        plan.keep(dict.fromkeys(left, "a store still holds some of it"))
        if left and not report.problems:
            report.problems.append(f"{len(left):,} traces changed meanwhile; sweep again")
        deleted = plan.doomed()
        state.signals.forget(deleted)
        report.anonymized += self._forget_authors()
        self.count(plan)
        summary = {"traces": report.traces, "stores": removed, "problems": len(report.problems)}
        report.receipt = receipt.finish(deleted & doomed, left, summary | self.details)

    def count(self, plan: Plan) -> None:
        self.report.count(plan, self.show_id)

    def show_id(self, id: str) -> str:
        """A trace id that an application has worded may be personal."""
        return id if is_machine_id(id) else self._clean_name(id)

    @cached_property
    def _clean_name(self) -> Callable[[str], str]:
        return name_cleaner(self._workspace.keys())

    @contextmanager
    def _confirm(self) -> Iterator[Set[str]]:
        if self._stop.is_set():
            raise Stopped
        with self._state.gate():
            self._take_in_late_arrivals()
            yield self._spared

    def _take_in_late_arrivals(self) -> None:
        late = [facts for store in self.stores.values() for facts in store.read_new()]
        touched = {key for facts in late if (key := self.inventory.add(facts))}
        far_reaching = any(facts.targets or facts.session_wide or facts.aliases for facts in late)
        if self._state.revision() != self._revision:
            touched |= self._add_attached()
            if (holds := self._state.holds.active()) != self._judge.holds:
                fresh, far_reaching = self.judge(), far_reaching or bool(holds)
                self._judge = replace(
                    fresh, requests=self._judge.requests, erased_traces=self._judge.erased_traces
                )
        if far_reaching:
            self.inventory.index.link()
            touched = self._doomed
        if touched := (touched & self._doomed) - self._spared:
            self._plan.judge(touched, self._judge)
            followers = self._doomed & self.inventory.index.owners.keys()
            verdicts = self._plan.verdicts
            self._spared |= {key for key in touched | followers if verdicts[key].fate != "deleted"}

    def _add_attached(self) -> set[str]:
        """Take in the feedback and memory that were attached here since the last call."""
        after, self._revision = self._revision, self._state.revision()
        attached = set()
        for id, kind, time in self._state.signals.attached(after):
            for trace in self.inventory.index.named_by(id):
                self.inventory.add(Facts(trace, time, remark=True, signals=(kind,), records=0))
                attached.add(trace)
        return attached

    def _note_erased(self, plan: Plan) -> None:
        """First, so that records which name no user are still known as theirs after a kill."""
        by_request: dict[str, list[str]] = {}
        for key, verdict in plan.verdicts.items() if self._judge.requests else ():
            trace = self.inventory.index.traces.get(key) if verdict.fate != "live" else None
            if trace and trace.steps and (request := self._judge.erasure(key, trace)):
                by_request.setdefault(request, []).append(self._judge.fingerprint("trace", key))
        for request, fingerprints in by_request.items():
            self._state.erasures.note_traces(request, fingerprints)

    def _forget_authors(self) -> int:
        """Take erased people's names and words out of the feedback that is attached here."""
        judge, forgotten = self._judge, 0
        attached = self._state.signals.list() if judge.requests else []
        for request in judge.requests:
            theirs = [one for one in attached if one.author == request.user]
            traces = [(one.trace, self.inventory.get(one.trace) or Trace()) for one in theirs]
            in_scope = all(request.tenant in (None, *trace.tenants) for _, trace in traces)
            held = any(hold.user == request.user for hold in judge.holds) or any(
                judge.hold(*one) for one in traces
            )
            if any(one.time <= request.at for one in theirs) and in_scope and not held:
                forgotten += self._state.signals.forget_author(request.user)
        return forgotten

    def _until_stopped(self, facts: Iterator[Facts]) -> Iterator[Facts]:
        for one in facts:
            if self._stop.is_set():
                raise Stopped
            yield one
