"""Finds the records in a document, and reads their facts."""

from collections.abc import Callable, Iterator
from datetime import UTC, tzinfo
from typing import Any

from msgspec import Struct

from governance.formats.catalog import Catalog, Choice, RecordType
from governance.formats.facts import Facts, Signal, exact_id, link_id
from governance.formats.gathering import Address, Found, encoding_at, is_blank
from governance.formats.jsontext import MAX_DEPTH, NOT_JSON, TooDeep, open_string
from governance.formats.times import LATEST_ZONE, read_time

__all__ = ["Address", "Found", "Record", "RecordReader", "encoding_at", "identify"]

_NO_FACTS = Facts()
_SHORTEST_UNIQUE_ID = 8
"""A shorter one may be a counter that starts again in each trace."""


class Record(Struct):
    type: RecordType | None
    """None if no profile recognises the value."""
    value: Any
    address: Address
    facts: Facts
    held: list["Record"]
    carrier: bool = False
    """It is a list or an envelope, and belongs to no trace itself."""
    enclosed: bool = False
    """It lies inside a string. It has the address of its holder, and goes only with that."""
    _found: Found | None = None

    @property
    def found(self) -> Found:
        """The raw values of each fact, best first, with those that only describe the record."""
        if self._found is None:
            self._found = self.type.every_fact.gather(self.value, None)[0] if self.type else {}
        return self._found

    def walk(self) -> Iterator["Record"]:
        """This record and all within it, without those that only carry others."""
        if not self.carrier:
            yield self
        for record in self.held:
            yield from record.walk()

    def within(self) -> Iterator["Record"]:
        """Like `walk`, with those that only carry others."""
        yield self
        for record in self.held:
            yield from record.within()

    def removals(self, goes: Callable[["Record"], bool]) -> list["Record"]:
        """The outermost records to cut out. A holder goes only when all that it holds does."""
        if not self.held:
            return [self] if not self.carrier and goes(self) else []
        inner = [record.removals(goes) for record in self.held]
        emptied = all(cut and cut[0] is one for cut, one in zip(inner, self.held, strict=True))
        if emptied and (self.carrier or goes(self)):
            return [self]
        return [record for cut in inner for record in cut if not record.enclosed]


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

    def zone_of(self, record_type: RecordType) -> tzinfo:
        return UTC if record_type.in_utc else self._zone

    def _read(self, choice: Choice, value: Any, address: Address, outer: Facts) -> Record:
        record_type = choice.pick(value) if type(value) is dict else identify(choice, value)
        if record_type is None:
            if type(value) is not list or choice is not self._top:
                return Record(None, value, address, Facts(), [])
            if len(address) >= MAX_DEPTH:
                raise TooDeep
            held = [self._read(choice, item, (*address, i), outer) for i, item in enumerate(value)]
            return Record(None, value, address, outer, held, carrier=True)
        found, inner = record_type.trace_facts.gather(value, address)
        if record_type.score_columns:
            _add_scores(record_type, value, found)
        facts = self.facts(record_type, found, outer)
        record = Record(record_type, value, address, facts, [], record_type.envelope)
        for kinds, member, at in inner:
            record.held.append(self._read(kinds, member, address if at is None else at, facts))
            if at is None:
                _enclose(record.held[-1], address)
        return record

    def facts(self, record_type: RecordType, found: Found, outer: Facts = _NO_FACTS) -> Facts:
        """A record that does not state a fact takes it from the one that holds it."""
        facts = Facts(
            outer.trace,
            outer.time,
            outer.session,
            outer.subjects,
            outer.agent,
            outer.tenant,
            outer.evaluation or "evaluation" in found,
        )
        if ids := found.get("trace"):
            facts.trace = link_id(ids[0]) or _first(link_id, ids) or outer.trace
        if ids := found.get("session"):
            facts.session = link_id(ids[0]) or _first(link_id, ids) or outer.session
        if ids := found.get("subject"):
            one_text = len(ids) == 1 and type(ids[0]) is str and ids[0][-2:] != ".0"
            facts.subjects = (ids[0],) if one_text else _every(exact_id, ids) or outer.subjects
        if ids := found.get("tenant"):
            facts.tenant = _first(exact_id, ids) or outer.tenant
        facts.agent_names = outer.agent_names
        if agents := found.get("agent"):
            if len(agents) == 1 and not outer.agent:
                facts.agent = exact_id(agents[0])
            elif names := _every(exact_id, [*agents, outer.agent, *outer.agent_names]):
                facts.agent, facts.agent_names = names[0], names[1:]
        if stated := found.get("time"):
            zone = self.zone_of(record_type)
            if len(stated) == 1:
                facts.time = read_time(stated[0], zone)
            else:
                facts.earliest, facts.time = _time_range(stated, zone)
        if "alias" in found:
            facts.aliases = _every(link_id, found["alias"])
        if record_type.remark or "feedback" in found or "memory" in found:
            facts.remark = record_type.remark
            facts.signals = _signals(found)
            facts.authors = _every(exact_id, found.get("author"))
            if facts.remark and "subject" in found and not facts.authors:
                facts.authors = facts.subjects
            targets = _every(link_id, found.get("target"))
            if facts.trace:  # which may be that of the request that brought the feedback
                facts.targets = tuple(
                    id for id in targets if len(id) >= _SHORTEST_UNIQUE_ID or id == facts.trace
                )
            else:
                facts.targets = targets or facts.aliases
            facts.session_wide = "session_wide" in found or not (facts.trace or facts.targets)
        return facts


