"""Finds the records in a document, and reads their facts."""

from collections.abc import Callable, Iterator
from datetime import UTC, tzinfo
from typing import Any

from msgspec import Struct

from governance.formats.catalog import Catalog, Choice, Mark, RecordType
from governance.formats.cursor import Cursor
from governance.formats.encodings import ENCODINGS, Encoding
from governance.formats.facts import Facts, Signal, exact_id, link_id
from governance.formats.jsontext import MAX_DEPTH, NOT_JSON, TooDeep, open_string
from governance.formats.times import LATEST_ZONE, read_time

Address = tuple[str | int, ...]
"""The keys and positions that lead from a document to a record in it."""

Found = dict[str, list[Any]]
_NO_FACTS = Facts()
_BLANK: tuple[Any, ...] = (None, "", [], {}, "[]", "{}", "null")


class Record(Struct):
    type: RecordType | None
    """None if no profile recognises the value."""
    value: Any
    address: Address
    facts: Facts
    found: Found
    """The raw values of each fact, best first."""
    held: list["Record"]
    carrier: bool = False
    """It is a list or an envelope, and belongs to no trace itself."""

    def walk(self) -> Iterator["Record"]:
        """This record and all within it, without those that only carry others."""
        if not self.carrier:
            yield self
        for record in self.held:
            yield from record.walk()

    def removals(self, goes: Callable[["Record"], bool]) -> list["Record"]:
        """The outermost records to cut out. A holder goes only when all that it holds does."""
        if not self.held:
            return [self] if not self.carrier and goes(self) else []
        inner = [record.removals(goes) for record in self.held]
        emptied = all(cut and cut[0] is one for cut, one in zip(inner, self.held, strict=True))
        if emptied and (self.carrier or goes(self)):
            return [self]
        return [record for cut in inner for record in cut]


class RecordReader:
    """`zone` is for formats that write local times; with none, the latest reading is taken."""

    def __init__(self, catalog: Catalog, zone: tzinfo | None = None) -> None:
        self._top, self._zone = catalog.top, zone or LATEST_ZONE

    def read(self, document: Any) -> Record:
        """Raises `ValueError` if the document is malformed past reading."""
        try:
            return self._read(self._top, document, (), _NO_FACTS)
        except RecursionError:
            raise TooDeep from None

    def _read(self, choice: Choice, value: Any, address: Address, outer: Facts) -> Record:
        if len(address) > MAX_DEPTH:
            raise TooDeep
        record_type = identify(choice, value)
        if record_type is None:
            if type(value) is not list or choice is not self._top:
                return Record(None, value, address, Facts(), {}, [])
            held = [self._read(choice, item, (*address, i), outer) for i, item in enumerate(value)]
            return Record(None, value, address, outer, {}, held, carrier=True)
        marked: list[tuple[Mark, Any, Address | None]] = []
        _gather(record_type.layout, value, address, marked)
        marked.sort(key=_rank)
        found: Found = {}
        inner = []
        for mark, member, at in marked:
            if mark.choice:
                if at is not None and member is not None:
                    inner.append((mark.choice, member, at))
            elif mark.name in found:
                found[mark.name].append(member)
            else:
                found[mark.name] = [member]
        facts = self._facts(record_type, found, outer)
        held = [self._read(*place, facts) for place in inner] if inner else []
        return Record(record_type, value, address, facts, found, held, record_type.spec.envelope)

    def _facts(self, record_type: RecordType, found: Found, outer: Facts) -> Facts:
        """A record that does not state a fact takes it from the one that holds it."""
        facts = Facts(
            _first(link_id, found.get("trace")) or outer.trace,
            outer.time,
            _first(link_id, found.get("session")) or outer.session,
            _every(exact_id, found.get("subject")) or outer.subjects,
            outer.agent,
            _first(exact_id, found.get("tenant")) or outer.tenant,
            outer.evaluation or "evaluation" in found,
        )
        facts.agent_names = outer.agent_names
        if agents := found.get("agent"):
            if len(agents) == 1 and not outer.agent:
                facts.agent = exact_id(agents[0])
            elif names := _every(exact_id, [*agents, outer.agent, *outer.agent_names]):
                facts.agent, facts.agent_names = names[0], names[1:]
        if stated := found.get("time"):
            zone = UTC if record_type.profile.zoneless_times == "utc" else self._zone
            if len(stated) == 1:
                facts.time = read_time(stated[0], zone)
            else:
                facts.earliest, facts.time = _time_range(stated, zone)
        if "alias" in found:
            facts.aliases = _every(link_id, found["alias"])
        if record_type.spec.remark or "feedback" in found or "memory" in found:
            facts.remark = record_type.spec.remark
            facts.signals = _signals(found)
            facts.targets = _every(link_id, found.get("target"))
            facts.authors = _every(exact_id, found.get("author"))
            facts.session_wide = "session_wide" in found or (
                facts.remark and not facts.trace and not facts.targets
            )
        return facts


def identify(choice: Choice, value: Any) -> RecordType | None:
    """The kind of record that a value is, even if it is JSON inside a string."""
    while type(value) is str:
        value = open_string(value)
    return choice.pick(value)


def encoding_at(cursor: Cursor[Mark]) -> Encoding | None:
    for mark in cursor.here:
        if mark.kind == "encoding":
            return ENCODINGS[mark.name]
    return None


def _gather(
    cursor: Cursor[Mark],
    value: Any,
    address: Address | None,
    marked: list[tuple[Mark, Any, Address | None]],
) -> None:
    """Collect what the layout marks. Inside a wrapping there are no addresses."""
    if (encoding := encoding_at(cursor)) and type(value) is encoding.fits:
        value, address = encoding.unwrap(value), None
    if cursor.guards:
        cursor = cursor.refine(value)
    for mark in cursor.here:
        if mark.choice or (mark.kind == "fact" and value not in _BLANK):
            marked.append((mark, value, address))
    if not cursor.open:
        return
    while type(value) is str:
        value, address = open_string(value), None
    if type(value) is dict:
        members = cursor.members
        for key, member in value.items():
            below = members[key]
            if below.open or below.here:
                _gather(below, member, None if address is None else (*address, key), marked)
    elif value is not NOT_JSON and type(value) is list:
        for index, item in enumerate(value):
            _gather(cursor.item, item, None if address is None else (*address, index), marked)


def _rank(entry: tuple[Mark, Any, Address | None]) -> int:
    return entry[0].rank


def _first(read: Callable[[Any], str | None], values: list[Any] | None) -> str | None:
    for value in values or ():
        if text := read(value):
            return text
    return None


def _every(read: Callable[[Any], str | None], values: list[Any] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(read, values)))) if values else ()


def _time_range(stated: list[Any], zone: tzinfo) -> tuple[float | None, float | None]:
    """Zero stands for a time not yet known. Any other unreadable one might be the newest."""
    times = [read_time(value, zone) for value in stated if value not in (0, "0")]
    known = [time for time in times if time is not None]
    return (min(known), max(known)) if known and len(known) == len(times) else (None, None)


def _signals(found: Found) -> tuple[Signal, ...]:
    """Each `judge` marks one of the `feedback` values as automatic."""
    verdicts, judges = len(found.get("feedback", ())), len(found.get("judge", ()))
    present: dict[Signal, bool] = {
        "feedback": verdicts > judges,
        "score": bool(verdicts and judges),
        "memory": "memory" in found,
    }
    return tuple(signal for signal in present if present[signal])
