"""One run over the stores: read them all, make a plan, and carry it out."""

import threading
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from functools import cache, partial

from governance.errors import StoreError
from governance.formats.facts import Facts, is_machine_id
from governance.formats.times import iso_time
from governance.retention.attached import AttachedSignals
from governance.retention.briefing import brief_judge, idle_holds
from governance.retention.held_people import remember_links
from governance.retention.judge import Judge
from governance.retention.last_look import LastLook
from governance.retention.plan import Inventory, Plan
from governance.retention.receipts import Receipt, finish_interrupted
from governance.retention.report import SweepReport
from governance.retention.rule import Rule
from governance.retention.session_rows import owned_sessions, rows_to_spare
from governance.sanitize.naming import name_cleaner
from governance.stores.base import Order, Store
from governance.workers import collecting_rarely
from governance.workspace import Workspace


class Stopped(StoreError):
    def __init__(self) -> None:
        super().__init__("stopped on request; the next sweep finishes the job")


class Sweeper:
    """With `for_person`, it serves one person's request, and nothing is deleted for its age."""

    def __init__(
        self,
        workspace: Workspace,
        stores: Mapping[str, Store],
        now: float,
        for_person: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        self._workspace, self._state, self.stores = workspace, workspace.state, stores
        self._stop = stop or threading.Event()
        self._event = "erase" if for_person else "sweep"
        retention = None if for_person else workspace.policy.retention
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
        self._attached = AttachedSignals(self._state, self.inventory)
        self.session_rows = cache(partial(owned_sessions, stores))
        self._spared_rows: set[str] = set()

    def read(self, recover: bool) -> None:
        """Raises `StoreError` unless every store can be read, since any may hold feedback."""
        asks_whose = self._event == "erase" or bool(self._state.erasures.all())
        with collecting_rarely():
            for name, store in self.stores.items():
                if recover:
                    self.report.problems += store.recover()
                facts = self._until_stopped(store.read())
                if asks_whose:
                    facts = self.inventory.short_ids.watch(name, facts)
                self.inventory.add_store(name, facts)
            if recover:
                self.resumed = finish_interrupted(self._state, self.inventory)
            self._attached.take_in()
            self.inventory.index.link()

    def judge(self) -> Judge:
        policy_hash = self._workspace.policy.hash
        return brief_judge(self._state, self.inventory, self._rule, policy_hash, self.session_rows)

    def draft(self, judge: Judge | None = None) -> Plan:
        """What should happen, whether or not the stores allow it."""
        self._judge = judge or self.judge()
        with collecting_rarely():
            return Plan.make(self.inventory, self._judge)

    def plan(self, judge: Judge | None = None) -> Plan:
        plan = self.draft(judge)
        doomed = plan.doomed()
        for store in self.stores.values():
            # Erasure needs no times, and other people's records are not its concern.
            self.report.problems += store.doubts(doomed) if self._event == "sweep" else ()
            causes = store.undeletable(doomed)
            plan.keep(causes)
            self.report.problems += (
                f"{cause}; the traces concerned are kept whole"
                for cause in dict.fromkeys(causes.values())
            )
        return plan

    @collecting_rarely()
    def apply(self, plan: Plan, check: Callable[[], None] | None = None) -> None:
        """`check` may add to the report's problems before the receipt counts them."""
        report = self.report
        self._note_erased(plan)
        judge = self._heeding_holds(self._judge, plan)
        look = LastLook(
            plan,
            judge,
            lambda: self._heeding_holds(self.judge(), plan),
            self.stores,
            self._attached,
        )
        receipt = Receipt(self._state, self._event, report.policy_hash, report.cutoff)
        receipt.begin(plan)
        report.applied = True
        remaining: set[str] = set()
        removed = {}
        for name, store in self.stores.items():
            # What one store could not remove stays in the others too.
            order = Order(look.doomed - remaining - look.spared, plan.authors)
            removal = store.remove(order, lambda: self._confirm(look))
            remaining |= removal.remaining
            report.problems += removal.problems
            report.anonymized += removal.anonymized
            removed[name] = removal.records
        left = remaining - look.spared
        plan.keep(dict.fromkeys(left, "a store still holds some of it"))
        if look.moving or (left and not report.problems):
            changed = len(look.moving | left)
            report.problems.append(f"{changed:,} of the traces changed meanwhile; run it again")
        deleted = plan.doomed() & look.doomed
        self._attached.forget(deleted)
        report.anonymized += self._attached.forget_authors(look.judge, plan)
        self.count(plan)
        if check:
            check()
        summary = {"traces": report.traces, "stores": removed, "problems": len(report.problems)}
        report.receipt = receipt.finish(deleted, left, summary | self.details)

    def count(self, plan: Plan) -> None:
        cleaner = cache(lambda: name_cleaner(self._workspace.keys()))  # for an id with words in it
        self.report.count(plan, lambda id: id if is_machine_id(id) else cleaner()(id))
        self.report.notes += (
            f"the hold {hold.id} matches no stored trace; is its id spelt exactly?"
            for hold in idle_holds(self._judge, self.inventory)
        )
        if idle := self._attached.idle():
            self.report.notes.append(
                f"feedback or memory is attached to ids that no stored trace has ({idle:,}); "
                "check their spelling in `governance feedback list` and `memory list`"
            )

    def _note_erased(self, plan: Plan) -> None:
        """Before any delete, so that a trace's nameless records are known as theirs afterwards."""
        judge, noted = self._judge, dict[str, list[str]]()
        for key, verdict in plan.verdicts.items() if judge.requests else ():
            if verdict.fate == "live" or not self.inventory.is_trace(key):
                continue
            trace = self.inventory.index.traces[key]
            if request := judge.erasure(key, trace):
                noted.setdefault(request, []).extend(judge.marks(key, trace))
        for request, traces in noted.items():
            self._state.erasures.note_traces(request, traces)

    def _heeding_holds(self, judge: Judge, plan: Plan) -> Judge:
        """Before any delete, which could take a session's row or a hold's link along."""
        if judge.held_people:
            remember_links(self._state, judge.held_people.links)
        if (judge.holds or judge.requests) and (rows := self.session_rows()):
            self._spared_rows |= rows_to_spare(rows, judge, plan)
        return judge

    @contextmanager
    def _confirm(self, look: LastLook) -> Iterator[Set[str]]:
        if self._stop.is_set():
            raise Stopped
        with self._state.gate():
            look.take()
            yield look.spared | self._spared_rows if self._spared_rows else look.spared

    def _until_stopped(self, facts: Iterator[Facts]) -> Iterator[Facts]:
        for one in facts:
            if self._stop.is_set():
                raise Stopped
            yield one
