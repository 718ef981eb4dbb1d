"""Remembers the rules last applied, so that a schedule never starts deleting more on its own."""

import hashlib
import json
import time
from typing import Any

from governance.policy.model import Retention
from governance.retention.rule import could_delete_more
from governance.workspace import Workspace

_APPLIED = "rules last applied"


def approve(workspace: Workspace) -> None:
    if (rules := _rules(workspace)) != workspace.state.journal.get(_APPLIED):
        workspace.state.journal.put(_APPLIED, rules)


def unapproved_change(workspace: Workspace) -> str | None:
    """What could delete more than anyone has approved by applying a sweep."""
    if not (applied := workspace.state.journal.get(_APPLIED)):
        return "a profile with a line marked FILL IN" if unfinished_drafts(workspace) else None
    old = Retention.model_validate(applied["retention"])
    if could_delete_more(old, workspace.policy.retention, time.time()):
        return "a change to the policy"
    # A store that is added has more to delete, and one that is removed may have held feedback.
    changed = applied["stores"] != _rules(workspace)["stores"]
    return "a change to the stores or profiles" if changed else None


def unfinished_drafts(workspace: Workspace) -> list[str]:
    return [path.name for path in workspace.profiles if b"# FILL IN" in path.read_bytes()]


def _rules(workspace: Workspace) -> dict[str, Any]:
    assert workspace.policy.retention
    stores = [
        store.model_dump(mode="json", exclude={"markings"}, exclude_defaults=True)
        for _, store in sorted(workspace.required_config.spec.stores.items())
    ]
    profiles = [path.read_bytes().hex() for path in workspace.profiles]
    return {
        "retention": workspace.policy.retention.model_dump(mode="json", exclude_none=True),
        "stores": hashlib.sha256(json.dumps([stores, profiles]).encode()).hexdigest(),
    }
