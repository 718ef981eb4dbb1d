"""File names and keys as a report or an export may show them."""

import re
from collections.abc import Callable, Iterable

from governance.formats.classes import class_of
from governance.sanitize.actions import Keys
from governance.sanitize.built_in_roles import built_in_scrubber
from governance.sanitize.known import Evidence, Known, Revealed, values_within
from governance.sanitize.scrubber import Scrubber
from governance.sanitize.tally import Tally

EXTENSIONS = re.compile(
    r"(\.(jsonl?|ndjson|log|txt|csv|tsv|parquet|gz|zst|db|sqlite3?|\d{1,3}))*$", re.I
)
_MOST_WORDS = 4


class Namer:
    """`texts` are all the names that will be asked for, and `met` has the ids in the logs."""

    def __init__(self, scrubber: Scrubber, texts: Iterable[str], met: Tally) -> None:
        ids: Revealed = dict.fromkeys(met.sessions, (Evidence.ID, "session"))
        ids |= dict.fromkeys(met.users, (Evidence.ID, "user"))
        self._scrubber = scrubber
        scrubber.known = Known(values_within(ids, "\0".join(texts)))

    def key(self, key: str) -> str:
        return self._clean(key, self._scrubber.key)

    def path(self, path: str) -> str:
        return "/".join(map(self._part, path.split("/")))

    def _part(self, name: str) -> str:
        # Split off first, since `.jsonl` would pass for the end of an e-mail address.
        cut = EXTENSIONS.search(name).start()  # type: ignore[union-attr]
        if re.search(r"\d\.\d{1,3}\.\d{1,3}\.\d", name):  # an IP address has no such extensions
            cut = max(cut, len(name.rstrip("abcdefghijklmnopqrstuvwxyz.")))
        return self._clean(name[:cut], self._scrubber.file_name) + name[cut:]

    def _clean(self, name: str, scrub: Callable[[str], str]) -> str:
        """A sentence, such as the title of a chat, is content and gets a pseudonym."""
        if class_of("label", name) != "operational" or len(name.split()) > _MOST_WORDS:
            return self._scrubber.keys.pseudonym(name, "name")
        return scrub(name)


def name_cleaner(keys: Keys) -> Callable[[str], str]:
    """Makes a path or an id fit for a message, where no reader's role says what may be shown."""
    return Namer(built_in_scrubber({}, keys), (), Tally()).path


def distinct(name: str, taken: set[str]) -> str:
    """The name, or a numbered one if it is taken, in any letter case."""
    cut = EXTENSIONS.search(name).start()  # type: ignore[union-attr]
    candidate, number = name, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name[:cut]}-{number}{name[cut:]}"
    taken.add(candidate.casefold())
    return candidate
