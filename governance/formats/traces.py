"""Adds the facts of records up to traces, across lines, files and stores."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from msgspec import Struct

from governance.formats.distinct import joined
from governance.formats.facts import Facts, Signal, session_key, target_key


class Trace(Struct, gc=False):
    """All that is known of one trace."""

    oldest: float = inf
    newest: float = -inf
    timeless: bool = False
    """One of its steps has no readable time."""
    steps: int = 0
    """Its records, other than remarks. With none, only remarks have named the trace."""
    sessions: Sequence[str] = ()
    subjects: Sequence[str] = ()
    agents: Sequence[str] = ()
    tenants: Sequence[str] = ()
    evaluation: bool = False
    signals: Sequence[Signal] = ()
    authors: Sequence[str] = ()
    reviewers: Sequence[frozenset[str]] = ()
    """The authors of the remarks that reach it through each alias or session."""
    people: Sequence[tuple[str, ...]] = ()
    """The subjects of each record, if they are not the same in all."""
    remarked: float | None = None
    """The time of its newest remark."""

    def add(self, facts: Facts) -> "Trace":
        if facts.signals:
            self.signals = joined(self.signals, facts.signals)
            self.authors = joined(self.authors, facts.authors)
        if facts.remark:
            self.remarked = max(self.remarked or -inf, facts.time or inf)
            if self.steps:
                return self
        else:
            if not self.steps:  # what remarks said held only until a step was seen
                self.sessions = self.agents = self.tenants = ()
            self.steps += facts.records
            if facts.subjects and (self.people or facts.subjects != self.subjects):
                if self.subjects:
                    self.people = joined(self.groups, (facts.subjects,))
                self.subjects = joined(self.subjects, facts.subjects)
            self.evaluation |= facts.evaluation
            if facts.time is None:
                self.timeless = True
            else:
                if facts.time > self.newest:
                    self.newest = facts.time
                if (earliest := facts.earliest or facts.time) < self.oldest:
                    self.oldest = earliest
        if facts.session and facts.session not in self.sessions:
            self.sessions = joined(self.sessions, (facts.session,))
        if facts.tenant and facts.tenant not in self.tenants:
            self.tenants = joined(self.tenants, (facts.tenant,))
        if facts.agent:
            self.agents = joined(self.agents, (facts.agent, *facts.agent_names))
        return self

    @property
    def groups(self) -> Sequence[tuple[str, ...]]:
        """The subjects that its records name together."""
        return self.people or (tuple(self.subjects),)

    def is_shared(self, own: Iterable[str]) -> bool:
        """Whether it names someone else too. Ids are one person's if a record has them together."""
        ids, left = set(own), set(self.people)
        while theirs := {group for group in left if not ids.isdisjoint(group)}:
            ids.update(*theirs)
            left -= theirs
        return bool(left)


