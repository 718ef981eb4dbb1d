"""What users may add to detection, as written under `detect:` in a policy."""

from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

BUILT_IN_TYPES = (
    "PERSON",
    "EMAIL_ADDRESS",
    "PHONE_NUMBER",
    "CREDIT_CARD",
    "IBAN_CODE",
    "IP_ADDRESS",
    "STREET_ADDRESS",
    "NATIONAL_ID",
    "SECRET",
    "DATE_OF_BIRTH",
    "USERNAME",
    "ACCOUNT_NUMBER",
)

TypeName = Annotated[str, StringConstraints(pattern=r"^[A-Z][A-Z0-9_]*$")]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class PatternRule(_Model):
    """A regular expression whose matches are findings."""

    type: TypeName = Field(description="The type of the findings, built in or your own.")
    regex: str = Field(
        description="Python syntax. If it has a group named `value`, only that is the finding."
    )
    cues: tuple[Word, ...] = Field(
        default=(), description="If given, one of these words must stand near the match."
    )

    @field_validator("regex")
    @classmethod
    def _must_compile(cls, source: str) -> str:
        from governance.detect.custom import compile_regex

        compile_regex(source)
        return source


class PresidioRecognizer(_Model):
    """One Presidio recognizer."""

    name: Word = Field(
        description="A predefined class such as `CryptoRecognizer`, or `package.module.Class`."
    )
    arguments: dict[str, Any] = Field(default={}, description="Passed to its constructor.")


class PresidioRules(_Model):
    """Presidio as an added detector. Nothing is downloaded: models must be installed."""

    recognizers: tuple[PresidioRecognizer, ...] = Field(
        default=(), description="Recognizers to run on every scrubbed text."
    )
    nlp_engine: dict[str, Any] | None = Field(
        default=None,
        description="Presidio's NLP configuration (`nlp_engine_name`, `models`). "
        "The entities that its models find are findings too.",
    )
    language: Word = Field(default="en", description="The language that Presidio is told.")
    min_score: float = Field(default=0.4, ge=0, le=1, description="Weaker results are ignored.")
    entities: dict[str, TypeName] = Field(
        default={},
        description="Presidio entity to finding type. If given, other entities are ignored; "
        "if not, each entity is a type of the same name.",
    )

    @model_validator(mode="after")
    def _must_detect_something(self) -> Self:
        if not self.recognizers and self.nlp_engine is None:
            raise ValueError("name at least one recognizer or an nlp_engine")
        return self


class DetectionRules(_Model):
    """Additions to, and exceptions from, what is found by default."""

    patterns: tuple[PatternRule, ...] = Field(default=(), description="Your own patterns.")
    deny: dict[TypeName, tuple[Word, ...]] = Field(
        default={}, description="By type, words and phrases that are always findings, in any case."
    )
    allow: tuple[Word, ...] = Field(
        default=(), description="Values that are never findings, in any case."
    )
    presidio: PresidioRules | None = Field(
        default=None, description="Presidio recognizers or an NLP engine to run as well."
    )

    @property
    def types(self) -> tuple[str, ...]:
        """The built-in types, then those that these rules name."""
        own = [pattern.type for pattern in self.patterns] + list(self.deny)
        if self.presidio:
            own += self.presidio.entities.values()
        return tuple(dict.fromkeys([*BUILT_IN_TYPES, *own]))
