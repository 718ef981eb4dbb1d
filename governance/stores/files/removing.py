"""Carries out an order on the files of one store: stage, check, confirm, commit."""

from collections.abc import Callable, Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from governance.containers.base import BadFile, NotData
from governance.formats.catalog import Catalog
from governance.locations import describe, storage_errors
from governance.stores.base import Confirm, Order, Removal
from governance.stores.files.medium import Changed, Medium, Replacement, StoredFile
from governance.stores.files.rewriting import Effect, blank_out, checksum_of, write_without
from governance.stores.files.surveys import FileSurvey, survey_files
from governance.workers import Workers


def why_unchangeable(
    survey: FileSurvey, keys: Set[str], medium: Medium, held_open: bool
) -> tuple[Set[str], str | None]:
    """Those of a file's keys that cannot be removed from it now, and why."""
    if survey.reading.log and not survey.reading.log.editable:
        return keys, "it is a database; configure it as a store with a `url`, and exclude it here"
    if obstacle := medium.obstacle(survey.file):
        return keys, obstacle
    if not held_open:
        return frozenset(), None
    mixed = {key for block in survey.blocks for key in block.mixed} & keys
    return mixed if survey.is_plain_json else keys, (
        "an application has it open for writing; it is swept once it is closed or rotated"
    )


@dataclass(eq=False)
class _Staged:
    survey: FileSurvey
    keys: set[str]
    replacement: Replacement | None
    """None for a file that is to be blanked in place."""
    effect: Effect
    result: FileSurvey | None = None


class Remover:
    """`note` is told of each file that has been read anew."""

    def __init__(
        self,
        medium: Medium,
        catalog: Catalog,
        workers: Workers,
        note: Callable[[FileSurvey], None],
        where: Callable[[StoredFile], str],
    ) -> None:
        self._medium, self._catalog, self._workers = medium, catalog, workers
        self._note, self._where = note, where
        self._removal = Removal()
        self._spared: set[str] = set()

    def carry_out(self, surveys: list[FileSurvey], order: Order, confirm: Confirm) -> Removal:
        self._order, touched = order, {*order.keys, *order.authors}
        affected = [
            survey
            for survey in surveys
            if survey.keys_among(touched) or any(block.padded for block in survey.blocks)
        ]
        try:
            for batch in self._batches(affected):
                self._run(batch, confirm)
        finally:
            self._removal.problems += self._medium.settle(False)
        return self._removal

    def _batches(self, surveys: list[FileSurvey]) -> Iterator[list[FileSurvey]]:
        batch: list[FileSurvey] = []
        size = 0
        for survey in surveys:
            batch.append(survey)
            size += survey.file.size
            if len(batch) >= self._medium.batch_files or size >= self._medium.batch_bytes:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _run(self, batch: list[FileSurvey], confirm: Confirm) -> None:
        """Whatever is spared while files are being staged makes those that held it start over."""
        ready: list[_Staged] = []
        while batch:
            ready += self._checked(self._stage_all(batch))
            with confirm() as spared:
                self._spared |= spared
                outdated = [one for one in ready if not one.keys.isdisjoint(self._spared)]
                if not outdated:
                    ready = [one for one in ready if self._commit(one)]
            batch = [one.survey for one in outdated]
            ready = [one for one in ready if one not in outdated]
        for one, result in zip(ready, self._reread(ready), strict=True):
            self._removal.remaining |= result.keys_among(self._order.keys)
            self._removal.records += one.survey.records - result.records
            self._removal.anonymized += one.effect.anonymized

    def _stage_all(self, batch: list[FileSurvey]) -> list[_Staged]:
        held_open = set(self._medium.held_open([survey.file for survey in batch]))

        def stage(survey: FileSurvey) -> _Staged | None:
            return self._stage(survey, survey.file in held_open)

        # Cutting out lines needs no worker and mostly waits for the disk, so threads can share it.
        simple = [survey for survey in batch if survey.is_simple and not self._order.authors]
        with ThreadPoolExecutor(self._medium.files_at_once) as threads:
            staged = dict(zip(simple, threads.map(stage, simple), strict=True))
        staged |= {survey: stage(survey) for survey in batch if survey not in staged}
        return [one for survey in batch if (one := staged[survey])]

    def _stage(self, survey: FileSurvey, held_open: bool) -> _Staged | None:
        keys = survey.keys_among(self._order.keys) - self._spared
        authors = {
            key: self._order.authors[key] for key in survey.keys_among(self._order.authors.keys())
        }
        stuck, why = why_unchangeable(survey, keys, self._medium, held_open)
        if why and (stuck or authors):
            self._fail(survey, why)
            return None
        if why or not (keys or authors or any(block.padded for block in survey.blocks)):
            self._removal.remaining |= survey.keys_among(self._order.keys) - keys
            return _Staged(survey, keys, None, Effect()) if keys else None
        replacement = self._medium.replace(survey.file)
        try:
            with replacement.writing() as out:
                effect = write_without(survey, keys, authors, out, self._catalog, self._workers)
        except _failures() as error:
            replacement.discard()
            self._fail(survey, _cause(error))
            return None
        return _Staged(survey, keys, replacement, effect)

    def _checked(self, staged: list[_Staged]) -> list[_Staged]:
        """Read each new file before it takes the old one's place, where that is possible."""
        readable = {}
        for one in staged:
            if one.replacement and (file := one.replacement.staged()):
                if one.effect.checksum is not None and one.effect.checksum == checksum_of(file):
                    one.result = one.survey.without(one.keys, one.effect.removed)
                else:
                    readable[one] = file
        for one, result in zip(readable, self._survey(list(readable.values())), strict=True):
            one.result = result
            expected = one.survey.records - one.effect.removed
            if result.reading.failure or result.records != expected or result.keys_among(one.keys):
                self._fail(
                    one.survey, "its new version did not read back as it should; please report this"
                )
                staged.remove(one)
        return staged

    def _commit(self, staged: _Staged) -> bool:
        try:
            if staged.replacement is None:
                blank_out(staged.survey, staged.keys)
                return True
            file = staged.replacement.commit()
        except _failures() as error:
            self._fail(staged.survey, _cause(error))
            return False
        staged.survey = replace(staged.survey, file=file)
        if staged.result:
            self._note(replace(staged.result, file=file))
        return True

    def _reread(self, committed: list[_Staged]) -> Iterator[FileSurvey]:
        fresh = self._survey([one.survey.file for one in committed if not one.result])
        for one in committed:
            if not one.result:
                one.result = next(fresh)
                self._note(one.result)
                if one.result.reading.failure:
                    self._fail(one.survey, "it could not be read again afterwards")
            yield one.result

    def _survey(self, files: list[StoredFile]) -> Iterator[FileSurvey]:
        found = survey_files(files, self._catalog, self._workers)
        return (item for item in found if isinstance(item, FileSurvey))

    def _fail(self, survey: FileSurvey, cause: str) -> None:
        """Its traces then stay in the other files too, so that they stay whole."""
        kept = survey.keys_among(self._order.keys)
        self._spared |= kept
        self._removal.remaining |= kept
        self._removal.problems.append(f"{self._where(survey.file)} is unchanged: {cause}")


def _failures() -> tuple[type[Exception], ...]:
    return Changed, BadFile, NotData, *storage_errors()


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, Changed | BadFile | NotData) else describe(error)
