"""`init`, from a folder of logs to a first sweep."""

import json
from pathlib import Path

from tests.retention.conftest import NOW, OLD, YOUNG
from tests.support import event, read_lines, run, write_lines


def test_a_home_made_log_gets_a_profile_that_sweeps_it():
    times = [OLD, OLD, YOUNG] * 5
    steps = [
        {
            "exchangeId": f"{n + 1:032x}",
            "loggedAt": time,
            "memberId": f"m-{n % 4}",
            "asked": "Where is it?",
        }
        for n, time in enumerate(times)
    ]
    write_lines("chats/a.jsonl", steps)
    write_lines("chats/votes.jsonl", [{"exchangeId": f"{1:032x}", "thumbs": 0, "loggedAt": YOUNG}])
    run("init", "chats")
    assert "exchangeId" in Path("profiles/chats.yaml").read_text()
    traces = run("sweep", "--apply", "--now", NOW, "--json").json["traces"]
    assert traces == {"deleted": 9, "exempt": 1, "held": 0, "live": 5}


def test_what_cannot_be_told_is_asked_for_by_line_and_nothing_is_deleted():
    path = write_lines(
        "logs/a.jsonl", [{"colour": "blue", "said": f"hello there {n}"} for n in range(9)]
    )
    assert "profiles/logs.yaml:" in run("init", "logs", expect=3).err
    run("sweep", "--apply", expect=3)
    assert len(read_lines(path)) == 9


def test_the_current_folder_can_be_the_store():
    write_lines("a.jsonl", [event("t", OLD)])
    run("init", ".")
    assert run("sweep", "--apply", "--json").json["traces"]["deleted"] == 1


def test_the_config_is_found_from_elsewhere(site, monkeypatch):
    site.write(event("t", OLD))
    monkeypatch.chdir("logs")
    assert "governance init" in run("sweep", expect=2).err
    monkeypatch.setenv("GOVERNANCE_CONFIG", "../governance.yaml")
    assert run("sweep", "--json").json["traces"]["deleted"] == 1


def test_adopting_keeps_the_pseudonyms():
    write_lines("logs/a.jsonl", [event("t", "2099-01-01T00:00:00Z")])
    before = run("sanitize", "logs", "--role", "external").out
    run("init", "logs", "--adopt")
    assert json.loads(run("sanitize", "logs", "--role", "external").out) == json.loads(before)


def test_nothing_is_overwritten_or_taken_over(site, monkeypatch):
    config = Path("governance.yaml").read_text()
    run("init", "logs", expect=2)
    assert Path("governance.yaml").read_text() == config
    Path("second").mkdir()
    monkeypatch.chdir("second")
    assert "another state" in run("init", "../logs", expect=2).err
    assert list(Path().iterdir()) == []


def test_the_config_may_lie_elsewhere(monkeypatch):
    Path("logs").mkdir()
    run("init", "logs", "--config", "etc/site.yaml")
    monkeypatch.setenv("GOVERNANCE_CONFIG", "etc/site.yaml")
    run("init")
    assert run("sweep", "--json").json["problems"] == []
    assert sorted(path.name for path in Path().iterdir()) == ["etc", "logs"]
