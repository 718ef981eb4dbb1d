"""Tells a user's words from a model's, and both from content that could be anyone's.

A subject export gives a person whatever a `prompt` holds, and the names in a `response`. So what
cannot be told is drafted as `context`, which discloses nothing.
"""

from governance.formats.classes import ProfileClass
from governance.scan import vocabulary as names
from governance.scan.guessing import content_above
from governance.scan.kinds import Kind
from governance.scan.rows import HIDDEN, Path, columns

_ROLES: dict[str, ProfileClass] = {
    "[role=user|human]": "prompt",
    "[role=assistant|ai|bot|model]": "response",
}


def by_speaker(kind: Kind) -> tuple[dict[Path, ProfileClass], list[Path]]:
    """The classes of this kind's fields, and the content whose speaker is in doubt."""
    fields = dict(kind.guess.fields)
    doubted: dict[Path, ProfileClass] = {}
    told: dict[Path, ProfileClass] = {}
    untold: list[Path] = []
    leaves = columns(kind.rows)
    for leaf in leaves:
        if fields.get(leaf, "prompt") not in names.SPEAKERS:
            continue
        path: Path = ()
        while (content := content_above(leaf[len(path) :])) and HIDDEN not in content[0]:
            path += content[0]
            field_class = _class_of(path[-1], content[1], leaf[len(path) :])
            if field_class:
                told[path] = field_class
                break
            doubted[path] = "context"
            if path == leaf and (*path[:-1], "role") in leaves:
                told |= {_guarded(path, guard): of for guard, of in _ROLES.items()}
                break
        else:
            if path and (*leaf[:-1], "role") not in leaves:
                untold.append(path)
    return fields | told | doubted, list(dict.fromkeys(untold))


def _guarded(path: Path, guard: str) -> Path:
    """With a guard on the object that holds the field."""
    return ".".join(path[:-1]) + guard, path[-1]


def _class_of(key: str, guessed: ProfileClass, below: Path) -> ProfileClass | None:
    if guessed not in names.SPEAKERS:
        return guessed
    for speaker, pattern in names.SPEAKERS.items():
        if pattern.fullmatch(names.snake_case(key)):
            # An `input` with parts may hold the history and the documents too.
            return None if speaker == "prompt" and below else speaker
    return None
