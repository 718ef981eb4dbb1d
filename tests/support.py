"""What many tests share: running the command line, and reading and writing logs."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from governance.cli import main

ROOT = Path(__file__).parents[1]
SAMPLES = Path(__file__).parent / "samples"
ANSWERS = json.loads((SAMPLES / "made-answers.json").read_text("utf-8"))
COMMAND = [sys.executable, "-m", "governance"]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments, stdin=b"", expect=0):
    """Run the command line in this process. `expect=None` accepts any exit code."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    given = io.TextIOWrapper(
        io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin), "utf-8"
    )
    code = 0
    with (
        mock.patch.object(sys, "argv", ["governance", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", given),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit:
            code = exit.code or 0
    out.flush()
    result = Result(code, out.buffer.getvalue().decode(errors="replace"), err.getvalue())
    assert "an unexpected" not in result.err, result.err
    assert expect is None or code == expect, result
    return result


def write_lines(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]


def read_documents(path):
    """Any JSON file: lines, one document, or several back to back."""
    text, documents = Path(path).read_text("utf-8-sig").strip(), []
    while text:
        document, end = json.JSONDecoder().raw_decode(text)
        documents.append(document)
        text = text[end:].lstrip()
    return documents


def all_text(value):
    """Every key and value, at any depth of encoding, joined for searching."""
    if isinstance(value, dict):
        return "\n".join(f"{all_text(key)}\n{all_text(member)}" for key, member in value.items())
    if isinstance(value, list):
        return "\n".join(map(all_text, value))
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            return f"{value}\n{all_text(json.loads(value))}"
        except ValueError:
            pass
    return str(value)


def planted_values():
    """Each personal value in the made samples, and each part of a name."""
    values = [value for person in ANSWERS["people"] for value in person.values()]
    parts = [part for person in ANSWERS["people"] for part in person["name"].split()]
    return [*values, *parts, ANSWERS["other_email"]]


def event(trace, time="2026-01-01T00:00:00Z", name="user_chat_message", uid="u-1001-x", **payload):
    """A Palantir chatbot event."""
    return {
        "time": time,
        "uid": uid,
        "traceId": trace,
        "owning_rid": "ri.aip-agents..agent.1",
        "content": {"event_name": name, "payload": payload},
    }


def feedback(trace, rating=0, **more):
    """A New Relic feedback event."""
    return {"eventType": "LlmFeedbackMessage", "trace_id": trace, "rating": rating, **more}
