"""Sweeps: preview one, apply one, or ask why a trace stays or goes."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime

from governance.errors import GovernanceError, StoreError
from governance.formats.facts import link_id
from governance.formats.times import iso_time
from governance.locations import PathLike
from governance.retention.approval import approve, unfinished_drafts
from governance.retention.report import SweepReport
from governance.retention.stores import open_stores
from governance.retention.sweeper import Sweeper
from governance.workspace import Workspace


def sweep(
    config: Workspace | PathLike | None = None,
    *,
    apply: bool = False,
    now: datetime | None = None,
    workers: int | None = None,
    stop: threading.Event | None = None,
) -> SweepReport:
    """Plan a sweep of the config's stores, and with `apply` carry it out.

    Setting `stop` ends it at the next safe point. Raises `Busy` if another sweep is running.
    """
    workspace = Workspace.configured(config)
    if apply and now and now.timestamp() > time.time():
        raise GovernanceError("--now in the future is for previews only; leave it out to apply")
    with _sweeper(workspace, now, workers, apply, stop) as sweeper:
        report = sweeper.report
        report.notes += (
            f"{name} still has a line marked FILL IN" for name in unfinished_drafts(workspace)
        )
        try:
            sweeper.read(recover=apply)
            plan = sweeper.plan()
            if apply:
                approve(workspace)
                sweeper.apply(plan)
            else:
                sweeper.count(plan)
        except StoreError as error:
            report.problems.append(str(error))
            report.stopped = True
    return report


@dataclass(frozen=True)
class Explanation:
    fate: str
    """`gone` for a trace that is in no store and was deleted by an earlier sweep."""
    reason: str
    detail: str
    newest: str | None = None
    records: dict[str, int] | None = None
    """By store."""


def explain_trace(
    trace: str,
    config: Workspace | PathLike | None = None,
    *,
    now: datetime | None = None,
    workers: int | None = None,
) -> Explanation:
    """Why a trace stays or goes, or when it went."""
    workspace, key = Workspace.configured(config), link_id(trace) or ""
    with _sweeper(workspace, now, workers) as sweeper:
        sweeper.read(recover=False)
        plan, inventory = sweeper.plan(), sweeper.inventory
    if known := inventory.get(key):
        records = {
            name: stock[key].records for name, stock in inventory.stock.items() if key in stock
        }
        newest = iso_time(known.newest) if known.newest > 0 else None
        return Explanation(*plan.verdicts[key], newest, records)
    for deletion in workspace.state.audit.deletions(trace)[-1:] if key else ():
        receipt = deletion.receipt
        detail = f"deleted at {iso_time(receipt.time)}; the receipt is audit entry {receipt.number}"
        return Explanation("gone", deletion.reason, detail)
    raise GovernanceError("no store holds a trace with this id, and no receipt lists it")


@contextmanager
def _sweeper(
    workspace: Workspace,
    now: datetime | None,
    workers: int | None,
    apply: bool = False,
    stop: threading.Event | None = None,
) -> Iterator[Sweeper]:
    if not workspace.policy.retention:
        raise workspace.policy.source.error((), "there is no `retention`; add it, with a `ttl`")
    with ExitStack() as cleanup:
        if apply:
            cleanup.enter_context(workspace.state.sweep_lock())
        stores = cleanup.enter_context(open_stores(workspace, workers))
        yield Sweeper(workspace, stores, now.timestamp() if now else time.time(), stop=stop)
