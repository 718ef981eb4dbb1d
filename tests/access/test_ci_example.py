import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from governance.policy.loading import shipped_policies
from tests.support import ROOT, run

EXAMPLE = ROOT / "examples" / "ci"


@pytest.fixture(autouse=True)
def repository():
    """As a CI job finds it: no state and no logs."""
    default = shipped_policies()["default"]
    shutil.copy(default, "policy.yaml")
    shutil.copy(default.with_suffix(".test.yaml"), "policy.test.yaml")
    Path("governance.yaml").write_text("policy: policy.yaml\npeople: {ana: {roles: analyst}}\n")


def test_the_hooks_run():
    hooks = yaml.safe_load((EXAMPLE / "pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    said = [run(*shlex.split(hook["entry"])[1:]) for hook in hooks]
    assert "is valid" in said[0].out and "cases passed" in said[1].err


@pytest.mark.skipif(not shutil.which("git") or os.name != "posix", reason="needs git and sh")
@pytest.mark.parametrize("has_tests", [True, False])
def test_the_review_fails_when_a_person_is_promoted(has_tests):
    if not has_tests:
        Path("policy.test.yaml").unlink()
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "-m", "Start"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
    Path("governance.yaml").write_text("policy: policy.yaml\npeople: {ana: {roles: admin}}\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    review = subprocess.run(
        ["sh", EXAMPLE / "review-policy.sh", "HEAD"],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert review.returncode == 1 and "access widens for person ana" in review.stderr
    assert ("cases passed" in review.stderr) == has_tests
    assert Path("access-matrix.html").exists()
