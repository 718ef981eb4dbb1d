"""What a record says about the trace that it belongs to, in terms common to all formats."""

import base64
import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

Signal = Literal["feedback", "score", "memory"]
"""A person's verdict, an automatic judge's, or a run saved for reuse."""


class Facts(Struct, gc=False):
    """The facts of one record, or of several that agree on them. Ids have passed `link_id`."""

    trace: str | None = None
    time: float | None = None
    """The newest time, in epoch seconds. None if any of the records has no readable one."""
    session: str | None = None
    subjects: tuple[str, ...] = ()
    """The ids, exactly as logged, of the person whose trace it is."""
    agent: str | None = None
    tenant: str | None = None
    evaluation: bool = False
    aliases: tuple[str, ...] = ()
    """Other ids by which feedback may point at this trace, such as a response id."""

    remark: bool = False
    """The record only comments on a trace: it never sets the trace's age or its subject."""
    signals: tuple[Signal, ...] = ()
    targets: tuple[str, ...] = ()
    """Trace ids or aliases that the signals are about, besides `trace`."""
    session_wide: bool = False
    """The signals are about every trace of `session`."""
    authors: tuple[str, ...] = ()
    """The ids, exactly as logged, of whoever gave the signals."""

    agent_names: tuple[str, ...] = ()
    """Other names by which the agent goes, such as its display name."""
    earliest: float | None = None
    """The oldest time, where it differs from `time`."""
    records: int = 1
    size: int = 0
    """In bytes, where the store can tell."""

    @property
    def key(self) -> str | None:
        """The name under which a store is told to delete these records."""
        if self.trace or not self.remark:
            return self.trace
        if self.targets:
            return target_key(self.targets[0])
        return session_key(self.session) if self.session else None


def target_key(alias: str) -> str:
    return f"\0target:{alias}"


def session_key(session: str) -> str:
    return f"\0session:{session}"


_HEX = re.compile(r"(?:0x|tr-)?([0-9a-f]{32}|[0-9a-f]{16})", re.IGNORECASE)
_GUID = re.compile(r"\{?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\}?", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{21}[AQgw]==|[A-Za-z0-9+/]{10}[AEIMQUYcgkosw048]=")
_NOTHING = re.compile(r"[0\s-]*|null|none|nil|nan|undefined|unknown|n/a|\\N", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")  # data frames write a column with gaps so
_RUN_PATH = re.compile(rf"(?:\d{{8}}T\d{{6,15}}Z{_GUID.pattern}\.?)+", re.IGNORECASE)
_is_plain_hex = re.compile(r"(?!0{16})[0-9a-f]*+").fullmatch
"""The spelling that most trace and span ids have already."""


def link_id(value: object) -> str | None:
    """One spelling for each id, for comparison only. An empty or all-zero id links nothing."""
    if isinstance(value, str):
        return value if len(value) in (16, 32) and _is_plain_hex(value) else _link_text(value)
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int:
        return f"{value:032x}" if value >> 64 > 0 else _link_text(str(value))
    return None


@lru_cache(maxsize=8192)
def _link_text(text: str) -> str | None:
    text = text.strip()
    if found := _HEX.fullmatch(text) or _GUID.fullmatch(text) or _WHOLE_NUMBER.fullmatch(text):
        text = found[1].replace("-", "").lower()
    elif _BASE64.fullmatch(text):
        text = base64.b64decode(text).hex()
    if len(text) == 32:
        text = text.removeprefix("0" * 16)  # a short id, padded to the length of a GUID
    return None if _NOTHING.fullmatch(text) else text


is_machine_id = re.compile(
    f"(?:[0-9a-f]{{16}}){{1,2}}|(?i:{_HEX.pattern}|{_GUID.pattern}|{_RUN_PATH.pattern})"
    f"|{_BASE64.pattern}"
).fullmatch
"""Whether an id is in a spelling that has no room for words."""


def exact_id(value: object) -> str | None:
    """The id of a person, agent or tenant, which is compared exactly as it was logged."""
    if type(value) is str and not value.endswith(".0"):
        return value or None
    if type(value) not in (str, int, float):
        return None
    whole = _WHOLE_NUMBER.fullmatch(str(value))
    return whole[1] if whole else None if type(value) is float else str(value)
