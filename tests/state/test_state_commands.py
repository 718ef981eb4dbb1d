import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from governance.cli import audit, exports, feedback, holds, keys
from governance.cli.common import group
from governance.errors import GovernanceError
from governance.state import State

app = group("The commands that work on the state.")
for name, commands in {
    "audit": audit.app,
    "exports": exports.app,
    "feedback": feedback.feedback_app,
    "memory": feedback.memory_app,
    "hold": holds.app,
    "keys": keys.app,
}.items():
    app.add_typer(commands, name=name)


@pytest.fixture(autouse=True)
def project(state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GOVERNANCE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("GOVERNANCE_CONFIG", raising=False)
    Path("governance.yaml").write_text("state: state\n")


def run(command, *more, exits=0, typed=""):
    result = CliRunner().invoke(app, [*command.split(), *more], input=typed)
    if isinstance(result.exception, GovernanceError):
        assert result.exception.exit_code == exits, result.exception
    else:
        assert result.exit_code == exits, result.exception
    return result


def report(command):
    [items] = json.loads(run(command, "--json").stdout).values()
    return items


def test_holds():
    period = "--since 2026-01-01 --until 2026-01-31"
    id = run(f"hold add --user ada {period} --reason", "Case \x1b[2J12").stdout.strip()
    [hold] = report("hold list --user ada")
    assert (hold["since"], hold["until"]) == ("2026-01-01T00:00:00Z", "2026-01-31T23:59:59Z")
    assert report("hold list --user adam") == []
    for listing in run("hold list").stdout, run("audit list").stdout:
        assert "[2J12" in listing
        assert "\x1b" not in listing
    run(f"hold release {id}")
    assert (report("hold list"), len(report("hold list --all"))) == ([], 1)
    run(f"hold release {id}", exits=2)
    run("hold add --reason everything", exits=2)


@pytest.mark.parametrize("command", ["hold list", "feedback add t1 --rating 1", "memory add t1"])
def test_holds_and_signals_need_a_config(command):
    Path("governance.yaml").unlink()
    assert "needs a config" in str(run(command, exits=2).exception)


def test_feedback_and_memory():
    for rating in ("0", "false", "4.5", "bad", "NaN", "null"):
        run(f'feedback add t1 --rating {rating} --span s1 --metadata {{"page":2}}')
    ratings = [item["rating"] for item in report("feedback list t1")]
    assert json.dumps(ratings) == '[0, false, 4.5, "bad", "NaN", "null"]'
    run("feedback add t1 --rating 1 --metadata [1]", exits=2)
    run("memory add t2 --span s1", exits=2)
    run("memory add t2 --message useful")
    assert "useful" in run("memory list").stdout
    run("feedback remove t2", exits=2)
    run("feedback remove t1")
    run("memory remove t2")
    assert report("feedback list") == report("memory list") == []


def test_when_and_why_a_trace_was_deleted(state):
    deleted = json.dumps({"ttl": [state.keys.fingerprint("trace", "t1")]}).encode()
    state.audit.append("sweep", {"policy_hash": "ab" * 32, "cutoff": 1767225600.0}, deleted)
    [entry] = report("audit list --trace t1")
    assert (entry["event"], entry["reason"]) == ("sweep", "ttl")
    assert "cutoff=2026-01-01T00:00:00Z" in run("audit list --trace t1").stdout
    assert report("audit list --trace t2") == []
    assert "already deleted" in run("feedback add t1 --rating 1").stderr
    assert "already deleted" not in run("feedback add t2 --rating 1").stderr


def test_an_auditor_verifies_without_the_state(state):
    run("hold add --trace t1 --reason why")
    Path("key.pem").write_text(run("audit public-key").stdout)
    Path("mark.json").write_text(run("audit checkpoint").stdout)
    Path("governance.yaml").unlink()
    first, second = state.audit.path.read_text().splitlines(keepends=True)
    command = "audit verify --log copy --public-key key.pem --checkpoint mark.json --json"
    for content, exits in [(first + second, 0), (first, 1)]:
        Path("copy").write_text(content)
        assert json.loads(run(command, exits=exits).stdout)["valid"] == (exits == 0)
    run("audit verify --log copy", exits=2)
    run("audit verify --log copy --public-key mark.json", exits=2)
    assert not Path("home").exists()


def test_a_changed_log_fails_every_reading(state):
    state.audit.path.write_text(state.audit.path.read_text().replace("create", "forged"))
    for command in ("list", "verify", "checkpoint"):
        assert "entry 1" in str(run(f"audit {command}", exits=1).exception)


def test_losses_are_announced_and_confirmed(state):
    old = state.keys.pseudonymizer(None).key_id
    export = state.exports.add("external", None, None, "out", None, "m", "p", old, [])
    assert "breaks joins" in run("keys rotate pseudonym", exits=2).stderr
    assert "in use" in str(run(f"keys destroy {old} --yes", exits=2).exception)
    run("keys rotate pseudonym", typed="y\n")
    assert export.id in run(f"keys destroy {old}", typed="n\n", exits=2).stderr
    assert "retired" in run("keys list").stdout
    run(f"keys destroy {old} --yes")
    assert "destroyed" in run("keys list").stdout


def test_rewrapping_follows_the_config(state, master_key):
    run("hold add --trace t1 --reason why")
    Path("governance.yaml").write_text("state: state\nmaster_key: {file: master.key}\n")
    run("hold list", exits=2)
    run("keys rewrap")
    assert State.open(state.folder, master_key).holds.active()
    Path("governance.yaml").write_text("state: state\n")
    assert "Notes are not shown" in run("audit list").stderr
    run("keys rewrap", exits=2)
    run("keys rewrap --from-file master.key --from-env BOTH", exits=2)
    run("keys rewrap --from-file master.key")
    assert len(report("hold list")) == 1


def test_overdue_exports(state):
    late = state.exports.add("external", "Acme", None, "a", 1e9, "m", "p", "k", ["ada"])
    state.exports.add("external", "Globex", None, "b", 7e9, "m", "p", "k", ["grace"])
    assert [export["status"] for export in report("exports list")] == ["overdue", "shared"]
    assert [export["id"] for export in report("exports list --overdue")] == [late.id]
    assert "Acme" not in run("exports list --user grace").stdout
    run(f"exports confirm-deleted {late.id}")
    assert report("exports list --overdue") == []
