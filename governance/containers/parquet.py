"""Parquet, a batch of rows at a time. Import it only once pyarrow is known to be there."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import repeat
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from governance.containers.arrow_values import arrow_array, common_type, fitting_type, plain_values
from governance.containers.base import (
    BLOCK_BYTES,
    MAX_DOCUMENT_BYTES,
    BadFile,
    Block,
    Edit,
    Unreadable,
)
from governance.containers.cells import changed_cells, columns_of, open_cells, rows_left
from governance.containers.spill import Spill
from governance.formats.catalog import Catalog

_MOST_ROWS = 2048
_ROW_GROUP_BYTES = 32 * 2**20
_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "ZSTD": "zstd", "BROTLI": "brotli"}


class ParquetFile:
    def __init__(self, stream: IO[bytes], catalog: Catalog, block_bytes: int) -> None:
        self._block_bytes = block_bytes
        with _arrow_errors():
            self._file = pq.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            self._schema = self._file.schema_arrow
        if len(set(self._schema.names)) < len(self._schema.names):
            raise BadFile("two columns have the same name")
        self._nested = catalog.columns_with_records(self._schema.names)
        metadata = self._file.metadata
        filled = metadata.num_row_groups and metadata.num_columns
        self._codec = _CODECS.get(filled and metadata.row_group(0).column(0).compression, "snappy")

    def writer(self, stream: IO[bytes]) -> "ParquetWriter":
        return ParquetWriter(stream, self._schema.names, self._codec)

    def blocks(self) -> Iterator[Block]:
        row = 1
        with _arrow_errors():
            for group in range(self._file.num_row_groups):
                for batch in self._batches(group, self._rows_at_once(group, row)):
                    yield ParquetBlock(batch, self._nested, row)
                    row += batch.num_rows
        if row == 1:  # so that a rewrite still has the schema
            yield ParquetBlock(pa.RecordBatch.from_pylist([], self._schema), self._nested, row)

    def _batches(self, group: int, rows: int) -> Iterator[pa.RecordBatch]:
        yield from self._file.iter_batches(rows, row_groups=[group], use_threads=False)

    def _rows_at_once(self, group: int, row: int) -> int:
        """A value that repeats is stored once, so the stated size may be far below the real one."""
        stated = self._file.metadata.row_group(group)
        size = stated.total_byte_size // max(stated.num_rows, 1)
        if size <= MAX_DOCUMENT_BYTES and (first := next(self._batches(group, 1), None)):
            size = max(size, first.nbytes)
        if size > MAX_DOCUMENT_BYTES:
            raise BadFile(f"a row is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB", row)
        return int(min(self._block_bytes // max(size, 1) + 1, _MOST_ROWS))


@contextmanager
def _arrow_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None):
            raise
        raise BadFile("the Parquet data is damaged, cut short or encrypted") from None


class Rewritten(NamedTuple):
    """Rendered rows, whose columns have whichever types their values now need."""

    batch: pa.RecordBatch


@dataclass
class ParquetBlock:
    batch: pa.RecordBatch = field(repr=False)
    nested: Set[str]
    """The columns that may hold records."""
    row: int

    @property
    def size(self) -> int:
        return int(self.batch.nbytes)

    def content(self) -> bytes:
        return bytes(self.batch.serialize())

    def documents(self) -> list[Any]:
        names = self.batch.schema.names
        try:
            rows = zip(*map(plain_values, self.batch.columns), strict=True)
        except (pa.ArrowException, ValueError, OverflowError):
            cause = "a column has text that is not UTF-8, or values of a type that cannot be read"
            return [Unreadable(cause)] * int(self.batch.num_rows)
        documents = list(map(dict, map(zip, repeat(names), rows)))
        return [open_cells(row, self.nested) for row in documents] if self.nested else documents

    def sizes(self) -> list[int]:
        """Columns do not say how much each row takes, so each gets an equal share."""
        rows = int(self.batch.num_rows)
        return [self.size // max(rows, 1)] * rows

    def line_of(self, index: int) -> int:
        return self.row + index

    def render(self, documents: Sequence[Any]) -> Rewritten:
        rows, schema = rows_left(documents), self.batch.schema
        fields, arrays = [], []
        for name in columns_of(rows, schema.names):
            old = schema.field(name) if name in schema.names else pa.field(name, pa.null())
            values = [row.get(name) for row in rows]
            array = arrow_array(values, fitting_type(values, old.type))
            fields.append(pa.field(name, array.type, old.nullable or array.null_count > 0))
            arrays.append(array)
        return Rewritten(pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields)))

    def edited(self, edits: Mapping[int, Edit]) -> pa.RecordBatch:
        batch = self.batch
        gone = {index for index, edit in edits.items() if () in edit.remove}
        if len(gone) < len(edits):
            batch = self._with_changes({i: edit for i, edit in edits.items() if i not in gone})
        return batch.filter([i not in gone for i in range(len(batch))]) if gone else batch

    def _with_changes(self, edits: Mapping[int, Edit]) -> pa.RecordBatch:
        rows, batch = self.documents(), self.batch
        changes = {index: changed_cells(rows[index], edit) for index, edit in edits.items()}
        for name in columns_of(changes.values(), ()):
            position, column = batch.schema.get_field_index(name), batch.schema.field(name)
            values = plain_values(batch.column(position))
            for index, cells in changes.items():
                values[index] = cells.get(name, values[index])
            try:
                array = arrow_array(values, column.type)
            except (pa.ArrowException, ValueError, TypeError, AttributeError):
                array = None
            if array is None or (array.null_count and not column.nullable):
                raise BadFile("the change does not fit the type of its column", self.row)
            batch = batch.set_column(position, column, array)
        return batch


class ParquetWriter:
    """Edited rows keep their schema. Rendered ones wait for the last, which settles theirs.

    That schema has no metadata, since the original's may quote values or name dropped columns.
    """

    def __init__(self, stream: IO[bytes], order: Sequence[str], codec: str) -> None:
        self._stream, self._order, self._codec = stream, order, codec
        self._waiting = Spill()
        self._fields: dict[str, pa.Field] = {}
        self._file: pq.ParquetWriter | None = None
        self._group: list[pa.RecordBatch] = []
        self._group_bytes = 0

    def write(self, rendered: pa.RecordBatch | Rewritten) -> None:
        if not isinstance(rendered, Rewritten):
            self._add(rendered)
        elif rendered.batch.num_rows:
            self._widen(rendered.batch.schema)
            self._waiting.add(rendered.batch)

    def close(self) -> None:
        schema = pa.schema([self._fields[name] for name in columns_of([self._fields], self._order)])
        with self._waiting as waiting:
            for batch in waiting:
                self._add(batch if batch.schema == schema else _converted(batch, schema))
        self._flush()
        (self._file or self._open(schema)).close()

    def _widen(self, schema: pa.Schema) -> None:
        fields, first = self._fields, not self._fields
        for new in schema:
            old = fields.get(new.name, pa.field(new.name, pa.null()))
            nullable = new.nullable or (old.nullable and not first)
            fields[new.name] = pa.field(new.name, common_type(old.type, new.type), nullable)
        for name in fields.keys() - set(schema.names):
            fields[name] = fields[name].with_nullable(True)

    def _add(self, batch: pa.RecordBatch) -> None:
        self._group.append(batch)
        self._group_bytes += batch.nbytes
        if self._group_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._group:
            table = pa.Table.from_batches(self._group)
            self._file = self._file or self._open(table.schema)
            self._file.write_table(table)
            self._group, self._group_bytes = [], 0

    def _open(self, schema: pa.Schema) -> pq.ParquetWriter:
        return pq.ParquetWriter(pa.PythonFile(self._stream, "w"), schema, compression=self._codec)


def _converted(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    def column(wanted: pa.Field) -> pa.Array:
        if wanted.name not in batch.schema.names:
            return pa.nulls(batch.num_rows, wanted.type)
        array = batch.column(wanted.name)
        return array if array.type == wanted.type else arrow_array(plain_values(array), wanted.type)

    return pa.RecordBatch.from_arrays(list(map(column, schema)), schema=schema)
