"""Runs a policy's tests through the engine that exports use. It needs no state and no clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from governance.access.case_model import Access, Case, CaseFile
from governance.access.counting import covers
from governance.containers.base import OMIT
from governance.errors import AccessDenied, GovernanceError
from governance.formats.cursor import Rules
from governance.formats.jsontext import NOT_JSON, open_string
from governance.formats.records import Record, RecordReader
from governance.formats.selectors import parse_selector
from governance.formats.traces import TraceIndex
from governance.locations import PathLike
from governance.policy.loading import shipped_policies
from governance.policy.reader import PartialAccess
from governance.policy.roles import View
from governance.retention.rule import Fate, Rule
from governance.sanitize.actions import Keys
from governance.sanitize.batches import Context
from governance.sanitize.engine import Engine
from governance.sanitize.learning import Knowledge
from governance.sanitize.places import Places, leaves
from governance.state import Encrypter, Pseudonymizer
from governance.workspace import Workspace
from governance.yamlfile import read_yaml

SUFFIX = ".test.yaml"
_PUBLIC_KEYS = Keys(Pseudonymizer("00000000", bytes(32)), Encrypter("00000000", bytes(range(64))))


@dataclass(frozen=True)
class CaseResult:
    name: str
    location: str
    failures: list[str]


def run_policy_tests(given: PathLike, profiles: Sequence[PathLike] = ()) -> list[CaseResult]:
    """`given` is a test file, a folder of them, a policy file or a shipped policy's name."""
    return [result for file in _test_files(Path(given)) for result in _run_file(file, profiles)]


def _test_files(path: Path) -> list[Path]:
    if path.is_dir() and (files := sorted(path.glob(f"*{SUFFIX}"))):
        return files
    if not path.is_file():
        path = shipped_policies().get(str(path), path)
    if path.is_dir():
        raise GovernanceError(f"{path} has no file named NAME{SUFFIX}")
    data = read_yaml(path).data
    if path.name.endswith(SUFFIX) or (isinstance(data, dict) and "cases" in data):
        return [path]
    if not (beside := path.with_suffix(SUFFIX)).is_file():
        raise GovernanceError(f"{path} has no tests; write them in {beside}")
    return [beside]


def _run_file(file: Path, profiles: Sequence[PathLike]) -> Iterator[CaseResult]:
    source = read_yaml(file)
    spec = source.validate(CaseFile, source.data)
    if not spec.policy and not file.name.endswith(SUFFIX):
        raise source.error((), f'"policy" is missing; add it, or name this file NAME{SUFFIX}')
    policy = file.parent / (spec.policy or file.name.removesuffix(SUFFIX) + ".yaml")
    if not policy.is_file():
        policy = shipped_policies().get(spec.policy or "", policy)
    own_profiles = [file.parent / profile for profile in spec.profiles]
    workspace = Workspace.of(None, policy, [*own_profiles, *profiles])
    for number, case in enumerate(spec.cases):
        try:
            failures = list(_failures(workspace, case, case.now or spec.now))
        except GovernanceError as error:
            raise source.error(("cases", number), str(error)) from None
        yield CaseResult(case.name, source.at("cases", number), failures)


def _failures(workspace: Workspace, case: Case, now: float | None) -> Iterator[str]:
    try:
        document = RecordReader(workspace.catalog).read(list(case.record))
    except ValueError as error:
        raise GovernanceError(f"the record cannot be read: {error}") from None
    if not all(record.type for record in document.walk()):
        raise GovernanceError("no profile recognises the record; copy one from your logs")
    if case.role:
        yield from _access_failures(workspace, case, document)
    if expected := case.expect.retention:
        if now is None:
            raise GovernanceError("`retention` needs a fixed clock; add `now`")
        for fate in _fates(workspace, document, now) - {expected}:
            yield f"expected the trace to be {expected}, but it is {fate}"


def _fates(workspace: Workspace, document: Record, now: float) -> set[Fate]:
    index, rule = TraceIndex(), Rule(workspace.policy.retention, now)
    for record in document.walk():
        index.add(record.facts)
    index.link()
    return {rule.verdict(trace).fate for _, trace in index.real()} or {"undecided"}


def _access_failures(workspace: Workspace, case: Case, document: Record) -> Iterator[str]:
    expect = case.expect
    access, why, view, output = _attempt(workspace, case)
    if access != expect.access:
        yield f"expected access to be {expect.access}, but it is {access}{why and f' ({why})'}"
        return
    logged, shown = list(_texts(list(case.record))), list(_texts(output))
    for text in expect.shows:
        if not any(text in one for one in shown):
            yield f'"{text}" is not in the output'
    for text in expect.hides:
        if not any(text in one for one in logged):
            yield f'"{text}" is not in the record, so hiding it proves nothing'
        elif any(text in one for one in shown):
            yield f'"{text}" is in the output'
    for path, action in expect.fields.items():
        if not (actions := _actions_at(path, document, view)):
            yield f"the record has no value at {path}"
        for other in actions.keys() - {action}:
            yield f"expected {action} at {path}, but it is {other}, by {actions[other]}"


def _attempt(workspace: Workspace, case: Case) -> tuple[Access, str, View | None, list[Any]]:
    """How much the reader gets, why not more, the view that they get it under, and the output."""
    try:
        reader = workspace.reader(case.role, case.use, case.purpose)
        reader.require_markings("the store", case.markings)
    except AccessDenied as refusal:
        return "partial" if isinstance(refusal, PartialAccess) else "none", str(refusal), None, []
    engine, knowledge = Engine(reader, workspace.catalog, _PUBLIC_KEYS), Knowledge()
    lesson = engine.learn(case.record)
    knowledge.add(lesson.facts, lesson.revealed)
    knowledge.conclude()
    documents, tally = engine.rewrite(case.record, Context(knowledge.scopes(lesson.scopes), {}))
    output = [document for document in documents if document is not OMIT]
    if not tally.records:
        return "none", reader.obstacle_to(()), None, []
    obstacles = [*reader.set_aside, *([reader.obstacle_to(())] if tally.left_out else [])]
    return "partial" if obstacles else "full", "; ".join(obstacles), View(reader.roles), output


def _actions_at(path: str, document: Record, view: View | None) -> dict[str, str]:
    """Each action that a value at or beneath the path meets, with its rule."""
    wanted, places = Rules((one, True) for one in parse_selector(path)).root, Places(view)
    actions: dict[str, str] = {}
    for record in document.within():
        if not record.type:  # a bare list
            continue
        for leaf in leaves(places.root(record.type), record.value):
            if covers(wanted, leaf.path):
                rule = view and leaf.place.decision_for(leaf.value).rule
                actions |= {rule.action: rule.cited} if rule else {"drop": "the refusal"}
    return actions


def _texts(value: Any) -> Iterator[str]:
    """Every key and value, at any depth of encoding."""
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str) and (inner := open_string(value)) is not NOT_JSON:
        yield from _texts(inner)
    else:
        yield str(value)
