"""The entry of a database in governance.yaml: where it is, and what its tables hold."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from governance.stores.sql.fields import FieldPath, split_names
from governance.yamlfile import Model, load_model

FILL_IN = "FILL IN"
SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("mappings").glob("*.yaml"))}


def _checked_field(text: str) -> str:
    if FILL_IN in text:
        raise ValueError("fill in the name of a column")
    FieldPath.parse(text)
    return text


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _as_tests(value: object) -> object:
    """A bare column is a test with no values."""
    tests = value if isinstance(value, list | tuple) else [value]
    return [{test: ()} if isinstance(test, str) else test for test in tests]


Column = Annotated[str, AfterValidator(_checked_field)]
Columns = Annotated[tuple[Column, ...], BeforeValidator(_listed)]
Values = Annotated[tuple[bool | int | str, ...], BeforeValidator(_listed)]
Tests = Annotated[dict[Column, Values], Field(min_length=1)]
"""Each column must have one of its values, or with none listed must be set."""
Condition = Annotated[tuple[Tests, ...], BeforeValidator(_as_tests)]
"""Holds if any of its alternatives does."""

Kind = Literal["records", "feedback", "score", "memory", "attachments", "sessions"]


class TableMapping(Model):
    """What the rows of one table are, and where their facts are."""

    kind: Kind = Field(default="records", description="What each row is.")
    optional: bool = Field(
        default=False, description="The table, or one it looks up, may be absent."
    )

    trace: Columns = Field(default=(), description="The trace id. Of several, the first set.")
    parent: dict[Column, Column] = Field(
        default={},
        max_length=1,
        description="{COLUMN: TABLE.COLUMN}: the row that this one belongs to.",
    )
    target: Column | None = Field(
        default=None, description="The span or response id that is judged."
    )
    session: Column | None = Field(default=None, description="The conversation's id.")
    aliases: Columns = Field(
        default=(), description="Span or response ids that feedback may point at."
    )

    time: Columns = Field(
        default=(), description="When it happened. Of several, the newest counts."
    )
    user: Columns = Field(default=(), description="The person whose trace it is.")
    agent: Column | None = Field(default=None, description="The agent or application.")
    tenant: Column | None = Field(default=None, description="The customer or workspace.")
    evaluation: Condition = Field(default=(), description="Holds for the rows of evaluation runs.")

    feedback: Condition = Field(
        default=(), description="Holds for records that carry their own rating."
    )
    feedback_rows: Condition = Field(
        default=(), description="Holds for rows among the records that are nothing but feedback."
    )
    memory: Condition = Field(default=(), description="Holds for records that are saved for reuse.")
    automatic: Condition = Field(
        default=(), description="Holds for feedback from an automatic judge."
    )
    author: Columns = Field(default=(), description="Who gave the feedback.")
    text: Columns = Field(default=(), description="What the author wrote; erased with the author.")

    @field_validator("parent")
    @classmethod
    def _parent_is_a_column(cls, parent: dict[str, str]) -> dict[str, str]:
        for column, referred in parent.items():
            if len(split_names(column)) != 1 or len(split_names(referred)) != 2:
                raise ValueError("write it as {COLUMN: TABLE.COLUMN}")
        return parent

    @property
    def parent_table(self) -> str | None:
        return next((split_names(referred)[0] for referred in self.parent.values()), None)

    @model_validator(mode="after")
    def _rows_can_be_placed(self) -> Self:
        if self.parent and (self.trace or self.target):
            raise ValueError("with `parent`, leave out `trace` and `target`")
        if self.kind == "sessions":
            allowed = {"kind", "optional", "session", "user", "tenant", "time"}
            if not self.session or self.model_fields_set - allowed:
                raise ValueError(
                    "a table of sessions takes `session`, and may have `user`, `tenant` and `time`"
                )
        elif self.kind == "records":
            if not self.parent and not (self.trace and self.time):
                raise ValueError("records need `trace` and `time`, or `parent`")
            if self.target:
                raise ValueError("`target` needs a `kind`, such as feedback")
            if self.feedback_rows and self.parent:
                raise ValueError("`feedback_rows` needs `trace`")
            signals = self.feedback or self.feedback_rows or self.memory
            if (self.automatic or self.author or self.text) and not signals:
                raise ValueError("`automatic`, `author` and `text` need `kind: feedback`")
        elif not (self.trace or self.parent or self.target or self.session):
            raise ValueError(
                "say what the rows are about: `trace`, `parent`, `target` or `session`"
            )
        elif self.parent and self.session:
            raise ValueError("with `parent`, leave out `session`")
        elif self.user:
            raise ValueError("only records have a `user`; whoever gave feedback is its `author`")
        return self


class Mapping(Model):
    """The tables of a database."""

    tables: dict[str, TableMapping] = Field(default={}, description="What each table holds.")
    ignore: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field(
        default=(),
        description="Tables that refer to mapped ones, hold no feedback, and may cascade.",
    )
    timezone: str | None = Field(default=None, description="The zone of times that name none.")

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("expected a time zone such as UTC or Europe/Paris") from None


class SqlSource(Mapping):
    """A SQLite or PostgreSQL database of traces."""

    model_config = ConfigDict(hide_input_in_errors=True)  # the input holds the password

    url: str | None = Field(
        default=None, repr=False, description="sqlite:///FILE or postgresql://USER@HOST/DATABASE."
    )
    url_env: str | None = Field(
        default=None,
        description="The environment variable that holds the URL, and so its password.",
    )
    mapping: str | None = Field(
        default=None, description="A shipped mapping, which `tables` adds to."
    )
    vacuum: bool = Field(default=True, description="Run VACUUM after deleting.")

    @field_validator("url_env")
    @classmethod
    def _is_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"\w+", name):
            raise ValueError("expected the name of an environment variable")
        return name

    @field_validator("mapping")
    @classmethod
    def _is_shipped(cls, name: str | None) -> str | None:
        if name is not None and name not in SHIPPED:
            raise ValueError(f"the shipped mappings are: {', '.join(SHIPPED)}")
        return name

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give one of `url` and `url_env`")
        tables = self.resolved().tables
        if not tables:
            raise ValueError("give `tables`, or a shipped `mapping`")
        for name in tables:
            lineage = [name]
            while parent := tables[lineage[-1]].parent_table:
                if parent not in tables or parent in lineage:
                    raise ValueError(f"the parent of {lineage[-1]} must be another mapped table")
                lineage.append(parent)
        return self

    def resolved(self) -> Mapping:
        """The shipped mapping, if one is named, with this entry's own settings on top."""
        shipped = shipped_mapping(self.mapping) if self.mapping else Mapping()
        return Mapping(
            tables=shipped.tables | self.tables,
            ignore=shipped.ignore + self.ignore,
            timezone=self.timezone or shipped.timezone,
        )


def shipped_mapping(name: str) -> Mapping:
    return load_model(SHIPPED[name], Mapping)
