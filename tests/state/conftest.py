from collections.abc import Callable
from pathlib import Path

import pytest

from governance.state import MasterKey, State


@pytest.fixture
def state(tmp_path: Path) -> State:
    return State.create(tmp_path / "state")


@pytest.fixture
def master_key(tmp_path: Path) -> MasterKey:
    (tmp_path / "master.key").write_text("0123456789abcdef" * 3 + "\n")
    return MasterKey(file=tmp_path / "master.key")


@pytest.fixture
def stored_bytes() -> Callable[[State], bytes]:
    """Everything that a byte search of a state folder would see."""
    return lambda state: b"".join(p.read_bytes() for p in state.folder.rglob("*") if p.is_file())
