"""Why a reader gets a field as they do: the rule that decides, and those that it overrode."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from governance.access.audience import Holder, Outcome, audience
from governance.access.census import take_census
from governance.errors import GovernanceError
from governance.formats.catalog import RecordType
from governance.formats.classes import CONTENT, FIELD_CLASSES, FieldClass
from governance.formats.selectors import Guard, Selector, parse_selector
from governance.locations import PathLike, locations_of
from governance.policy.roles import Rule
from governance.sanitize.places import Places
from governance.workspace import Workspace
from governance.yamlfile import suggest


@dataclass
class Answer:
    field: str
    field_class: FieldClass
    outcome: Outcome
    formats: list[str]
    count: int | None = None


@dataclass
class Explanation:
    reader: str
    permissions: dict[str, str]
    answers: list[Answer]
    exceptions: list[Rule]
    """Path rules that may decide otherwise in some records."""

    def as_dict(self) -> dict[str, Any]:
        answers = [
            {"field": a.field, "class": a.field_class, "formats": a.formats, "count": a.count}
            | a.outcome.explained()
            for a in self.answers
        ]
        exceptions = [rule.cited for rule in self.exceptions]
        return {**vars(self), "answers": answers, "exceptions": exceptions}


def explain(
    workspace: Workspace,
    name: str,
    inputs: PathLike | Sequence[PathLike] = (),
    *,
    roles: Sequence[str] = (),
    person: str | None = None,
    format: str | None = None,
) -> Explanation:
    """`name` is a class or a path. A guard is settled only by the records in `inputs`."""
    held = workspace.roles(roles, person)
    if person:
        [holder] = audience(workspace, people=[person])
    else:
        [holder] = audience(workspace, roles=["+".join(held)])
    formats = [profile.name for profile in workspace.catalog.profiles]
    if format and format not in formats:
        raise GovernanceError(f'unknown format "{format}"{suggest(format, formats)}')
    classes = CONTENT if name == "content" else [one for one in FIELD_CLASSES if one == name]
    exceptions = list(dict.fromkeys(rule for role in holder.roles for rule in role.paths))
    if locations := locations_of(inputs):
        answers, exceptions = _in_logs(workspace, holder, name, classes, locations), []
        answers = [answer for answer in answers if not format or format in answer.formats]
        if not answers:
            raise GovernanceError("these logs have no such field; `access matrix` lists theirs")
    elif classes and not format:
        answers = [Answer(one, one, holder.outcome(one), []) for one in classes]
    else:
        answers = _by_profiles(workspace, holder, name, format)
        exceptions = [rule for rule in exceptions if _is_guarded(_parse(rule.subject))]
    return Explanation(holder.name, holder.permissions(workspace), answers, exceptions)


def _in_logs(
    workspace: Workspace,
    holder: Holder,
    name: str,
    classes: Sequence[FieldClass],
    inputs: Sequence[str],
) -> list[Answer]:
    census = take_census(workspace, inputs, [holder], () if classes else _plain(name))
    return [
        Answer(path, field_class, outcome, [format], count)
        for (format, path, field_class, [outcome]), count in census.fields.items()
        if not classes or field_class in classes
    ]


def _by_profiles(
    workspace: Workspace, holder: Holder, name: str, format: str | None
) -> list[Answer]:
    """One answer for each class that some format gives the path."""
    places = Places(holder.view)
    answers: dict[tuple[str, FieldClass, Outcome], Answer] = {}
    for selector in _plain(name):
        for record_type in _record_types(workspace, format):
            place = places.root(record_type)
            for key in selector.text.replace("[*]", ".*").replace("[]", ".*").split("."):
                place = place.item if key == "*" else place.members[key]
            outcome = Outcome.of(holder.view, place.decision)
            key_of_answer = selector.text, place.decision.field_class, outcome
            formats = answers.setdefault(key_of_answer, Answer(*key_of_answer, [])).formats
            if record_type.profile.name not in formats:
                formats.append(record_type.profile.name)
    classified = {
        answer.field for answer in answers.values() if answer.field_class != "unclassified"
    }
    return [
        answer
        for answer in answers.values()
        if answer.field_class != "unclassified" or answer.field not in classified
    ]


def _record_types(workspace: Workspace, format: str | None) -> Iterator[RecordType]:
    """Those that stand for whole records, and are not only parts of others."""
    waiting = list(workspace.catalog.top.types)
    for record_type in waiting:
        if format in (None, record_type.profile.name):
            yield record_type
        held = (
            one for mark in record_type.layout.pending if mark.choice for one in mark.choice.types
        )
        waiting += (one for one in held if one not in waiting)


def _parse(text: str) -> list[Selector]:
    try:
        return list(parse_selector(text))
    except ValueError as error:
        raise GovernanceError(f"the field is neither a class nor a path: {error}") from None


def _plain(text: str) -> list[Selector]:
    selectors = _parse(text)
    if _is_guarded(selectors):
        raise GovernanceError("name the field without guards, and give logs to settle them")
    return selectors


def _is_guarded(selectors: list[Selector]) -> bool:
    return any(isinstance(step, Guard) for selector in selectors for step in selector.steps)
