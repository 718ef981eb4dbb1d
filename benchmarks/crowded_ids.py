"""Runs each job on logs in which many records share an id, and fails if time outgrows the input.

python benchmarks/crowded_ids.py [SMALL LARGE]
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

OLD = "2026-01-01T00:00:00Z"
JOBS = {
    "export": "sanitize ../copy --role analyst -o out/",
    "matrix": "access matrix ../copy",
    "show": "show ../copy --role admin --trace {first}",
    "hold": "hold add --user user-2x --reason case --no-check",
    "subject export": "subject export --user user-0x -o theirs/",
    "erase": "subject erase --user user-0x --apply",
    "sweep": "sweep --apply",
}


def hex_id(kind, number):
    return f"{kind:02x}{number:030x}"


def step(number, **ids):
    own = {"trace_id": hex_id(1, number), "user_id": f"user-{number}x"}
    return {**own, "timestamp": OLD, "prompt": "Hello", "model": "gpt-4o", **ids}


def rating(number, **ids):
    return {"eventType": "LlmFeedbackMessage", "rating": 1, "user": f"user-{number}x", **ids}


CROWDS = {
    "feedback by span": lambda n: [
        step(n, span_id=hex_id(2, n)),
        rating(n, request_id=hex_id(2, n)),
    ],
    "one session": lambda n: [step(n, session_id="main"), rating(n, conversation_id="main")],
    "one session, lost spans": lambda n: [
        step(n, session_id="main"),
        rating(n, conversation_id="main", request_id=hex_id(2, n)),
    ],
    "one trace": lambda n: [step(n, trace_id=hex_id(1, 0), session_id=f"chat-{n}")],
    "one span id": lambda n: [step(n, span_id=hex_id(2, 0)), rating(n, request_id=hex_id(2, 0))],
    "one rated trace": lambda n: [step(n), rating(n, trace_id=hex_id(1, 0))],
    "one user": lambda n: [step(n, user_id="user-0x", session_id=f"chat-{n}")],
}


def seconds(command, folder):
    started = time.perf_counter()
    arguments = command.format(first=hex_id(1, 0)).split()
    done = subprocess.run(
        [sys.executable, "-m", "governance", *arguments], cwd=folder, capture_output=True
    )
    if done.returncode not in (0, 3):
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return time.perf_counter() - started


def costs(crowd, size):
    text = "".join(json.dumps(record) + "\n" for n in range(size) for record in crowd(n))
    with TemporaryDirectory() as temporary:
        site = Path(temporary, "site")
        for folder in (site / "logs", site.with_name("copy")):
            folder.mkdir(parents=True)
            (folder / "a.jsonl").write_text(text)
        seconds("init logs", site)
        return {job: seconds(command, site) for job, command in JOBS.items()}


def main():
    small, large = map(int, sys.argv[1:] or (2000, 16_000))
    steepest = 0
    for name, crowd in CROWDS.items():
        before, after = costs(crowd, small), costs(crowd, large)
        job = max(JOBS, key=lambda job: after[job] / before[job])
        steepest = max(steepest, growth := after[job] / before[job])
        print(f"{name}: at worst {growth:.1f} times as long, for {job} ({after[job]:.1f} s)")
    sys.exit(steepest > 1.1 * large / small)


if __name__ == "__main__":
    main()
