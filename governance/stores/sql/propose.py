"""A first draft of a database's entry in governance.yaml."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from math import inf
from pathlib import Path

import yaml

from governance.errors import GovernanceError
from governance.stores.sql.catalog import Catalog
from governance.stores.sql.connect import open_database, parse_url
from governance.stores.sql.mapping import FILL_IN, SHIPPED, shipped_mapping
from governance.stores.sql.proposal.columns import Guess, times_of
from governance.stores.sql.proposal.relations import Guesser
from governance.stores.sql.proposal.samples import Sample

_LABEL = "database"


@dataclass(frozen=True)
class Proposal:
    yaml: str
    """The body of the store's entry, unindented and with comments."""
    todo: list[str]
    """What could not be told. Each has a line marked FILL IN, which does not validate."""


def propose(url: str, base: Path) -> Proposal:
    head = Guess()
    parsed = parse_url(_LABEL, url)
    if parsed.password or any("password" in option for option in parsed.query):
        head.ask("url_env", "an environment variable that you set to the URL, password included")
    else:
        head.offer(url=url)
    with closing(open_database(_LABEL, url, base)) as db:
        with db.reading():
            catalog = db.catalog()
        if not catalog.tables:
            raise GovernanceError(f"{_LABEL}: it has no tables; check the URL")
        if shipped := _recognise(catalog):
            head.offer(mapping=shipped)
            return _written(head, {}, [])
        samples = {name: Sample.take(db, name, info) for name, info in catalog.tables.items()}
    guesses = Guesser(samples, catalog.foreign_keys).guess()
    notes = []
    if any(samples[name].lacks_zones(time) for name in guesses for time in times_of(samples[name])):
        notes.append("timezone: UTC  # unless named, times with no zone take their latest reading")
    if not any(_is_about_feedback(guess) for guess in guesses.values()):
        notes.append("No feedback was found. If this database has any, map it before you sweep.")
    if not any("user" in guess.entry for guess in guesses.values()):
        notes.append("No table has a `user`, which erasure and holds by user need.")
    if others := sorted(catalog.tables.keys() - guesses.keys()):
        notes.append(f"Left alone: {', '.join(map(_inline, others))}. Map any that hold feedback.")
    return _written(head, guesses, notes)


def _recognise(catalog: Catalog) -> str | None:
    """The shipped mapping whose required tables, with their links, are all there."""
    for name in SHIPPED:
        required = {key: t for key, t in shipped_mapping(name).tables.items() if not t.optional}
        if all(
            key in catalog.tables and {*t.trace, *t.parent} <= catalog.tables[key].columns.keys()
            for key, t in required.items()
        ):
            return name
    return None


def _is_about_feedback(guess: Guess) -> bool:
    return bool({"feedback", "feedback_rows"} & {*guess.entry, guess.entry.get("kind")})


def _written(head: Guess, tables: dict[str, Guess], notes: list[str]) -> Proposal:
    lines = [*_lines(head), *(f"# {note}" for note in notes)]
    todo = list(_questions(head, ""))
    if tables:
        lines.append("tables:  # a sweep deletes from each of these")
    for name, guess in tables.items():
        lines += [f"  {_inline(name)}:", *(f"    {line}" for line in _lines(guess))]
        todo += _questions(guess, f"tables.{name}.")
    return Proposal("\n".join(lines) + "\n", todo)


def _lines(guess: Guess) -> Iterator[str]:
    for key, value in guess.entry.items():
        yield f"{key}: {_inline(value)}" + (f"  # {guess.notes[key]}" if key in guess.notes else "")


def _questions(guess: Guess, where: str) -> Iterator[str]:
    return (f"{where}{key}: {guess.notes[key]}" for key, v in guess.entry.items() if v == FILL_IN)


def _inline(value: object) -> str:
    text = yaml.safe_dump(
        value, default_flow_style=not isinstance(value, str), width=inf, allow_unicode=True
    )
    return text.removesuffix("...\n").strip()
