"""Errors that a user can act on. Their messages never hold a logged value or a key."""


class GovernanceError(Exception):
    """Bad usage, policy, config or input. Nothing was changed."""

    exit_code = 2


class CheckFailed(GovernanceError):
    """A verification ran and its answer is no."""

    exit_code = 1


class AccessDenied(GovernanceError):
    """The reader's roles do not allow what was asked for."""


class StoreError(GovernanceError):
    """A store cannot be read or changed, so work on it is left undone."""

    exit_code = 3


class Busy(GovernanceError):
    """Another process holds the store or the state."""

    exit_code = 4
