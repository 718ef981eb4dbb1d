"""Takes the blocks of some files through one pass or two."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

from governance.containers.base import Block
from governance.containers.json_blocks import ItemsBlock, TextBlock
from governance.containers.reading import Reading, read_parts
from governance.containers.spill import Spill
from governance.locations import InputFile
from governance.sanitize.batches import Context
from governance.sanitize.engine import Engine, Lesson
from governance.sanitize.learning import Knowledge
from governance.sanitize.selection import Withheld
from governance.sanitize.tally import Tally
from governance.workers import Workers, call

Progress = Callable[[str, int], None]
"""Is told the phase, and how many more bytes it has done."""


@dataclass
class Job:
    engine: Engine

    def learn(self, block: Block) -> Lesson:
        return self.engine.learn(block.documents())

    def write(self, block: Block, context: Context | None) -> tuple[Any, Tally]:
        reread = copy(block).documents if isinstance(block, TextBlock | ItemsBlock) else None
        documents, tally = self.engine.rewrite(block.documents(), context, reread)
        tally.locate(block.line_of)
        return block.render(documents), tally


def sanitized_parts(
    engine: Engine,
    files: Iterable[InputFile],
    workers: Workers,
    withheld: Withheld,
    progress: Progress = lambda phase, size: None,
) -> Iterator[tuple[Reading, tuple[Any, Tally] | None]]:
    """Each block rendered, with its tally, and None at the end of each file."""
    parts = read_parts(files, engine.catalog)
    with Spill() as spill:
        work: Iterable[tuple[Reading, Block | None, Context | None]]
        if engine.needs_lessons or withheld:
            work = _after_learning(parts, workers, spill, withheld, progress)
        else:
            work = ((reading, block, None) for reading, block in parts)
        calls = (
            ((reading, block.size if block else 0), call("write", block, context))
            for reading, block, context in work
        )
        for (reading, size), result in workers.map(calls):
            progress("writing", size)
            yield reading, result


def _after_learning(
    parts: Iterable[tuple[Reading, Block | None]],
    workers: Workers,
    spill: Spill,
    withheld: Withheld,
    progress: Progress,
) -> Iterator[tuple[Reading, Block | None, Context | None]]:
    """The second pass reads the spill, so it sees just what the first saw even if a file grows."""
    knowledge, readings = Knowledge(withheld.keys), []
    for (reading, block), lesson in workers.map((part, call("learn", part[1])) for part in parts):
        lesson = lesson or Lesson()
        knowledge.add(lesson.facts, lesson.revealed)
        readings.append(reading)
        spill.add((block, lesson.scopes, lesson.findings, lesson.lone_scopes))
        progress("reading", block.size if block else 0)
    knowledge.conclude()
    others = withheld.without_traces()
    for reading, (block, scopes, findings, lone) in zip(readings, spill, strict=True):
        yield reading, block, Context(knowledge.scopes(scopes), findings, others, lone)
