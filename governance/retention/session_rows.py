"""A database's row for a session may name its owner, who need not be the user of its records."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from governance.formats.traces import Trace
from governance.retention.judge import Judge
from governance.retention.plan import Plan
from governance.stores.base import Store
from governance.stores.files.store import FolderStore
from governance.stores.sql import session_row_key

if TYPE_CHECKING:
    from governance.stores.sql.store import SqlStore


def owned_sessions(stores: Mapping[str, Store]) -> list[Trace]:
    """The rows that name a user and have records. The inventory has those without."""
    databases = (cast("SqlStore", one) for one in stores.values() if type(one) is not FolderStore)
    return [Trace().add(facts) for store in databases for facts in store.owned_sessions()]


def rows_to_spare(rows: Iterable[Trace], judge: Judge, plan: Plan) -> set[str]:
    """Those that must not go with their last record: a hold or another's erasure is involved."""
    erased = {
        session
        for key, trace in plan.inventory.entries()
        if key in plan.verdicts and plan.verdicts[key].reason == "erasure"
        for session in trace.sessions
    }
    # A hold on only a period has kept the records that it concerns, and so their rows.
    judge = replace(judge, holds=[hold for hold in judge.holds if hold.user or hold.session])
    spared = set()
    for row in rows:
        [session] = row.sessions
        key = session_row_key(session)
        if judge.hold(key, row) or (session in erased and not judge.has_asked(row)):
            spared.add(key)
    return spared
