"""The policy language, as written in YAML. docs/policies.md is its manual."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from governance.detect.rules import DetectionRules
from governance.formats.classes import FieldClass
from governance.formats.facts import Signal
from governance.formats.profile import Names, SelectorText, listed
from governance.policy.durations import DurationText, OptionalDuration
from governance.yamlfile import Model

Action = Literal["drop", "redact", "encrypt", "pseudonymize", "mask", "coarsen", "scrub", "keep"]
ACTIONS: tuple[Action, ...] = get_args(Action)
"""From the one that shows least to the one that shows most."""

FindingAction = Literal["redact", "encrypt", "pseudonymize", "mask", "keep"]
TimeUnit = Literal["year", "month", "day", "hour", "minute"]
RunKind = Literal["agent", "evaluation"]


class Rows(Model):
    """The traces that a role may read. One whose tenant or agent is unknown is not among them."""

    tenants: Annotated[Names, Field(min_length=1)] = ()
    agents: Annotated[Names, Field(min_length=1)] = ()
    kinds: Annotated[tuple[RunKind, ...], BeforeValidator(listed), Field(min_length=1)] = ()

    def __str__(self) -> str:
        limits = [f"{name} {', '.join(values)}" for name, values in self if values]
        return " and ".join(limits) or "all traces"


class RoleSpec(Model):
    """What one role sees and may do. What is left out comes from the role that it extends."""

    description: str = ""
    extends: str | None = Field(None, description="The role to start from.")
    fields: dict[Literal[FieldClass, "content"], Action] = Field(
        {}, description="An action for each class. A class that is not mentioned is dropped."
    )
    paths: dict[SelectorText, Action] = Field({}, description="These beat the classes.")
    coarsen_to: TimeUnit = Field("hour", description="What `coarsen` rounds times down to.")
    export: bool = Field(True, description="If false, the role may view but not export.")
    reveal: bool = Field(False, description="Whether it may decrypt tokens and resolve pseudonyms.")
    markings: Names = Field((), description="The markings that it holds.")
    require_purpose: bool = Field(False, description="Whether each use must state a purpose.")
    purposes: Names = Field((), min_length=1, description="Each use must state one of these.")
    rows: Rows = Field(Rows.model_construct(), description="Limits on which traces it reads.")

    @property
    def purpose_rule(self) -> str:
        """What it demands of a purpose, in words."""
        if self.purposes:
            return f"one of {', '.join(self.purposes)}"
        return "must be stated" if self.require_purpose else "not needed"


class Override(Model):
    """Another TTL for some traces. Where several match, the longest wins."""

    tenant: str | None = None
    agent: str | None = None
    kind: RunKind | None = None
    ttl: DurationText

    @model_validator(mode="after")
    def _must_select(self) -> Self:
        given = self.model_fields_set - {"ttl"}
        if not given or not all(getattr(self, name) for name in given):
            raise ValueError(
                "an override needs a tenant, an agent or a kind, and none may be blank"
            )
        return self


class Retention(Model):
    ttl: DurationText = Field(description="How long after its newest record a trace is deleted.")
    enforce: bool = Field(True, description="If false, no trace is deleted for its age.")
    keep_when: Annotated[tuple[Signal, ...], BeforeValidator(listed)] = Field(
        ("feedback", "memory"), description="What exempts a trace. `score` is an automatic judge's."
    )
    keep_at_most: OptionalDuration = Field(
        None, description="The age past which an exempt trace is deleted too."
    )
    overrides: tuple[Override, ...] = Field((), description="Other TTLs for some traces.")

    def in_words(self) -> dict[str, str]:
        """Each setting, for reports."""
        words = {
            "TTL": str(self.ttl),
            "Enforced": "yes" if self.enforce else "no",
            "Exempt with": ", ".join(sorted(self.keep_when)) or "nothing",
            "Exempt for at most": str(self.keep_at_most or "no limit"),
        }
        for override in sorted(self.overrides, key=lambda override: override.ttl.seconds):
            scope = ", ".join(f"{key} {value}" for key, value in override if value and key != "ttl")
            words[f"TTL for {scope}"] = str(override.ttl)
        return words


class PolicySpec(Model):
    """A policy for sanitizing and retaining trace logs."""

    version: Literal[1]
    findings: dict[str, FindingAction] = Field(
        {"CREDIT_CARD": "redact", "SECRET": "redact"},
        description="What `scrub` does with each type of finding, and by `default` (pseudonymize).",
    )
    detect: DetectionRules = Field(DetectionRules.model_construct())
    roles: dict[str, RoleSpec] = {}
    retention: Retention | None = None

    def retention_in_words(self) -> dict[str, str]:
        return self.retention.in_words() if self.retention else {"TTL": "none"}
