import json
import pickle
import string

import pytest

from governance.errors import GovernanceError
from governance.state import BadToken, MasterKey, State


def test_pseudonyms_differ_by_state_recipient_and_domain(state, tmp_path):
    digests = [
        state.keys.pseudonymizer(None).digest("ada"),
        state.keys.pseudonymizer(None).digest("ada", "session"),
        state.keys.pseudonymizer("Acme").digest("ada"),
        State.create(tmp_path / "other").keys.pseudonymizer(None).digest("ada"),
    ]
    assert len(set(digests)) == 4
    assert {len(digest) for digest in digests} == {20}


def test_workers_get_the_same_results_and_reprs_show_no_key(state):
    ours = state.keys.pseudonymizer("Acme"), state.keys.encrypter()
    theirs = pickle.loads(pickle.dumps(ours))
    assert theirs[0].digest("ada") == ours[0].digest("ada")
    assert theirs[1].encrypt(b"ada") == ours[1].encrypt(b"ada")
    assert repr(ours) == (
        f"(Pseudonymizer(key_id='{ours[0].key_id}'), Encrypter(key_id='{ours[1].key_id}'))"
    )


def test_any_bytes_survive_encryption(state):
    for size in [*range(50), 100_000]:
        plain = (bytes(range(256)) * 400)[:size]
        assert state.keys.decrypt(state.keys.encrypter().encrypt(plain)) == plain


def test_every_changed_token_gets_the_same_refusal(state):
    token = state.keys.encrypter().encrypt(b"hello")
    changed = {token[:at] + "a" + token[at + 1 :] for at in range(len(token))}
    changed |= {token[:at] for at in range(len(token))}
    changed |= {token[:-1] + last for last in string.ascii_letters + string.digits}
    changed |= {token + more for more in ("A", "AA", "=", "\n", "é")}
    messages = set()
    for candidate in changed - {token}:
        with pytest.raises(BadToken) as refusal:
            state.keys.decrypt(candidate)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_rotating_then_destroying(state):
    old, old_pseudonyms = state.keys.encrypter(), state.keys.pseudonymizer(None)
    token = old.encrypt(b"hello")
    hold = state.holds.add("Case 12", user="ada")
    request = state.erasures.add("ada", None, 1.0)
    secret = json.loads(state.keys.path.read_text())["secrets"][old.key_id]

    elsewhere = State.open(state.folder)
    new = elsewhere.keys.rotate("encryption")
    elsewhere.keys.rotate("pseudonym")
    assert state.keys.encrypter().key_id == new.id
    assert state.keys.decrypt(token) == b"hello"
    current, earlier = state.keys.all_pseudonymizers(None)
    assert current.digest("ada") != earlier.digest("ada") == old_pseudonyms.digest("ada")

    for key_id in (old.key_id, old.key_id, old_pseudonyms.key_id):
        elsewhere.keys.destroy(key_id)
    with pytest.raises(BadToken):
        state.keys.decrypt(token)
    assert secret not in state.keys.path.read_text()
    assert len(state.keys.all_pseudonymizers(None)) == 1
    assert State.open(state.folder).keys.fingerprint("user", "ada") == hold.user == request.user
    events = [entry.event for entry in state.audit.entries() if entry.event.startswith("key.")]
    assert events == ["key.rotate", "key.rotate", "key.destroy", "key.destroy"]


def test_keys_in_use_cannot_be_destroyed(state):
    for key_id in [*state.keys.current().values(), "nonsense"]:
        with pytest.raises(GovernanceError):
            state.keys.destroy(key_id)
    with pytest.raises(GovernanceError):
        state.keys.rotate("fingerprint")
    assert [key.destroyed for key in state.keys.list()] == [None] * 5


def test_wrapping_changing_the_master_key_and_unwrapping(
    state, master_key, monkeypatch, stored_bytes
):
    token = state.keys.encrypter().encrypt(b"hello")
    secrets = json.loads(state.keys.path.read_text())["secrets"].values()
    wrapped = State.open(state.folder, master_key)
    with pytest.raises(GovernanceError, match="keys rewrap"):
        wrapped.keys.encrypter()
    wrapped.keys.rewrap()
    assert not [secret for secret in secrets if secret.encode() in stored_bytes(state)]

    monkeypatch.setenv("NEXT", "another master key, of enough length")
    moved = State.open(state.folder, MasterKey(env="NEXT"))
    with pytest.raises(GovernanceError, match="not the one"):
        moved.keys.rewrap()
    moved.keys.rewrap(master_key)
    assert moved.keys.decrypt(token) == b"hello"
    with pytest.raises(GovernanceError, match="not the one"):
        wrapped.keys.decrypt(token)

    plain = State.open(state.folder)
    plain.keys.rewrap(MasterKey(env="NEXT"))
    assert plain.keys.decrypt(token) == b"hello"
    masters = [entry.data["master"] for entry in plain.audit.entries("key.rewrap")]
    assert masters == ["file", "env", None]


def test_without_the_master_key_nothing_is_read_or_written(tmp_path, master_key, stored_bytes):
    token = State.create(tmp_path / "s", master_key).keys.encrypter().encrypt(b"hello")
    master_key.file.unlink()
    for state in State.open(tmp_path / "s", master_key), State.open(tmp_path / "s"):
        before = stored_bytes(state)
        for action, *arguments in [
            (state.keys.decrypt, token),
            (state.keys.encrypter,),
            (state.keys.pseudonymizer, None),
            (state.keys.rotate, "encryption"),
            (state.keys.rewrap,),
            (state.signals.add_feedback, "t1", 1),
            (state.notes.put, "text"),
            (state.audit.append, "event", {}),
        ]:
            with pytest.raises(GovernanceError, match="master key"):
                action(*arguments)
        assert stored_bytes(state) == before
        state.audit.verify()


@pytest.mark.parametrize(("secret", "problem"), [("", "not set"), ("hunter2", "shorter")])
def test_a_weak_master_key_makes_no_state(tmp_path, monkeypatch, secret, problem):
    monkeypatch.setenv("MASTER", secret)
    with pytest.raises(GovernanceError, match=problem):
        State.create(tmp_path, MasterKey(env="MASTER"))
    assert not (tmp_path / "keys.json").exists()


@pytest.mark.parametrize("fields", [{}, {"env": "A", "kms": "b"}, {"env": "A", "region": "r"}])
def test_a_master_key_is_in_one_place(fields):
    with pytest.raises(ValueError, match="kms"):
        MasterKey(**fields)
