import json
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-c", "from governance.cli import main; main()", "detect"]
EMAIL = {"start": 3, "end": 16, "type": "EMAIL_ADDRESS"}


def run(stdin: str, *options: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*COMMAND, *options], input=stdin, capture_output=True, encoding="utf-8")


def test_answers_each_line_in_order() -> None:
    result = run('{"text": "😀は a@example.org"}\r\n\n{"text": ""}', "--jsonl")
    assert list(map(json.loads, result.stdout.splitlines())) == [{"spans": [EMAIL]}, {"spans": []}]
    assert result.returncode == 0


def test_plain_text() -> None:
    assert run("to a@example.org").stdout == "3\t16\tEMAIL_ADDRESS\t'a@example.org'\n"
    assert json.loads(run("to a@example.org", "--json").stdout) == {"spans": [EMAIL]}


def test_a_bad_line_is_named_but_not_repeated() -> None:
    result = run('{"text": "ok"}\n{"txet": "hunter2"}\n', "--jsonl")
    assert result.returncode == 2
    assert "line 2" in result.stderr
    assert "hunter2" not in result.stderr + result.stdout


def test_a_failed_detector_is_not_an_empty_answer(tmp_path: Path) -> None:
    policy = tmp_path / "policy.yaml"
    rules = {"patterns": [{"type": "SLOW", "regex": "(a|aa)+$"}]}
    policy.write_text(json.dumps({"version": 1, "roles": {"nobody": {}}, "detect": rules}))
    result = run("a" * 60 + "!", "--json", "--policy", str(policy))
    assert result.returncode == 3
    assert json.loads(result.stdout)["spans"] is None
