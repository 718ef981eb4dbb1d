"""Finds what a record has revealed within the values that were kept before it was known."""

from collections.abc import Collection
from functools import lru_cache

from governance.sanitize.known import Evidence, Known, Revealed, values_within
from governance.sanitize.spellings import parts_of_id
from governance.sanitize.tally import Met, Note, Treated

_USER, _SESSION = (Evidence.ID, "user"), (Evidence.ID, "session")
_MANY = 100


def revealed_in_kept(trail: Collection[Met]) -> Revealed:
    """A quick sieve. Rewriting the record again, with these known, settles it."""
    revealed: Revealed = {}
    kept, machine_ids, large = [], set(), set()
    for met in trail:
        if isinstance(met, str):
            machine_ids.add(met)
        elif isinstance(met, frozenset):
            machine_ids |= met
        elif isinstance(met, Known):
            if len(met.never_kept.revealed) > _MANY:
                large.add(met.never_kept)
            else:
                revealed |= met.never_kept.revealed
        elif met.kept:
            kept.append(met.kept)
        elif isinstance(met, Treated) and met.id:
            if met.decision.field_class == "user":
                revealed[met.id] = _USER
            else:
                revealed.setdefault(met.id, _SESSION)
        elif isinstance(met, Note) and met.revealed:
            for value, why in met.revealed.items():
                revealed.setdefault(value, why)
    text = "\0".join(kept)
    found = values_within(revealed, text) if text else {}
    for value, why in revealed.items():
        if why != _SESSION and not machine_ids.isdisjoint(_as_machine_ids(value)):
            found[value] = why
    for known in large:  # whose own matcher spares a look at each of its values
        for mention in known.find("\0".join([text, *machine_ids])):
            found[mention.value] = known.revealed[mention.value]
    return found


@lru_cache(maxsize=4096)
def _as_machine_ids(value: str) -> list[str]:
    forms = [value.lower(), *parts_of_id(value)]
    return [value, *forms, *map(str.upper, forms)]
