"""Guesses the classes and facts of one kind of record, from its keys and the shapes of values."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from typing import Any

from governance.detect.keys import type_of_key
from governance.formats.classes import ProfileClass
from governance.formats.facts import is_machine_id, link_id
from governance.formats.profile import FactName
from governance.formats.times import read_time
from governance.scan import vocabulary as names
from governance.scan.rows import HIDDEN, Path, Row, columns

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_ID = re.compile(r"[\w.:/+=#-]{1,128}", re.ASCII)
_CODE = re.compile(r"[\w.:/-]{1,64}", re.ASCII)
_NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?")
_YEAR = 365 * 86400
_YEAR_2020, _YEAR_2040 = 50 * _YEAR, 70 * _YEAR


@dataclass
class Guess:
    fields: dict[Path, ProfileClass] = field(default_factory=dict)
    facts: dict[FactName, list[Path]] = field(default_factory=dict)
    unclassified: list[Path] = field(default_factory=list)
    by_shape: list[FactName] = field(default_factory=list)
    """Facts that no key suggests. Their fields stay unclassified, since the guess may be wrong."""

    def note(self, fact: FactName, path: Path) -> None:
        self.facts.setdefault(fact, []).append(path)


def guess(rows: list[Row], links: Set[str] = frozenset()) -> Guess:
    """`links` are ids that records of another kind hold, through which these may be joined."""
    result, values = Guess(), columns(rows)
    for path in values:
        if (content := content_above(path)) and not _is_a_count(path, values[path]):
            result.fields[content[0]] = content[1]
            if not _only_wrapped(path):
                continue
        classified = HIDDEN not in path and _classify(result, path, values[path])
        if not classified and not content:
            result.unclassified.append(path)
    _choose_trace(result, values, links)
    _choose_time(result, values)
    _choose_subject(result)
    return result


def name_of(path: Path) -> str:
    """The last key, with the one before it if it says little alone, as in `user.id`."""
    keys = [names.snake_case(key) for key in path if key != "*"]
    says_little = keys[-1:] in (["id"], ["name"], ["email"], ["value"], ["uuid"])
    return "_".join(keys[-2 if says_little else -1 :]).removesuffix("_value")


def ids_in(rows: list[Row]) -> set[str]:
    """The values that could be trace ids."""
    return {
        id
        for path, values in columns(rows).items()
        if _is_anonymous(path) and _are_ids(values)
        for value in values
        if read_time(value) is None
        if (id := link_id(value)) and re.search(r"\d", id) and len(id) > 2
    }


def content_above(path: Path) -> tuple[Path, ProfileClass] | None:
    """The outermost key that names content or a secret, which covers all beneath it."""
    for depth, key in enumerate(path, 1):
        name = names.snake_case(key)
        if type_of_key(key) == "SECRET" or name in ("headers", "cookies"):
            return path[:depth], "secret"
        for field_class, pattern in names.CONTENT.items():
            if pattern.fullmatch(name):
                return path[:depth], field_class
    return None


def _only_wrapped(path: Path) -> bool:
    """Whether all the content above this field is a wrapper such as `request`."""
    above = [key for key in path[:-1] if key == "*" or content_above((key,))]
    wrapped = all(names.WRAPPER.fullmatch(names.snake_case(key)) for key in above)
    return bool(above) and wrapped and not content_above(path[-1:])


def _is_a_count(path: Path, values: list[Any]) -> bool:
    """As `tokens.input` is, though `input` names content."""
    counted = len(path) > 1 and re.fullmatch(r"usage|tokens?(_\w+)?", names.snake_case(path[-2]))
    named = names.COUNT.fullmatch(name_of(path)) and not content_above(path[:-1])
    return bool(counted or named) and _all(_NUMBER, values)


def _classify(result: Guess, path: Path, values: list[Any]) -> bool:
    name = name_of(path)
    fact: FactName | None = None
    field_class: ProfileClass
    if _is_a_count(path, values) or (names.COUNT.fullmatch(name) and _all(_NUMBER, values)):
        field_class = "count"
    elif names.SESSION.fullmatch(name) and _are_ids(values):
        field_class, fact = "session", "session"
    elif names.OTHER_PERSON.fullmatch(name):
        field_class, fact = "user", None if "ip" in name.split("_") else "author"
    elif (names.SUBJECT.fullmatch(name) and _are_short(values)) or _all(_EMAIL, values):
        field_class, fact = "user", None if "name" in name.split("_") else "subject"
    elif _is_anonymous(path) and _are_times(name, values):
        field_class, fact = "time", "time"
    elif names.RATING.fullmatch(name) or _is_rating_within(path):
        field_class, fact = "rating", "feedback"
    elif name == "score" and len(path) == 1:
        field_class = "rating"
    elif names.SPAN.fullmatch(name) and _are_ids(values) and not names.PARENT.fullmatch(name):
        field_class, fact = "trace", "span"
    elif names.PARENT.fullmatch(name) and all(is_machine_id(str(value)) for value in values):
        field_class, fact = "trace", "parent"
    elif names.AGENT.fullmatch(name) and name != "user_agent":
        field_class, fact = "label", "agent"
    elif names.TENANT.fullmatch(name) and _are_ids(values):
        result.note("tenant", path)  # a tenant may be a person, so it is not classed
        return False
    elif _is_anonymous(path) and _is_operational(path) and _all(_CODE, values):
        field_class = "operational"
    elif _is_anonymous(path) and names.LABEL.fullmatch(name) and _all(_CODE, values):
        field_class = "label"
    else:
        return False
    result.fields[path] = field_class
    if fact:
        result.note(fact, path)
    return True


def _choose_trace(result: Guess, values: Row, links: Set[str]) -> None:
    ids = [
        path
        for path in values
        if (path in result.unclassified or path not in result.fields)
        and "*" not in path
        and (not content_above(path) or _only_wrapped(path))
        and _is_anonymous(path)
        and _are_ids(values[path])
        and path not in result.facts.get("tenant", ())
    ]

    def named(pattern: re.Pattern[str]) -> list[Path]:
        return [path for path in ids if pattern.fullmatch(name_of(path))]

    linked = [path for path in ids if not links.isdisjoint(map(link_id, values[path]))]
    by_name = next(filter(None, map(named, names.TRACE)), [])
    shaped = [path for path in ids if all(_looks_generated(str(v)) for v in values[path])]
    # A trace is the smallest group of records: sessions and users repeat for longer.
    groups = [path for path in shaped if 1 < len(set(values[path])) < len(values[path])]
    groups.sort(key=lambda path: -len(set(values[path])))
    chosen = by_name or linked[:1] or groups[:1] or named(names.OWN_ID)[:1] or shaped[:1]
    if by_name and linked and set(linked).isdisjoint(by_name):
        result.note("alias", linked[0])
    for path in chosen:
        result.note("trace", path)
    clear = {*by_name, *(path for path in named(names.OWN_ID) if path in shaped or path in chosen)}
    result.fields.update({path: "trace" for path in ids if path in clear})
    result.unclassified = [path for path in result.unclassified if path not in clear]
    if chosen and chosen[0] not in clear:
        result.by_shape.append("trace")


def _choose_time(result: Guess, values: Row) -> None:
    if times := result.facts.get("time"):
        # Deeper ones are about other things, unless they are those of a list of steps.
        depth = min(map(len, times))
        result.facts["time"] = [path for path in times if len(path) == depth or "*" in path]
    else:
        for path in result.unclassified:
            if _is_anonymous(path) and _are_recent(values[path]):
                result.note("time", path)
                result.by_shape.append("time")
                break


def _choose_subject(result: Guess) -> None:
    """Erasure deletes the subject's traces, so a customer whom they merely mention must not do."""

    def rank(path: Path) -> tuple[bool, bool, int]:
        name = name_of(path)
        return not names.SUBJECT.fullmatch(name), not re.match("u(se?r|id)", name), len(path)

    if subjects := result.facts.get("subject"):
        best = min(map(rank, subjects))
        result.facts["subject"] = [path for path in subjects if rank(path) == best]


