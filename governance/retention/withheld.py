"""What is still stored but must not be given out."""

import time

from governance.errors import GovernanceError, StoreError
from governance.retention.stores import open_stores
from governance.retention.sweeper import Sweeper
from governance.sanitize.selection import Withheld
from governance.workspace import Workspace


def withheld_in_stores(
    workspace: Workspace, exporting: bool, workers: int | None = None
) -> Withheld:
    """All that is past keeping, even if a store cannot remove it just now.

    An export also goes without that whose erasure a hold defers: it justifies only keeping it.
    """
    retention = workspace.policy.retention
    if not (retention and retention.enforce) and not workspace.state.erasures.all():
        return Withheld()
    with open_stores(workspace, workers) as stores:
        sweeper = Sweeper(workspace, stores, time.time())
        try:
            sweeper.read(recover=False)
        except StoreError as error:
            raise GovernanceError(f"cannot tell which traces have expired: {error}") from None
        plan = sweeper.draft()
    if not exporting or not workspace.state.holds.active():
        return Withheld(plan.doomed(), plan.authors)
    deferred = {key for key, one in plan.verdicts.items() if "erasure" in one.reason}
    return Withheld(plan.doomed() | deferred, plan.authors | plan.deferred)
