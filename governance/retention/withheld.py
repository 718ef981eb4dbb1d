"""The traces that are still stored but must not be given out."""

import time
from collections.abc import Set

from governance.errors import GovernanceError, StoreError
from governance.retention.stores import open_stores
from governance.retention.sweeper import Sweeper
from governance.workspace import Workspace


def withheld_traces(workspace: Workspace, exporting: bool, workers: int | None = None) -> Set[str]:
    """Those that are past keeping, even if a store cannot remove them just now.

    An export also goes without those whose erasure a hold defers: it justifies only keeping them.
    """
    retention = workspace.policy.retention
    if not (retention and retention.enforce) and not workspace.state.erasures.all():
        return frozenset()
    with open_stores(workspace, workers) as stores:
        sweeper = Sweeper(workspace, stores, time.time())
        try:
            sweeper.read(recover=False)
        except StoreError as error:
            raise GovernanceError(f"cannot tell which traces have expired: {error}") from None
        plan = sweeper.draft()
    if not exporting or not workspace.state.holds.active():
        return plan.doomed()
    return plan.doomed() | {key for key, one in plan.verdicts.items() if "erasure" in one.reason}
