"""Blocks of JSON text: whole documents, or a stretch of one very long list."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import IO, Any, NamedTuple

import msgspec

from governance.containers.base import OMIT, REMOVE, Edit, Unreadable
from governance.containers.json_syntax import (
    BOUNDARY,
    edited_text,
    edited_value,
    skip_space,
    value_end,
)
from governance.formats.jsontext import dump_lines, dumps, loads
from governance.formats.records import Address

BOM = b"\xef\xbb\xbf"
PADDING = b"\r"
"""Starts a line that was blanked in place. What follows it is a remnant, not a document."""

_NEXT_LINE = re.compile(rb"\n(?=[ \t]*[{\[])|\n(?=\r)|\Z")
_decode = msgspec.json.Decoder().decode


class Items(NamedTuple):
    """Rendered items of a long list, which the writer separates from the ones before them."""

    text: bytes
    separator: bytes


class JsonWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._in_list = stream, False

    def write(self, rendered: bytes | Items) -> None:
        if not isinstance(rendered, Items):
            self._stream.write(rendered)
            self._in_list = False
        elif rendered.text:
            self._stream.write(rendered.separator * self._in_list + rendered.text)
            self._in_list = True

    def close(self) -> None:
        pass


@dataclass
class TextBlock:
    """Documents one after another, on a line each or indented."""

    data: bytes = field(repr=False)
    line: int
    offset: int
    """Where it starts in the file."""
    whole_file: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves behind all that was parsed."""
        return TextBlock, (self.data, self.line, self.offset, self.whole_file)

    @property
    def size(self) -> int:
        return len(self.data)

    def content(self) -> bytes:
        return self.data

    def documents(self) -> list[Any]:
        return self._parsed[0]

    def skim(self, decode: Callable[[bytes], Any]) -> list[Any] | None:
        """Each line as a stricter decoder reads it, or None if it refuses any."""
        if rows := _skim(self._lines, decode):
            self._plain = True
        return rows

    def sizes(self) -> list[int]:
        return list(map(len, self._texts))

    def line_of(self, index: int) -> int:
        if self._plain:
            return self.line + index
        return self.line + self.data.count(b"\n", 0, self.spans[index][0])

    def render(self, documents: Sequence[Any]) -> bytes:
        if self._plain:
            return dump_lines([document for document in documents if document is not OMIT])
        texts = [
            _indented(document) if b"\n" in text.strip() else dumps(document)
            for document, text in zip(documents, self._texts, strict=True)
            if document is not OMIT
        ]
        return b"\n".join([*texts, b""])

    def edited(self, edits: Mapping[int, Edit]) -> bytes:
        pieces, done = [], 0
        for index, edit in sorted(edits.items()):
            start, end = self.spans[index]
            pieces.append(self.data[done:start])
            done = end
            if () not in edit.remove:
                text = self.data[start:end]
                pieces += (edited_text(text, edit), text[len(text.rstrip()) :])
        pieces.append(self.data[done:])
        text = b"".join(pieces)
        return _BLANKED.sub(b"", text) if self.has_padding else text

    @property
    def has_padding(self) -> bool:
        may = self.data.startswith(PADDING) or (PADDING in self.data and b"\n\r" in self.data)
        return may and not self._plain and bool(_BLANKED.search(self.data))

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Where each document lies in `data`, with the line break that ends it."""
        if not self._plain:
            return self._parsed[1]
        starts = list(accumulate(map(len, self._texts), initial=0))
        return list(pairwise(starts))

    @cached_property
    def _lines(self) -> list[bytes]:
        return io.BytesIO(self.data).readlines()

    @cached_property
    def _plain(self) -> bool:
        """Whether each line is one document, as nearly always."""
        return self._parsed[1] is _EACH_LINE

    @cached_property
    def _texts(self) -> list[bytes]:
        return self._lines if self._plain else [self.data[a:b] for a, b in self.spans]

    @cached_property
    def _parsed(self) -> tuple[list[Any], list[tuple[int, int]]]:
        try:
            return list(map(_decode, self._lines)), _EACH_LINE
        except (ValueError, RecursionError):
            found = list(_scan(self.data))
            return [document for document, _ in found], [span for _, span in found]


_EACH_LINE: list[tuple[int, int]] = []
_BLANKED = re.compile(rb"^\r(?![\n{\[]).*(?:\n|\Z)", re.MULTILINE)
LINE_END = re.compile(rb"[ \t\r]*\n?")


def _scan(data: bytes) -> Iterator[tuple[Any, tuple[int, int]]]:
    """Read whatever can be read, and go on at the next line that could start a document."""
    position = limit = 0
    while (start := skip_space(data, position)) < len(data):
        line_start = max(position, data.rfind(b"\n", position, start) + 1)
        if data.startswith(BOM, start):  # files that were joined have one at each seam
            position = start + len(BOM)
            continue
        if blanked := _BLANKED.match(data, line_start):
            position = blanked.end()
            continue
        if limit <= start:
            boundary = BOUNDARY.search(data, start)
            limit = boundary.end() if boundary else len(data)
        document, end = _document_at(data, start, limit)
        position = LINE_END.match(data, end).end()  # type: ignore[union-attr]
        yield document, (line_start, position)


def _document_at(data: bytes, start: int, limit: int) -> tuple[Any, int]:
    end = value_end(data, start, limit) if data[start] in b'{["' else None
    # What a comma or a bracket follows is a fragment of something broken, and may be misread.
    if end and not data.startswith((b",", b":", b"]", b"}"), skip_space(data, end)):
        return parse(data[start:end]), end
    end = start
    while end < len(data):
        end = _NEXT_LINE.search(data, end + 1).start()  # type: ignore[union-attr]
        if not data.startswith((b" ", b"\t"), end + 1) or BOUNDARY.match(data, end - 1):
            break
    document = parse(data[start:end])
    return document if type(document) is Unreadable else Unreadable("not a JSON record"), end


def _skim(texts: list[bytes], decode: Callable[[bytes], Any]) -> list[Any] | None:
    try:
        for text in texts:
            if not text.isascii():
                text.decode()  # the decoder does not check what it skips
        return list(map(decode, texts))
    except (ValueError, RecursionError):
        return None


def parse(text: bytes) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        return Unreadable(str(error), text)


def _indented(document: Any) -> bytes:
    try:
        return msgspec.json.format(dumps(document), indent=2)
    except ValueError:  # half an emoji
        return dumps(document)


@dataclass
class ItemsBlock:
    """Items of a list too long to hold at once. Each is read as if it were the only one there."""

    texts: list[bytes] = field(repr=False)
    lines: list[int]
    path: tuple[str, ...]
    """The keys that lead to the list."""
    separator: bytes

    @property
    def size(self) -> int:
        return sum(self.sizes())

    def content(self) -> bytes:
        return b",".join(self.texts)

    def documents(self) -> list[Any]:
        documents = list(map(parse, self.texts))
        if not self.path:
            return documents
        return [one if type(one) is Unreadable else nest(self.path, [one]) for one in documents]

    def skim(self, decode: Callable[[bytes], Any]) -> list[Any] | None:
        return None if self.path else _skim(self.texts, decode)

    def sizes(self) -> list[int]:
        return list(map(len, self.texts))

    def line_of(self, index: int) -> int:
        return self.lines[index]

    def render(self, documents: Sequence[Any]) -> Items:
        items = [document for document in documents if document is not OMIT]
        if self.path:
            items = [item for document in items for item in _list_at(self.path, document)]
        return Items(self.separator.join(map(dumps, items)), self.separator)

    def edited(self, edits: Mapping[int, Edit]) -> Items:
        texts = []
        for index, text in enumerate(self.texts):
            if index not in edits:
                texts.append(text)
            elif edits[index] is REMOVE:
                continue
            elif () not in (edit := self._within_item(edits[index])).remove:
                texts.append(edited_text(text, edit))
        return Items(self.separator.join(texts), self.separator)

    def _within_item(self, edit: Edit) -> Edit:
        def shortened(address: Address) -> Address:
            return address[len(self.path) + 1 :] if self.path else address

        replace = {shortened(address): value for address, value in edit.replace.items()}
        return Edit([shortened(address) for address in edit.remove], replace)


@dataclass
class EdgeBlock:
    """What comes before or after such a list. The rest of its envelope is written after it."""

    path: tuple[str, ...]
    line: int
    envelope: bytes | None = field(default=None, repr=False)
    """For the closing edge, the whole document with the list emptied."""
    outside: bytes = b""
    """The byte order mark before the document, or the line break after it."""

    size = 0

    def content(self) -> bytes:
        return self.envelope or b""

    def documents(self) -> list[Any]:
        return [parse(self.envelope)] if self.envelope and self.path else []

    def sizes(self) -> list[int]:
        return [len(self.envelope)] if self.envelope and self.path else []

    def line_of(self, index: int) -> int:
        return self.line

    def render(self, documents: Sequence[Any]) -> bytes:
        if self.envelope is None:
            return self.outside + b"".join(b"{%s:" % dumps(key) for key in self.path) + b"["
        closing = b""
        members = documents[0] if documents else {}
        for key in self.path:
            others = dict(members) if isinstance(members, dict) else {}
            members = others.pop(key, None)
            closing = (b"," + dumps(others)[1:] if others else b"}") + closing
        return b"]" + closing + self.outside

    def edited(self, edits: Mapping[int, Edit]) -> bytes:
        if not (documents := self.documents()):
            return self.render(())
        return self.render([edited_value(documents[0], edits[0])] if edits else documents)


def nest(path: tuple[str, ...], value: Any) -> Any:
    return {path[0]: nest(path[1:], value)} if path else value


def _list_at(path: tuple[str, ...], document: Any) -> list[Any]:
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, list) else []
