import gzip
import json
import re
import shutil
import subprocess
import sys
from hashlib import sha256

import pytest

from governance.errors import CheckFailed, GovernanceError, StoreError
from governance.state import Checkpoint, State, verify


@pytest.fixture
def audit(state):
    """A log of six entries."""
    for number in range(2, 7):
        state.audit.append("step", {"n": number})
    return state.audit


def rewrite(audit, change):
    lines = audit.path.read_bytes().splitlines(keepends=True)
    audit.path.write_bytes(b"".join(change(lines)))


def edit_and_relink(lines):
    """All that someone without the signing key can do to hide an edit of entry 3."""
    lines[2] = lines[2].replace(b'"n":3', b'"n":9')
    for at in range(3, len(lines)):
        link = sha256(lines[at - 1].rstrip()).hexdigest().encode()
        lines[at] = re.sub(rb'(?<="previous":")\w+', link, lines[at])
    return lines


def test_the_log_and_the_public_key_are_enough(audit, tmp_path):
    copy = shutil.copy(audit.path, tmp_path / "copy.jsonl")
    assert verify(copy, audit.public_key()).checkpoint.count == 6
    with pytest.raises(CheckFailed, match="entry 1 "):
        verify(copy, State.create(tmp_path / "other").audit.public_key())


def test_a_change_to_any_byte_is_blamed_on_its_entry(state):
    state.audit.append("a", {})
    state.audit.append("b", {})
    original, key = state.audit.path.read_bytes(), state.audit.public_key()
    for at in range(len(original)):
        state.audit.path.write_bytes(original[:at] + bytes([original[at] ^ 1]) + original[at + 1 :])
        number = original[:at].count(b"\n") + 1
        with pytest.raises(CheckFailed, match=f"entry {number} "):
            verify(state.audit.path, key)


@pytest.mark.parametrize(
    ("change", "blamed"),
    [
        (lambda lines: lines[1:], "entry 1 was removed"),
        (lambda lines: lines[:2] + lines[3:], "entry 3 was removed"),
        (lambda lines: [*lines[:3], lines[4], lines[3], lines[5]], "entry 4 was removed or moved"),
        (lambda lines: lines[:2] + lines[1:], "entry 3 "),
        (lambda lines: [], "entry 1 is missing"),
        (edit_and_relink, "entry 3 was changed"),
    ],
)
def test_the_first_bad_entry_is_named(audit, change, blamed):
    rewrite(audit, change)
    with pytest.raises(CheckFailed, match=blamed):
        audit.verify()


def test_a_forgery_is_never_signed_over(audit):
    rewrite(audit, edit_and_relink)
    with pytest.raises(StoreError, match="audit verify"):
        audit.append("step", {})


def test_a_checkpoint_shows_a_cut_end(audit, tmp_path):
    checkpoint = Checkpoint.from_json(audit.checkpoint().to_json())
    rewrite(audit, lambda lines: lines[:4])
    audit.verify()
    with pytest.raises(CheckFailed, match="entry 5 is missing"):
        audit.verify(checkpoint)
    for _ in range(3):
        audit.append("cover", {})
    with pytest.raises(CheckFailed, match="cut and continued"):
        audit.verify(checkpoint)
    with pytest.raises(CheckFailed, match="another audit log"):
        State.create(tmp_path / "other").audit.verify(checkpoint)


@pytest.mark.parametrize(("lost_bytes", "survivors"), [(1, 6), (2, 5), (200, 5)])
def test_a_torn_last_write_is_survived(audit, lost_bytes, survivors):
    audit.path.write_bytes(audit.path.read_bytes()[:-lost_bytes])
    verified = audit.verify()
    assert (verified.checkpoint.count, bool(verified.torn_bytes)) == (survivors, survivors == 5)
    audit.append("next", {"long": "x" * 20_000})
    audit.append("next", {})
    assert audit.verify().checkpoint.count == survivors + 2


def test_a_full_disk_stops_the_change_and_spares_the_log(state):
    for _ in range(20):
        state.audit.append("padding", {"long": "x" * 10_000})
    script = f"""
import resource
from governance.state import State
limit = {state.audit.path.stat().st_size + 100}
resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
State.open({str(state.folder)!r}).holds.add("Case 12", user="ada")
"""
    run = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "StoreError: cannot append" in run.stderr
    assert state.holds.all() == []
    assert state.audit.verify().torn_bytes == 100
    state.audit.append("next", {})
    assert state.audit.verify().checkpoint.count == 22


def test_processes_append_at_once(state):
    script = f"""
from governance.state import State
audit = State.open({str(state.folder)!r}).audit
input()
for n in range(40):
    audit.append("step", {{}})
"""
    writers = [
        subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) for _ in "abc"
    ]
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert state.audit.verify().checkpoint.count == 121


def test_a_missing_log_is_not_silently_restarted(audit):
    audit.path.unlink()
    with pytest.raises(GovernanceError, match="cannot append"):
        audit.append("step", {})


def test_receipts_say_when_and_why(state):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    deleted = json.dumps({"ttl": [], "erasure": [state.keys.fingerprint("trace", trace)]}).encode()
    receipt = state.audit.append("erase", {"event": "sweep"}, deleted)
    assert state.audit.entries("sweep") == []
    assert state.audit.attachment(receipt) == deleted
    [deletion] = state.audit.deletions(f"0x{trace.upper()}")
    assert (deletion.receipt, deletion.reason) == (receipt, "erasure")
    assert state.audit.deletions("another") == []

    [stored] = state.folder.rglob("*.gz")
    stored.write_bytes(gzip.compress(b"{}"))
    with pytest.raises(CheckFailed, match="attachment of audit entry 2"):
        state.audit.verify()
