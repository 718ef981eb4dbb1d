"""What a command works with: the config if there is one, the policy, the profiles and the state."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from governance.config import Config, find_config, open_state, require_config
from governance.errors import GovernanceError
from governance.formats.catalog import Catalog, shipped_catalog
from governance.locations import STORE_MARK, PathLike, comparable, touches_a_store
from governance.policy import Policy, load_policy
from governance.policy.loading import shipped_policies
from governance.policy.reader import Reader, Use, authorize
from governance.sanitize.actions import Keys
from governance.state import State
from governance.yamlfile import suggest


@dataclass(frozen=True)
class Workspace:
    config: Config | None
    policy: Policy
    profiles: tuple[Path, ...] = ()

    @classmethod
    def find(
        cls,
        config: PathLike | None = None,
        policy: Policy | PathLike | None = None,
        profiles: Sequence[PathLike] = (),
    ) -> "Workspace":
        """A given policy replaces the config's; given profiles come before the config's."""
        return cls.of(find_config(config), policy, profiles)

    @classmethod
    def configured(cls, config: "Workspace | PathLike | None" = None) -> "Workspace":
        """For commands that change logs, which act only on the stores of a config."""
        return config if isinstance(config, Workspace) else cls.of(require_config(config))

    @classmethod
    def of(
        cls,
        config: Config | None,
        policy: Policy | PathLike | None = None,
        profiles: Sequence[PathLike] = (),
    ) -> "Workspace":
        own = [Path(profile) for profile in profiles]
        if config:
            own += map(config.path, config.spec.profiles)
            if not policy and (named := config.spec.policy):
                shipped = named in shipped_policies() and not config.path(named).is_file()
                policy = shipped_policies()[named] if shipped else config.path(named)
        loaded = policy if isinstance(policy, Policy) else load_policy(policy)
        return cls(config, loaded, tuple({path.resolve(): path for path in own}.values()))

    @property
    def required_config(self) -> Config:
        return self.config or require_config()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.profiles) if self.profiles else shipped_catalog()

    @cached_property
    def state(self) -> State:
        return open_state(self.config)

    def keys(self, recipient: str | None = None) -> Keys:
        """The encryption key is included only if the policy has a use for it."""
        keys = self.state.keys
        return Keys(
            keys.pseudonymizer(recipient), keys.encrypter() if self.policy.encrypts else None
        )

    def roles(self, roles: Sequence[str] | str = (), person: str | None = None) -> list[str]:
        roles = [roles] if isinstance(roles, str) else list(roles)
        if bool(roles) == bool(person):
            known = ", ".join(self.policy.roles)
            raise GovernanceError(f"give either --role or --as; the policy's roles are: {known}")
        if not person:
            return roles
        config = self.required_config
        for role in set(config.roles_of(person)) - set(self.policy.roles):
            cause = f'the policy has no role "{role}"{suggest(role, self.policy.roles)}'
            raise config.source.error(("people", person), cause)
        return config.roles_of(person)

    def reader(self, roles: Sequence[str], use: Use, purpose: str | None = None) -> Reader:
        agents = self.config.spec.agents if self.config else {}
        markings = {name: agent.markings for name, agent in agents.items()}
        return authorize(self.policy, roles, use, purpose, markings)

    def stores_of(self, inputs: Sequence[str]) -> list[str]:
        """The configured stores that these inputs lie in, or that lie in them."""
        if not self.config:
            return []
        given = [comparable(one) for one in inputs]
        stores = self.config.spec.stores
        return [
            name
            for name, store in stores.items()
            if (location := self.config.location(store)) and (own := comparable(location))
            if any(one.startswith(own) or own.startswith(one) for one in given)
        ]

    def check_markings(self, reader: Reader, inputs: Sequence[str]) -> None:
        """Only a store's config knows its markings, so a store is not read without one."""
        if not self.config and any(map(touches_a_store, inputs)):
            raise GovernanceError(
                "the input is in a configured store, whose TTL, markings, keys and export register "
                "would not apply, since no config is found here; give --config, or set "
                f"GOVERNANCE_CONFIG. If it is only a copy of a store, remove its {STORE_MARK}"
            )
        for name in self.stores_of(inputs):
            reader.require_markings(
                f"the store {name}", self.required_config.spec.stores[name].markings
            )