def _is_operational(path: Path) -> bool:
    name = name_of(path)
    in_frame = all(names.FRAME.fullmatch(names.snake_case(key)) for key in path[:-1])
    return bool(
        names.OPERATIONAL.fullmatch(name) or (in_frame and names.OF_THE_RECORD.fullmatch(name))
    )


def _is_rating_within(path: Path) -> bool:
    """As in `feedback.score`."""
    inner = name_of(path) in ("score", "label", "positive", "is_positive")
    return inner and any(names.RATING.fullmatch(names.snake_case(key)) for key in path[:-1])


def _is_anonymous(path: Path) -> bool:
    """Whether no key on the way says that the field is about a person."""
    return HIDDEN not in path and not any(
        type_of_key(key)
        or names.OTHER_TIME.search(name := names.snake_case(key))
        or names.SUBJECT.fullmatch(name.removesuffix("s"))
        or names.OTHER_PERSON.fullmatch(name)
        or (names.SESSION.fullmatch(name) and key == path[-1])
        for key in path
    )


def _are_times(name: str, values: list[Any]) -> bool:
    """A number could be a phone and a date a birthday, so those need a key that says otherwise."""
    if not _mostly(lambda value: read_time(value) is not None, values):
        return False
    named = names.TIME.fullmatch(names.TIME_UNIT.sub("", name))
    return bool(named) or all(":" in str(value) for value in values)


def _are_recent(values: list[Any]) -> bool:
    times = [read_time(value) or 0 for value in values]
    return min(times) > max(_YEAR_2020, max(times) - 3 * _YEAR) and max(times) < _YEAR_2040


def _are_ids(values: list[Any]) -> bool:
    return all(type(value) in (str, int) for value in values) and _all(_ID, values)


def _are_short(values: list[Any]) -> bool:
    return all(type(value) is not bool and str(value).count(" ") < 3 for value in values)


def _looks_generated(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    return bool(is_machine_id(text)) or (len(text) >= 8 and digits >= 3 and not read_time(text))


def _all(pattern: re.Pattern[str], values: list[Any]) -> bool:
    return all(pattern.fullmatch(str(value)) for value in values)


def _mostly(test: Callable[[Any], bool], values: list[Any]) -> bool:
    return sum(map(test, values)) >= 0.9 * len(values)
