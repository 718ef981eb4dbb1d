"""Cuts JSON text into blocks: lines, indented documents back to back, arrays and envelopes."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import IO

import msgspec

from governance.containers.base import BadFile, Block, Unreadable
from governance.containers.buffer import Buffer, count_lines
from governance.containers.json_blocks import (
    BOM,
    LINE_END,
    EdgeBlock,
    ItemsBlock,
    JsonWriter,
    TextBlock,
    nest,
    parse,
)
from governance.containers.json_syntax import BOUNDARY, STRING, skip_space, value_end
from governance.formats.catalog import Catalog
from governance.formats.jsontext import MAX_DEPTH

_WHOLE_UP_TO = 4
"""An envelope of up to this many blocks is read as one document."""
_LEAD = 12

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_KEY = re.compile(rb"\s*+,?\s*+(%s)\s*+:\s*+" % STRING.pattern)
_AFTER_ITEM = re.compile(rb"\s*+(?:(\])|,\s*+(?=\S))")


class JsonStream:
    def __init__(self, stream: IO[bytes], catalog: Catalog, block_bytes: int) -> None:
        self._buffer, self._catalog = Buffer(stream, block_bytes), catalog
        self._separator = b","
        """What stood between the last two items of a list."""

    def writer(self, stream: IO[bytes]) -> JsonWriter:
        return JsonWriter(stream)

    def blocks(self) -> Iterator[Block]:
        self._buffer.fill()
        while self._buffer.data:
            if cut := len(self._buffer.data) if self._buffer.ended else self._last_boundary():
                line, offset = self._buffer.line, self._buffer.offset
                yield TextBlock(
                    self._buffer.take(cut), line, offset, self._buffer.ended and not offset
                )
            elif found := self._long_list():
                yield from self._list_blocks(*found)
            else:
                self._grow()
            self._buffer.fill()

    def _last_boundary(self) -> int:
        buffer = self._buffer.data
        last = buffer.rfind(b"\n")
        if any(BOUNDARY.match(buffer, last - back) for back in (1, 2) if last >= back):
            return last + 1
        for tail in (2**14, len(buffer)):
            if found := list(BOUNDARY.finditer(buffer, max(len(buffer) - tail, 0))):
                return buffer.rindex(b"\n", 0, found[-1].end()) + 1
        # Documents with no line break between them, or lines that are not JSON.
        end = 0
        while (start := self._start(end)) < len(buffer):
            if buffer[start] not in b"{[":
                return end or buffer.rfind(b"\n") + 1
            if not (following := value_end(buffer, start)) or following == len(buffer):
                break
            end = skip_space(buffer, following)
        return end

    def _start(self, position: int) -> int:
        return skip_space(
            self._buffer.data, position + len(BOM) * self._buffer.data.startswith(BOM, position)
        )

    def _long_list(self) -> tuple[tuple[str, ...], int] | None:
        """The keys that lead to the list which makes the next document so long, and its start."""
        buffer, position = self._buffer.data, self._start(0)
        path: tuple[str, ...] = ()
        while buffer.startswith(b"{", position) and len(path) < MAX_DEPTH:
            position += 1
            while (key := _KEY.match(buffer, position)) and (end := value_end(buffer, key.end())):
                position = end
            if not key or type(name := parse(key[1])) is Unreadable:
                return None
            path, position = (*path, name), key.end()
        if buffer.startswith(b"[", position) and (not path or self._is_envelope(path, position)):
            return path, position + 1
        return None

    def _is_envelope(self, path: tuple[str, ...], list_start: int) -> bool:
        """Items are read without the rest of their document, so they must need none of it."""
        buffer = self._buffer.data
        start = skip_space(buffer, list_start + 1)
        if len(buffer) < _WHOLE_UP_TO * self._buffer.block_bytes:
            return False
        if not (end := value_end(buffer, start)):
            return False
        so_far = parse(buffer[self._start(0) : end] + b"]" + b"}" * len(path))
        alone = nest(path, [parse(buffer[start:end])])
        return all(self._catalog.is_envelope(document, path) for document in (so_far, alone))

    def _list_blocks(self, path: tuple[str, ...], start: int) -> Iterator[Block]:
        first_line = self._buffer.line
        head = self._buffer.take(start)
        yield EdgeBlock(path, first_line, outside=BOM * head.startswith(BOM))
        head = head.removeprefix(BOM).lstrip()
        while True:
            self._buffer.take(skip_space(self._buffer.data, 0))
            self._buffer.fill()
            if self._buffer.data.startswith(b"]"):
                break
            if block := self._regular_items(path) or self._items(path):
                yield block
            elif self._buffer.ended:
                raise BadFile("the list is cut short or is not valid JSON", self._buffer.line)
            else:
                self._grow()
        while not (end := value_end(head + self._buffer.data, 0)):
            if self._buffer.ended:
                raise BadFile("the document is cut short or is not valid JSON", self._buffer.line)
            self._grow()
        envelope = head + self._buffer.take(end - len(head))
        if type(broken := parse(envelope)) is Unreadable:
            raise BadFile(broken.cause, first_line)
        self._buffer.fill(2)
        line_end = LINE_END.match(self._buffer.data).end()  # type: ignore[union-attr]
        yield EdgeBlock(path, first_line, envelope, self._buffer.take(line_end))

    def _regular_items(self, path: tuple[str, ...]) -> ItemsBlock | None:
        """A guess that the last item starts as the first does, which a parser confirms quickly."""
        buffer, separator = self._buffer.data, self._separator
        last = buffer.rfind(separator + buffer[:_LEAD], 0, self._buffer.block_bytes)
        try:
            texts = list(map(bytes, _split(b"[%b]" % buffer[: max(last, 0)])))
        except (ValueError, RecursionError):
            return None
        if not texts or not buffer.startswith(separator.join([*texts, b""])):
            return None
        between = separator.count(b"\n")
        heights = (count_lines(text) + between for text in texts[:-1])
        lines = list(accumulate(heights, initial=self._buffer.line))
        self._buffer.take(last + len(separator))
        return ItemsBlock(texts, lines, path, separator)

    def _items(self, path: tuple[str, ...]) -> ItemsBlock | None:
        """The items that are whole in the buffer, which is left at the next one or at the `]`."""
        buffer, position, line = self._buffer.data, 0, self._buffer.line
        texts, lines = [], []
        while (end := value_end(buffer, position)) and (after := _AFTER_ITEM.match(buffer, end)):
            texts.append(buffer[position:end])
            lines.append(line)
            following = after.start(1) if after[1] else after.end()
            line += buffer.count(b"\n", position, following)
            position = following
            if not after[1]:
                self._separator = after[0]
            if position >= self._buffer.block_bytes:
                break
        self._buffer.take(position)
        return ItemsBlock(texts, lines, path, self._separator) if texts else None

    def _grow(self) -> None:
        self._buffer.grow("a record is not valid JSON")
