"""The profile language, as written in YAML. docs/profiles.md is its manual."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from governance.formats.classes import ProfileClass
from governance.formats.encodings import EncodingName
from governance.formats.selectors import Guard, parse_selector
from governance.yamlfile import Model

DescriptiveFact = Literal[
    # How to show it
    "span", "parent", "name", "tool", "duration_ms", "failed", "rating",
    # For counting tokens
    "model", "token_count", "token_text",
]  # fmt: skip
FactName = Literal[
    # Whose trace it is, and how old
    "trace", "time", "session", "subject", "agent", "tenant", "evaluation", "alias",
    # Signals that may keep a trace, and what they are about
    "feedback", "judge", "memory", "target", "session_wide", "author",
    DescriptiveFact,
]  # fmt: skip
DESCRIPTIVE = frozenset(get_args(DescriptiveFact))


def _checked(text: str) -> str:
    parse_selector(text)
    return text


def _only_guards(text: str) -> str:
    if not all(isinstance(step, Guard) for one in parse_selector(text) for step in one.steps):
        raise ValueError('a condition is made of guards, such as "[trace_id][type=span]"')
    return text


def _one_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"not a regular expression: {error.msg}") from None
    if groups != 1:
        raise ValueError("the pattern needs exactly one (group), around the fact")
    return pattern


def listed(value: Any) -> Any:
    """Lets a list of one be written without brackets."""
    return value if isinstance(value, (list, tuple)) or value is None else [value]


SelectorText = Annotated[str, AfterValidator(_checked)]
Selectors = Annotated[tuple[SelectorText, ...], BeforeValidator(listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
Conditions = Annotated[
    tuple[Annotated[str, AfterValidator(_only_guards)], ...], BeforeValidator(listed)
]


class RecordSpec(Model):
    """One kind of record, or a part that several kinds share."""

    when: Conditions = Field((), description="It is recognised if any of these conditions holds.")
    nested: bool = Field(False, description="Look for it only where another record `holds` it.")
    header: tuple[str, ...] = Field(
        (), description="It is a list of two objects, of which the first has exactly these keys."
    )
    extends: Names = Field((), description="Records whose fields, facts and layout it also has.")
    embeds: dict[SelectorText, str] = Field({}, description="The same, but beneath a path.")
    holds: dict[SelectorText, Names] = Field(
        {}, description="Where other records lie within it, and which kinds they may be."
    )
    envelope: bool = Field(False, description="It belongs to no trace, and only carries records.")
    remark: bool = Field(False, description="It comments on a trace and is no step of it.")
    tentative: bool = Field(
        False, description="It may be no part of a trace, so it goes only with a record that is."
    )
    encodings: dict[EncodingName, Selectors] = Field({}, description="Where data is wrapped.")
    fields: dict[ProfileClass, Selectors] = Field({}, description="The paths of each class.")
    facts: dict[FactName, Selectors] = Field({}, description="Where each fact is, best first.")
    cuts: dict[FactName, dict[SelectorText, Annotated[str, AfterValidator(_one_group)]]] = Field(
        {}, description="Facts that a pattern cuts out of a text. They rank after `facts`."
    )
    score_columns: bool = Field(
        False, description="A list under a key that `fields` does not spell out is feedback."
    )


class Profile(Model):
    """How to read one log format."""

    version: Literal[1]
    name: Annotated[str, Field(pattern=r"^[\w-]+$")]
    description: str = ""
    zoneless_times: Literal["utc", "local"] = Field(
        "local", description="What a time that names no zone means."
    )
    fallback: bool = Field(False, description="Try it only after all other profiles.")
    records: dict[str, RecordSpec]
