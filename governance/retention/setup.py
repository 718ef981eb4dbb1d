"""`init`: looks at the stores, and writes a config, a policy, profiles and the state."""

import json
import os
import re
import textwrap
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from governance.config import FILE_NAME, Config, FolderSource, load_config
from governance.errors import GovernanceError
from governance.formats.catalog import shipped_catalog
from governance.formats.records import RecordReader
from governance.locations import (
    STORE_MARK,
    describe,
    is_folder,
    is_remote,
    list_inputs,
    storage_errors,
)
from governance.policy.loading import shipped_policies
from governance.retention.stores import medium_of
from governance.scan.draft import draft_profile
from governance.scan.sampling import unrecognised_documents
from governance.state import State

_CONFIG = """\
# Paths are relative to this file. Every setting is described in config.example.yaml.
version: 1
policy: policy.yaml  # the roles, and the TTL
state: .governance   # keys, audit log, holds and attached feedback: back it up
{profiles}
# Every store is read before anything is deleted, so feedback in one keeps a trace in all.
stores:{stores}

# For `governance schedule`.
schedule:
  cron: "0 3 * * *"
  timezone: UTC
"""
_NO_STORES = " {}  # such as {logs: {path: /var/log/agent}}; then run `governance init`"
_FOLDER = """\
path: {path}
# exclude: ["*.cfg"]       # files that are not logs; one of an unknown format stops a sweep
# timezone: Europe/Berlin  # for times with no zone, which otherwise take their latest reading
"""


@dataclass
class Setup:
    written: list[str] = field(default_factory=list)
    marked: list[str] = field(default_factory=list)
    todo: list[str] = field(default_factory=list)
    """Each line that must be filled in, as `file:line: what it asks`."""

    @property
    def is_ready(self) -> bool:
        """A line that asks for a field "if any" may stay as it is."""
        return all("if any" in line for line in self.todo)


def init(
    stores: Sequence[str] = (),
    folder: Path = Path(),
    *,
    adopt: bool = False,
    config: Path | None = None,
) -> Setup:
    """Where a config exists already, make only what it lacks: its state, and its stores' marks.

    `adopt` takes over the per-user keys and export register, so that pseudonyms stay the same.
    `config` names the config's file, if that is not the usual one in `folder`.
    """
    setup, path = Setup(), config or folder / FILE_NAME
    folder = path.parent
    if adopt and not State.exists(State.user_folder()):
        raise GovernanceError("there are no per-user keys to adopt; leave out --adopt")
    adopted = State.for_user() if adopt else None
    if path.exists():
        if stores:
            raise GovernanceError(
                f"{path} exists; add the store under its `stores`, then run `governance init`"
            )
        loaded = load_config(path)
        state = _state_of(loaded, adopted, setup)
        sources = {n: s for n, s in loaded.spec.stores.items() if isinstance(s, FolderSource)}
    else:
        files, sources = _propose(stores, folder)
        loaded = Config.blank(folder)
        for name, source in sources.items():
            _refuse_foreign_mark(loaded, name, source)
        state = _state_of(loaded, adopted, setup)
        for name, text in files.items():
            _write(path if name == FILE_NAME else folder / name, text, setup)
    for name, source in sources.items():
        _mark(loaded, name, source, state, setup)
    return setup


