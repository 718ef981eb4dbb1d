"""Whether a new hold or signal names anything. A misspelt id would keep nothing."""

import threading
import time

from governance.errors import StoreError
from governance.formats.facts import link_id
from governance.locations import PathLike
from governance.retention.briefing import idle_holds
from governance.retention.stores import open_stores
from governance.retention.sweeper import Stopped, Sweeper
from governance.state import Hold
from governance.workspace import Workspace

PATIENCE_SECONDS = 3.0


def names_a_trace(id: str, config: PathLike | None = None) -> bool:
    """By a trace's own id, by another of its ids, or by its session."""
    inventory, id = _read(config).inventory, link_id(id) or id
    if any(map(inventory.is_trace, inventory.traces_named(id))):
        return True
    return any(id in trace.sessions for _, trace in inventory.index.real())


def holds_a_trace(hold: Hold, config: PathLike | None = None) -> bool:
    sweeper = _read(config)
    return hold not in idle_holds(sweeper.judge(), sweeper.inventory)


def _read(config: PathLike | None) -> Sweeper:
    workspace = Workspace.configured(config)
    impatient = threading.Event()
    timer = threading.Timer(PATIENCE_SECONDS, impatient.set)
    timer.start()
    try:
        with open_stores(workspace, workers=1) as stores:
            sweeper = Sweeper(workspace, stores, time.time(), stop=impatient)
            sweeper.read(recover=False)
    except Stopped:
        raise StoreError("the stores take too long to read; the next sweep checks it") from None
    finally:
        timer.cancel()
    return sweeper
