"""Sorts documents of an unknown format into envelopes, feedback and the steps of traces."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from governance.formats.classes import ProfileClass
from governance.formats.selectors import segments
from governance.sanitize.scrubber import Finder
from governance.scan import vocabulary as names
from governance.scan.guessing import Guess, guess, ids_in, name_of
from governance.scan.keys import KeyCheck
from governance.scan.rows import HIDDEN, Path, Row, columns, flatten

_GUARDS_IN_A_CONDITION = 3
_FEWEST_GUARDS = 2
_DEEPEST_LIST = 5
_STEP_CLASSES: tuple[ProfileClass, ...] = (
    "prompt",
    "response",
    "system_prompt",
    "tool_input",
    "tool_output",
)
_SAID_IN_FEEDBACK = ("text", "message", "msg", "body", "content")
_FEEDBACK_KINDS = ("feedback", "rating", "vote", "thumb")


@dataclass
class Kind:
    name: str
    rows: list[Row]
    guess: Guess
    when: list[str]
    holds: list[Path] = field(default_factory=list)


def find_kinds(documents: list[dict[str, Any]], finder: Finder) -> list[Kind]:
    """In the order in which a profile must try them."""
    lists = _record_lists(documents, finder)
    envelopes: list[dict[str, Any]] = []
    records: list[dict[str, Any]] = []
    for document in documents:
        held = [path for path in lists if type(_at(document, path)) is list]
        records += (item for path in held for item in _at(document, path) if type(item) is dict)
        for path in held:
            document = _emptied(document, path)
        (envelopes if held else records).append(document)
    kinds = _record_kinds([row for row in flatten(records, finder) if row])
    if envelopes:
        rows = flatten(envelopes, finder)
        when = [f"[{'.'.join(path)}]" for path in lists]
        kinds.insert(0, Kind("envelope", rows, guess(rows), when, lists))
    return kinds


def _record_lists(documents: list[dict[str, Any]], finder: Finder) -> list[Path]:
    """Where documents that belong to no trace themselves carry records."""
    lists: dict[Path, list[tuple[dict[str, Any], list[Any]]]] = {}
    for document in documents:
        for path, items in _lists(document, (), KeyCheck(finder)):
            lists.setdefault(path, []).append((document, items))
    found = []
    for path, places in lists.items():
        outer = guess(flatten([_emptied(document, path) for document, _ in places[:50]], finder))
        inner = guess(flatten([item for _, items in places[:50] for item in items[:50]], finder))
        own, held = _identity(outer), _identity(inner)
        is_content = any(names.CONTENT[one].fullmatch(name_of(path)) for one in _STEP_CLASSES)
        says_more = held > own or (held == own == (True, True) and _is_firmer(inner, outer))
        if says_more and not (is_content and any(own)):
            found.append(path)
    return found


def _identity(guessed: Guess) -> tuple[bool, bool]:
    return "trace" in guessed.facts and not guessed.by_shape, "time" in guessed.facts


def _is_firmer(inner: Guess, outer: Guess) -> bool:
    """A page of results may have a request id of its own, while its records have trace ids."""
    inner_name, outer_name = (name_of(one.facts["trace"][0]) for one in (inner, outer))
    return bool(names.TRACE[0].fullmatch(inner_name) and not names.TRACE[0].fullmatch(outer_name))


def _lists(value: dict[str, Any], path: Path, check: KeyCheck) -> Iterator[tuple[Path, list[Any]]]:
    for key, member in value.items():
        if type(member) is dict and len(path) < _DEEPEST_LIST and check.may_show(key):
            yield from _lists(member, (*path, key), check)
        elif type(member) is list and member and type(member[0]) is dict and check.may_show(key):
            yield (*path, key), member


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value


def _emptied(value: dict[str, Any], path: Path) -> dict[str, Any]:
    return {**value, path[0]: _emptied(value[path[0]], path[1:]) if path[1:] else []}


def _record_kinds(rows: list[Row]) -> list[Kind]:
    when, chosen, telling = _feedback(rows)
    remarks = [row for row, is_remark in zip(rows, chosen, strict=True) if is_remark]
    steps = [row for row, is_remark in zip(rows, chosen, strict=True) if not is_remark]
    kinds = []
    if remarks:
        guessed = guess(remarks, ids_in(steps))
        if telling in guessed.unclassified:  # or else an export would not tell its feedback
            guessed.unclassified.remove(telling)
            guessed.fields[telling] = "label"
        kinds.append(Kind("feedback", remarks, guessed, when))
    if steps:
        guessed = guess(steps, ids_in(remarks))
        kinds.append(Kind("step", steps, guessed, _conditions(steps, guessed)))
    return kinds


def _feedback(rows: list[Row]) -> tuple[list[str], list[bool], Path]:
    """Conditions for a record that only judges a trace, the rows that meet them, and its type."""
    values, guessed = columns(rows), guess(rows)
    for path in values:
        if "*" not in path and names.KIND.fullmatch(name_of(path)):
            for word in _FEEDBACK_KINDS:
                chosen = [word in str(row.get(path, "")).lower() for row in rows]
                if any(chosen):
                    return [f"[{'.'.join(path)}=*{word}*]"], chosen, path
    ratings = [path for path, kind in guessed.fields.items() if kind == "rating"]
    ratings = [path for path in ratings if "*" not in path]
    of_a_step = [
        path
        for path in values
        if HIDDEN not in path and (_is_step_content(path, guessed) or name_of(path) == "model")
    ]
    rated = [row for row in rows if not row.keys().isdisjoint(ratings)]
    chosen = [
        not row.keys().isdisjoint(ratings) and row.keys().isdisjoint(of_a_step) for row in rows
    ]
    remarks = columns(row for row, is_remark in zip(rows, chosen, strict=True) if is_remark)
    # A step may be rated too, even if none in the sample is: rule out the commonest content.
    of_a_step.sort(key=lambda path: (not any(path in row for row in rated), -len(values[path])))
    needed = max(sum(any(path in row for row in rated) for path in of_a_step), 1)
    unless = "".join(dict.fromkeys(f"[!{_guarded(path)}=?*]" for path in of_a_step[:needed]))
    return [f"[{_guarded(path)}=?*]{unless}" for path in ratings if path in remarks], chosen, ()


def _is_step_content(path: Path, guessed: Guess) -> bool:
    classes = (guessed.fields.get(path[:depth]) for depth in range(1, len(path) + 1))
    may_be_a_comment = "*" not in path and name_of(path) in _SAID_IN_FEEDBACK
    return not may_be_a_comment and any(one in _STEP_CLASSES for one in classes)


def _guarded(path: Path) -> str:
    """Guards look through lists."""
    return ".".join(key for key in path if key != "*")


def _conditions(rows: list[Row], guessed: Guess) -> list[str]:
    """Few conditions of few keys that cover all rows. Ids and times are the surest keys."""
    firm = {path[0] for fact in ("trace", "time") for path in guessed.facts.get(fact, ())}
    exported = {path[0] for path, of in guessed.fields.items() if of not in ("secret", "media")}
    waiting = [[*dict.fromkeys(path[0] for path in row if path[0] != HIDDEN)] for row in rows]
    conditions = []
    while waiting := [keys for keys in waiting if keys]:
        counts = Counter(key for keys in waiting for key in keys)
        best = max(counts, key=lambda key: (counts[key], key in firm))
        covered = [keys for keys in waiting if best in keys]
        shared = [key for key in covered[0] if all(key in keys for keys in covered)]
        shared.sort(key=lambda key: key not in firm)
        # An export lacks the other keys. But one key alone would claim other formats' records.
        if len(lasting := [key for key in shared if key in exported]) >= _FEWEST_GUARDS:
            shared = lasting
        spelt = {segments(key): key for key in shared[:_GUARDS_IN_A_CONDITION]}
        conditions.append("".join(f"[{key}]" for key in spelt.values()))
        waiting = [keys for keys in waiting if best not in keys]
    return conditions