class TraceIndex:
    """Facts may come in any order. Call `link` after adding and before reading `traces`."""

    def __init__(self) -> None:
        self.traces: dict[str, Trace] = {}
        """By trace id, and by `Facts.key` for remarks that name no trace."""
        self.owners: dict[str, Sequence[str]] = {}
        """For the key of such remarks, the traces that they turn out to be about."""
        self._aliases: list[tuple[str, str]] = []
        """Joined into texts, since every span has one and few are ever asked for."""
        self._named: dict[str, Sequence[str]] = {}
        self._targeted: dict[tuple[tuple[str, ...], str | None], Sequence[Signal]] = {}
        """By the ids that they name, and the session to fall back on if none of those is known."""
        self._session_signals: dict[str, Sequence[Signal]] = {}
        self._reviewers: dict[frozenset[str], frozenset[str]] = {}
        """So that all traces of a session share one set."""

    def add(self, facts: Facts) -> None:
        if key := facts.trace or facts.key:
            self.traces.setdefault(key, Trace()).add(facts)
        if facts.aliases and facts.trace and not facts.remark:
            self._aliases.append((facts.trace, "\0".join(facts.aliases)))
            for alias in self._named.keys() & facts.aliases if self._named else ():
                self._named[alias] = joined(self._named[alias], (facts.trace,))
        if facts.signals:
            if facts.targets:
                named = facts.targets, None if facts.trace else facts.session
                self._targeted[named] = joined(self._targeted.get(named, ()), facts.signals)
            if facts.session_wide:
                # A step that carries feedback on its session may leave naming it to another step.
                about = session_key(facts.session) if facts.session else facts.trace or ""
                known = self._session_signals.get(about, ())
                self._session_signals[about] = joined(known, facts.signals)

    def link(self) -> None:
        """Give each trace the signals that reach it through an alias or a session."""
        session_signals = dict(self._session_signals)
        self.look_up(target for targets, _ in self._targeted for target in targets)
        for (targets, session), signals in self._targeted.items():
            ids = tuple(dict.fromkeys(id for target in targets for id in self.named_by(target)))
            self._attach(target_key(targets[0]), ids, signals)
            if session and not ids:
                about = session_key(session)
                session_signals[about] = joined(session_signals.get(about, ()), signals)
        if not session_signals:
            return
        members: dict[str, list[str]] = {}
        for id, trace in self.real():
            for session in trace.sessions:
                members.setdefault(session_key(session), []).append(id)
        for about, signals in session_signals.items():
            named = self.traces.get(about)
            for key in {about, *map(session_key, named.sessions if named else ())} & members.keys():
                self._attach(key, tuple(members[key]), signals)

    def look_up(self, ids: Iterable[str]) -> None:
        """Prepares `named_by` for many ids, in one pass over all aliases."""
        if wanted := {id for id in ids if id not in self._named}:
            self._named |= dict.fromkeys(wanted, ())
            for trace, aliases in self.aliases():
                for alias in wanted.intersection(aliases):
                    self._named[alias] = joined(self._named[alias], (trace,))

    def named_by(self, alias: str) -> tuple[str, ...]:
        self.look_up([alias])
        named = tuple(self._named[alias])
        return (*named, alias) if alias in self.traces and alias not in named else named

    def aliases(self) -> Iterator[tuple[str, list[str]]]:
        return ((trace, joined.split("\0")) for trace, joined in self._aliases)

    def real(self) -> Iterator[tuple[str, Trace]]:
        """The traces of which there is more than remarks."""
        return ((id, trace) for id, trace in self.traces.items() if trace.steps)

    def _attach(self, key: str, ids: tuple[str, ...], signals: Sequence[Signal]) -> None:
        if ids:
            self.owners[key] = joined(self.owners.get(key, ()), ids)
        authors = frozenset((self.traces.get(key) or Trace()).authors)
        reviewers = (self._reviewers.setdefault(authors, authors),) if authors else ()
        for trace in map(self.traces.__getitem__, ids):
            trace.signals = joined(trace.signals, signals)
            trace.reviewers = joined(trace.reviewers, reviewers)


def condense(records: Iterable[Facts]) -> list[Facts]:
    """Fewer facts that say the same: the plain steps of a trace are folded into one."""
    steps: dict[object, Facts] = {}
    others = []
    for facts in records:
        if facts.time is None or facts.signals or facts.remark or facts.trace is None:
            others.append(facts)
            continue
        alike = (
            facts.trace,
            facts.session,
            facts.subjects,
            facts.agent,
            facts.agent_names,
            facts.tenant,
        )
        first = steps.setdefault(alike, facts)
        if first is not facts and first.time is not None:
            earliest, own = first.earliest or first.time, facts.earliest or facts.time
            first.earliest = own if own < earliest else earliest
            if facts.time > first.time:
                first.time = facts.time
            first.evaluation |= facts.evaluation
            first.records += facts.records
            first.size += facts.size
            first.aliases += facts.aliases
    return [*steps.values(), *others]
