"""The way back from a token or a user's pseudonym, for those whose role permits it."""

import re
from collections.abc import Sequence
from typing import Any

from governance.access.requests import Request
from governance.errors import AccessDenied, GovernanceError
from governance.formats.jsontext import loads
from governance.locations import PathLike
from governance.policy.reader import Reader
from governance.retention.plan import Inventory
from governance.retention.stores import open_stores
from governance.sanitize.actions import pseudonym
from governance.sanitize.aliases import pseudonymizers
from governance.workspace import Workspace

_PSEUDONYM = re.compile(r"(?:user|email)_([0-9a-f]{20})")


def reveal(
    token: str,
    reason: str,
    role: str | Sequence[str] = (),
    *,
    person: str | None = None,
    purpose: str | None = None,
    policy: PathLike | None = None,
    config: PathLike | None = None,
) -> Any:
    """The value behind a token, or the user id behind a pseudonym. Each attempt is audited."""
    if not reason.strip():
        raise GovernanceError("give a --reason; it is recorded")
    workspace = Workspace.find(config, policy)
    request = Request(workspace, "reveal", role, person, {"reason": reason})
    token = token.strip().strip('"')
    fingerprint = workspace.state.keys.fingerprint("token", token)
    with request.auditing_refusal(token=fingerprint):
        roles = workspace.roles(role, person)
        reader = _reader(workspace, roles, purpose or reason)
        found = _PSEUDONYM.fullmatch(token)
        value = _owner(workspace, reader, found[1]) if found else _decrypt(workspace, reader, token)
    request.audit("+".join(roles), token=fingerprint)
    return value


def _reader(workspace: Workspace, roles: Sequence[str], purpose: str) -> Reader:
    if not (permitted := [name for name in roles if workspace.policy.role(name).spec.reveal]):
        others = [role.name for role in workspace.policy.roles.values() if role.spec.reveal]
        raise AccessDenied(
            f"no access: {'+'.join(roles)} may not reveal; ask for a role with `reveal: true`"
            + (f", such as {', '.join(others)}" if others else "")
        )
    return workspace.reader(permitted, "view", purpose)


def _decrypt(workspace: Workspace, reader: Reader, token: str) -> Any:
    """A token does not say where it is from, so it opens only for one who may read everywhere."""
    for name, store in workspace.config.spec.stores.items() if workspace.config else ():
        reader.require_markings(f"the store {name}", store.markings)
    if reader.limited:
        raise AccessDenied(
            "partial access: a role that is limited to some traces cannot open tokens"
        )
    return loads(workspace.state.keys.decrypt(token))


def _owner(workspace: Workspace, reader: Reader, digest: str) -> str:
    """A pseudonym cannot be undone, but it can be made again from each id in the stores."""
    config, inventory = workspace.required_config, Inventory()
    with open_stores(workspace) as stores:
        for name, store in stores.items():
            if reader.markings >= set(config.spec.stores[name].markings):
                inventory.add_store(name, store.read())
    users = {
        user
        for _, trace in inventory.entries()
        if reader.roles_for(set(trace.tenants), set(trace.agents), trace.evaluation)
        for user in (*trace.subjects, *trace.authors)
    }
    for pseudonymizer in pseudonymizers(workspace.state, config.recipients):
        for user in sorted(users):
            if pseudonym(pseudonymizer, user, "user").endswith(digest):
                return user
    raise GovernanceError("no user in the stores that you may read has this pseudonym")
