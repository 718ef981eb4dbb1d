"""Selectors: the small language in which profiles and policies name fields.

    messages.*.content              `*` is one key or list position, `**` any number of them
    usage.{input,output}_tokens     alternatives
    content[event_name=tool_call]   a guard, which the value at that place must pass

A dot inside a key counts as nesting. Letter case, `_`, `-` and spaces in keys do not count.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from governance.formats.encodings import unwrap_typed
from governance.formats.jsontext import NOT_JSON, open_string

POSITION = "\0position"
"""The segment that stands for any list position, also in a flat key such as `prompt.0.role`."""

MAX_ALTERNATIVES = 1000

_IGNORED = str.maketrans("", "", "_- \ufeff")
_TOKEN = re.compile(r"(?P<list>\[\*?\])|\[(?P<guard>[^\[\]]+)\]|(?P<key>[^.\[\]]+)|(?P<dot>\.)")
_BRACES = re.compile(r"\{([^{}]*)\}")


@lru_cache(maxsize=16384)
def segments(key: str) -> tuple[str, ...]:
    """A key as selectors see it."""
    parts = key.lower().translate(_IGNORED).split(".")
    return tuple(POSITION if part.isdecimal() and len(part) < 5 else part for part in parts)


@dataclass(frozen=True)
class Guard:
    """`[path]` is there, `[!path]` is not, `[path=a|b*]` has such a value, `[=a]` is one."""

    path: tuple[str, ...]
    values: tuple[str, ...] | None
    negated: bool = False
    _verdicts: dict[str, bool] = field(default_factory=dict, compare=False, repr=False)

    def passes(self, value: Any) -> bool:
        for found in values_at(value, self.path):
            if self.values is None or self._matches(found, self.values):
                return not self.negated
        return self.negated

    def _matches(self, value: Any, patterns: tuple[str, ...]) -> bool:
        if isinstance(value, (dict, list)):
            if isinstance(value, list) and value:
                return any(self._matches(item, patterns) for item in value)
            return ("*" if value else "") in patterns
        text = str(value)
        if (verdict := self._verdicts.get(text)) is None:
            verdict = any(fnmatchcase(text.strip('" ').lower(), pattern) for pattern in patterns)
            if len(text) < 100 and len(self._verdicts) < 1000:
                self._verdicts[text] = verdict
        return verdict


def values_at(value: Any, path: tuple[str, ...]) -> list[Any]:
    """The values, other than null, at a guard's path. Lists and wrappings are looked through."""
    if not path:
        return [] if value is None else [value]
    found = []
    if type(value) is dict:
        for key, rest in _ways(tuple(value), path):
            found += values_at(value[key], rest)
    elif type(value) is list:
        for item in value:
            if path[0] == POSITION:
                found += values_at(item, path[1:])
            elif not (type(item) is dict and type(item.get("key")) is str and len(item) == 2):
                found += values_at(item, path)
            elif segments(item["key"])[0] == path[0]:
                found += values_at({item["key"]: unwrap_typed(item.get("value"))}, path)
    elif type(value) is str and (inner := open_string(value)) is not NOT_JSON:
        return values_at(inner, path)
    return found


@lru_cache(maxsize=4096)
def _ways(keys: tuple[str, ...], path: tuple[str, ...]) -> list[tuple[str, tuple[str, ...]]]:
    """The keys with which the path starts, each with the rest of it."""
    return [(key, path[len(own) :]) for key in keys if (own := segments(key)) == path[: len(own)]]


Step = str | Guard


@dataclass(frozen=True)
class Selector:
    text: str
    steps: tuple[Step, ...]
    deep: bool = False
    """It ended in `**`, which is not among the steps."""

    def __str__(self) -> str:
        return self.text

    @property
    def precision(self) -> int:
        """Of two selectors for one field, the more precise one wins."""
        return sum(
            2 if isinstance(step, Guard) or "*" not in step else bool(step.strip("*"))
            for step in self.steps
        )

    def under(self, parent: "Selector") -> "Selector":
        return Selector(f"{parent}.{self}", parent.steps + self.steps, self.deep)


@lru_cache(maxsize=4096)
def parse_selector(text: str) -> Sequence[Selector]:
    """One selector for each alternative in the text. Raises `ValueError` naming the fault."""
    done: list[str] = []
    waiting = [text]
    while waiting:
        spelling = waiting.pop()
        if found := _BRACES.search(spelling):
            before, after = spelling[: found.start()], spelling[found.end() :]
            waiting += [before + word.strip() + after for word in reversed(found[1].split(","))]
        else:
            done.append(spelling)
        if len(done) + len(waiting) > MAX_ALTERNATIVES:
            raise ValueError(f"the selector has over {MAX_ALTERNATIVES} alternatives; split it")
    return tuple(map(_parse, dict.fromkeys(done)))


def _parse(text: str) -> Selector:
    if re.search(r"[{}]", text) or _TOKEN.sub("", text):
        raise ValueError("a bracket of the selector is not closed")
    if not text.strip() or re.search(r"^\.|\.\.|\.$", text):
        raise ValueError('the selector has an empty step; write it like "messages.*.content"')
    if re.match(r"\$(\.|$)", text):
        raise ValueError('a selector starts at the record; leave out "$."')
    steps: list[Step] = []
    for token in _TOKEN.finditer(text):
        key = token["key"]
        if (key or token["guard"] or "").strip().isdecimal():
            raise ValueError("a selector cannot name one list position or number; write *")
        if key and "**" in key and key != "**":
            raise ValueError('"**" must stand alone between dots')
        if token["guard"]:
            steps.append(_parse_guard(token["guard"]))
        elif not token["dot"]:
            steps.append(segments(key)[0] if key else "*")
    deep = steps[-1] == "**"
    return Selector(text, tuple(steps[:-1] if deep else steps), deep)


@lru_cache(maxsize=4096)
def _parse_guard(text: str) -> Guard:
    path, equals, values = text.removeprefix("!").partition("=")
    if "*" in path or path.endswith("!"):
        raise ValueError("a guard is [path], [path=a|b], [!path] or [!path=a|b], with no * in path")
    return Guard(
        path=segments(path) if path.strip() else (),
        values=tuple(v.strip().strip("\"'").lower() for v in values.split("|")) if equals else None,
        negated=text.startswith("!"),
    )
