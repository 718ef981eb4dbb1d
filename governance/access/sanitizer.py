"""The front door to sanitizing: one record, many, or files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from governance.access.recent import Recent
from governance.access.requests import Request
from governance.access.turns import Turns
from governance.containers.base import OMIT
from governance.containers.spill import Spill
from governance.errors import GovernanceError
from governance.formats.jsontext import plain_data
from governance.locations import PathLike, locations_of
from governance.policy import Policy
from governance.policy.reader import Use
from governance.sanitize.batches import Context
from governance.sanitize.engine import Engine
from governance.sanitize.export import ExportRequest, export
from governance.sanitize.learning import Knowledge
from governance.sanitize.passes import Progress
from governance.sanitize.report import ExportReport
from governance.sanitize.selection import Selection, Withheld
from governance.sanitize.tally import Tally
from governance.sanitize.token_counts import current_counter
from governance.workspace import Workspace

_BATCH = 1000


class RecordWithheld(GovernanceError):
    """The record cannot be sanitized, or the reader may not see its trace."""

    exit_code = 3


class Sanitizer:
    """Applies a policy for one reader. Make it once; threads may share it.

    The config, if there is one, is found as the commands find it. Name the reader by `role`, or
    by `person` from the config. Each `recipient` gets pseudonyms of their own.
    """

    def __init__(
        self,
        policy: Policy | PathLike | None = None,
        role: str | Sequence[str] = (),
        *,
        person: str | None = None,
        recipient: str | None = None,
        purpose: str | None = None,
        profiles: Sequence[PathLike] = (),
        config: PathLike | None = None,
        use: Use = "export",
    ) -> None:
        self.workspace = workspace = Workspace.find(config, policy, profiles)
        notes = {"purpose": purpose, "recipient": recipient}
        self.request = Request(workspace, use, role, person, notes)
        with self.request.auditing_refusal():
            self.reader = workspace.reader(workspace.roles(role, person), use, purpose)
        self.engine = Engine(self.reader, workspace.catalog, workspace.keys(recipient))
        self.withheld = 0
        """How many records `records` has left out because it could not read or recognise them."""
        self._recipient, self._purpose = recipient, purpose
        self._turns, self._recent = Turns(), Recent()

    def record(self, record: Any, *, remember: bool = False) -> Any:
        """A sanitized copy of one document. It knows only what that document reveals.

        With `remember`, it also knows what earlier such calls revealed of its trace and session.
        """
        documents, context = [plain_data(record)], None
        if self.engine.needs_lessons:
            knowledge = Knowledge()
            with self._turns:
                lesson = self.engine.learn(documents)
                earlier = self._recent.exchange(lesson) if remember else {}
            knowledge.add(lesson.facts, lesson.revealed)
            knowledge.add((), earlier)
            knowledge.conclude()
            context = Context(knowledge.scopes(lesson.scopes), {})
        [sanitized], tally = self._rewrite(documents, context)
        if sanitized is OMIT:
            cause = tally.problems[0][1] if tally.problems else "the reader may not see its trace"
            raise RecordWithheld(f"the record is withheld: {cause}")
        return sanitized

    def records(self, records: Iterable[Any]) -> Iterator[Any]:
        """Sanitized copies, in order. A role that scrubs reads all before it yields the first."""
        documents = map(plain_data, records)
        for batch, context in self._batches(documents):
            sanitized, tally = self._rewrite(batch, context)
            self.withheld += tally.withheld
            yield from (document for document in sanitized if document is not OMIT)

    def files(
        self,
        inputs: PathLike | Sequence[PathLike],
        out: PathLike,
        *,
        agents: Sequence[str] = (),
        since: datetime | None = None,
        until: datetime | None = None,
        delete_by: datetime | None = None,
        overwrite: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress = lambda phase, size: None,
    ) -> ExportReport:
        """Export files and folders, write the manifest, and register the export."""
        if self.request.event != "export":
            raise GovernanceError("this sanitizer was made for viewing, and does not export")
        locations = self.admit(inputs)
        if since and until and since >= until:
            raise GovernanceError("--since must come before --until")
        selection = Selection(
            frozenset([agents] if isinstance(agents, str) else agents),
            since.timestamp() if since else None,
            until.timestamp() if until else None,
        )
        request = ExportRequest(
            locations,
            os.fspath(out),
            recipient=self._recipient,
            purpose=self._purpose,
            person=self.request.person,
            delete_by=delete_by.timestamp() if delete_by else None,
            overwrite=overwrite,
            withheld=self.past_giving_out(locations, workers),
            workers=workers,
            scheduler=scheduler,
        )
        engine = replace(self.engine, selection=selection, count_tokens=current_counter())
        return export(engine, self.workspace.state, request, progress)

    def admit(self, inputs: PathLike | Sequence[PathLike]) -> list[str]:
        """The locations of the inputs, unless a marking closes one of them to the reader."""
        locations = locations_of(inputs)
        with self.request.auditing_refusal():
            self.workspace.check_markings(self.reader, locations)
        return locations

    def past_giving_out(self, inputs: Sequence[str], workers: int | None = None) -> Withheld:
        """What has expired or awaits erasure, if the inputs lie in a configured store."""
        if not self.workspace.stores_of(inputs):
            return Withheld()
        from governance.retention.withheld import withheld_in_stores

        configured = Workspace.of(self.workspace.config, None, self.workspace.profiles)
        return withheld_in_stores(configured, self.request.event == "export", workers)

    def _batches(self, documents: Iterator[Any]) -> Iterator[tuple[list[Any], Context | None]]:
        if not self.engine.needs_lessons:
            yield from (([document], None) for document in documents)
            return
        knowledge = Knowledge()
        with Spill() as spill:
            while batch := list(islice(documents, _BATCH)):
                with self._turns:
                    lesson = self.engine.learn(batch)
                knowledge.add(lesson.facts, lesson.revealed)
                spill.add((batch, lesson.scopes, lesson.findings))
            knowledge.conclude()
            for batch, scopes, findings in spill:
                yield batch, Context(knowledge.scopes(scopes), findings)

    def _rewrite(self, documents: list[Any], context: Context | None) -> tuple[list[Any], Tally]:
        with self._turns:
            self.engine.count_tokens = current_counter()
            return self.engine.rewrite(documents, context)
