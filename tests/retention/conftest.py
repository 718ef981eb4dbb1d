import json
from pathlib import Path

import pytest

from tests.support import read_lines, run, write_lines

NOW = "2027-01-01T00:00:00Z"
OLD, YOUNG = "2026-06-01T00:00:00Z", "2026-12-30T00:00:00Z"


class Site:
    """A config with one folder store, `logs`, in the current folder."""

    def __init__(self):
        Path("logs").mkdir()
        run("init", "logs")

    def write(self, *records, name="a.jsonl"):
        return write_lines(Path("logs", name), records)

    def retain(self, **retention):
        policy = {"version": 1, "retention": {"ttl": "30d", **retention}}
        Path("policy.yaml").write_text(json.dumps(policy))

    def configure(self, logs=(), stores=(), **settings):
        stores = {"logs": {"path": "logs", **dict(logs)}, **dict(stores)}
        config = {"policy": "policy.yaml", "stores": stores, **settings}
        Path("governance.yaml").write_text(json.dumps(config))

    def sweep(self, expect=0):
        return run("sweep", "--apply", "--now", NOW, "--json", expect=expect).json

    def traces(self, name="a.jsonl"):
        return [r.get("traceId") or r.get("trace_id") for r in read_lines(Path("logs", name))]

    def strays(self):
        return [
            p.name for p in Path("logs").rglob(".governance-*") if p.name != ".governance-store"
        ]


@pytest.fixture
def site():
    return Site()
