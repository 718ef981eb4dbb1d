"""Each operation is killed at every point where it makes something durable."""

import subprocess
import sys

import pytest

from governance.errors import GovernanceError
from governance.state import MasterKey, State

# One interpreter forks a victim for each point, which is far quicker than starting many.
KILLER = """
import itertools, os, shutil, signal, sys
from governance.state import MasterKey, State

source, operation = sys.argv[1:]
master_key = MasterKey(file="master.key")
for fatal in itertools.count():
    folder = shutil.copytree(source, f"killed-{fatal}")
    if os.fork() == 0:
        calls = itertools.count()
        os.fsync = lambda _: next(calls) == fatal and os.kill(os.getpid(), signal.SIGKILL)
        exec(operation)
        os._exit(0)
    if (status := os.wait()[1]) != signal.SIGKILL:
        shutil.rmtree(folder)
        sys.exit(status != 0)
"""


def killed_copies(source, operation):
    command = [sys.executable, "-c", KILLER, source, operation]
    subprocess.run(command, cwd=source.parent, check=True)
    copies = sorted(source.parent.glob("killed-*"))
    assert len(copies) >= 3
    return copies


def test_creation(state, tmp_path):
    (tmp_path / "empty").mkdir()
    export = state.exports.add("external", None, None, "out", None, "m", "p", "k", ["ada"])
    operation = "State.create(folder, adopt=State.open('state'))"
    for folder in killed_copies(tmp_path / "empty", operation):
        heir = State.create(folder, adopt=state)
        assert heir.exports.all() == [export]
        assert heir.audit.verify().checkpoint.count == 1


def test_rotation(state):
    token = state.keys.encrypter().encrypt(b"hello")
    for folder in killed_copies(state.folder, "State.open(folder).keys.rotate('encryption')"):
        after = State.open(folder)
        after.keys.rotate("encryption")
        assert after.keys.decrypt(token) == b"hello"
        audited = [entry.data["key_id"] for entry in after.audit.entries("key.rotate")]
        assert audited == [key.id for key in after.keys.list()[5:]]
        after.audit.verify()


def test_destruction(state):
    doomed = state.keys.encrypter()
    state.keys.rotate("encryption")
    token = state.keys.encrypter().encrypt(b"hello")
    for folder in killed_copies(
        state.folder, f"State.open(folder).keys.destroy('{doomed.key_id}')"
    ):
        after = State.open(folder)
        after.keys.destroy(doomed.key_id)
        assert after.keys.decrypt(token) == b"hello"
        with pytest.raises(GovernanceError):
            after.keys.decrypt(doomed.encrypt(b"hello"))
        assert len(after.audit.entries("key.destroy")) == 1
        assert not list(folder.rglob(".draft"))


def test_rewrapping(tmp_path, master_key, monkeypatch):
    monkeypatch.setenv("OLD", "the previous master key, of enough length")
    previous = MasterKey(env="OLD")
    state = State.create(tmp_path / "state", previous)
    token = state.keys.encrypter().encrypt(b"hello")
    operation = "State.open(folder, master_key).keys.rewrap(MasterKey(env='OLD'))"
    for folder in killed_copies(state.folder, operation):
        after = State.open(folder, master_key)
        after.keys.rewrap(previous)
        assert after.keys.decrypt(token) == b"hello"
        assert after.audit.entries()[-1].event == "key.rewrap"
        after.audit.verify()
