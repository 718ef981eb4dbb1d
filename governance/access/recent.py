"""What the latest traces and sessions have revealed, for records that come one at a time."""

from collections import OrderedDict

from governance.formats.facts import session_key
from governance.sanitize.engine import Lesson
from governance.sanitize.known import Revealed, reveal
from governance.sanitize.learning import scope_of

_MOST_SCOPES = 10_000
_MOST_VALUES = 100


class Recent:
    def __init__(self) -> None:
        self._revealed: OrderedDict[str, Revealed] = OrderedDict()
        """By trace and by session. A trace shares the dictionary of its session, once known."""

    def exchange(self, lesson: Lesson) -> dict[str, Revealed]:
        """Remembers the lesson, and returns what was known of its scopes before."""
        for facts in lesson.facts:
            if facts.session and (scope := scope_of(facts)):
                own, shared = self._of(scope), self._of(session_key(facts.session))
                if own is not shared:
                    _add(shared, own)
                    self._revealed[scope] = shared
        known = {scope: dict(self._of(scope)) for scope in lesson.scopes}
        for scope, values in lesson.revealed.items():
            _add(self._of(scope), values)
        while len(self._revealed) > _MOST_SCOPES:
            self._revealed.popitem(last=False)
        return known

    def _of(self, scope: str) -> Revealed:
        revealed = self._revealed.setdefault(scope, {})
        self._revealed.move_to_end(scope)
        return revealed


def _add(known: Revealed, values: Revealed) -> None:
    """The first values stay, since people say early who they are."""
    for value, (evidence, type) in values.items():
        if len(known) < _MOST_VALUES or value in known:
            reveal(known, value, evidence, type)
