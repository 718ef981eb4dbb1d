"""Policies, configs and spans for the tests of access."""

from pathlib import Path

import yaml

from governance.config import load_config
from governance.policy.loading import compile_policy
from governance.state import State
from governance.yamlfile import parse_yaml

BASICS = {"operational": "keep", "time": "keep", "trace": "keep"}
EVERYTHING = BASICS | dict.fromkeys(
    ["session", "user", "content", "media", "secret", "unclassified"], "keep"
)


def policy_of(roles, **more):
    return compile_policy(parse_yaml(_policy_text(roles, more).encode(), "policy.yaml"))


def write_policy(roles, name="policy.yaml", **more):
    Path(name).write_text(_policy_text(roles, more))
    return name


def _policy_text(roles, more):
    return yaml.safe_dump({"version": 1, "roles": roles, **more}, sort_keys=False)


def write_config(name="governance.yaml", **settings):
    Path(name).write_text(yaml.safe_dump({"policy": "policy.yaml", **settings}))
    config = load_config(Path(name))
    State.create(config.path(config.spec.state))
    return name


def step(trace="t-1", second=0, **fields):
    """A record of a home-made log."""
    return {"trace_id": trace, "timestamp": f"2026-12-20T09:00:{second:02}Z", **fields}
