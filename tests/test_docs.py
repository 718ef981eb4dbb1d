"""The manual's examples run, and its reference matches the commands."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import duckdb
import pytest

import governance
from governance.config import ConfigSpec, FolderSource, Schedule, load_config
from tests.reference import commands, reference
from tests.support import ROOT, SAMPLES, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
RUNNABLE = ("sh", "console", "python")
"""A block that cannot run, such as one that needs root or a cluster, is marked `sh no-run`."""


def blocks(page, *languages):
    found = re.findall(r"^```([^\n]*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)
    return [(language, code) for language, code in found if language in languages]


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == reference(), "run `make docs`"


def execute(language, code):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = [sys.executable, "-c"] if language == "python" else ["bash", "-eo", "pipefail", "-c"]
    done = subprocess.run(
        [*shell, code],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
    )
    assert done.returncode == 0, code + done.stderr
    return done.stdout


def replay(transcript):
    """Each `$ command` prints what stands beneath it, where `…` is any text."""
    for entry in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
        command, _, shown = entry.partition("\n")
        printed, loosely = execute("sh", command), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown.replace("…", "..."), printed, loosely), (
            printed
        )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, *RUNNABLE)],
    ids=lambda page: page.name,
)
def test_the_examples_run_in_order(page):
    shutil.copytree(ROOT / "examples", "examples")
    for language, code in blocks(page, *RUNNABLE):
        if language == "console":
            replay(code)
        else:
            execute(language, code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_policy_and_link_exists(page):
    known = dict(commands())
    for _, code in blocks(page, "sh", "sh no-run", "console"):
        for line in re.findall(r"\bgovernance [a-z][^\n|#)]*", code.replace("\\\n", "")):
            name = max((name for name in known if f"{line} ".startswith(f"{name} ")), key=len)
            if " -m " not in line:  # an account of that name
                assert not hasattr(known[name], "commands"), line
                options = {option for parameter in known[name].params for option in parameter.opts}
                assert set(re.findall(r" (--?[a-z][\w-]*)", line)) <= options, line
    for _, code in blocks(page, "yaml"):
        if re.search(r"^version: 1", code, re.M) and re.search(r"^(roles|retention):", code, re.M):
            Path("policy.yaml").write_text(code, "utf-8")
            governance.load_policy("policy.yaml")
        elif re.search(r"^stores:", code, re.M):
            Path("governance.yaml").write_text(code, "utf-8")
            load_config(Path("governance.yaml"))
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_version_is_that_of_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert run("--version").out == f"governance {project['version']}\n"


def test_the_example_config_is_valid_and_names_every_setting():
    load_config(ROOT / "config.example.yaml")
    text = (ROOT / "config.example.yaml").read_text("utf-8")
    settings = {*ConfigSpec.model_fields, *FolderSource.model_fields, *Schedule.model_fields}
    assert [name for name in settings if f"{name}:" not in text] == []


def test_the_python_page_names_the_public_functions():
    text = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in governance.__all__ if name.islower() and name not in text] == []
    assert all(getattr(governance, name) for name in governance.__all__)


@pytest.mark.parametrize(
    "logs",
    [ROOT / "examples/logs/events.jsonl", *sorted(SAMPLES.glob("palantir/*"))],
    ids=lambda path: path.name,
)
def test_duckdb_gives_the_same_answers_on_an_external_export(logs):
    run("sanitize", logs, "--role", "external", "-o", "export.jsonl")
    view, turns, tools = (code for _, code in blocks("docs/sanitizing.md", "sql"))

    def answers(path):
        database = duckdb.connect(config={"autoinstall_known_extensions": False})
        database.execute(view.replace("out/events.jsonl", str(path)))
        return [row[1:] for row in database.execute(turns).fetchall()], database.execute(
            tools
        ).fetchall()

    raw_turns, raw_tools = answers(logs)
    assert answers("export.jsonl") == (raw_turns, raw_tools)
    assert max(turn for _, turn, _, _ in raw_turns) == 2
    assert any(failure_rate > 0 for _, _, failure_rate, _, _ in raw_tools)
