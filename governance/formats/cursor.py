"""Follows many selectors down a record at once, for one dictionary look-up a key."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from operator import itemgetter
from typing import Any, Generic, TypeVar

from governance.formats.selectors import POSITION, Guard, Selector, Step, segments, values_at

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

Thread = tuple[int, int]
"""A rule's number, and how many steps of its selector have matched."""


class Memo(dict[K, T]):
    """A dictionary that computes what it lacks, and starts afresh rather than grow for ever."""

    def __init__(self, compute: Callable[[K], T], limit: int = 20_000) -> None:
        self._compute, self._limit = compute, limit

    def __missing__(self, key: K) -> T:
        if len(self) >= self._limit:
            self.clear()
        value = self[key] = self._compute(key)
        return value


class Rules(Generic[T]):
    """Selectors, each with what it says. Among equally precise ones, the earlier wins."""

    def __init__(self, rules: Iterable[tuple[Selector, T]]) -> None:
        ranked = sorted(rules, key=lambda rule: -rule[0].precision)
        self.steps = [selector.steps for selector, _ in ranked]
        self.sayings = [saying for _, saying in ranked]
        self._cursors: dict[Hashable, Cursor[T]] = {}
        self.root = self.cursor(((rule, 0) for rule in range(len(ranked))), (), False, True)

    def cursor(
        self, threads: Iterable[Thread], above: tuple[int, ...], keyed: bool, named: bool
    ) -> "Cursor[T]":
        reached = set(threads)
        for rule, done in list(reached):
            while self.steps[rule][done : done + 1] == ("**",):  # which may match no key at all
                done += 1
                reached.add((rule, done))
        identity = (frozenset(reached), above, keyed, named)
        if identity not in self._cursors:
            self._cursors[identity] = Cursor(self, *identity)
        return self._cursors[identity]


