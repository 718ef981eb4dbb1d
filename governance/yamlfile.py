"""YAML files to validated models, with errors that point at the spot."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args
from zoneinfo import available_timezones

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from governance.errors import GovernanceError

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 500_000
"""Counted with aliases expanded, since a few lines of them can stand for gigabytes."""

Where = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)

# Only JSON's spellings are typed, so `NO`, `off` and `010` stay the text that was written.
_LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d{0,40})(\.\d*[1-9]|\.0)?")


class Model(BaseModel):
    """The base of everything that users write in YAML."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        coerce_numbers_to_str=True,
    )


@dataclass
class Source:
    """A parsed file that remembers where each key and value was written."""

    name: str
    text: bytes = field(repr=False)
    data: Any = None
    keys: dict[Where, tuple[int, int]] = field(default_factory=dict)
    values: dict[Where, tuple[int, int]] = field(default_factory=dict)

    def at(self, *where: str | int, key: bool = False) -> str:
        """`file:line:column` of a value or of its key, or else of its nearest parent."""
        while where and where not in self.values:
            where = where[:-1]
        line, column = (key and self.keys.get(where)) or self.values.get(where, (1, 1))
        return f"{self.name}:{line}:{column}"

    def error(self, where: Where, cause: str, key: bool = False) -> GovernanceError:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in where)
        return GovernanceError(f"{self.at(*where, key=key)} {path[1:] or 'top level'}: {cause}")

    def validate(self, model: type[M], data: Any, at: Where = ()) -> M:
        try:
            return model.model_validate(data)
        except ValidationError as invalid:
            problems = invalid.errors(include_url=False)
        # A misspelt key is also a missing one; the misspelling is the better clue.
        problems.sort(key=lambda problem: problem["type"] != "extra_forbidden")
        messages = (str(self._explain(model, problem, at)) for problem in problems[:10])
        raise GovernanceError("\n".join(dict.fromkeys(messages)))

    def _explain(self, model: type[BaseModel], problem: ErrorDetails, at: Where) -> GovernanceError:
        where = at
        for step in problem["loc"]:  # pydantic adds steps of its own, for unions and keys
            if (*where, step) in self.values:
                where = (*where, step)
        last, given = (problem["loc"] or ("",))[-1], problem["input"]
        match problem["type"]:
            case "extra_forbidden":
                known = _keys_at(model, problem["loc"][:-1])
                return self.error(where, f'unknown key "{last}"{suggest(last, known)}', key=True)
            case "missing":
                cause = f'"{last}" is missing; add it'
            case "literal_error" | "enum" if given is not None:
                known = re.findall(r"[\w.-]+", problem["ctx"]["expected"].replace(" or ", " "))
                cause = f'unknown value "{given}"{suggest(given, known)}'
                if given in known:
                    cause = f"write {given} without quotes"
            case "zoneinfo_str" if given is not None:
                hint = _nearest(given, available_timezones()) or "; write it like Europe/Berlin"
                cause = f'unknown time zone "{given}"{hint}'
            case "value_error":
                cause = str(problem["ctx"]["error"])
            case _ if given is None:
                cause = "is blank; give a value"
            case "model_type" | "dict_type":
                cause = "expected `key: value` pairs"
            case "tuple_type" | "list_type" | "frozen_set_type":
                cause = "expected a list, such as [a, b]"
            case _:
                cause = problem["msg"]
        return self.error(where, cause, key=last == "[key]")


def suggest(given: object, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known word, or else all of them."""
    known = list(known)
    if not known:
        return ""
    return _nearest(given, known) or f"; choose from {', '.join(known)}"


def _nearest(given: object, known: Iterable[str]) -> str:
    spellings = {word.lower(): word for word in known}
    close = get_close_matches(str(given).lower(), spellings, n=1)
    return f'; did you mean "{spellings[close[0]]}"?' if close else ""


def load_model(path: Path, model: type[M]) -> M:
    source = read_yaml(path)
    return source.validate(model, source.data)


def read_yaml(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GovernanceError(f"{path}: {error.strerror}") from None
    return parse_yaml(text, str(path))


def parse_yaml(text: bytes, name: str) -> Source:
    if len(text) > MAX_BYTES:
        raise GovernanceError(f"{name}: larger than the limit of {MAX_BYTES >> 20} MiB")
    source = Source(name, text)
    try:
        _Builder(source, yaml.parse(text, yaml.CBaseLoader)).build()
    except yaml.MarkedYAMLError as error:
        line, column = _position(error.problem_mark)
        raise GovernanceError(
            f"{name}:{line}:{column} not valid YAML: {error.problem}; indent with spaces, "
            "and quote any text that starts with * [ or {"
        ) from None
    except yaml.YAMLError:
        raise GovernanceError(f"{name}:1:1 not readable as text; save it as UTF-8") from None
    return source


class _Builder:
    """Builds plain data from the parser's events, which are the last to know their position."""

    def __init__(self, source: Source, events: Iterator[yaml.Event]) -> None:
        self._source, self._events = source, events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def build(self) -> None:
        roots = (event for event in self._events if isinstance(event, yaml.NodeEvent))
        if first := next(roots, None):
            self._source.data = self._node(first, ())
        if second := next(roots, None):
            self._source.values[()] = _position(second.start_mark)
            raise self._source.error((), "a second document; remove the --- above it")

    def _node(self, event: yaml.Event, where: Where) -> Any:
        self._source.values[where] = _position(event.start_mark)
        if len(where) > MAX_DEPTH:
            raise self._source.error(where[:2], f"nested deeper than {MAX_DEPTH} levels")
        before = self._values
        self._values += 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, where)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            if not event.style and (value in ("", "~") or _LITERAL.fullmatch(value)):
                value = json.loads(value.strip("~") or "null")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, (*where, i)) for i, item in enumerate(self._children())]
        else:
            value = self._mapping(where)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = value, self._values - before
        return value

    def _alias(self, event: yaml.AliasEvent, where: Where) -> Any:
        if event.anchor not in self._anchors:
            raise self._source.error(where, "unknown alias; quote any text that starts with *")
        value, size = self._anchors[event.anchor]
        self._values += size
        if self._values > MAX_VALUES:
            raise self._source.error(where, f"aliases expand to over {MAX_VALUES:,} values")
        return value

    def _mapping(self, where: Where) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                self._source.values[where] = _position(key.start_mark)
                raise self._source.error(where, "a key must be text; put it in quotes")
            spot = (*where, key.value)
            first = self._source.keys.get(spot)
            self._source.keys[spot] = _position(key.start_mark)
            if first:
                cause = f"repeated key, first used on line {first[0]}; keep only one"
                raise self._source.error(spot, cause, key=True)
            mapping[key.value] = self._node(next(self._events), spot)
        return mapping

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _position(mark: Any) -> tuple[int, int]:
    return (mark.line + 1, mark.column + 1) if mark else (1, 1)


def _keys_at(annotation: Any, where: Where) -> list[str]:
    """The keys that the model at this place accepts."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, where)]
    fields = {info.alias or name: info for name, info in annotation.model_fields.items()}
    for index, step in enumerate(where):
        if step in fields and (keys := _keys_at(fields[step].annotation, where[index + 1 :])):
            return keys
    return list(fields)
