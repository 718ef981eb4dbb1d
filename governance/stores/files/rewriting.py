"""Takes records out of one file: by writing it anew, or by blanking lines where they stand."""

import os
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import IO, Any

from xxhash import xxh3_64, xxh3_64_intdigest

from governance.containers.base import Block
from governance.containers.csv_rows import CsvBlock, CsvFile
from governance.containers.json_blocks import PADDING, TextBlock
from governance.containers.opening import LogFile
from governance.formats.catalog import Catalog
from governance.stores.files.block_survey import Survey
from governance.stores.files.medium import Changed, StoredFile
from governance.stores.files.surveys import FileSurvey, keeps_shell
from governance.workers import Call, Workers


@dataclass
class Effect:
    removed: int = 0
    anonymized: int = 0
    checksum: int | None = None
    """Of all that was written, if that was done by cutting out lines of plain text."""


def write_without(
    survey: FileSurvey,
    keys: Set[str],
    authors: Mapping[str, Set[str]],
    out: IO[bytes],
    catalog: Catalog,
    workers: Workers,
) -> Effect:
    effect, written, only_cut = Effect(), xxh3_64(), survey.is_plain_text

    def steps(blocks: Iterator[Block]) -> Iterator[tuple[Any, Call | None]]:
        try:
            for block, seen in zip(blocks, survey.blocks, strict=True):
                own = {key for key in seen.keys if key in keys}
                theirs = {key: authors[key] for key in seen.keys if key in authors}
                if isinstance(block, TextBlock | CsvBlock):
                    _require_unchanged(block.data, seen)
                    if not theirs and seen.cuts_cleanly(own):
                        yield _spliced(block.data, seen, seen.marks(own)), None
                        continue
                yield None, ("edit", block, own, theirs, keeps_shell(survey.file), seen)
        except ValueError:
            raise Changed("it was rewritten during the sweep") from None

    with survey.file.open() as stream:
        log = LogFile(stream, catalog)
        blocks = _as_surveyed(stream, survey) if survey.is_plain_text else log.blocks()
        with log.writer(out) as writer:
            for spliced, edited in workers.map(steps(blocks)):
                rendered, removed, anonymized = spliced or edited
                writer.write(rendered)
                if only_cut := only_cut and spliced:
                    written.update(rendered)
                effect.removed += removed
                effect.anonymized += anonymized
    effect.checksum = written.intdigest() if only_cut else None
    return effect


def _as_surveyed(stream: IO[bytes], survey: FileSurvey) -> Iterator[Block]:
    """The blocks of plain text, without looking for their edges again."""
    container = survey.reading.log and survey.reading.log.container
    for seen in survey.blocks:
        stream.seek(seen.offset)
        data = stream.read(seen.size)
        if isinstance(container, CsvFile):
            yield container.block_at(seen.offset, data)
        else:
            yield TextBlock(data, 0, seen.offset, seen.whole_file)


def _spliced(text: bytes, seen: Survey, doomed: bytes) -> tuple[bytes, int, int]:
    """Where each document is one record, the survey says which bytes go, and nothing is parsed."""
    data, kept, done = memoryview(text), [], 0
    for start, end in seen.stretches_of(doomed):
        kept.append(data[done:start])
        done = end
    return b"".join([*kept, data[done:]]), doomed.count(1), 0


def checksum_of(file: StoredFile) -> int:
    checksum = xxh3_64()
    with file.open() as stream:
        while chunk := stream.read(2**18):
            checksum.update(chunk)
    return checksum.intdigest()


def blank_out(survey: FileSurvey, keys: Set[str]) -> None:
    """Overwrite whole lines with spaces, in a file that its application keeps open.

    Nothing moves, so the application and whatever tails the file go on undisturbed. Each line is
    written from its start, with a mark by which a half-blanked one is known after a kill.
    """
    descriptor = os.open(survey.file.location, os.O_RDWR)
    try:
        for seen in survey.blocks:
            if cuts := list(seen.spans_of(seen.marks(keys))):
                data = os.pread(descriptor, seen.size, seen.offset)
                _require_unchanged(data, seen)
                for start, end in cuts:
                    length = len(data[start:end].removesuffix(b"\n"))
                    os.pwrite(descriptor, PADDING.ljust(length), seen.offset + start)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _require_unchanged(data: bytes, seen: Survey) -> None:
    if xxh3_64_intdigest(data) != seen.checksum:
        raise Changed("it was rewritten during the sweep")
