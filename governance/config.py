"""governance.yaml: the policy, the state, the stores, the schedule and the people."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Discriminator, Field, Tag, model_validator

from governance.errors import GovernanceError
from governance.formats.profile import Names
from governance.locations import is_remote
from governance.policy.durations import OptionalDuration
from governance.state import MasterKey, State
from governance.stores.sql.mapping import SqlSource
from governance.yamlfile import Model, Source, read_yaml, suggest

FILE_NAME = "governance.yaml"


class Copy(Model):
    """Says that a store holds sanitized copies, in which users go by their pseudonyms."""

    recipient: str | None = Field(None, description="The --recipient that they were made for.")


class FolderSource(Model):
    """A folder of log files, local or in object storage."""

    path: str = Field(min_length=1)
    exclude: Names = Field((), description="Patterns for files that are not logs, such as *.cfg.")
    timezone: ZoneInfo | None = Field(None, description="The zone of local times that name none.")
    markings: Names = Field((), description="A reader must hold all of these.")
    sanitized: Copy | None = None
    delete_old_versions: bool = Field(
        False, description="On a versioned bucket, delete every old version under the path."
    )


class DatabaseSource(SqlSource):
    markings: Names = Field((), description="A reader must hold all of these.")
    sanitized: Copy | None = None


def _kind_of_store(entry: Any) -> str:
    keys = entry if isinstance(entry, dict) else getattr(entry, "__dict__", ())
    return "database" if {"url", "url_env", "tables", "mapping"} & set(keys) else "folder"


StoreSource = Annotated[
    Annotated[FolderSource, Tag("folder")] | Annotated[DatabaseSource, Tag("database")],
    Discriminator(_kind_of_store),
]


class Schedule(Model):
    cron: str | None = Field(None, description="Five fields, as in crontab; Sunday is 0 or 7.")
    every: OptionalDuration = None
    timezone: ZoneInfo = Field(default_factory=lambda: ZoneInfo("UTC"))
    metrics_port: int | None = Field(None, ge=1, le=65535, description="Serves Prometheus metrics.")
    metrics_address: str = "127.0.0.1"
    metrics_file: str | None = Field(None, description="The same, for a textfile collector.")

    @model_validator(mode="after")
    def _has_one_rhythm(self) -> Self:
        if (self.cron is None) == (self.every is None):
            raise ValueError("give one of `cron` and `every`")
        return self


class Group(Model):
    roles: Names = ()


class Person(Group):
    groups: Names = ()


class Agent(Model):
    markings: Names = Field((), description="A reader must hold all of these.")


class ConfigSpec(Model):
    """The config. Paths are relative to its file."""

    version: Literal[1] = 1
    policy: str | None = Field(None, description="A file or a shipped policy's name.")
    state: str = ".governance"
    master_key: MasterKey | None = None
    profiles: Names = Field((), description="Your own format profiles.")
    stores: dict[str, StoreSource] = {}
    schedule: Schedule | None = None
    groups: dict[str, Group] = {}
    people: dict[str, Person] = {}
    agents: dict[str, Agent] = {}


@dataclass(frozen=True)
class Config:
    spec: ConfigSpec
    source: Source
    folder: Path

    @classmethod
    def blank(cls, folder: Path) -> "Config":
        """One with only the defaults, for a folder whose config is yet to be written."""
        return cls(ConfigSpec(), Source(FILE_NAME, b""), folder.absolute())

    def path(self, relative: str | Path) -> Path:
        return self.folder / Path(relative).expanduser()

    def location(self, store: FolderSource | DatabaseSource) -> str | None:
        """The folder or file that a store lies in. A database server has none."""
        if isinstance(store, FolderSource):
            return store.path if is_remote(store.path) else str(self.path(store.path))
        url = store.url or os.environ.get(store.url_env or "", "")
        file = url.partition(":///")[2].partition("?")[0]
        return str(self.path(file)) if url.startswith("sqlite") else None

    @property
    def file_name(self) -> str:
        return Path(self.source.name).name

    @property
    def recipients(self) -> list[str | None]:
        """Those whose sanitized copies are stores."""
        return [s.sanitized.recipient for s in self.spec.stores.values() if s.sanitized]

    @property
    def master_key(self) -> MasterKey | None:
        key = self.spec.master_key
        return replace(key, file=self.path(key.file)) if key and key.file else key

    def open_state(self) -> State:
        return State.open(self.path(self.spec.state), self.master_key)

    def roles_of(self, person: str) -> list[str]:
        """The roles of a person, their groups' included, or those of a group."""
        people, groups = self.spec.people, self.spec.groups
        if person in people:
            inherited = (role for group in people[person].groups for role in groups[group].roles)
            return list(dict.fromkeys([*people[person].roles, *inherited]))
        if person in groups:
            return list(groups[person].roles)
        raise GovernanceError(
            f"{self.source.name} has no such person or group; add them under `people`"
        )


def load_config(path: Path) -> Config:
    source = read_yaml(path)
    spec = source.validate(ConfigSpec, source.data)
    for name, person in spec.people.items():
        for group in set(person.groups) - set(spec.groups):
            cause = f'unknown group "{group}"{suggest(group, spec.groups)}'
            raise source.error(("people", name, "groups"), cause)
    return Config(spec, source, path.absolute().parent)


def config_path(path: str | os.PathLike[str] | None = None) -> Path | None:
    """The given file, or the one that GOVERNANCE_CONFIG names, or the one in the current folder."""
    if named := path or os.environ.get("GOVERNANCE_CONFIG"):
        return Path(named, FILE_NAME) if Path(named).is_dir() else Path(named)
    return Path(FILE_NAME) if Path(FILE_NAME).exists() else None


def find_config(path: str | os.PathLike[str] | None = None) -> Config | None:
    found = config_path(path)
    return load_config(found) if found else None


def require_config(path: str | os.PathLike[str] | None = None) -> Config:
    if config := find_config(path):
        return config
    raise GovernanceError(
        f"this needs a config, and there is no {FILE_NAME} here; "
        "give --config, or run `governance init STORE...`"
    )


def open_state(config: Config | None) -> State:
    return config.open_state() if config else State.for_user()
