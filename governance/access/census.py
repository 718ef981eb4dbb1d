"""Which paths occur in some logs, and what each of several readers gets of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from governance.access.audience import Holder, Outcome
from governance.access.counting import Count, Counting
from governance.access.field_names import FieldNamer, Key, Shape
from governance.access.reading import Logs
from governance.containers.base import Block
from governance.containers.spill import Spill
from governance.detect.detector import Detector
from governance.errors import GovernanceError
from governance.formats.classes import FieldClass
from governance.formats.selectors import Selector
from governance.sanitize.learning import Knowledge, Scope, scope_of
from governance.sanitize.scrubber import Finder
from governance.workers import Workers
from governance.workspace import Workspace

_MOST_SHAPES = 5000
"""Beyond this, the keys are ids and not the names of fields."""


class Occurrence(NamedTuple):
    format: str
    path: str
    field_class: FieldClass
    outcomes: tuple[Outcome, ...]
    """One for each holder."""


@dataclass
class Census:
    fields: Counter[Occurrence] = field(default_factory=Counter)
    records: int = 0
    unread: int = 0
    """Records and files that could not be read or recognised, which an export withholds."""


def take_census(
    workspace: Workspace,
    inputs: Sequence[str],
    holders: Sequence[Holder],
    only: Sequence[Selector] = (),
    workers: int | None = None,
) -> Census:
    """With `only`, just the fields that those selectors cover."""
    total, logs = Count(), Logs(inputs, workspace.catalog)
    readers = [holder.reader for holder in holders]
    with Workers(Counting(workspace.catalog, readers, only), workers) as pool:
        limited = any(reader.limited for reader in readers)
        work = _with_traces(logs, pool) if limited else ((block, None) for block in logs)
        for _, count in pool.map((None, ("count", block, scopes)) for block, scopes in work):
            _add(total, count)
    if not total.records:
        raise GovernanceError("no records could be read; `governance scan` says what is there")
    census = Census(records=total.records, unread=total.unread + logs.unread)
    shapes: Counter[Shape] = Counter()
    for one, number in total.values.items():
        shapes[one.shape] += number
    namer = FieldNamer(Finder(Detector(workspace.policy.detect)), shapes, total.people)
    refusals = [holder.refusal_of(workspace, inputs) for holder in holders]
    for (format, shape, field_class, outcomes), number in total.values.items():
        outcomes = tuple(refusal or one for refusal, one in zip(refusals, outcomes, strict=True))
        census.fields[Occurrence(format, namer.name(shape), field_class, outcomes)] += number
    return census


def _with_traces(logs: Logs, pool: Workers) -> Iterator[tuple[Block, dict[str, Scope]]]:
    """A first pass, since any one record of a trace may name its tenant or agent."""
    knowledge = Knowledge()
    with Spill() as spill:
        for block, facts in pool.map((block, ("facts", block)) for block in logs):
            knowledge.add(facts, {})
            spill.add((block, set(filter(None, map(scope_of, facts)))))
        knowledge.conclude()
        for block, scopes in spill:
            yield block, knowledge.scopes(scopes)


def _add(total: Count, count: Count) -> None:
    total.records += count.records
    total.unread += count.unread
    total.people |= count.people
    for one, number in count.values.items():
        if len(total.values) >= _MOST_SHAPES and one not in total.values:
            one = one._replace(shape=tuple(Key("*") if key.free else key for key in one.shape))
        total.values[one] += number
