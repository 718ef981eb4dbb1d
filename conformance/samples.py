"""Sanitize and sweep a folder of sample logs, and compare with its `made-answers.json`.

    python conformance/samples.py tests/samples

The folder has one subfolder for each vendor. Output is searched as raw text, without the
product's own readers, so that a field which they overlook is still seen.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Run = Callable[..., object]
"""Runs a `governance` command in the current folder, and raises unless it succeeds."""

NOW = "2027-01-01T00:00:00Z"
_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")
_SENTENCE = re.compile(r"(?:[A-Za-z']+,? ){4}[a-z]+|[\u3040-\u30ff\u4e00-\u9fff]{4}")


def text_of(file: Path) -> str:
    raw = file.read_bytes().decode(errors="replace")
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), raw)


def planted(answers: dict[str, Any]) -> list[str]:
    values = [value for person in answers["people"] for value in person.values()]
    parts = [part for person in answers["people"] for part in person["name"].split()]
    return [*values, *parts, answers["other_email"]]


def export_faults(folder: Path, role: str, answers: dict[str, Any], run: Run) -> Iterator[str]:
    out = Path(f"{folder.name}-{role}")
    run("sanitize", folder, "--role", role, "-o", out, "--workers", 1)
    for file in sorted(folder.iterdir()):
        if not (out / file.name).exists():
            yield f"{file.name}: not exported for {role}"
            continue
        raw, exported = text_of(file), text_of(out / file.name)
        if left := [value for value in planted(answers) if value in exported]:
            yield f"{file.name}: {len(left)} planted values are left for {role}"
        if role == "external":
            sentences = set(_SENTENCE.findall(raw)) - _schema_words(file)
            if left := [words for words in sentences if words in exported]:
                yield f"{file.name}: {len(left)} pieces of prose are left, such as {left[0]!r}"
        if role == "external" and _traces_in(raw, answers) != _traces_in(exported, answers):
            yield f"{file.name}: a trace is missing for {role}"


def sweep_faults(folder: Path, answers: dict[str, Any], run: Run) -> Iterator[str]:
    """A vendor's made files are swept together, since feedback often has a file of its own."""
    work = Path(f"{folder.name}-swept")
    (work / "logs").mkdir(parents=True)
    files = [Path(shutil.copyfile(f, work / "logs" / f.name)) for f in folder.glob("made-*")]
    before = {file: _traces_in(text_of(file), answers) for file in files}
    with chdir(work):
        run("init", *([f"logs/{f.name}" for f in files if f.suffix == ".db"] or ["logs"]))
        run("sweep", "--apply", "--now", NOW, "--workers", 1)
    survivors = set(answers["survivors_by_trace_number"][folder.name])
    for file, traces in before.items():
        left = _traces_in(text_of(file), answers) if file.exists() else set()
        if left != traces & survivors:
            yield f"{file.name}: traces {sorted(left)} are left, not {sorted(traces & survivors)}"


def _traces_in(text: str, answers: dict[str, Any]) -> set[int]:
    text = text.replace("-", "").lower()
    return {n for n, trace in enumerate(answers["traces"], 1) if trace["trace_id"] in text}


def _schema_words(file: Path) -> set[str]:
    statements = re.findall(r"CREATE [ -~]+", text_of(file)) if file.suffix == ".db" else []
    return set(_SENTENCE.findall("\n".join(statements)))


def governance(*arguments: object) -> None:
    command = [sys.executable, "-m", "governance", *map(str, arguments)]
    home = {"GOVERNANCE_HOME": str(Path("home").resolve()), "GOVERNANCE_CONFIG": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | home)
    if done.returncode:
        raise ChildProcessError(
            f"governance {arguments[0]} exited {done.returncode}:\n{done.stderr}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Sanitize and sweep sample logs.")
    parser.add_argument("samples", type=Path)
    samples = parser.parse_args().samples.resolve()
    answers = json.loads((samples / "made-answers.json").read_text("utf-8"))
    failed = False
    with TemporaryDirectory() as scratch, chdir(scratch):
        for folder in sorted(filter(Path.is_dir, samples.iterdir())):
            faults: list[str] = []
            try:
                for role in ("external", "analyst"):
                    faults += export_faults(folder, role, answers, governance)
                if folder.name in answers["survivors_by_trace_number"]:
                    faults += sweep_faults(folder, answers, governance)
            except ChildProcessError as error:
                faults.append(str(error))
            print(f"{folder.name}: {'FAILED' if faults else 'ok'}", *faults, sep="\n  ", flush=True)
            failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