class Cursor(Generic[T]):
    """A place in a record. Places that the rules cannot tell apart share one cursor."""

    def __init__(
        self,
        rules: Rules[T],
        threads: frozenset[Thread],
        above: tuple[int, ...],
        keyed: bool,
        named: bool,
    ) -> None:
        self._rules, self._threads, self._above, self._keyed = rules, threads, above, keyed
        here = sorted(rule for rule, done in threads if done == len(rules.steps[rule]))
        self._matched = tuple(dict.fromkeys([*here, *above]))
        self._next: dict[Step, list[Thread]] = {}
        for rule, done in sorted(threads):
            if done < len(rules.steps[rule]):
                self._next.setdefault(rules.steps[rule][done], []).append((rule, done))

        self.here = tuple(rules.sayings[rule] for rule in here)
        """What the rules that select this very place say, the winner first."""
        self.matched = tuple(rules.sayings[rule] for rule in self._matched)
        """The same, followed by the rules for the places above, nearest first."""
        self.below_key = keyed and not here
        """Whether a key, not only list positions, lies between the winner's place and this one."""
        self.named = named
        """Whether a rule spells out the key that leads here, so that it is no one's data."""
        self.open = bool(self._next)
        """Whether any rule may yet select something further down."""
        self.guards = tuple(step for step in self._next if isinstance(step, Guard))
        self.members: Memo[str, Cursor[T]] = Memo(lambda key: self._descend(segments(key)))
        self._refined: Memo[tuple[bool, ...], Cursor[T]] = Memo(self._past_guards)
        self._by_value: dict[str, Cursor[T]] = {}
        self._sole_key: str | None = None

    @cached_property
    def item(self) -> "Cursor[T]":
        return self._descend((POSITION,))

    @cached_property
    def pending(self) -> list[T]:
        """What the rules say that may yet select something further down."""
        return [self._rules.sayings[rule] for waiting in self._next.values() for rule, _ in waiting]

    def refine(self, value: Any) -> "Cursor[T]":
        """The cursor for this place once its guards have seen the value that is there."""
        # Most guards switch on one key, such as the name of an event: remember their verdict.
        switch = value.get(self._sole_key) if self._sole_key and type(value) is dict else None
        if type(switch) is str and (known := self._by_value.get(switch)):
            return known
        if not self.guards:
            return self
        if type(value) is dict and not self._concerned[tuple(value)] and self._unconcerned:
            return self._unconcerned
        cursor = self
        while cursor.guards:
            cursor = cursor._refined[cursor._verdicts(value)]
        self._remember(value, cursor)
        return cursor

    def refine_all(self, objects: list[dict[str, Any]]) -> "list[Cursor[T]]":
        if not self.guards:
            return [self] * len(objects)
        with suppress(KeyError, TypeError):  # some verdict is not yet remembered
            switches = map(itemgetter(self._sole_key), objects)
            return list(map(self._by_value.__getitem__, switches))
        if not self._concerned[tuple(set().union(*objects))] and self._unconcerned:
            return [self._unconcerned] * len(objects)
        return list(map(self.refine, objects))

    @cached_property
    def _unconcerned(self) -> "Cursor[T] | None":
        """For an object that has none of the keys that the guards look at, unless more follow."""
        cursor = self._refined[tuple(guard.negated for guard in self.guards)]
        return None if cursor.guards else cursor

    def _verdicts(self, value: Any) -> tuple[bool, ...]:
        if type(value) is not dict:
            return tuple([guard.passes(value) for guard in self.guards])
        verdicts = [guard.negated for guard in self.guards]  # as if what they look at were absent
        for number in self._concerned[tuple(value)]:
            verdicts[number] = self.guards[number].passes(value)
        return tuple(verdicts)

    @cached_property
    def _concerned(self) -> Memo[tuple[str, ...], list[int]]:
        """For the keys of an object, the guards that have anything to look at."""

        def concerned(keys: tuple[str, ...]) -> list[int]:
            starts = {(), *(segments(key)[:1] for key in keys)}
            return [number for number, guard in enumerate(self.guards) if guard.path[:1] in starts]

        return Memo(concerned, limit=2000)

    def _remember(self, value: Any, cursor: "Cursor[T]") -> None:
        path = self._guarded_path
        if path and type(value) is dict and len(self._by_value) < 1000:
            keys = [key for key in value if segments(key) == path]
            if len(keys) == 1 and values_at(value, path) == [switch := value[keys[0]]]:
                self._sole_key = keys[0]
                if type(switch) is str and len(switch) < 100:
                    self._by_value[switch] = cursor

    @cached_property
    def _guarded_path(self) -> tuple[str, ...] | None:
        """The path that all guards at this place look at, if they agree on one."""
        paths = set()
        for guard in self.guards:
            for rule, done in self._next[guard]:
                for step in self._rules.steps[rule][done:]:
                    if isinstance(step, Guard):
                        paths.add(step.path)
                    elif step != "**":
                        break
        return paths.pop() if len(paths) == 1 else None

    def _past_guards(self, verdicts: tuple[bool, ...]) -> "Cursor[T]":
        threads = set(self._threads)
        for guard, passed in zip(self.guards, verdicts, strict=True):
            threads -= set(self._next[guard])
            threads |= {(rule, done + 1) for rule, done in self._next[guard] if passed}
        # A `**` just before a guard would bring it back, so this cursor is not closed over again.
        threads |= {
            (rule, done + 1)
            for rule, done in threads - self._threads
            if self._rules.steps[rule][done : done + 1] == ("**",)
        }
        return Cursor(self._rules, frozenset(threads), self._above, self._keyed, self.named)

    def _descend(self, path: tuple[str, ...]) -> "Cursor[T]":
        cursor, named = self, True
        for segment in path:
            threads: list[Thread] = []
            for step, waiting in cursor._next.items():
                if step == "**":
                    threads += waiting
                elif isinstance(step, str) and _step_matches(step, segment):
                    threads += [(rule, done + 1) for rule, done in waiting]
            named = named and ("*" if segment == POSITION else segment) in cursor._next
            keyed = cursor.below_key or segment != POSITION
            cursor = self._rules.cursor(threads, cursor._matched, keyed, named)
        return cursor


def _step_matches(step: str, segment: str) -> bool:
    if "*" not in step:
        return step == segment
    return step == "*" or (segment != POSITION and fnmatchcase(segment, step.replace("?", "[?]")))
