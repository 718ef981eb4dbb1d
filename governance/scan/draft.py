"""Writes a profile for an unknown format, for a person to review."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from governance.detect.detector import Detector
from governance.errors import GovernanceError
from governance.formats.catalog import shipped_catalog
from governance.formats.profile import FactName
from governance.sanitize.scrubber import Finder
from governance.scan.kinds import Kind, find_kinds
from governance.scan.rows import Path, selector
from governance.scan.sampling import objects_in
from governance.scan.speakers import by_speaker

_HEADER = """\
# A draft, guessed from the keys of {records} records and the shapes of their values. Review it:
#   - `operational`, `label`, `count`, `rating`, `time` and `trace` fields may be shared outside.
#   - A field that is not listed is `unclassified`, and never taken to be harmless.
#   - `facts` say which trace a record is part of and how old it is, so they decide what expires.
# `governance scan --profile THIS_FILE LOGS` shows the result. docs/profiles.md has the language.
version: 1
name: {name}
# A time that names no zone is read as local. If such times are in UTC, add: zoneless_times: utc
records:
"""
_QUESTIONS: dict[FactName, str] = {
    "trace": "which field holds the trace id (without it, nothing expires)",
    "time": "which field holds the time, year first or as an epoch (without it, nothing expires)",
    "subject": "which field holds the user id (without it, erasure finds nothing)",
    "session": "which field holds the conversation id, if any",
    "feedback": "which field holds a person's rating, if any (it keeps a trace past its TTL)",
}
_OF_AN_ENVELOPE = ("session", "subject", "agent", "tenant")
_MOST_UNCLASSIFIED = 60


@dataclass(frozen=True)
class Draft:
    yaml: str
    """A valid profile. It holds keys, but no logged value."""
    todo: list[str]
    """What could not be told. Each is also a `FILL IN` comment in the profile."""


def draft_profile(name: str, documents: Iterable[Any]) -> Draft:
    """A profile that recognises these documents. `name` is respelt if a profile cannot have it."""
    objects = [one for document in documents for one in objects_in(document)]
    kinds = find_kinds(objects, Finder(Detector()))
    records = [kind for kind in kinds if kind.when and not kind.holds]
    if not records:
        raise GovernanceError("no profile can be drafted: no record has a field with a plain name")
    kinds = [kind for kind in kinds if kind.when]
    lines = [line for kind in kinds for line in _record(kind, kinds)]
    header = _HEADER.format(records=sum(len(kind.rows) for kind in records), name=_free(name))
    todo = [line.partition("# FILL IN: ")[2] for line in lines if "# FILL IN: " in line]
    return Draft(header + textwrap.indent("\n".join(lines), "  "), todo)


def _free(name: str) -> str:
    name = re.sub(r"[^\w-]+", "-", name).strip("-") or "my-logs"
    taken = any(profile.name == name for profile in shipped_catalog().profiles)
    return json.dumps(f"my-{name}" if taken else name, ensure_ascii=False)


def _record(kind: Kind, kinds: list[Kind]) -> Iterator[str]:
    yield f"{kind.name}:"
    note = "  # `=?*` means: not empty" if any("=?*" in one for one in kind.when) else ""
    yield f"  when: {_listed(kind.when)}{note}"
    if kind.holds:
        held = ", ".join(other.name for other in kinds if not other.holds)
        yield "  envelope: true"
        yield "  holds:"
        for path in kind.holds:
            yield f"    {json.dumps(selector((*path, '*')), ensure_ascii=False)}: [{held}]"
    else:
        usual = "feedback" if kind.name == "feedback" else "record"
        yield f"  extends: generic.{usual}  # the usual names, wherever this file says nothing"
    if kind.name == "feedback":
        yield "  remark: true  # it judges a trace, and is no step of it"
        if not any(other.name == "step" for other in kinds):
            yield "  # FILL IN: all records look like feedback; if they are not, delete `remark`"
    yield from _fields(kind)
    yield from _facts(kind, kinds)
    yield ""


def _fields(kind: Kind) -> Iterator[str]:
    by_class: dict[str, list[Path]] = {}
    fields, untold = (kind.guess.fields, []) if kind.name == "feedback" else by_speaker(kind)
    for path, field_class in fields.items():
        is_comment = kind.name == "feedback" and field_class in ("prompt", "response")
        by_class.setdefault("feedback_text" if is_comment else field_class, []).append(path)
    yield from _section("fields", by_class)
    if untold:
        yield (
            f"    # FILL IN: {kind.name}: which of {', '.join(map(selector, untold))} hold only the"
            " user's words or only the answer, if any (move them to `prompt` or `response`)"
        )
    if left := list(dict.fromkeys(map(selector, kind.guess.unclassified))):
        text = f"Left unclassified: {', '.join(left[:_MOST_UNCLASSIFIED])}"
        if len(left) > _MOST_UNCLASSIFIED:
            text += f", and {len(left) - _MOST_UNCLASSIFIED} more"
        for line in textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False):
            yield f"    # {line}"


def _facts(kind: Kind, kinds: list[Kind]) -> Iterator[str]:
    facts = dict(kind.guess.facts)
    asked: list[FactName] = []
    if kind.holds:
        facts = {fact: paths for fact, paths in facts.items() if fact in _OF_AN_ENVELOPE}
    elif kind.name == "feedback":
        facts["feedback"] = [("**",)]  # the record itself, whatever it holds
        facts["author"] = [*facts.get("author", ()), *facts.pop("subject", ())]
        facts["rating"] = [path for path, of in kind.guess.fields.items() if of == "rating"]
        facts["target"] = [*facts.pop("alias", ()), *facts.get("trace", ())]
        if not _shares_trace_ids(kind, kinds):
            facts.pop("trace", None)
        asked = [] if facts["target"] or "session" in facts else ["trace"]
    else:
        facts["rating"] = facts.get("feedback", [])
        if "feedback" not in facts:
            facts.pop("author", None)
        elsewhere = {fact for one in kinds if one.holds for fact in one.guess.facts}
        known = {*facts, *elsewhere.intersection(_OF_AN_ENVELOPE), *(one.name for one in kinds)}
        asked = [fact for fact in _QUESTIONS if fact not in known]
    yield from _section("facts", facts)
    for fact in asked:
        urge = "Optional" if fact == "session" else "FILL IN"
        yield f"    # {urge}: {kind.name}: {_QUESTIONS[fact]}"
        yield f"    # {fact}: [FIELD]"
    for fact in kind.guess.by_shape:
        if fact in facts:
            guessed = selector(facts[fact][0])
            yield (
                f"    # FILL IN: {kind.name}: only its values suggest that {guessed} is the {fact};"
                f" if it is, list it under fields.{fact} too"
            )


def _shares_trace_ids(feedback: Kind, kinds: list[Kind]) -> bool:
    """Feedback that points at another id of a step has no trace id of its own."""
    return not any("alias" in kind.guess.facts for kind in kinds if kind is not feedback)


def _section(title: str, entries: Mapping[Any, list[Path]]) -> Iterator[str]:
    entries = {name: paths for name, paths in entries.items() if paths}
    yield f"  {title}:" if entries else f"  # {title}:"
    for name, paths in entries.items():
        yield f"    {name}: {_listed(map(selector, paths))}"


def _listed(texts: Iterable[str]) -> str:
    return json.dumps(list(dict.fromkeys(texts)), ensure_ascii=False)
