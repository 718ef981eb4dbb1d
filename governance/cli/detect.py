"""`governance detect`: findings in text from standard input."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from governance.errors import GovernanceError

if TYPE_CHECKING:
    from governance.detect.span import Span

_BATCH_BYTES = 1 << 20


def detect(
    jsonl: Annotated[
        bool,
        typer.Option("--jsonl", help='Answer each {"text": ...} line with a {"spans": ...} line.'),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this policy's `detect` rules.")
    ] = None,
) -> None:
    """Find personal data and secrets in text from standard input.

    Prints each finding's start, end, type and value. Exits 3 if a detector failed on a text.
    """
    from governance.detect.detector import Detector
    from governance.policy import load_policy

    detector = Detector(load_policy(policy).detect)
    failures = 0
    for texts in _line_batches() if jsonl else [[_whole_input()]]:
        for text, spans in zip(texts, detector.find(texts), strict=True):
            failures += spans is None
            if jsonl or as_json:
                print(_as_json(spans))
            else:
                for start, end, type in spans or ():
                    print(f"{start}\t{end}\t{type}\t{text[start:end]!r}")
        sys.stdout.flush()
    if failures:
        print(f"A detector failed or timed out on {failures} of the texts.", file=sys.stderr)
        raise typer.Exit(3)


def _as_json(spans: "list[Span] | None") -> str:
    if spans is None:
        return json.dumps({"spans": None, "error": "a detector failed or timed out"})
    return json.dumps({"spans": [span._asdict() for span in spans]})


def _whole_input() -> str:
    try:
        return sys.stdin.buffer.read().decode()
    except UnicodeDecodeError as error:
        raise GovernanceError(f"standard input is not UTF-8 at byte {error.start}") from None


def _line_batches() -> Iterator[list[str]]:
    """The lines that have arrived so far, so that a caller can wait for each answer."""
    unfinished = bytearray()
    number = 0
    at_end = False
    while not at_end:
        chunk = sys.stdin.buffer.read1(_BATCH_BYTES)  # type: ignore[union-attr]
        at_end = not chunk
        unfinished += chunk
        if at_end or b"\n" in chunk:
            *lines, unfinished = (unfinished + b"\n" * at_end).split(b"\n")
            yield [_text_of(line, at) for at, line in enumerate(lines, number + 1) if line.strip()]
            number += len(lines)


def _text_of(line: bytearray, number: int) -> str:
    try:
        text = json.loads(line)["text"]
    except (ValueError, TypeError, KeyError, RecursionError):
        text = None
    if not isinstance(text, str):
        raise GovernanceError(f'standard input, line {number}: expected {{"text": "..."}}')
    return text
