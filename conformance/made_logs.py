"""Checks exports, sweeps and erasure on logs built from real conversations, against their answers.

    python conformance/made_logs.py SHARED [--seed N]

SHARED is a folder with tools/make_logs.py and data/conversations.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

CUTOFF = "2026-12-02T00:00:00.000Z"
FLIGHT = re.compile(r"HAT\d{3}")


def governance(site, *arguments):
    subprocess.run(
        [sys.executable, "-m", "governance", *arguments], cwd=site, check=True, capture_output=True
    )


def lines(folder):
    return [
        line for path in sorted(folder.glob("*.jsonl")) for line in path.read_bytes().splitlines()
    ]


def strings(value):
    """Keys and values, at any depth of encoding."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return strings(inner) if (inner := opened(value)) is not None else [str(value)]


def opened(value):
    try:
        return json.loads(value) if isinstance(value, str) and value[:1] in "{[" else None
    except ValueError:
        return None


def customer_values(payload):
    """What a tool result says of a tau-bench customer."""
    found = opened(payload.get("result", {}).get("success", {}).get("llm_value"))
    if not isinstance(found, dict):
        return []
    values = (
        [found["user_id"]]
        if re.fullmatch(r"[a-z]+_[a-z]+_\d{4}", str(found.get("user_id")))
        else []
    )
    if isinstance(name := found.get("name"), dict) and "address" in found:
        values += [*name.values(), found["email"], found["address"]["address1"], found.get("dob")]
    return [value for value in values if value]


def check_exports(site, answers):
    raw = [json.loads(line) for line in lines(site / "logs")]
    for role in ("external", "analyst"):
        governance(site, "sanitize", "logs", "--role", role, "-o", role)
        text = b"\n".join(lines(site / role)).decode()
        planted = {value for answer in answers for value in (*answer["planted"], answer["uid"])}
        left = [value for value in planted if value in text]
        print(f"{role}: {len(left)} of {len(planted)} planted values remain")
        assert not left

    private, exported, flights = defaultdict(set), defaultdict(list), [0, 0]
    for before, after in zip(raw, map(json.loads, lines(site / "analyst")), strict=True):
        if payload := before.get("content", {}).get("payload"):
            private[payload["session_rid"]].update(customer_values(payload))
            exported[payload["session_rid"]] += strings(after)
            for side, record in enumerate((before, after)):
                flights[side] += len(FLIGHT.findall(json.dumps(record)))
    left = [
        value
        for session, values in private.items()
        for value in values
        if re.search(rf"(?<![a-z]){re.escape(value)}(?![a-z])", "\n".join(exported[session]), re.I)
    ]
    print(f"analyst: {len(left)} of {sum(map(len, private.values()))} customer values remain")
    print(f"analyst: {flights[1] / flights[0]:.2%} of {flights[0]} flight numbers remain")
    assert not left, left
    assert flights[1] >= 0.98 * flights[0]


def check_deletion(site, answers):
    def only(traces):
        return [
            line
            for line in before
            if (r := json.loads(line)).get("traceId", r.get("trace_id")) in traces
        ]

    before = lines(site / "logs")
    survivors = {a["trace"]: a["uid"] for a in answers if a["feedback"] or a["last"] >= CUTOFF}
    governance(site, "init", "logs")
    governance(site, "sweep", "--apply", "--now", "2027-01-01")
    assert lines(site / "logs") == only(survivors)
    print(f"sweep: exactly the right {len(survivors)} of {len(answers)} traces remain")

    user = next(answer["uid"] for answer in answers if answer["feedback"])
    governance(site, "subject", "erase", "--user", user, "--apply")
    assert lines(site / "logs") == only({trace for trace, uid in survivors.items() if uid != user})
    stored = [path for name in ("logs", ".governance") for path in (site / name).rglob("*")]
    assert not any(user.encode() in path.read_bytes() for path in stored if path.is_file())
    print("erase: no byte of the id remains, and no other record has changed")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seed", default="11")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        os.environ["GOVERNANCE_HOME"] = str(site / "home")
        maker = [options.shared / "tools/make_logs.py", options.shared / "data/conversations"]
        subprocess.run(
            [sys.executable, *maker, site, "--rounds", "2", "--seed", options.seed], check=True
        )
        answers = [json.loads(line) for line in (site / "answers.jsonl").read_bytes().splitlines()]
        check_exports(site, answers)
        check_deletion(site, answers)


if __name__ == "__main__":
    main()
