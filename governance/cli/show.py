"""`governance show`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from governance.cli.common import (
    LEFT_UNDONE,
    ConfigOption,
    InputsArgument,
    JsonOption,
    PersonOption,
    PolicyOption,
    ProfileOption,
    PurposeOption,
    RoleOption,
    WorkersOption,
    count,
    print_json,
    print_text,
    say,
)

if TYPE_CHECKING:
    from governance.access.shown import Shown
    from governance.access.steps import Step


def show(
    inputs: InputsArgument,
    trace: Annotated[str | None, typer.Option(metavar="ID", help="One trace.")] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="A conversation, by its id or its pseudonym.")
    ] = None,
    role: RoleOption = None,
    person: PersonOption = None,
    purpose: PurposeOption = None,
    recipient: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this recipient's pseudonyms.")
    ] = None,
    fields: Annotated[
        bool, typer.Option("--fields", help="List every field that the reader may see.")
    ] = False,
    policy: PolicyOption = None,
    profile: ProfileOption = None,
    config: ConfigOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a trace or a conversation as a role may see it. Each view is audited.

    Exits 2 if the id matches nothing or access is refused, and 3 if some input could not be read.
    """
    from governance.access.show import show

    shown = show(
        inputs,
        role or (),
        trace=trace,
        session=session,
        policy=policy,
        person=person,
        recipient=recipient,
        purpose=purpose,
        profiles=profile or (),
        config=config,
        workers=workers,
    )
    if as_json:
        print_json(shown.as_dict())
    else:
        _print(shown, fields)
    if shown.expired:
        say(f"{count(shown.expired, 'expired trace')} left out; the next sweep deletes them.")
    if shown.restricted:
        say(f"{count(shown.restricted, 'restricted trace')} left out.")
    for obstacle in shown.obstacles:
        say(f"partial access: {obstacle}")
    if shown.unread:
        say(f"Not read, so perhaps missing here: {count(shown.unread, 'record')} or files.")
        raise typer.Exit(LEFT_UNDONE)


def _print(shown: "Shown", every_field: bool) -> None:
    for trace in shown.traces:
        about = {"trace": trace.id or "(id withheld)", "session": trace.session, "user": trace.user}
        print_text(_line(*(f"{name} {value}" for name, value in about.items() if value)))
        waiting = [(step, 1) for step in reversed([*trace.steps, *trace.feedback])]
        while waiting:
            step, depth = waiting.pop()
            _print_step(step, "  " * depth, every_field)
            waiting += ((child, depth + 1) for child in reversed(step.children))
        print()
    if shown.withheld:
        print_text(f"Withheld from {shown.reader}:")
    for action, names in shown.withheld.items():
        print_text(f"  {action:13} {', '.join(names)}")


def _print_step(step: "Step", indent: str, every_field: bool) -> None:
    facts = step.facts
    kind = "memory" if "memory" in facts else "feedback" if step.is_feedback else "step"
    name, tool = facts.get("name", None if "tool" in facts else kind), facts.get("tool")
    heading = _line(
        None if name == tool else name,
        tool and f"tool {tool}",
        str(facts.get("model")) not in str(name) and facts.get("model"),
        "rating" in facts and f"rating {facts['rating']}",
        step.start and f"{datetime.fromtimestamp(step.start, UTC):%Y-%m-%d %H:%M:%S}",
        step.duration_ms is not None and f"{step.duration_ms:,.0f} ms",
        step.failed and "FAILED",
        step.retry and f"retry {step.retry}",
    )
    print_text(f"{indent}- {heading}")
    lines = [(str(label), text) for label, texts in step.texts.items() for text in texts]
    if every_field:
        lines = [(_line(field.path), str(field.value)) for field in step.fields]
    for label, text in lines:
        # Each line of logged text gets a bar, so that it cannot pass for a step of its own.
        start = f"{indent}    {label:13} | "
        print_text(start + text.replace("\n", "\n" + " " * (len(start) - 2) + "| "))


def _line(*parts: object) -> str:
    return "  ".join(str(part) for part in parts if part).replace("\n", "\\n")
