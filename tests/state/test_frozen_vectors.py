import json
import shutil
from base64 import b64decode
from hashlib import blake2b
from pathlib import Path

import pytest

from governance.state import BadToken, Checkpoint, MasterKey, State

VECTORS = Path(__file__).parents[1] / "vectors"
ANSWERS = json.loads((VECTORS / "answers-1.json").read_text())


@pytest.fixture(params=["plain", "wrapped"])
def frozen(request, tmp_path, monkeypatch):
    folder = shutil.copytree(VECTORS / "state-1", tmp_path / "frozen")
    if request.param == "plain":
        return State.open(folder)
    shutil.copy(VECTORS / "wrapped-keys-1.json", folder / "keys.json")
    monkeypatch.setenv("MASTER", ANSWERS["master_key"])
    return State.open(folder, MasterKey(env="MASTER"))


def test_pseudonyms_and_fingerprints(frozen):
    for case in ANSWERS["pseudonyms"]:
        by_key = {p.key_id: p for p in frozen.keys.all_pseudonymizers(case["recipient"])}
        assert by_key[case["key_id"]].digest(case["value"], case["domain"]) == case["digest"]
    for case in ANSWERS["fingerprints"]:
        assert frozen.keys.fingerprint(case["kind"], case["value"]) == case["fingerprint"]


def test_pseudonyms_are_made_as_the_docs_say():
    case = ANSWERS["pseudonyms"][1]
    secrets = json.loads((VECTORS / "state-1/keys.json").read_text())["secrets"]
    key = blake2b(b"recipient\0Acme", key=b64decode(secrets[case["key_id"]]), digest_size=32)
    digest = blake2b(b"value\0ada@example.com", key=key.digest(), digest_size=10)
    assert digest.hexdigest() == case["digest"]


def test_tokens(frozen):
    for case in ANSWERS["tokens"]:
        assert frozen.keys.decrypt(case["token"]).decode() == case["plain"]
    newest = ANSWERS["tokens"][-1]
    assert frozen.keys.encrypter().encrypt(newest["plain"].encode()) == newest["token"]
    with pytest.raises(BadToken):
        frozen.keys.decrypt(ANSWERS["destroyed_token"])


def test_audit_log_verifies_and_continues(frozen):
    checkpoint = Checkpoint.from_json(json.dumps(ANSWERS["checkpoint"]))
    assert frozen.audit.checkpoint() == checkpoint
    assert [deletion.reason for deletion in frozen.audit.deletions("run-8")] == ["ttl"]
    frozen.audit.append("later", {})
    assert frozen.audit.verify(checkpoint).checkpoint.count == checkpoint.count + 1


def test_registers(frozen):
    fingerprint = frozen.keys.fingerprint
    [hold] = frozen.holds.active()
    assert (hold.reason, hold.user, hold.since) == ("Case 12", fingerprint("user", "ada"), 1.7e9)
    feedback, memory = frozen.signals.list()
    assert (feedback.rating, feedback.message, feedback.metadata) == (0, "Too curt", {"page": 2})
    assert (memory.kind, memory.trace) == ("memory", "run-7")
    [export] = frozen.exports.holding(fingerprint("user", "grace"))
    assert (export.recipient, export.purpose, export.delete_by) == ("Acme", "Debugging", 1.8e9)
    [request] = frozen.erasures.all()
    assert (request.user, request.tenant) == (fingerprint("user", "alan"), "eu")
    assert frozen.erasures.traces() == {fingerprint("trace", "run-9"): request.id}
    assert frozen.journal.get("last success") == {"time": 1.75e9}
