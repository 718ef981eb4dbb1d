"""The decision function: what happens to this field for this role, and which rule says so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from governance.formats.classes import CONTENT, FIELD_CLASSES, HARMLESS, FieldClass
from governance.formats.cursor import Cursor, Rules
from governance.formats.selectors import parse_selector
from governance.policy.model import ACTIONS, Action, RoleSpec, TimeUnit


@dataclass(frozen=True)
class Rule:
    """One line of a role."""

    role: str
    kind: Literal["path", "class", "group", "default", "marking", "rows"]
    subject: str
    action: Action
    location: str = ""

    def __str__(self) -> str:
        if self.kind == "default":
            return f"{self.role}: no rule for {self.subject}"
        if self.kind == "marking":
            return f"{self.role} lacks the marking {self.subject}"
        if self.kind == "rows":
            return f"{self.role} reads only {self.subject}"
        return f"{self.role}.{'paths' if self.kind == 'path' else 'fields'}.{self.subject}"

    @property
    def cited(self) -> str:
        """With the file and line that it is written on."""
        return f"{self} ({self.location})" if self.location else str(self)


@dataclass(frozen=True, eq=False)
class Decision:
    field_class: FieldClass
    rule: Rule
    overridden: tuple[Rule, ...]
    """The other rules that apply to the field, the strongest first."""
    role: "Role"
    """The reader's role that gives this result. The rule may be from a role that it extends."""

    @property
    def action(self) -> Action:
        return self.rule.action


@dataclass(frozen=True, eq=False)
class Role:
    name: str
    spec: RoleSpec
    """Its settings, with the inherited ones filled in."""
    lineage: tuple[Mapping[str, Rule], ...]
    """The rules for classes and groups: its own, then those of each role that it extends."""
    paths: tuple[Rule, ...]
    """The rules for paths, its own first."""

    def rules_for(self, field_class: FieldClass, paths: Sequence[Rule]) -> list[Rule]:
        """Every rule that applies, the winner first. `paths` are those that select the field."""
        by_class = [rules[field_class] for rules in self.lineage if field_class in rules]
        by_group = [rules["content"] for rules in self.lineage if "content" in rules]
        if field_class not in CONTENT:
            by_group = []
        # An inherited class rule must not undo what a role has tightened for the whole group.
        tightened = (
            by_class
            and by_group
            and self._distance(by_group[0]) < self._distance(by_class[0])
            and shows_more(by_class[0].action, by_group[0].action)
        )
        ranked = [*by_group, *by_class] if tightened else [*by_class, *by_group]
        return [*paths, *ranked] or [Rule(self.name, "default", field_class, "drop")]

    def _distance(self, rule: Rule) -> int:
        return next(i for i, rules in enumerate(self.lineage) if rules.get(rule.subject) is rule)


PathMatch = tuple[Role, Rule]


@dataclass(frozen=True)
class View:
    """What the holder of some roles sees: for each field, the most that any one of them shows."""

    roles: tuple[Role, ...]
    _decisions: dict[tuple[FieldClass, tuple[PathMatch, ...]], Decision] = field(
        default_factory=dict, compare=False, repr=False
    )

    def decide(self, field_class: FieldClass, paths: tuple[PathMatch, ...] = ()) -> Decision:
        """`paths` is `matched` of a cursor that has followed the field's path from `View.paths`."""
        if (field_class, paths) not in self._decisions:
            ranked = [
                (role, role.rules_for(field_class, [rule for of, rule in paths if of is role]))
                for role in self.roles
            ]
            ranked.sort(key=lambda entry: _openness(entry[0], entry[1][0]), reverse=True)
            winner, *others = dict.fromkeys(rule for _, rules in ranked for rule in rules)
            written = tuple(rule for rule in others if rule.kind != "default")
            decision = Decision(field_class, winner, written, ranked[0][0])
            self._decisions[field_class, paths] = decision
        return self._decisions[field_class, paths]

    @cached_property
    def paths(self) -> Cursor[PathMatch]:
        return Rules(
            (selector, (role, rule))
            for role in self.roles
            for rule in role.paths
            for selector in parse_selector(rule.subject)
        ).root

    @cached_property
    def scrubs(self) -> bool:
        """Whether any field may be scrubbed, which takes a first pass to learn each session."""
        return "scrub" in self._may_decide

    @cached_property
    def cleans_kept(self) -> bool:
        """Kept values are cleaned, unless the reader sees user ids and all content anyway."""
        classes: tuple[FieldClass, ...] = (*CONTENT, "user")
        return any(self.decide(one).action != "keep" for one in classes)

    def cleans(self, decision: Decision) -> bool:
        """For a `keep`. A role that keeps a class of personal data by name gets it as it is."""
        if decision.rule.kind == "path":
            return self.cleans_kept and decision.field_class not in ("user", "session")
        return self.cleans_kept and decision.field_class in (*HARMLESS, "unclassified")

    @cached_property
    def sees_something(self) -> bool:
        return self._may_decide != {"drop"}

    @cached_property
    def _may_decide(self) -> set[Action]:
        by_path = (rule.action for role in self.roles for rule in role.paths)
        return {*by_path, *(self.decide(one).action for one in FIELD_CLASSES)}


def shows_more(action: Action, other: Action) -> bool:
    return ACTIONS.index(action) > ACTIONS.index(other)


def _openness(role: Role, rule: Rule) -> tuple[int, int, bool]:
    fineness = get_args(TimeUnit).index(role.spec.coarsen_to) if rule.action == "coarsen" else 0
    # What a path keeps may be cleaned where what a class keeps is not.
    return ACTIONS.index(rule.action), fineness, rule.kind != "path"


NOBODY = Role("nobody", RoleSpec.model_construct(), (), ())
"""Stands in for a reader who has no role."""
