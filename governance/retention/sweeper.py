"""One run over the stores: read them all, make a plan, and carry it out."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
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
from governance.state import Hold
from governance.stores.base import Order, Store
from governance.stores.files.store import FolderStore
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
        self._attached_as: dict[str, set[str]] = {}
        """The ids under which feedback was attached to each trace."""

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
            self._further_ids(holds),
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
        attached = self._attached_as
        kept = {id for trace in attached.keys() - deleted for id in attached[trace]}
        state.signals.forget(
            {id for trace in attached.keys() & deleted for id in attached[trace]} - kept
        )
        report.anonymized += self._forget_authors()
        self.count(plan)
        summary = {"traces": report.traces, "stores": removed, "problems": len(report.problems)}
        report.receipt = receipt.finish(deleted & doomed, left, summary | self.details)

    def count(self, plan: Plan) -> None:
        self.report.count(plan, self.show_id)
        self.report.notes += self._idle_holds()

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
        far_reaching = any(facts.targets or facts.session_wide for facts in late)
        if self._state.revision() != self._revision:
            attached = self._add_attached()
            touched |= attached
            far_reaching |= not all(map(self.inventory.is_trace, attached))
            if (holds := self._state.holds.active()) != self._judge.holds:
                judge, far_reaching = self._judge, far_reaching or bool(holds)
                self._judge = replace(
                    self.judge(), requests=judge.requests, erased_traces=judge.erased_traces
                )
        if far_reaching:
            self.inventory.index.link()
            touched = self._doomed
        plan = self._plan
        if touched := (touched & self._doomed) - self._spared:
            plan.judge(touched, self._judge)
        # A new step, a rotated file or a line still being written: none is part of this plan.
        unplanned = {
            facts.trace for facts in late if facts.trace and not (facts.remark or facts.signals)
        }
        for store in self.stores.values():
            unplanned |= store.mentioned & self._doomed if isinstance(store, FolderStore) else set()
        if moving := {
            key for key in unplanned & self._doomed if plan.verdicts[key].fate == "deleted"
        }:
            plan.keep(dict.fromkeys(moving, "its records changed during the sweep"))
            self.report.problems.append(
                f"{len(moving):,} of the traces changed meanwhile; run it again"
            )
        if touched or moving:
            followers = self._doomed & self.inventory.index.owners.keys()
            self._spared |= {
                key for key in touched | moving | followers if plan.verdicts[key].fate != "deleted"
            }

    def _add_attached(self) -> set[str]:
        """Take in the feedback and memory that were attached here since the last call."""
        after, self._revision = self._revision, self._state.revision()
        index, attached = self.inventory.index, list(self._state.signals.attached(after))
        index.look_up(id for id, _, _ in attached if id not in index.traces)
        touched = set()
        for id, kind, time in attached:
            if not self.inventory.traces_named(id):  # it may be a session's id
                on_session = Facts(session=id, remark=True, signals=(kind,), session_wide=True)
                touched.add(self.inventory.add(on_session) or id)
            for trace in self.inventory.traces_named(id):
                self.inventory.add(Facts(trace, time, remark=True, signals=(kind,), records=0))
                self._attached_as.setdefault(trace, set()).add(id)
                touched.add(trace)
        return touched

    def _further_ids(self, holds: Sequence[Hold]) -> dict[str, set[str]]:
        index, fingerprint = self.inventory.index, self._state.keys.fingerprint
        further: dict[str, set[str]] = {}
        if named := {hold.trace for hold in holds if hold.trace}:
            named -= {fingerprint("trace", id) for id in index.traces}
        for trace, others in index.aliases() if named else ():
            if found := named & {fingerprint("trace", alias) for alias in others}:
                further.setdefault(trace, set()).update(found)
        for one in self._state.signals.list() if any(hold.user for hold in holds) else ():
            for trace in self.inventory.traces_named(one.trace) if one.author else ():
                further.setdefault(trace, set()).add(one.author or "")
        return further

    def _idle_holds(self) -> list[str]:
        """A misspelt id would otherwise go unnoticed until what it should keep is gone."""
        idle = {
            hold.id: hold for hold in self._judge.holds if hold.user or hold.trace or hold.session
        }
        for key, trace in self.inventory.entries() if idle else ():
            ids = self._judge.ids_of(key, trace)
            idle = {
                id: h for id, h in idle.items() if not ids >= {h.user, h.trace, h.session} - {None}
            }
            if not idle:
                break
        return [f"the hold {id} matches no stored trace; is its id spelt exactly?" for id in idle]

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
        judge, signals = self._judge, self._state.signals
        due: dict[str, set[str]] = {}
        for one in signals.list() if judge.requests else ():
            id = (self.inventory.traces_named(one.trace) or [one.trace])[0]
            trace = self.inventory.get(id) or Trace()
            if one.author and any(
                r.user == one.author and one.time <= r.at and r.tenant in (None, *trace.tenants)
                for r in judge.requests
            ):
                if judge.hold(id, trace) or any(hold.user == one.author for hold in judge.holds):
                    self._plan.deferred.add(id)
                else:
                    due.setdefault(one.author, set()).add(one.trace)
        return sum(signals.forget_author(author, traces) for author, traces in due.items())

    def _until_stopped(self, facts: Iterator[Facts]) -> Iterator[Facts]:
        for one in facts:
            if self._stop.is_set():
                raise Stopped
            yield one
