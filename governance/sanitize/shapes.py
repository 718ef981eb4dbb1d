"""An export has the shape of its input, so not every input fits every destination."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath

from governance.containers.base import BadFile, NotData
from governance.containers.compression import CODECS
from governance.containers.csv_rows import CsvFile
from governance.containers.json_stream import JsonStream
from governance.containers.opening import SUFFIXES, LogFile
from governance.containers.sqlite_rows import SqliteFile
from governance.errors import GovernanceError
from governance.formats.catalog import Catalog
from governance.locations import InputFile
from governance.sanitize.destination import Destination

_KINDS: dict[type, str] = {JsonStream: "JSON", CsvFile: "CSV", SqliteFile: "SQLite"}
_COMPRESSED = {codec.name: codec.suffixes for codec in CODECS}


def suffix_for(log: LogFile) -> str:
    compressed = _COMPRESSED[log.compression][0] if log.compression else ""
    return SUFFIXES[_kind(log)][0] + compressed


class ShapeCheck:
    """Refuses a name that would lie about its file, and a stream that nothing could read."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._first: tuple[InputFile, LogFile] | None = None

    def look_ahead(self, files: Iterable[InputFile], catalog: Catalog) -> None:
        """A stream cannot be taken back. Only pipes must wait until they are read."""
        for file in files:
            if self._destination.kind == "stream" and file.size and not file.obstacle:
                with suppress(NotData, BadFile, OSError), file.open() as stream:
                    self.admit(file, LogFile(stream, catalog))

    def admit(self, file: InputFile, log: LogFile) -> None:
        if self._destination.kind == "file":
            self._check_name(log)
        elif self._destination.kind == "stream":
            first, its_log = self._first = self._first or (file, log)
            follows = _kind(log) == "JSON" and suffix_for(log) == suffix_for(its_log)
            if file is not first and not follows:
                raise GovernanceError(
                    f"{_described(its_log)} and {_described(log)} files cannot share one stream;"
                    " give a folder, as in -o out/"
                )

    def _check_name(self, log: LogFile) -> None:
        name = PurePath(self._destination.out.lower())
        says_compressed = any(name.suffix in suffixes for suffixes in _COMPRESSED.values())
        suffix = PurePath(name.stem).suffix if says_compressed else name.suffix
        said = next((kind for kind, suffixes in SUFFIXES.items() if suffix in suffixes), None)
        if said and said != _kind(log):
            raise GovernanceError(
                f"the input is {_described(log)}, and an export is not converted;"
                f" give a name that ends in {suffix_for(log)}"
            )


def _kind(log: LogFile) -> str:
    return _KINDS.get(type(log.container), "Parquet")  # whose module needs an extra


def _described(log: LogFile) -> str:
    return f"{_kind(log)} ({log.compression})" if log.compression else _kind(log)
