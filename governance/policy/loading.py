"""Reads a policy file, and refuses whatever it cannot resolve."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from governance.detect.rules import DetectionRules
from governance.errors import GovernanceError
from governance.formats.selectors import parse_selector
from governance.policy.model import ACTIONS, FindingAction, PolicySpec, Retention, RoleSpec
from governance.policy.roles import Role, Rule
from governance.yamlfile import Source, read_yaml, suggest

# A wheel has the shipped policies inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parents[1]
SHIPPED = next(filter(Path.is_dir, [_PACKAGE / "policies", _PACKAGE.parent / "policies"]))


@dataclass(frozen=True)
class Policy:
    """A validated policy, with inheritance resolved."""

    spec: PolicySpec
    source: Source
    roles: Mapping[str, Role]
    hash: str
    """The SHA-256 of the file."""

    @property
    def detect(self) -> DetectionRules:
        return self.spec.detect

    @property
    def retention(self) -> Retention | None:
        return self.spec.retention

    @property
    def encrypts(self) -> bool:
        return "encrypt" in self.spec.findings.values() or any(
            "encrypt" in (*role.fields.values(), *role.paths.values())
            for role in self.spec.roles.values()
        )

    def role(self, name: str) -> Role:
        if name not in self.roles:
            raise GovernanceError(
                f'{self.source.name} has no role "{name}"{suggest(name, self.roles)}'
            )
        return self.roles[name]

    def finding_action(self, finding_type: str) -> FindingAction:
        findings = self.spec.findings
        return findings.get(finding_type) or findings.get("default", "pseudonymize")


def shipped_policies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml")) if "." not in path.stem}


def load_policy(path: str | os.PathLike[str] | None = None) -> Policy:
    """Load a policy file, or a shipped policy by its name. With no argument, the default one."""
    file = Path(path or shipped_policies()["default"])
    if not file.is_file():
        file = shipped_policies().get(str(file), file)
    return compile_policy(read_yaml(file))


def compile_policy(source: Source) -> Policy:
    spec = source.validate(PolicySpec, source.data)
    known = ["default", *spec.detect.types]
    # Presidio's entities are types too, and only its recognizers know them.
    open_ended = spec.detect.presidio and not spec.detect.presidio.entities
    for name in spec.findings:
        if name not in known and not open_ended:
            cause = f'unknown type of finding "{name}"{suggest(name.upper(), known)}'
            raise source.error(("findings", name), cause, key=True)
    roles = {name: _resolve(name, spec.roles, source) for name in spec.roles}
    return Policy(spec, source, roles, hashlib.sha256(source.text).hexdigest())


def _resolve(name: str, specs: Mapping[str, RoleSpec], source: Source) -> Role:
    chain = [name]
    while (parent := specs[chain[-1]].extends) is not None:
        where = ("roles", chain[-1], "extends")
        if parent not in specs:
            others = [other for other in specs if other != chain[-1]]
            raise source.error(
                where,
                f'unknown role "{parent}"{suggest(parent, others) or "; define it in this file"}',
            )
        if parent in chain:
            raise source.error(
                where, f"a cycle, {' -> '.join([*chain, parent])}; remove one `extends`"
            )
        chain.append(parent)
    settings = {
        setting: getattr(specs[role], setting)
        for role in reversed(chain)
        for setting in specs[role].model_fields_set - {"description"}
    }
    lineage = tuple(_class_rules(role, specs[role], source) for role in chain)
    paths = tuple(rule for role in chain for rule in _path_rules(role, specs[role], source))
    return Role(name, specs[name].model_copy(update=settings), lineage, paths)


def _class_rules(role: str, spec: RoleSpec, source: Source) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for subject, action in spec.fields.items():
        where = ("roles", role, "fields", subject)
        if action == "coarsen" and subject != "time":
            raise source.error(where, "`coarsen` is for times; use mask, redact or drop here")
        location = source.at(*where, key=True)
        is_group = subject == "content"
        rules[subject] = Rule(role, "group" if is_group else "class", subject, action, location)
    return rules


def _path_rules(role: str, spec: RoleSpec, source: Source) -> list[Rule]:
    """The strictest come first, and so win between equally precise selectors."""
    spellings: dict[frozenset[object], str] = {}
    for text in spec.paths:
        first = spellings.setdefault(frozenset(one.steps for one in parse_selector(text)), text)
        if first != text:
            cause = f"selects the same as {first}; keep only one"
            raise source.error(("roles", role, "paths", text), cause, key=True)
    return [
        Rule(role, "path", text, action, source.at("roles", role, "paths", text, key=True))
        for text, action in sorted(spec.paths.items(), key=lambda rule: ACTIONS.index(rule[1]))
    ]
