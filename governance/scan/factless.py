"""For reports on fields, which need not know what trace a record is part of."""

from typing import Any

from governance.formats.facts import Facts
from governance.formats.records import Record, RecordReader

_NO_FACTS = Facts()


class FactlessReader(RecordReader):
    """Saves reading the facts of a record that holds no others."""

    def read(self, document: Any) -> Record:
        kind = self._top.pick(document) if type(document) is dict else None
        if kind and not kind.holds_records:
            return Record(kind, document, (), _NO_FACTS, [], kind.envelope)
        return super().read(document)
