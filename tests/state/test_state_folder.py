import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from governance.errors import GovernanceError
from governance.state import State


def test_only_the_owner_can_read_it(tmp_path):
    (tmp_path / "state").mkdir(0o755)
    state = State.create(tmp_path / "state")
    state.signals.add_feedback("t1", 1)
    state.audit.append("sweep", {}, b"{}")
    state.journal.put("key", 1)
    assert not [p for p in [state.folder, *state.folder.rglob("*")] if p.stat().st_mode & 0o077]


def test_concurrent_first_use_makes_one_state(tmp_path, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_HOME", str(tmp_path / "odd ?#% name"))

    def first_use(_):
        state = State.for_user()
        return state.id, state.keys.pseudonymizer(None).digest("ada")

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(first_use, range(8)))) == 1
    assert State.for_user().audit.verify().checkpoint.count == 1


def test_opening_never_creates(tmp_path):
    with pytest.raises(GovernanceError, match="no state"):
        State.open(tmp_path / "unmounted")
    assert not (tmp_path / "unmounted").exists()


@pytest.mark.parametrize("lose", [lambda p: p.unlink(), lambda p: p.write_bytes(b"")])
@pytest.mark.parametrize("name", ["registers.db", "keys.json"])
def test_a_lost_file_is_never_read_as_no_holds(state, name, lose):
    state.holds.add("Case 12", user="ada")
    lose(state.folder / name)
    with pytest.raises(GovernanceError, match="restore"):
        State.create(state.folder).holds.active()


@pytest.mark.parametrize("name", ["state.json", "keys.json"])
def test_a_newer_file_is_refused(state, name):
    (state.folder / name).write_text(json.dumps({"version": 2}))
    with pytest.raises(GovernanceError, match="upgrade"):
        State.open(state.folder).keys.list()


def test_a_newer_database_is_refused(state):
    with closing(sqlite3.connect(state.folder / "registers.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(GovernanceError, match="upgrade"):
        State.open(state.folder)


def test_adopting_keeps_pseudonyms_tokens_and_exports(state, tmp_path, master_key):
    token = state.keys.encrypter().encrypt(b"hello")
    export = state.exports.add("external", "Acme", None, "out", None, "m", "p", "k", ["ada"])
    heir = State.create(tmp_path / "heir", master_key, adopt=state)
    assert heir.keys.pseudonymizer("x").digest("a") == state.keys.pseudonymizer("x").digest("a")
    assert heir.keys.decrypt(token) == b"hello"
    assert heir.exports.holding(heir.keys.fingerprint("user", "ada")) == [export]
    assert heir.id != state.id
    assert State.create(tmp_path / "heir", master_key, adopt=state).id == heir.id


def test_a_state_with_its_own_keys_adopts_no_others(state, tmp_path):
    with pytest.raises(GovernanceError, match="keys already"):
        State.create(state.folder, adopt=State.create(tmp_path / "other"))


def test_a_copy_is_a_backup(state, tmp_path):
    hold = state.holds.add("Case 12", trace="t1")
    restored = State.open(shutil.copytree(state.folder, tmp_path / "backup"))
    assert (restored.id, restored.holds.active()) == (state.id, [hold])


def test_journal(state, stored_bytes):
    value = {"traces": ["ada@example.com", "\ud800", 2**100]}
    assert state.journal.get("../pending") is None
    state.journal.put("../pending", value)
    assert State.open(state.folder).journal.get("../pending") == value
    assert b"ada@" not in stored_bytes(state)
    state.journal.delete("../pending")
    state.journal.delete("../pending")
    assert state.journal.get("../pending") is None
