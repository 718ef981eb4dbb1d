"""Erases a person, on the sweep's own plan and delete code."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from math import inf
from typing import Any

from governance.errors import GovernanceError
from governance.formats.facts import link_id
from governance.formats.times import iso_time
from governance.locations import PathLike
from governance.retention.judge import Judge
from governance.retention.report import Share
from governance.retention.stores import open_stores
from governance.retention.subjects import Person, find_person
from governance.retention.sweeper import Sweeper
from governance.sanitize.aliases import remember_pseudonyms
from governance.state import ErasureRequest, State
from governance.stores.base import Store
from governance.stores.files.store import FolderStore
from governance.workspace import Workspace


@dataclass(frozen=True)
class PastExport:
    id: str
    created: str
    recipient: str | None
    role: str
    output: str | None
    deleted: bool


@dataclass
class ErasureReport:
    applied: bool
    traces: dict[str, int]
    """`deleted`, and `held` for those that the first sweep after the hold's release will erase."""
    stores: list[Share]
    anonymized: int
    """Feedback of theirs on other people's traces. In a preview, the number of those traces."""
    exports: list[PastExport]
    """The copies that held this person. Those that are not stores are out of our reach."""
    problems: list[str] = field(default_factory=list)
    request: str | None = None
    receipt: int | None = None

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
    workers: int | None = None,
) -> ErasureReport:
    """Plan the erasure of the person with exactly this id, and with `apply` carry it out."""
    workspace = Workspace.configured(config)
    state, now = workspace.state, time.time()
    with ExitStack() as cleanup:
        if apply:
            cleanup.enter_context(state.sweep_lock())
        stores = cleanup.enter_context(open_stores(workspace, workers))
        sweeper = Sweeper(workspace, stores, now, erasure_only=True)
        sweeper.read(recover=apply)
        person = find_person(workspace, sweeper.inventory, user, tenant, all_tenants)
        if include_shared:
            person = replace(person, keys=person.keys | person.shared, shared=frozenset())
        exports = _past_exports(state, person)
        fingerprints = [state.keys.fingerprint("user", id) for id in person.ids]
        attached = [one for one in state.signals.list() if one.author in fingerprints]
        unreachable = _out_of_reach(stores, person)
        if not (
            unreachable
            or person.keys
            or person.remarked_on
            or attached
            or _was_interrupted(sweeper, person)
        ):
            earlier = [one for one in state.erasures.all() if one.user == fingerprints[0]]
            raise GovernanceError(_nothing_matches(exports, earlier))
        request = ErasureRequest("(preview)", fingerprints[0], tenant, now)
        if apply:
            remember_pseudonyms(state, "user", [user], workspace.required_config.recipients)
            request = state.erasures.add(user, tenant, now)
        plan = sweeper.plan(_judge_for(sweeper.judge(), request, person))
        sweeper.report.problems += unreachable
        if apply:
            sweeper.details = {"request": request.id, "exports": [one.id for one in exports]}
            sweeper.apply(plan)
            is_held = plan.deferred or sweeper.report.traces["held"]
            if not (tenant or is_held or sweeper.report.problems):
                sweeper.report.problems += _leftovers(stores, user)
        else:
            sweeper.count(plan)
    swept = sweeper.report
    traces = {
        fate: number for fate, number in swept.traces.items() if fate not in ("live", "exempt")
    }
    if held := sum(verdict.fate == "held" for verdict in plan.verdicts.values()) + len(
        plan.deferred
    ):
        swept.problems.append(
            f"a legal hold defers the erasure in {held:,} of the traces; "
            "the first sweep after its release completes it"
        )
    return ErasureReport(
        applied=apply,
        traces=traces,
        stores=[
            share
            for share in swept.stores
            if share.fate != "live" and share.reason != "no trace id"
        ],
        anonymized=swept.anonymized if apply else len(plan.authors) + len(attached),
        exports=exports,
        problems=swept.problems,
        request=request.id if apply else None,
        receipt=swept.receipt,
    )


def _out_of_reach(stores: Mapping[str, Store], person: Person) -> list[str]:
    ids = {id for id in map(link_id, person.ids) if id}
    shared = (
        f"{len(person.shared):,} of their traces name someone else too, and are kept; "
        "add --include-shared to erase those whole"
    )
    return [shared] * bool(person.shared) + [
        f"store {name}: a record that cannot be read names this user; `governance sweep` says where"
        for name, store in stores.items()
        if isinstance(store, FolderStore) and not store.mentioned.isdisjoint(ids)
    ]


def _leftovers(stores: Mapping[str, Store], user: str) -> list[str]:
    """A short id is the value of too many other things for a search to mean anything."""
    return [
        f"{place} still has this id, in a field that does not say whose the record is; "
        "if it does, name it as a `subject` or `author` in a profile and erase again"
        for store in stores.values()
        if isinstance(store, FolderStore) and len(user) >= 4
        for place in store.places_of(user)
    ]


def _judge_for(judge: Judge, request: ErasureRequest, person: Person) -> Judge:
    """One that erases all that is theirs now, whatever its time, and no one else's."""
    earlier = [one for one in judge.requests if one.user == request.user and one != request]
    ids = {one.id for one in earlier}
    traces = {trace: id for trace, id in judge.erased_traces.items() if id in ids}
    traces |= {judge.fingerprint("trace", key): request.id for key in person.keys}
    as_authors = [replace(request, user=judge.fingerprint("user", id), at=inf) for id in person.ids]
    return replace(judge, requests=[*as_authors, *earlier], erased_traces=traces)


def _was_interrupted(sweeper: Sweeper, person: Person) -> bool:
    """Whether an earlier request of theirs has left records that no longer name them."""
    judge = sweeper.judge()
    theirs = {
        request.id
        for request in judge.requests
        if request.user == judge.fingerprint("user", person.ids[0])
    }
    entries = sweeper.inventory.entries() if theirs else ()
    return (bool(theirs) and sweeper.resumed) or any(
        judge.erasure(key, trace) in theirs for key, trace in entries
    )


def _past_exports(state: State, person: Person) -> list[PastExport]:
    found = {
        export.id: export
        for id in person.all_ids
        for export in state.exports.holding(state.keys.fingerprint("user", id))
    }
    return [
        PastExport(
            one.id, iso_time(one.time), one.recipient, one.role, one.output, bool(one.deleted)
        )
        for one in found.values()
    ]


def _nothing_matches(exports: list[PastExport], earlier: list[ErasureRequest]) -> str:
    why = (
        f"they were erased under {earlier[-1].id}"
        if earlier
        else "ids match exactly, case included"
    )
    message = f"no store holds a trace or feedback of this user; {why}"
    copies = ", ".join(f"{one.id} (to {one.recipient or 'no named recipient'})" for one in exports)
    return f"{message}. These past exports held them: {copies}" if exports else message
