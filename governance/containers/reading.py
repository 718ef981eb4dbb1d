"""Reads many files as one run of blocks, and notes what is wrong with each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from governance.containers.base import BadFile, Block, NotData, Unreadable
from governance.containers.opening import LogFile
from governance.formats.catalog import Catalog
from governance.formats.jsontext import dumps
from governance.formats.records import Record, RecordReader
from governance.locations import InputFile


@dataclass(eq=False)
class Reading:
    """How the reading of one file went. It is complete once its last part has been yielded."""

    file: InputFile
    log: LogFile | None = None
    not_data: str | None = None
    """Why it cannot hold records."""
    may_hold_logs: bool = False
    """It is not data that we read, but neither is it plainly harmless."""
    failure: BadFile | None = None


def read_document(reader: RecordReader, document: Any) -> Record | Unreadable:
    if type(document) is Unreadable:
        return document
    try:
        return reader.read(document)
    except ValueError:
        return Unreadable("malformed", dumps(document))


def read_parts(
    files: Iterable[InputFile], catalog: Catalog
) -> Iterator[tuple[Reading, Block | None]]:
    """The blocks of each file, followed by None."""
    for file in files:
        reading = Reading(file)
        try:
            if file.obstacle:
                raise BadFile(file.obstacle)
            with file.open() as stream:
                reading.log = LogFile(stream, catalog)
                for block in reading.log.blocks():
                    yield reading, block
        except NotData as error:
            reading.not_data, reading.may_hold_logs = str(error), error.may_hold_logs
        except BadFile as error:
            reading.failure = error
        except OSError as error:
            reading.failure = BadFile(error.strerror or f"cannot be read ({type(error).__name__})")
        yield reading, None
