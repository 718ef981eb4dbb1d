"""Files that only their owner can read, and that a kill leaves either old or new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from governance.errors import GovernanceError, StoreError
from governance.locations import sync_folder


def owner_only(path: str | Path, flags: int) -> int:
    """An opener for `open`."""
    return os.open(path, flags, 0o600)


def replace_file(path: Path, content: bytes) -> None:
    """Write `path` whole and durably. The caller holds a lock that covers its folder.

    A folder has one draft name, so whatever a killed writer left is gone after the next write.
    """
    draft = path.with_name(".draft")
    try:
        with open(draft, "wb", opener=owner_only) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


@contextmanager
def explained(action: str, error: type[GovernanceError] = StoreError) -> Iterator[None]:
    """Turn a full disk or a missing permission into a message that says what it stopped."""
    try:
        yield
    except OSError as cause:
        raise error(f"cannot {action}: {cause.strerror}") from None


def check_version(what: object, found: int, known: int) -> None:
    if found > known:
        raise GovernanceError(
            f"{what} is in format {found}, and this release reads up to {known}; upgrade governance"
        )


def damaged(what: object) -> GovernanceError:
    return GovernanceError(f"{what} is missing or damaged; restore the state from its backup")
