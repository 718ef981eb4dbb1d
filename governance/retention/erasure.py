"""Erases a person, on the sweep's own plan and delete code."""

import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from math import inf
from typing import Any

from governance.errors import GovernanceError
from governance.locations import PathLike
from governance.retention.judge import Judge
from governance.retention.leftovers import NOT_SEARCHED, leftovers, out_of_reach
from governance.retention.past_exports import PastExport, exports_holding, past_exports
from governance.retention.plan import Plan
from governance.retention.report import Share
from governance.retention.stores import open_stores
from governance.retention.subjects import Person, Search, find_person, remember_unsure
from governance.retention.sweeper import Sweeper
from governance.sanitize.aliases import remember_pseudonyms
from governance.state import ErasureRequest
from governance.workspace import Workspace

_NOTHING_MATCHES = (
    "no store holds a trace or feedback of this user; ids match exactly, case included"
)


@dataclass
class ErasureReport:
    applied: bool
    traces: dict[str, int]
    """`deleted`, and `held` for those whose erasure a hold defers."""
    stores: list[Share]
    anonymized: int
    """Feedback of theirs on other people's traces. In a preview, the number of those traces."""
    exports: list[PastExport]
    """The copies that held this person."""
    problems: list[str] = field(default_factory=list)
    request: str | None = None
    receipt: int | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not self.problems

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def erase_subject(
    user: str,
    config: Workspace | PathLike | None = None,
    *,
    apply: bool = False,
    tenant: str | None = None,
    all_tenants: bool = False,
    include_shared: bool = False,
    include_unsure: bool = False,
    workers: int | None = None,
) -> ErasureReport:
    """Plan the erasure of the person with exactly this id, and with `apply` carry it out.

    If the id matches nothing, a preview raises. `apply` files the request all the same, for logs
    that arrive late, and its report is not `complete`.
    """
    search = Search(user, tenant, all_tenants, include_shared, include_unsure)
    workspace, now = Workspace.configured(config), time.time()
    with ExitStack() as cleanup:
        if apply:
            cleanup.enter_context(workspace.state.sweep_lock())
        stores = cleanup.enter_context(open_stores(workspace, workers))
        sweeper = Sweeper(workspace, stores, now, for_person=True)
        sweeper.read(recover=apply)
        erasure = _Erasure(workspace, sweeper, search, now)
        return erasure.apply() if apply else erasure.preview()


