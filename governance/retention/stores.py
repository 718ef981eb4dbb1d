"""Opens the stores that a config names."""

import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from governance.config import Config, DatabaseSource, FolderSource
from governance.containers.opening import SQLITE_SUFFIXES
from governance.errors import GovernanceError
from governance.locations import PathLike, comparable, is_remote
from governance.retention.anonymizing import Anonymizer
from governance.sanitize.naming import name_cleaner
from governance.stores.base import Store
from governance.stores.files.blocks import BlockJob
from governance.stores.files.bucket import Bucket
from governance.stores.files.disk import Disk
from governance.stores.files.medium import Medium
from governance.stores.files.store import FolderStore
from governance.workspace import Workspace


@contextmanager
def open_stores(workspace: Workspace, workers: int | None = None) -> Iterator[dict[str, Store]]:
    config = workspace.required_config
    if not config.spec.stores:
        raise GovernanceError(f"{config.source.name} names no store; add one under `stores`")
    _refuse_overlap(config)
    with ExitStack() as cleanup:
        stores: dict[str, Store] = {}
        for name, source in config.spec.stores.items():
            if isinstance(source, DatabaseSource):
                from governance.stores.sql.store import SqlStore

                stores[name] = SqlStore(name, source, config.folder)
            else:
                stores[name] = _folder_store(workspace, name, source, workers)
            cleanup.callback(stores[name].close)
        yield stores


def medium_of(config: Config, source: FolderSource) -> Medium:
    if is_remote(source.path):
        return Bucket(source.path, source.delete_old_versions)
    return Disk(config.path(source.path))


def _folder_store(
    workspace: Workspace, name: str, source: FolderSource, workers: int | None
) -> FolderStore:
    config, keys = workspace.required_config, workspace.keys()
    job = BlockJob(workspace.catalog, source.timezone, Anonymizer(keys))
    exclude = [*source.exclude, *_own_files(workspace, source)]
    namer = name_cleaner(keys)
    return FolderStore(
        name, medium_of(config, source), workspace.state.id, job, exclude, namer, workers
    )


def _own_files(workspace: Workspace, source: FolderSource) -> Iterator[str]:
    """Patterns for the config's own files and its databases, where they lie in this store."""
    config = workspace.required_config
    own: list[PathLike] = [
        config.source.name,
        workspace.policy.source.name,
        *workspace.profiles,
        workspace.state.folder,
    ]
    if config.master_key and config.master_key.file:
        own.append(config.master_key.file)
    if config.spec.schedule and config.spec.schedule.metrics_file:
        own.append(config.path(config.spec.schedule.metrics_file))
    for store in config.spec.stores.values():
        if isinstance(store, DatabaseSource) and (database := config.location(store)):
            own += (f"{database}{suffix}" for suffix in ("", *SQLITE_SUFFIXES))
    root = os.path.realpath(config.location(source) or "") + os.sep
    for path in (os.path.realpath(one) for one in own):
        if path.startswith(root):
            yield "/" + glob.escape(path.removeprefix(root))


def _refuse_overlap(config: Config) -> None:
    folders = {
        name: comparable(config.location(store) or "")
        for name, store in config.spec.stores.items()
        if isinstance(store, FolderSource)
    }
    for name, folder in folders.items():
        for other, outer in folders.items():
            if name != other and folder.startswith(outer):
                cause = f"it lies within the store {other}; name each folder once"
                raise config.source.error(("stores", name, "path"), cause)
