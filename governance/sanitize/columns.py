"""Rewrites many records at once, a column at a time, for a reader whose view scrubs nothing.

It walks only the frame of a format, where most of the time would go. Each value within the frame
gets the treatment that `Rewriter` has compiled for its place.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import accumulate, chain, compress, pairwise, repeat
from operator import attrgetter, delitem, eq, is_, setitem
from typing import Any

from governance.containers.base import OMIT
from governance.formats.catalog import Choice, RecordType
from governance.formats.facts import is_machine_id
from governance.formats.grouping import as_columns, positions_of
from governance.formats.jsontext import open_strings
from governance.sanitize.places import Place
from governance.sanitize.rewriter import Compiled, Remembered, Rewriter
from governance.sanitize.tally import Met

Column = list[Any]
"""Whatever rewrites one returns the very same list if no entry has to be replaced."""

_FEW = 4
"""Fewer objects than this are quicker one by one, unless they carry other records."""
_EXACT = {str}, {int}
"""Values that can be looked up, since none of them equals one of another type."""
_ZEROS = str.maketrans("123456789", "0" * 9)
_value_of = attrgetter("value")


class Unrecognised(Exception):
    """Some value is no record. Only a reading of one at a time can say where."""


class ColumnRewriter:
    """With `in_place`, it changes the objects that it is given, which saves a fifth of its time."""

    def __init__(self, rewriter: Rewriter, in_place: bool) -> None:
        self._rewriter, self._in_place = rewriter, in_place
        self._carrying = False
        self.records = 0
        self.met: Counter[Met] = Counter()
        """Besides what the rewriter leaves in its trail."""

    def rewrite(self, choice: Choice, values: Column) -> Column:
        if kind := choice.pick_for_all(values):
            return self._records(kind, values)
        return _by_group(map(choice.pick, values), values, self._records)

    def _records(self, kind: RecordType | None, values: Column) -> Column:
        if kind is None:
            raise Unrecognised
        self.records += 0 if kind.envelope else len(values)
        outer, self._carrying = self._carrying, kind.envelope
        try:
            new = self._unwrapped(self._rewriter.places.root(kind), values)
        finally:
            self._carrying = outer
        return new if new is values else [{} if one is OMIT else one for one in new]

    def _entering(self, place: Place, values: Column) -> Column:
        if not (encoding := place.encoding):
            return self._unwrapped(place, values)
        if set(map(type, values)) != {encoding.fits}:
            return _each(self._rewriter.entering(place), values)
        new = self._unwrapped(place, list(map(encoding.unwrap, values)))
        return [one if one is OMIT else encoding.wrap(one) for one in new]

    def _unwrapped(self, place: Place, values: Column) -> Column:
        kinds, compiled = set(map(type, values)), self._rewriter.compiled[place]
        if kinds == {str} and place.structural and (new := self._in_strings(place, values)):
            return new
        if place.guarded:
            return _by_group(_refined(place, values, kinds), values, self._unwrapped)
        if place.holds and kinds == {dict}:
            return self.rewrite(place.holds, values)
        if compiled.is_frame and kinds == {dict}:
            return self._objects(place, values)
        if compiled.is_frame and kinds == {list} and place.item.holds:
            return self._lists_of_records(place.item, values)
        if compiled.conceal and compiled.as_usual:
            self.met[compiled.as_usual] += len(values)
            return list(map(compiled.conceal, values))
        if kinds == {str} and self._are_plain(compiled, values):
            return values
        return self._recalled(compiled, values) if kinds in _EXACT else _each(compiled, values)

    def _in_strings(self, place: Place, texts: Column) -> Column | None:
        """For a part of the frame that a table holds as JSON text."""
        if place.guards_its_text:
            return None
        objects = open_strings(texts)
        if set(map(type, objects)) != {dict}:
            return None
        places = list(place.refine_all(objects))
        if not all(self._rewriter.compiled[one].is_frame for one in set(places)):
            return None
        in_place, self._in_place = self._in_place, False  # `reencode` compares old and new
        new = _by_group(places, objects, self._objects)
        self._in_place = in_place
        return list(map(self._rewriter.reencode, new, objects, texts))

    def _objects(self, place: Place, objects: Column) -> Column:
        if (columns := as_columns(objects)) is None:
            return _by_group(map(tuple, objects), objects, lambda _, own: self._objects(place, own))
        members = [(key, place.members[key]) for key in columns]
        if not (self._carrying or len(objects) >= _FEW) or not all(
            below.named or self._rewriter.entering(below).is_dropped for _, below in members
        ):
            return _each(self._rewriter.compiled[place], objects)
        changed = objects if self._in_place else list(map(dict.copy, objects))
        for key, below in members:
            if note := self._rewriter.note_on(place, key):
                self.met[note] += len(objects)
            if (new := self._entering(below, columns[key])) is not columns[key]:
                _put(changed, key, new)
        return changed

    def _lists_of_records(self, place: Place, lists: Column) -> Column:
        new = self._entering(place, list(chain.from_iterable(lists)))
        ends = pairwise(accumulate(map(len, lists), initial=0))
        return [[one for one in new[start:end] if one is not OMIT] for start, end in ends]

    def _are_plain(self, compiled: Compiled, texts: Column) -> bool:
        """Whether they are kept, and are all just what their class says."""
        if not (compiled.as_usual and compiled.plainly):
            return False
        ids = frozenset(texts if compiled.plainly is is_machine_id else ())
        if not all(map(compiled.plainly, ids or _shapes(texts))):
            return False
        self.met.update({compiled.as_usual: len(texts), ids: 1})
        return True

    def _recalled(self, compiled: Compiled, values: Column) -> Column:
        if compiled.remembered is None:
            return _each(compiled, values)
        recalled: Column = list(map(compiled.remembered.get, values))
        if None in recalled:
            return self._partly_new(compiled, compiled.remembered, values)
        self.met.update(recalled)
        new = list(map(_value_of, recalled))
        return values if new == values else new

    def _partly_new(self, compiled: Compiled, remembered: Remembered, values: Column) -> Column:
        new, recall, met = {}, remembered.get, self.met
        for value, times in Counter(values).items():
            if not (treated := recall(value)):
                new[value], treated, times = compiled.treat(value, None), recall(value), times - 1
            if treated:
                new[value], met[treated] = treated.value, met.get(treated, 0) + times
            else:  # for the counts
                _each(compiled, [value] * times)
        unchanged = all(map(eq, new, new.values()))
        return values if unchanged else list(map(new.__getitem__, values))


def _shapes(times: Column) -> Iterable[str]:
    """Of times that differ only in their digits, the extremes speak for all."""
    shape = f"{times[0]}\n".translate(_ZEROS)
    alike = "\n".join([*times, ""]).translate(_ZEROS) == shape * len(times)
    return (times[0], min(times), max(times)) if alike else times


def _refined(place: Place, values: Column, kinds: set[type]) -> Iterable[Place]:
    if kinds == {dict}:
        return place.refine_all(values)
    return map(cache(place.refine) if kinds in _EXACT else place.refine, values)


def _put(objects: Column, key: str, values: Column) -> None:
    omitted = type(OMIT) in (kinds := set(map(type, values)))
    if not omitted or len(kinds) > 1:
        deque(map(setitem, objects, repeat(key), values), maxlen=0)
    if omitted:
        lacking = compress(objects, map(is_, values, repeat(OMIT)))
        deque(map(delitem, lacking, repeat(key)), maxlen=0)


def _each(compiled: Compiled, values: Column) -> Column:
    return list(map(compiled.treat, values, repeat(None)))


def _by_group(
    labels: Iterable[Hashable], values: Column, rewrite: Callable[[Any, Column], Column]
) -> Column:
    """Rewrite the values that share a label together, and keep the order."""
    groups = positions_of(labels)
    if len(groups) == 1:
        return rewrite(next(iter(groups)), values)
    new = values
    for label, positions in groups.items():
        own = [values[at] for at in positions]
        if (rewritten := rewrite(label, own)) is not own:
            new = values.copy() if new is values else new
            deque(map(setitem, repeat(new), positions, rewritten), maxlen=0)
    return new