class _Erasure:
    def __init__(self, workspace: Workspace, sweeper: Sweeper, search: Search, now: float) -> None:
        self._workspace, self._state = workspace, workspace.state
        self._sweeper, self._search, self._now = sweeper, search, now
        self._person = person = find_person(workspace, sweeper, search)
        self._exports = exports_holding(self._state, person.ids | person.other_ids)
        self._earlier = self._state.erasures.of(search.user)
        self._unreached = list(out_of_reach(sweeper.stores, person))

    def preview(self) -> ErasureReport:
        user = self._state.keys.fingerprint("user", self._search.user)
        plan = self._plan(ErasureRequest("(preview)", user, self._search.tenant, self._now))
        self._sweeper.count(plan)
        self._sweeper.report.problems += self._deferrals(plan)
        report = self._report(plan)
        report.anonymized = len(self._person.remarked_on - plan.deferred.keys())
        if not self._has_matched(plan):
            raise GovernanceError("\n".join(self._nothing_to_preview()))
        return report

    def apply(self) -> ErasureReport:
        request = self._file_request()
        plan = self._plan(request)
        matched, exports = self._has_matched(plan), [export.id for export in self._exports]
        self._sweeper.details = {"request": request.id, "exports": exports, "matched": matched}
        self._sweeper.apply(plan, lambda: self._check(plan, matched))
        notes = [NOT_SEARCHED] if self._person.in_other_tenants else []
        return replace(self._report(plan), request=request.id, notes=notes)

    def _check(self, plan: Plan, matched: bool) -> None:
        problems = self._sweeper.report.problems
        problems += self._deferrals(plan)
        if not problems:  # what is knowingly kept has the id too
            problems += self._leftovers()
        if not matched:
            late = "The request is on file, so sweeps erase logs of theirs that arrive late"
            problems.insert(0, f"{self._no_match()}. {late}")

    def _deferrals(self, plan: Plan) -> list[str]:
        is_trace, held = plan.inventory.is_trace, _held(plan)
        by_hand = sum(
            self._person.needs_another_run(key, is_trace(key) and key not in plan.deferred)
            for key in held
        )
        remedies = {
            "the first sweep after its release completes it": len(held) - by_hand,
            "after its release, erase again with --include-unsure": by_hand,
        }
        return [
            f"a legal hold defers the erasure in {number:,} of the traces; {remedy}"
            for remedy, number in remedies.items()
            if number
        ]

    def _leftovers(self) -> list[str]:
        if self._person.in_other_tenants:
            return []
        return list(leftovers(self._workspace, self._sweeper.stores, self._search.user))

    def _file_request(self) -> ErasureRequest:
        """With one for each further id under which traces are erased, which a sweep needs."""
        search, recipients = self._search, self._workspace.required_config.recipients
        users = [search.user, *sorted(self._further_ids())]
        remember_pseudonyms(self._state, "user", users, recipients)
        remember_unsure(self._state, self._sweeper.inventory, search.user, self._person)
        requests = [self._state.erasures.add(user, search.tenant, self._now) for user in users]
        return requests[0]

    def _further_ids(self) -> set[str]:
        """The users of those traces that only `include_unsure` has made theirs."""
        person, inventory = self._person, self._sweeper.inventory
        named = (inventory.owner(key)[1].subjects for key in person.keys)
        return {id for ids in named if person.ids.isdisjoint(ids) for id in ids}

    def _plan(self, request: ErasureRequest) -> Plan:
        self._sweeper.report.problems += self._unreached
        return self._sweeper.plan(self._judge(request))

    def _judge(self, request: ErasureRequest) -> Judge:
        """One that erases all that is theirs now, whatever its time, and no one else's."""
        judge, earlier = self._sweeper.judge(), {one.id for one in self._earlier}
        traces = {trace: id for trace, id in judge.erased_traces.items() if id in earlier}
        for key in self._person.keys:
            if trace := self._sweeper.inventory.get(key):
                traces |= dict.fromkeys(judge.marks(key, trace), request.id)
        timeless = [
            replace(request, user=judge.fingerprint("user", id), at=inf)
            for id in self._person.ids | self._further_ids()
        ]
        return replace(judge, requests=[*timeless, *self._earlier], erased_traces=traces)

    def _has_matched(self, plan: Plan) -> bool:
        """An earlier request may have left records that no longer name them, or a receipt."""
        person = self._person
        if person.keys or person.remarked_on or self._unreached:
            return True
        left = any("erasure" in verdict.reason for verdict in plan.verdicts.values())
        return left or bool(self._earlier and self._sweeper.resumed)

    def _report(self, plan: Plan) -> ErasureReport:
        swept, erased = self._sweeper.report, plan.doomed()
        kept = _kept(self._person, erased) | _held(plan)
        return ErasureReport(
            applied=swept.applied,
            traces={fate: n for fate, n in swept.traces.items() if fate not in ("live", "exempt")},
            stores=[s for s in swept.stores if s.fate != "live" and s.reason != "no trace id"],
            anonymized=swept.anonymized,
            exports=past_exports(
                self._exports, self._sweeper.stores, erased | plan.authors.keys(), kept
            ),
            problems=swept.problems,
            receipt=swept.receipt,
        )

    def _no_match(self) -> str:
        if not self._earlier:
            return _NOTHING_MATCHES
        return f"{_NOTHING_MATCHES}. An erasure was run for it before, as {self._earlier[-1].id}"

    def _nothing_to_preview(self) -> list[str]:
        lines = [f"{self._no_match()}. --apply files the request for logs that arrive late."]
        lines += self._leftovers()
        for export in self._exports:
            lines.append(f"{export.id}, to {export.recipient or 'no named recipient'}, held them")
        return lines


def _held(plan: Plan) -> set[str]:
    return plan.deferred.keys() | {key for key, one in plan.verdicts.items() if one.fate == "held"}


def _kept(person: Person, erased: set[str]) -> set[str]:
    return (person.keys - erased) | person.shared | person.unsure.keys()
