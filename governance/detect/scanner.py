"""One Hyperscan pass finds the few places worth a closer look; `re` and a validator take it."""

import hashlib
import os
import platform
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import hyperscan
import platformdirs

from governance.detect.span import MOST_CANDIDATES, Span

_HYPERSCAN_VERSION: str = hyperscan.__version__  # type: ignore[attr-defined]

Match = re.Match[str]
Confirm = Callable[[Match], Iterable[Span]]

# A number that is not a piece of a longer number, a decimal, a word or a UUID.
NUMBER_START = r"(?<![^\W_])(?<!\d[.-])(?<!\b[0-9a-fA-F]{4}-)(?<!\b[0-9a-fA-F]{8}-)"
NUMBER_END = r"(?![^\W_]|[.-]\d|-[0-9a-fA-F]{4}\b)"


@dataclass(frozen=True, eq=False)
class Pattern:
    """How to find one kind of value.

    Wherever `trigger` (Hyperscan syntax, over UTF-8 bytes) ends, `regex` is tried at each of the
    `reach` characters before that point, and at the point itself. `confirm` turns a match into
    findings. Keep triggers short and simple: they decide how long the first run compiles.
    """

    trigger: str
    regex: str
    confirm: Confirm
    reach: int = 0

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        # In ASCII mode `\b` and `\w` see an edge between a value and the CJK text that it touches.
        return re.compile(rf"(?s:.{{0,{self.reach}}}?)(?P<all>{self.regex})", re.ASCII)

    def find(self, text: str, triggers: Iterable[int]) -> Iterator[Span]:
        """Findings near ascending trigger offsets. No start is tried twice, so time is linear."""
        untried = 0
        for trigger in triggers:
            untried = max(untried, trigger - self.reach)
            while untried <= trigger:
                match = self._compiled.match(text, untried)
                if match is None:
                    untried += self.reach + 1
                    continue
                untried = max(match.end(), untried + 1)
                for span in self.confirm(match):
                    untried = max(untried, span.end)
                    yield span


def value_span(match: Match, type: str) -> Span:
    """The group named `value`, or else all that the pattern's regex matched."""
    return Span(*match.span("value" if "value" in match.re.groupindex else "all"), type)


def found_as(type: str, check: Callable[[str], object] = bool) -> Confirm:
    """A `confirm` that reports each value that passes `check`."""

    def confirm(match: Match) -> Iterator[Span]:
        span = value_span(match, type)
        if check(match.string[span.start : span.end]):
            yield span

    return confirm


def digits_of(value: str) -> str:
    return "".join(filter(str.isdecimal, value))


def text_before(match: Match, length: int) -> str:
    start = match.start("all")
    return match.string[max(start - length, 0) : start]


class Scanner:
    """Runs patterns over texts that hold no lone surrogates. Threads may share one."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._patterns = patterns
        self._database = _load_or_compile([pattern.trigger.encode() for pattern in patterns])
        self._thread = threading.local()

    def scan(self, text: str, only: Sequence[Pattern] | None = None) -> list[Span]:
        """Findings in the order of the patterns; they may overlap."""
        try:
            scratch = self._thread.scratch
        except AttributeError:
            scratch = self._thread.scratch = hyperscan.Scratch(self._database)
        data = text.encode()
        hits: list[tuple[int, int]] = []
        self._database.scan(data, _note_hit, 0, hits, scratch)
        if not hits:
            return []
        spans: list[Span] = []
        for index, triggers in sorted(_character_offsets(hits, data).items()):
            if only is None or self._patterns[index] in only:
                spans += self._patterns[index].find(text, triggers)
        return spans


def _note_hit(index: int, _start: int, end: int, _flags: int, hits: Any) -> bool:
    hits.append((end, index))
    return len(hits) > MOST_CANDIDATES  # which makes the scan raise


def _character_offsets(hits: list[tuple[int, int]], data: bytes) -> dict[int, list[int]]:
    """For each pattern that was triggered, where, counted in characters instead of bytes."""
    continuation_bytes = bytes(range(0x80, 0xC0)) if not data.isascii() else b""
    offsets: dict[int, list[int]] = {}
    bytes_read = characters = 0
    for end, index in sorted(hits):
        characters += len(data[bytes_read:end].translate(None, continuation_bytes))
        bytes_read = end
        offsets.setdefault(index, []).append(characters)
    return offsets


def _load_or_compile(triggers: list[bytes]) -> hyperscan.Database:
    identity = repr((triggers, _HYPERSCAN_VERSION, platform.machine()))
    name = f"triggers-{hashlib.sha256(identity.encode()).hexdigest()[:32]}.hsdb"
    path = platformdirs.user_cache_path("governance") / name
    # Hyperscan refuses a file that is damaged or that needs CPU features which this host lacks.
    with suppress(OSError, hyperscan.error):
        database = hyperscan.loadb(path.read_bytes(), hyperscan.HS_MODE_BLOCK)
        hyperscan.Scratch(database)
        return database
    database = hyperscan.Database()
    # With the long word lists last, compiling takes half the time.
    ids = sorted(range(len(triggers)), key=lambda index: len(triggers[index]))
    database.compile([triggers[index] for index in ids], ids=ids)
    with suppress(OSError):  # without a writable cache, each run compiles
        _write_atomically(path, hyperscan.dumpb(database))
    return database


def _write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
