"""What `show` answers: traces as the reader sees them, and what was withheld."""

from dataclasses import dataclass, field
from typing import Any

from governance.access.steps import Step, arrange
from governance.formats.classes import CONTENT
from governance.policy.reader import Reader
from governance.sanitize.tally import Tally


@dataclass
class ShownTrace:
    id: str | None
    """As the reader sees it. Traces whose ids they do not see are shown as one."""
    steps: list[Step]
    feedback: list[Step]
    session: str | None
    user: str | None


@dataclass
class Shown:
    reader: str
    traces: list[ShownTrace] = field(default_factory=list)
    withheld: dict[str, list[str]] = field(default_factory=dict)
    """For each action but `keep`, the classes and paths that it was applied to."""
    expired: int = 0
    """Traces left out because the next sweep would delete them."""
    restricted: int = 0
    obstacles: list[str] = field(default_factory=list)
    """Why access is only partial, and what to ask for."""
    unread: int = 0
    """Records and files that could not be read or treated. Any of them may belong here."""

    def as_dict(self) -> dict[str, Any]:
        traces = [
            vars(trace)
            | {part: [s.as_dict() for s in getattr(trace, part)] for part in ("steps", "feedback")}
            for trace in self.traces
        ]
        return vars(self) | {"traces": traces}


def shown_traces(steps: dict[str, list[Step]]) -> list[ShownTrace]:
    by_shown_id: dict[str | None, list[Step]] = {}
    for own in steps.values():
        visible = [step for step in own if step.fields]
        by_shown_id.setdefault(_first(visible, "trace"), []).extend(visible)
    traces = [
        ShownTrace(
            id,
            arrange([step for step in own if not step.is_feedback]),
            arrange([step for step in own if step.is_feedback]),
            _first(own, "session"),
            _first(own, "subject"),
        )
        for id, own in by_shown_id.items()
        if own
    ]
    return sorted(traces, key=lambda trace: (trace.steps or trace.feedback)[0].start or 0)


def _first(steps: list[Step], fact: str) -> str | None:
    in_order = sorted(steps, key=lambda step: step.is_feedback)
    return next((str(step.facts[fact]) for step in in_order if fact in step.facts), None)


def withheld_from(reader: Reader, tally: Tally) -> dict[str, list[str]]:
    paths = {str(rule): rule.subject for role in reader.roles for rule in role.paths}
    kept = {field_class for _, action, field_class in tally.rules if action == "keep"}
    withheld: dict[str, set[str]] = {}
    for rule, action, field_class in tally.rules:
        if action == "keep":
            continue
        # That an `error` was dropped would tell the reader that something failed.
        vague = action == "drop" and field_class in CONTENT
        name = paths.get(rule) or ("content" if vague else field_class)
        withheld.setdefault(action, set()).add(f"{name} (in part)" if name in kept else name)
    return {action: sorted(names) for action, names in sorted(withheld.items())}
