"""Reads whole files through the workers, and keeps what is needed to delete from them."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import cast

from governance.containers.json_stream import JsonStream
from governance.containers.reading import Reading, read_parts
from governance.formats.catalog import Catalog
from governance.formats.facts import Facts
from governance.locations import InputFile
from governance.stores.files.block_survey import UNREADABLE, Survey
from governance.stores.files.medium import StoredFile
from governance.workers import Workers, call

_NEVER_DATA = {
    "", ".md", ".txt", ".rst", ".pdf", ".html", ".png", ".jpg", ".jpeg", ".gif", ".svg",
    ".pid", ".lock", ".sh", ".py", ".crc", ".sha256", ".md5",
}  # fmt: skip


@dataclass(eq=False)
class FileSurvey:
    file: StoredFile
    reading: Reading
    blocks: list[Survey] = field(default_factory=list)

    @property
    def records(self) -> int:
        return sum(block.records for block in self.blocks)

    @property
    def is_plain_text(self) -> bool:
        """Whether it is uncompressed text whose documents lie at known offsets."""
        log = self.reading.log
        return bool(log and not log.compression) and all(b.spans is not None for b in self.blocks)

    @property
    def is_plain_json(self) -> bool:
        """Then it can be read from any line, and a line can be blanked where it stands."""
        log = self.reading.log
        return self.is_plain_text and isinstance(log and log.container, JsonStream)

    @property
    def is_simple(self) -> bool:
        """Whether any of its traces can be cut out without parsing it again."""
        return self.is_plain_text and all(block.cuts_cleanly(block.mixed) for block in self.blocks)

    @property
    def is_certain(self) -> bool:
        """Whether it surely holds traces, rather than anything with an id and a date."""
        return any(block.certain for block in self.blocks)

    @property
    def unreadable(self) -> str:
        return next((block.unreadable for block in self.blocks if block.unreadable), "")

    def keys_among(self, keys: Set[str]) -> set[str]:
        return {key for block in self.blocks for key in block.keys if key in keys}

    def doubts(
        self, going: Set[str], is_growing: Callable[[StoredFile], bool]
    ) -> dict[str, tuple[int, int]]:
        """For each cause, how many records stay and the line of the first."""
        counts: dict[str, tuple[int, int]] = {}
        for block in self.blocks:
            for (cause, key), (number, line) in block.doubts.items():
                if cause == UNREADABLE and block.unfinished and is_growing(self.file):
                    number -= 1
                if key not in going:
                    earlier, first = counts.get(cause, (0, line))
                    counts[cause] = earlier + number, first
        return counts

    def without(self, keys: Set[str], records: int) -> "FileSurvey":
        """What a survey would find once these lines are cut out. It cannot be cut by again."""
        left = [key for block in self.blocks for key in block.keys if key not in keys]
        unfinished = sum(block.unfinished for block in self.blocks[-1:])
        summary = Survey(
            keys=left,
            records=self.records - records,
            recognised=True,
            spans=array("I"),
            unfinished=unfinished,
        )
        return replace(self, blocks=[summary])

    @property
    def fault(self) -> str | None:
        """Why it may hold feedback that we cannot see."""
        reading = self.reading
        if failure := reading.failure:
            return f"line {failure.line}: {failure}" if failure.line else str(failure)
        if reading.not_data:
            harmless = PurePosixPath(self.file.name).suffix.lower() in _NEVER_DATA
            return None if harmless and not reading.may_hold_logs else reading.not_data
        if any(block.recognised for block in self.blocks):
            return None
        if any(block.doubts and block.unfinished < max(block.size, 1) for block in self.blocks):
            return self.unreadable or "no profile recognises its records"
        return None


def keeps_shell(file: InputFile) -> bool:
    """A JSON file must stay one valid document. In JSON Lines an emptied line simply goes."""
    return {".jsonl", ".ndjson", ".log"}.isdisjoint(PurePosixPath(file.name.lower()).suffixes)


def survey_files(
    files: Iterable[StoredFile], catalog: Catalog, workers: Workers
) -> Iterator[Facts | FileSurvey]:
    """The facts in each file, followed by its survey."""
    calls = (
        (reading, call("survey", block, keeps_shell(reading.file)))
        for reading, block in read_parts(files, catalog)
    )
    blocks: list[Survey] = []
    for reading, survey in workers.map(calls):
        if survey:
            yield from survey.facts
            survey.facts = []
            blocks.append(survey)
        else:
            yield FileSurvey(cast(StoredFile, reading.file), reading, blocks)
            blocks = []
