"""Policy tests, as written in YAML. docs/policies.md is their manual."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from governance.formats.profile import Names, SelectorText
from governance.formats.times import read_time
from governance.policy.model import Action
from governance.policy.reader import Use
from governance.retention.rule import Fate
from governance.yamlfile import Model

Access = Literal["full", "partial", "none"]


def _moment(given: Any) -> float:
    if (seconds := read_time(given)) is None:
        raise ValueError("is not a time; write it like 2027-01-31T09:00:00Z")
    return seconds


Moment = Annotated[float | None, PlainValidator(_moment), WithJsonSchema({"type": "string"})]


class Expectation(Model):
    access: Access = Field("full", description="Whether the reader gets all, some or none of it.")
    fields: dict[SelectorText, Action] = Field({}, description="The action at each of these paths.")
    shows: Names = Field((), description="Texts that must be in the output.")
    hides: Names = Field((), description="Texts of the record that must not be in the output.")
    retention: Fate | None = Field(None, description="What a sweep at `now` does with the trace.")


class Case(Model):
    name: str
    role: Names = Field((), description="The reader's roles.")
    use: Use = "export"
    purpose: str | None = None
    markings: Names = Field((), description="The markings on the store that holds the record.")
    record: Annotated[
        tuple[Any, ...],
        BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
        WithJsonSchema({"type": ["object", "array"]}),
        Field(min_length=1, description="A record as it is logged, or a list of them."),
    ]
    now: Moment = None
    expect: Expectation

    @model_validator(mode="after")
    def _must_check_something(self) -> Self:
        of_access = self.expect.model_fields_set - {"retention"}
        if not of_access and not self.expect.retention:
            raise ValueError("it expects nothing, so it could never fail")
        if of_access and not self.role:
            raise ValueError(f"it expects `{min(of_access)}`, which needs a `role`")
        return self


class CaseFile(Model):
    """Tests of a policy. Paths are relative to this file."""

    policy: str | None = Field(None, description="Default: NAME.yaml, for NAME.test.yaml.")
    profiles: Names = Field((), description="Your own format profiles.")
    now: Moment = Field(None, description="The clock, for cases that set none.")
    records: dict[str, Any] = Field({}, description="A place for records that cases refer to.")
    cases: tuple[Case, ...] = Field(min_length=1)
