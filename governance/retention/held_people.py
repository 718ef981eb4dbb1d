"""What may be a held person's, though it does not have their id as the hold spells it.

The links are kept in the state, as fingerprints: the trace that shows one may be deleted first.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from functools import cache
from itertools import chain

from governance.formats.traces import Trace
from governance.state import State

_LINKS = "hold links"
_SPELLING, _OTHER_ID, _SESSION = "spelling", "other id", "session"


class HeldPeople:
    """People go by the fingerprints in their holds."""

    def __init__(
        self,
        users: Set[str],
        fingerprint: Callable[[str, str], str],
        links: Mapping[str, Iterable[str]],
    ) -> None:
        self.users, self._fingerprint = users, fingerprint
        self.links = {link: set(people) for link, people in links.items()}
        """From a kind of link and a fingerprint, to the people that it may lead to."""
        self._named_by = cache(self._find_named)
        self._reviewers = cache(self._behind_ids)
        for user in users:
            self._link(_SPELLING, [user], {user})

    def learn(self, traces: Iterable[Trace]) -> None:
        """Call it once, before any question."""
        named = [trace for trace in traces if trace.subjects]
        groups = {ids for trace in named for ids in trace.groups}
        for id in set(chain.from_iterable(groups)):
            self._link(_SPELLING, self._spellings(id), self._called(id))
        for ids in groups:
            if people := self._called(*ids):
                self._link(_OTHER_ID, self._spellings(*ids), people)
        for trace in named:
            for ids in trace.groups:
                if people := self._named_by(ids):
                    self._link(_SESSION, self._sessions(trace), people)

    def of(self, trace: Trace) -> set[str]:
        people = self._behind_ids(trace.authors).union(*map(self._reviewers, trace.reviewers))
        if not trace.subjects:
            return people | self._linked(_SESSION, self._sessions(trace))
        return people.union(*map(self._named_by, trace.groups))

    def behind(self, fingerprints: list[str]) -> set[str]:
        return self._linked(_SPELLING, fingerprints) | self._linked(_OTHER_ID, fingerprints)

    def _behind_ids(self, ids: Iterable[str]) -> set[str]:
        return self.behind(self._spellings(*ids))

    def _find_named(self, ids: tuple[str, ...]) -> set[str]:
        """Beside a stranger's id, another id of theirs is a shared one, such as a company's."""
        by_each = (self._behind_ids([id]) for id in ids)
        return self._called(*ids) | set.intersection(*by_each)

    def _called(self, *ids: str) -> set[str]:
        return self._linked(_SPELLING, self._spellings(*ids))

    def _spellings(self, *ids: str) -> list[str]:
        return [self._fingerprint("user", one) for id in ids for one in {id, _folded(id)}]

    def _sessions(self, trace: Trace) -> list[str]:
        return [self._fingerprint("session", session) for session in trace.sessions]

    def _linked(self, kind: str, fingerprints: list[str]) -> set[str]:
        return {user for one in fingerprints for user in self.links.get(f"{kind} {one}", ())}

    def _link(self, kind: str, fingerprints: list[str], people: Set[str]) -> None:
        for one in fingerprints if people & self.users else ():
            self.links.setdefault(f"{kind} {one}", set()).update(people & self.users)


def known_links(state: State) -> dict[str, list[str]]:
    return dict(state.journal.get(_LINKS) or {})


def remember_links(state: State, links: Mapping[str, Set[str]]) -> None:
    with state.gate(writer=True):
        known = known_links(state)
        new = {link: sorted({*people, *known.get(link, ())}) for link, people in links.items()}
        if known | new != known:
            state.journal.put(_LINKS, known | new)


def remember_spelling(state: State, user: str) -> None:
    """Only now is the id at hand: the hold will have nothing but its fingerprint."""
    exact, folded = (state.keys.fingerprint("user", id) for id in (user, _folded(user)))
    if exact != folded:
        remember_links(state, {f"{_SPELLING} {folded}": {exact}})


def _folded(id: str) -> str:
    return id.strip().casefold()
