"""Lets holds and erasure requests reach sanitized copies, in which people go by pseudonyms.

Only fingerprints are stored, and only for those who are under a hold or a request.
"""

from collections.abc import Collection, Iterable

from governance.sanitize.actions import pseudonym
from governance.state import Pseudonymizer, State

_ALIASES = "pseudonym fingerprints"


def pseudonymizers(state: State, recipients: Iterable[str | None]) -> list[Pseudonymizer]:
    """For every key that is not destroyed, these recipients, and all who were ever sent a copy."""
    everyone = {None, *recipients, *(export.recipient for export in state.exports.all())}
    return [
        one for name in sorted(everyone, key=str) for one in state.keys.all_pseudonymizers(name)
    ]


def pseudonyms(state: State, kind: str, id: str, recipients: Iterable[str | None]) -> list[str]:
    return [
        pseudonym(pseudonymizer, id, kind) for pseudonymizer in pseudonymizers(state, recipients)
    ]


def remember_pseudonyms(
    state: State, kind: str, ids: Collection[str], recipients: Iterable[str | None]
) -> None:
    fingerprint, recipients = state.keys.fingerprint, list(recipients)
    new = {
        fingerprint(kind, alias): fingerprint(kind, id)
        for id in ids
        for alias in pseudonyms(state, kind, id, recipients)
    }
    if new:
        with state.gate(writer=True):
            state.journal.put(_ALIASES, aliases(state) | new)


def remember_exported(state: State, users: Iterable[str], recipient: str | None) -> None:
    """A copy for a new recipient, or under a new key, gives those people further pseudonyms."""
    named = {hold.user for hold in state.holds.active()} | {
        one.user for one in state.erasures.all()
    }
    if named - {None}:
        concerned = [user for user in users if state.keys.fingerprint("user", user) in named]
        remember_pseudonyms(state, "user", concerned, [recipient])


def aliases(state: State) -> dict[str, str]:
    """From the fingerprint of a pseudonym to that of the id which it stands for."""
    return dict(state.journal.get(_ALIASES) or {})
