"""The last look before each delete, for whatever has arrived since the plan was made."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from governance.retention.attached import AttachedSignals
from governance.retention.judge import Judge
from governance.retention.plan import Plan
from governance.stores.base import Store
from governance.stores.files.store import FolderStore


class LastLook:
    """It only ever spares: what has become due meanwhile waits for the next sweep."""

    def __init__(
        self,
        plan: Plan,
        judge: Judge,
        brief_anew: Callable[[], Judge],
        stores: Mapping[str, Store],
        attached: AttachedSignals,
    ) -> None:
        self.judge, self.doomed = judge, plan.doomed()
        self.spared: set[str] = set()
        self.moving: set[str] = set()
        """Those that are spared only because their records have changed."""
        self._plan, self._brief_anew = plan, brief_anew
        self._stores, self._attached = stores, attached

    def take(self) -> None:
        plan, inventory = self._plan, self._plan.inventory
        late = [facts for store in self._stores.values() for facts in store.read_new()]
        touched = {key for facts in late if (key := inventory.add(facts))}
        far_reaching = any(facts.targets or facts.session_wide for facts in late)
        if self._attached.outdated:
            attached = self._attached.take_in()
            touched |= attached
            far_reaching |= self._holds_changed() or not all(map(inventory.is_trace, attached))
        if far_reaching:
            inventory.index.link()
        touched = ((self.doomed if far_reaching else touched) & self.doomed) - self.spared
        if touched:
            plan.judge(touched, self.judge)
        # A new step, a rotated file, or a line that is still being written.
        changed = {f.trace for f in late if f.trace and not (f.remark or f.signals)} & self.doomed
        for store in self._stores.values():
            if isinstance(store, FolderStore):
                changed |= store.mentioned & self.doomed
        if moving := {key for key in changed if plan.verdicts[key].fate == "deleted"}:
            plan.keep(dict.fromkeys(moving, "its records changed during the sweep"))
            self.moving |= moving
        if touched or moving:
            concerned = touched | moving | (self.doomed & inventory.index.owners.keys())
            self.spared |= {key for key in concerned if plan.verdicts[key].fate != "deleted"}

    def _holds_changed(self) -> bool:
        if self._attached.holds == self.judge.holds:
            return False
        requests, traces = self.judge.requests, self.judge.erased_traces
        self.judge = replace(self._brief_anew(), requests=requests, erased_traces=traces)
        return True
