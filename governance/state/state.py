"""A state folder: making one, opening one, and the parts that it holds."""

import json
import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from governance.errors import GovernanceError
from governance.state.audit import AuditLog
from governance.state.database import Database
from governance.state.erasures import Erasures
from governance.state.exports import Exports
from governance.state.files import check_version, damaged, explained, replace_file
from governance.state.holds import Holds
from governance.state.journal import Journal
from governance.state.keys import Keys
from governance.state.locks import Gate, locked
from governance.state.master_key import MasterKey
from governance.state.notes import Notes
from governance.state.signals import Signals

VERSION = 1
_MARKER = "state.json"


class State:
    """Get one from `create`, `open` or `for_user`. Threads may share it."""

    id: str

    def __init__(self, folder: str | Path, master_key: MasterKey | None) -> None:
        self.folder = Path(folder).resolve()
        self.database = Database(self.folder / "registers.db")
        self.keys = Keys(self, master_key)
        self.audit = AuditLog(self.folder / "audit", self.keys)
        self.journal = Journal(self.folder / "journal", self.keys)
        self.notes = Notes(self)
        self.holds = Holds(self)
        self.signals = Signals(self)
        self.exports = Exports(self)
        self.erasures = Erasures(self)
        self._gate = Gate(self.folder)

    def __repr__(self) -> str:
        return f"State({str(self.folder)!r})"

    @staticmethod
    def exists(folder: str | Path) -> bool:
        with explained(f"read the state in {folder}", GovernanceError):
            return Path(folder, _MARKER).exists()

    @classmethod
    def open(cls, folder: str | Path, master_key: MasterKey | None = None) -> "State":
        """Open an existing state. The master key is asked for when a secret is first needed."""
        if not cls.exists(folder):
            raise GovernanceError(
                f"there is no state in {folder}; mount or restore it, or run `governance init`"
            )
        state = cls(folder, master_key)
        marker = state.folder / _MARKER
        try:
            with explained(f"read {marker}", GovernanceError):
                fields = json.loads(marker.read_bytes())
            check_version(f"the state in {folder}", fields["version"], VERSION)
            state.id = fields["id"]
        except (KeyError, TypeError, ValueError):
            raise damaged(marker) from None
        state.database.check()
        return state

    @classmethod
    def create(
        cls, folder: str | Path, master_key: MasterKey | None = None, adopt: "State | None" = None
    ) -> "State":
        """Make a state, finish one whose making was interrupted, or open the one that is there.

        `adopt` gives it another state's keys and export register, so pseudonyms stay the same.
        """
        if not cls.exists(folder):
            with explained(f"create the state in {folder}", GovernanceError):
                _make_private_folder(Path(folder))
                with locked(Path(folder, "keys.lock")):
                    if not cls.exists(folder):
                        cls(folder, master_key)._build(adopt)
        state = cls.open(folder, master_key)
        state._check_adopted(adopt)
        return state

    @staticmethod
    def user_folder() -> Path:
        if home := os.environ.get("GOVERNANCE_HOME"):
            return Path(home).expanduser()
        from platformdirs import user_state_path

        return user_state_path("governance")

    @classmethod
    def for_user(cls) -> "State":
        """The state of commands that run without a config, made on first use."""
        return cls.create(cls.user_folder())

    def _build(self, adopt: "State | None") -> None:
        """Every step can be repeated and none replaces a key. The marker comes last."""
        if not self.keys.path.exists():
            self.keys.create(adopt.keys if adopt else None)
        self._check_adopted(adopt)
        self.database.create()
        if adopt:
            self.exports.adopt(adopt.exports)
        id = self.audit.create()
        if not self.audit.entries():
            self.audit.append("state.create", {"state": id, "adopted": adopt.id if adopt else None})
        replace_file(self.folder / _MARKER, json.dumps({"version": VERSION, "id": id}).encode())

    def _check_adopted(self, adopt: "State | None") -> None:
        if adopt and adopt.keys.current()["fingerprint"] != self.keys.current()["fingerprint"]:
            raise GovernanceError(
                f"the state in {self.folder} has keys already; it adopts no others"
            )

    def gate(self, *, writer: bool = False) -> AbstractContextManager[None]:
        """Held by a sweep round each irreversible step, and by a `writer` of holds or signals."""
        return self._gate.enter(writer=writer)

    def revision(self) -> int:
        """A number that grows whenever holds or signals change."""
        return self.database.revision()

    def sweep_lock(self) -> AbstractContextManager[None]:
        """One sweep at a time. Raises `Busy` rather than wait."""
        return locked(self.folder / "sweep.lock", busy="another sweep is running on this state")


def _make_private_folder(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    # A folder with other things in it, or a volume that we do not own, keeps its mode.
    if not any(folder.iterdir()):
        with suppress(PermissionError):
            folder.chmod(0o700)