def identify(choice: Choice, value: Any) -> RecordType | None:
    """The kind of record that a value is, even if it is JSON inside a string."""
    while type(value) is str:
        value = open_string(value)
    return choice.pick(value)


def _enclose(record: Record, address: Address) -> None:
    record.address, record.enclosed = address, True
    for held in record.held:
        _enclose(held, address)


def _add_scores(record_type: RecordType, value: Any, found: Found) -> None:
    """Nothing says who gave the scores in such a column, so they count as a person's."""
    while type(value) is str:
        value = open_string(value)
    for key, member in value.items():
        if not record_type.classes.members[key].named and not is_blank(member):
            scores = open_string(member) if type(member) is str else member
            if type(scores) is list and scores:
                found.setdefault("feedback", []).append(scores)


def _first(read: Callable[[Any], str | None], values: list[Any]) -> str | None:
    return next(filter(None, map(read, values)), None)


def _every(read: Callable[[Any], str | None], values: list[Any] | None) -> tuple[str, ...]:
    if values and len(values) == 1:
        only = read(values[0])
        return (only,) if only else ()
    return tuple(dict.fromkeys(filter(None, map(read, values or ()))))


def _time_range(stated: list[Any], zone: tzinfo) -> tuple[float | None, float | None]:
    """Zero stands for a time not yet known. Any other unreadable one might be the newest."""
    times: list[Any] = [read_time(value, zone) for value in stated if value not in (0, "0")]
    if not times or None in times:
        return None, None
    times.sort()
    return times[0], times[-1]


def _says_something(value: Any) -> bool:
    """Some programs write `{"rating": null, "comment": ""}` for a trace that nobody has rated."""
    if type(value) is str and (inner := open_string(value)) is not NOT_JSON:
        return _says_something(inner)
    if isinstance(value, (dict, list)):
        return any(map(_says_something, value.values() if isinstance(value, dict) else value))
    return not is_blank(value.strip() if type(value) is str else value)


def _signals(found: Found) -> tuple[Signal, ...]:
    """Each `judge` marks one of the `feedback` values as automatic."""
    verdicts = sum(map(_says_something, found.get("feedback", ())))
    judges = len(found.get("judge", ()))
    present: dict[Signal, bool] = {
        "feedback": verdicts > judges,
        "score": bool(verdicts and judges),
        "memory": "memory" in found,
    }
    return tuple(signal for signal in present if present[signal])