def _propose(stores: Sequence[str], folder: Path) -> tuple[dict[str, str], dict[str, FolderSource]]:
    """The text of each file to write, the config last, and the folders to mark."""
    files = {"policy.yaml": shipped_policies()["default"].read_text("utf-8")}
    entries: dict[str, str] = {}
    folders: dict[str, FolderSource] = {}
    for store in dict.fromkeys(stores):
        name = _name(store, entries)
        if url := _database_url(store, folder):
            from governance.stores.sql.propose import propose

            entries[name] = propose(url, folder.absolute()).yaml
            continue
        folders[name] = FolderSource(path=store if is_remote(store) else _relative(store, folder))
        entries[name] = _FOLDER.format(path=json.dumps(folders[name].path, ensure_ascii=False))
        if profile := _profile(name, store):
            files[f"profiles/{name}.yaml"] = profile
    drafts = ", ".join(name for name in files if name.startswith("profiles/"))
    listed = "".join(
        f"\n  {name}:\n{textwrap.indent(entry.rstrip(), '    ')}" for name, entry in entries.items()
    )
    files[FILE_NAME] = _CONFIG.format(
        profiles=f"profiles: [{drafts}]  # drafted from your logs: review them\n" if drafts else "",
        stores=listed or _NO_STORES,
    )
    return files, folders


def _database_url(store: str, folder: Path) -> str | None:
    if re.match(r"(sqlite|postgres(ql)?)(\+\w+)?://", store):
        return store
    if is_folder(store):
        return None
    if not is_remote(store) and Path(store).is_file():
        with Path(store).open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                return f"sqlite:///{_relative(store, folder)}"
        raise GovernanceError(f"{store} is a file; give the folder that holds your logs")
    shown = re.sub(r"//.*@", "//", store)
    raise GovernanceError(f"{shown}: no such folder, SQLite file or PostgreSQL URL")


def _profile(name: str, store: str) -> str | None:
    """One is needed unless the shipped profiles can already tell each record's trace and time."""
    catalog = shipped_catalog()
    reader = RecordReader(catalog)
    files = list_inputs([store])
    documents = unrecognised_documents(files, catalog, fallbacks=False) if files else []
    records = [record for document in documents for record in reader.read(document).walk()]
    understood = sum(bool(r.facts.key and (r.facts.time or r.facts.remark)) for r in records)
    if all(record.type for record in records) and understood >= 0.9 * len(records):
        return None
    return draft_profile(name, documents).yaml


def _name(store: str, taken: Container[str]) -> str:
    """After the last part of its path, and never after a URL's password or options."""
    path = store.partition("?")[0].rpartition("@")[2] if is_remote(store) else Path(store).resolve()
    base = re.sub(r"[^a-z0-9]+", "-", Path(path).stem.lower()).strip("-") or "logs"
    names = chain([base], (f"{base}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def _relative(path: str, folder: Path) -> str:
    return path if Path(path).is_absolute() else os.path.relpath(path, folder)


def _state_of(config: Config, adopted: State | None, setup: Setup) -> State:
    folder = config.path(config.spec.state)
    is_new = not State.exists(folder)
    state = State.create(folder, config.master_key, adopted)
    if is_new:
        (folder / ".gitignore").write_text("*\n")  # keys do not belong in a repository
        setup.written.append(config.spec.state)
    return state


def _write(path: Path, text: str, setup: Setup) -> None:
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    setup.written.append(str(path))
    lines = enumerate(text.splitlines(), 1)
    setup.todo += (
        f"{path}:{number}: {line.strip()}" for number, line in lines if "FILL IN" in line
    )


def _refuse_foreign_mark(config: Config, name: str, source: FolderSource) -> None:
    folder = config.path(config.spec.state)
    own = State.open(folder, config.master_key).id if State.exists(folder) else None
    if medium_of(config, source).read_mark() not in (None, own):
        raise GovernanceError(
            f"the store {name} belongs to another state, which has its holds and feedback; "
            f"use that state's config, or remove the store's {STORE_MARK} "
            "if that state is gone for good"
        )


def _mark(config: Config, name: str, source: FolderSource, state: State, setup: Setup) -> None:
    try:
        _refuse_foreign_mark(config, name, source)
        medium = medium_of(config, source)
        if medium.read_mark() is None:
            medium.write_mark(state.id)
            setup.marked.append(name)
    except storage_errors() as error:
        raise GovernanceError(f"cannot mark the store {name}: {describe(error)}") from None
