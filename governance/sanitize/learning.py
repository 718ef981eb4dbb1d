"""The first of two passes: what each record reveals, before anything is written."""

import pickle
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from governance.detect.keys import names_a_session
from governance.formats.classes import HARMLESS, class_of
from governance.formats.cursor import Rules
from governance.formats.facts import Facts, session_key
from governance.formats.jsontext import looks_like_json
from governance.formats.records import Record
from governance.formats.traces import Trace, TraceIndex
from governance.sanitize.known import Evidence, Known, Revealed, reveal
from governance.sanitize.places import SECRET_CLASS, Places, leaves
from governance.sanitize.scrubber import Finder, Findings, is_code_word
from governance.sanitize.spellings import names_software

_PLACES = Places()
_NOWHERE = _PLACES[Rules(()).root, Rules(()).root, _PLACES.view.paths, False, ""]
_MOST_SESSIONS = 5000


def scope_of(facts: Facts) -> str | None:
    """Under which name a record shares what it reveals. With none, it keeps it to itself."""
    return facts.key or (session_key(facts.session) if facts.session else None)


def learn(records: Sequence[Record], finder: Finder) -> tuple[list[Revealed], Findings]:
    """What each record reveals, and what is found in each text.

    It reads every field, whatever the reader may see: a name in a tool result that they never get
    must still be hidden in the prompt that they do.
    """
    revealed: list[Revealed] = [{} for _ in records]
    prose: list[tuple[Revealed, str]] = []
    others: list[str] = []
    keys: list[str] = []
    for record, own in zip(records, revealed, strict=True):
        if record.type is None:
            continue
        try:
            fields = leaves(_PLACES.root(record.type), record.value, keys, telling_only=True)
        except (ValueError, RecursionError):
            continue  # rewriting it fails in the same way, and withholds it
        for _, place, value, hint in fields:
            if place.stated in HARMLESS:
                if place.stated == "label" and type(value) is str:
                    others.append(value)
                continue
            field_class = class_of(place.stated, value)
            if type(value) is bool or field_class == "media":
                continue
            if field_class in ("user", "session"):
                reveal(own, str(value), Evidence.ID, field_class)
            elif finding := hint.finding or ("SECRET" if field_class == "secret" else None):
                # Of the headers that are dropped as secret, most are not.
                certain = hint.certain or (field_class == "secret" and place.named)
                spreads = certain or (hint.key == "name" and finding == "PERSON")
                if hint.guessed:
                    finding = finder.type_of(str(value), finding)
                    spreads = not names_software(str(value))
                if spreads and not finder.detector.allows(str(value)):
                    reveal(own, str(value), Evidence(certain), finding)
            elif type(value) is str:
                prose.append((own, value))
            if names_a_session(hint.key):
                reveal(own, str(value), Evidence.KEYED, "session")
    others += (key for key in set(keys) if not is_code_word(key))
    findings = finder.find_all([*(text for _, text in prose), *others])
    for own, text in prose:
        for start, end, type_ in findings[text] or ():
            reveal(own, text[start:end], Evidence.DETECTED, type_)
    return revealed, findings


def revealed_under(key: str, value: Any) -> Revealed:
    """The secrets and names in one concealed field, for a reader who gets no first pass."""
    revealed: Revealed = {}
    # Of the headers that are dropped as secret, most are not.
    is_group = key == SECRET_CLASS and (type(value) is dict or looks_like_json(str(value)))
    for _, _, leaf, hint in leaves(_NOWHERE, value if is_group else {key: value}):
        if not hint.certain or hint.finding not in ("SECRET", "PERSON"):
            continue
        if type(leaf) in (str, int) and not names_software(text := str(leaf)):
            reveal(revealed, text, Evidence.KEYED, hint.finding)
    return revealed


@dataclass
class Scope:
    """What the second pass must know of a record's trace and session."""

    trace: Trace | None
    sessions: str
    """Their names, joined, since a tuple would be hashed anew for each record."""
    revealed: bytes
    """Pickled once, since a long session is sent along with many blocks."""
    expired: bool = False


@dataclass
class Knowledge:
    """What the first pass has learnt from all the input."""

    expired: Set[str] = frozenset()
    index: TraceIndex = field(default_factory=TraceIndex)
    _revealed: dict[str, Revealed] = field(default_factory=dict)
    _packed: dict[tuple[str, ...], bytes] = field(default_factory=dict)

    def add(self, facts: Sequence[Facts], revealed: dict[str, Revealed]) -> None:
        for one in facts:
            self.index.add(one)
        for name, values in revealed.items():
            trace = self.index.traces.get(name)
            if trace and trace.steps and trace.sessions:  # pooled early, to save memory
                name = session_key(trace.sessions[0])
            pool(self._revealed, name, values)

    def conclude(self) -> None:
        """Pool what the traces of each session reveal."""
        self.index.link()
        for name in list(self._revealed):
            if (sessions := self._sessions_of(name)) != (name,):
                values = self._revealed.pop(name)
                for session in sessions:
                    pool(self._revealed, session, values)

    def scopes(self, names: Iterable[str]) -> dict[str, Scope]:
        return {name: self._scope(name) for name in names}

    def _scope(self, name: str) -> Scope:
        sessions = self._sessions_of(name)
        if sessions not in self._packed:
            if len(self._packed) > _MOST_SESSIONS:
                self._packed.clear()
            self._packed[sessions] = pickle.dumps([self._revealed.get(s, {}) for s in sessions])
        id = self._trace_of(name)
        trace = None if id.startswith(session_key("")) else self.index.traces.get(id)
        return Scope(trace, "\0".join(sessions), self._packed[sessions], id in self.expired)

    def _trace_of(self, name: str) -> str:
        is_session = name.startswith(session_key(""))
        return name if is_session else self.index.owners.get(name, (name,))[0]

    def _sessions_of(self, name: str) -> tuple[str, ...]:
        """A trace with no session is its own."""
        name = self._trace_of(name)
        trace = self.index.traces.get(name)
        return tuple(map(session_key, trace.sessions)) if trace and trace.sessions else (name,)


class KnownBySession:
    """Builds the matcher for a session once, however many blocks its records lie in."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[bytes, Known]] = {}

    def known(self, scope: Scope) -> Known:
        # Put back under this very text, which the block's next record then need not compare.
        packed, known = self._known.pop(scope.sessions, (None, None))
        if known is None or packed != scope.revealed:
            if len(self._known) > _MOST_SESSIONS:
                self._known.clear()
            pooled: dict[str, Revealed] = {"": {}}
            for values in pickle.loads(scope.revealed):
                pool(pooled, "", values)
            known = Known(pooled[""])
        self._known[scope.sessions] = scope.revealed, known
        return known


def pool(pools: dict[str, Revealed], name: str, values: Revealed) -> None:
    if values:
        pooled = pools.setdefault(name, {})
        for value, (evidence, type) in values.items():
            reveal(pooled, value, evidence, type)
