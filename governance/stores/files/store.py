"""A folder of log files as a store."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import PurePosixPath

from governance.errors import StoreError
from governance.formats.facts import Facts
from governance.locations import STORE_MARK, InputFile, describe, storage_errors
from governance.stores.base import Confirm, Order, Removal
from governance.stores.files.block_survey import UNREADABLE
from governance.stores.files.blocks import BlockJob, possible_ids
from governance.stores.files.medium import Medium, StoredFile
from governance.stores.files.removing import Remover, why_unchangeable
from governance.stores.files.surveys import FileSurvey, survey_files
from governance.workers import Workers

_MOST_FAULTS = 10
_UNPROVEN = (
    "its records have an id and a time, but nothing shows that they are traces; "
    "add a profile (`governance scan --draft-profile`), or exclude it"
)


class FolderStore:
    """Implements `Store`. `show_name` makes a file's name fit for a message."""

    def __init__(
        self,
        name: str,
        medium: Medium,
        state_id: str,
        job: BlockJob,
        exclude: Sequence[str],
        show_name: Callable[[str], str],
        workers: int | None = None,
    ) -> None:
        self.name, self._medium, self._state_id = name, medium, state_id
        self._job, self._exclude, self._show_name = job, exclude, show_name
        self._cleanup = ExitStack()
        self._workers = self._cleanup.enter_context(Workers(job, workers))
        self._surveys: list[FileSurvey] = []
        self._seen: dict[str, tuple[StoredFile, int | None]] = {}
        """Each file as last read, and the offset from which its appended lines can be read."""
        self.mentioned: set[str] = set()
        """Whatever may be an id in the records that could not be read."""

    def recover(self) -> list[str]:
        with self._explained():
            self._check_mark()
            return [f"store {self.name}: {problem}" for problem in self._medium.settle(True)]

    def read(self) -> Iterator[Facts]:
        self._surveys, self._seen = [], {}
        with self._explained():
            yield from self._survey(self.files(), self._surveys)
        self._workers.fork_no_more()

    def read_new(self) -> Iterator[Facts]:
        with self._explained():
            changed = [new for file in self.files() if (new := self._unread_part(file))]
            yield from self._survey(changed, [])

    def files(self) -> list[StoredFile]:
        self._check_mark()
        return [file for file in self._medium.files() if not self._is_excluded(file.name)]

    def surveyed(self, keys: Set[str]) -> list[StoredFile]:
        """The files in which the last read met any of these keys."""
        return [survey.file for survey in self._surveys if survey.keys_among(keys)]

    def doubts(self, going: Set[str]) -> list[str]:
        return [
            f"{self._where(survey.file)}:{line}: {number:,} record{'s' * (number > 1)} {cause} "
            f"{'is' if number == 1 else 'are'} kept{_remedy(cause, survey)}"
            for survey in self._surveys
            for cause, (number, line) in survey.doubts(going, self._is_growing).items()
            if number
        ]

    def undeletable(self, keys: Set[str]) -> dict[str, str]:
        cause = f"store {self.name}: unreadable text names a trace, and may be feedback"
        pinned = dict.fromkeys(self.mentioned & keys, cause)
        with self._explained():
            affected = {s: own for s in self._surveys if (own := s.keys_among(keys))}
            pinned |= self._unproven(affected)
            held_open = set(self._medium.held_open([survey.file for survey in affected]))
            for survey, own in affected.items():
                stuck, why = why_unchangeable(survey, own, self._medium, survey.file in held_open)
                pinned |= dict.fromkeys(
                    stuck, f"{self._where(survey.file)}: {why}" if stuck else ""
                )
        return pinned

    def remove(self, order: Order, confirm: Confirm) -> Removal:
        remover = Remover(self._medium, self._job.catalog, self._workers, self._note, self._where)
        with self._explained():
            return remover.carry_out(self._surveys, order, confirm)

    def close(self) -> None:
        self._cleanup.close()

    def _unproven(self, affected: Mapping[FileSurvey, set[str]]) -> dict[str, str]:
        """The keys that lie only in files with nothing to show that they hold traces."""
        causes = {
            key: f"{self._where(survey.file)}: {_UNPROVEN}"
            for survey, keys in affected.items()
            if not survey.is_certain
            for key in keys
        }
        proven = (keys for survey, keys in affected.items() if causes and survey.is_certain)
        return {key: causes[key] for key in causes.keys() - set().union(*proven)}

    def _survey(self, files: list[StoredFile], surveys: list[FileSurvey]) -> Iterator[Facts]:
        faults = []
        for item in survey_files(files, self._job.catalog, self._workers):
            if type(item) is Facts:
                yield item
            elif isinstance(item, FileSurvey):
                surveys.append(item)
                self._note(item)
                if item.fault and not item.file.start:
                    faults.append(item)
        # A file that was rotated away after the listing is read under its new name, later.
        present = {file.location for file in self._medium.files()} if faults else set()
        if faults := [survey for survey in faults if survey.file.location in present]:
            listed = "".join(f"\n  {self._where(s.file)}: {s.fault}" for s in faults[:_MOST_FAULTS])
            raise StoreError(
                f"these files may hold feedback that cannot be read:{listed}\n"
                "Repair each, add a profile for it (`governance scan --draft-profile`), "
                f"or name it under `stores.{self.name}.exclude` in the config."
            )

    def _note(self, survey: FileSurvey) -> None:
        file, resume = survey.file, None
        if survey.is_plain_json and not survey.fault:
            resume = file.size - sum(block.unfinished for block in survey.blocks[-1:])
        self._seen[file.location] = replace(file, start=0), resume
        for block in survey.blocks:
            self.mentioned |= block.mentioned
        if survey.reading.not_data and PurePosixPath(file.name).suffix.lower() in ("", ".txt"):
            with suppress(FileNotFoundError), file.open() as stream:  # notes, or a plain text log
                while lines := stream.read(2**20) + stream.readline(2**20):
                    self.mentioned |= possible_ids(lines)

    def _unread_part(self, file: StoredFile) -> StoredFile | None:
        before, resume = self._seen.get(file.location, (None, None))
        if file == before:
            return None
        if before and resume and file.identity == before.identity and file.size > before.size:
            return replace(file, start=resume)
        return file

    def _is_growing(self, file: StoredFile) -> bool:
        """Half a line at the end of such a file is only not written yet."""
        return file not in self._medium.files() or bool(self._medium.held_open([file]))

    def _is_excluded(self, name: str) -> bool:
        path = PurePosixPath(name)
        inner = [name, *map(str, path.parents[:-1])]
        candidates = [*path.parts, *inner, *(f"/{one}" for one in inner)]
        return any(
            fnmatch(one, pattern.rstrip("/")) for pattern in self._exclude for one in candidates
        )

    def _check_mark(self) -> None:
        mark = self._medium.read_mark()
        if mark is None:
            raise StoreError(
                f"store {self.name} has no {STORE_MARK} mark; if its disk is mounted and the path "
                "is right, run `governance init` to mark it"
            )
        if mark != self._state_id:
            raise StoreError(
                f"store {self.name} is marked for another state, which has its holds and feedback; "
                f"use that state's config, or remove its {STORE_MARK} and run `governance init`"
            )

    def _where(self, file: InputFile) -> str:
        return f"{self.name}/{self._show_name(file.name)}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except storage_errors() as error:
            raise StoreError(f"store {self.name}: {describe(error)}") from None


def _remedy(cause: str, survey: FileSurvey) -> str:
    return f": {survey.unreadable}" if cause == UNREADABLE else _REMEDIES.get(cause, "")


_REMEDIES = {
    "without a readable time": " with the whole trace; write times as ISO 8601 or epoch, since a "
    "date such as 03/04/2026 is never guessed",
    "without a trace id": "; if it has one under another key, name that in a profile",
}
