"""Writes docs/commands.md from the commands themselves."""

import typer

from governance.cli import app


def commands(command=None, name="governance"):
    """Each command and group, by its full name."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def reference():
    (_, top), *others = commands()
    lines = [
        "# Commands",
        "",
        "<!-- Written by `make docs`. -->",
        "",
        top.help.split("\n\n", 1)[1].strip(),
    ]
    for name, command in others:
        if hasattr(command, "commands"):
            continue
        lines += ["", f"## {name.removeprefix('governance ')}", "", command.help.strip()]
        if command.params:
            lines += ["", "| | |", "|---|---|", *map(_row, command.params)]
    return "\n".join(line.strip() for text in lines for line in text.split("\n")) + "\n"


def _row(parameter):
    if parameter.param_type_name == "argument":
        spelling = parameter.metavar or parameter.name.upper()
    else:
        value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
        spelling = ", ".join(parameter.opts) + value
    required = " Required." * (parameter.required and parameter.param_type_name != "argument")
    return f"| `{spelling}` | {parameter.help or ''}{required} |"


if __name__ == "__main__":
    print(reference(), end="")
