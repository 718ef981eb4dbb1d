"""Gives a person their data, as JSON and as a page that they can read."""

import hashlib
import json
import os
import time
from typing import Any

from governance.errors import GovernanceError
from governance.formats.catalog import MANIFEST_FORMAT
from governance.formats.times import iso_time
from governance.locations import STANDARD, PathLike
from governance.retention.attached import keys_judged
from governance.retention.conversations import conversations, page
from governance.retention.disclosure import Discloser, is_review
from governance.retention.leftovers import NOT_SEARCHED, leftovers
from governance.retention.plan import Inventory
from governance.retention.stored import Stored, stored_records
from governance.retention.stores import open_stores
from governance.retention.subjects import Person, Search, find_person
from governance.retention.sweeper import Sweeper
from governance.sanitize.destination import Destination
from governance.state import State
from governance.workspace import Workspace


def export_subject(
    user: str,
    out: PathLike | None = None,
    config: Workspace | PathLike | None = None,
    *,
    tenant: str | None = None,
    all_tenants: bool = False,
    include_unsure: bool = False,
    workers: int | None = None,
) -> dict[str, Any]:
    """The person's data. With `out`, also write it to that folder as JSON and as a page.

    `problems` and `notes` in the result say what was left out, and are not written to `out`.
    """
    search = Search(user, tenant, all_tenants, include_unsure=include_unsure)
    workspace = Workspace.configured(config)
    sources = workspace.required_config.spec.stores
    if out and (within := workspace.stores_of([os.fspath(out)])):
        raise GovernanceError(
            f"-o overlaps the store {within[0]}, which must hold only logs; choose another place"
        )
    made_for = _made_for(workspace.state, user)
    folder = Destination(f"{os.fspath(out)}/", [STANDARD], None, made_for) if out else None
    with open_stores(workspace, workers) as stores:
        originals = {name: store for name, store in stores.items() if not sources[name].sanitized}
        sweeper = Sweeper(workspace, originals, time.time(), for_person=True)
        sweeper.read(recover=False)
        inventory = sweeper.inventory
        person = find_person(workspace, sweeper, search)
        keys = _keys(inventory, person)
        unread = [doubt for store in originals.values() for doubt in store.doubts(keys)]
        stored = stored_records(originals, keys, workspace.catalog, person.ids)
        found = [one for one in stored if _is_theirs(one, inventory, person)]
        doubts, notes = person.doubts("left out"), []
        if person.in_other_tenants:
            notes.append(NOT_SEARCHED)
        else:
            doubts += leftovers(workspace, originals, user, keys | person.unsure.keys())
    attached = _attached(workspace.state, inventory, person, search)
    if not found and not attached:
        nothing = "no store holds a trace or feedback of this user; ids match exactly"
        raise GovernanceError("\n".join(doubts if person.unsure else [nothing, *doubts]))
    records, others = [one.record for one in found], _others(inventory, person)
    discloser = Discloser(person.ids, others, records, workspace.keys(), include_unsure)
    theirs = person.keys | person.partly_theirs
    data = {
        "user": user,
        "created": iso_time(time.time()),
        "conversations": conversations(found, inventory, theirs, discloser),
        "attached_feedback": attached,
    }
    _deliver(workspace.state, data, folder)
    notes += [] if include_unsure else _unsigned(found)
    return data | {"problems": unread + doubts, "notes": notes}


def _keys(inventory: Inventory, person: Person) -> set[str]:
    about_theirs = (key for key, ids in inventory.index.owners.items() if person.keys >= set(ids))
    return {*person.keys, *person.partly_theirs, *person.remarked_on, *about_theirs}


def _is_theirs(stored: Stored, inventory: Inventory, person: Person) -> bool:
    """Of someone else's trace, only the records that this person wrote."""
    named = stored.facts.authors if stored.facts.remark else stored.facts.subjects
    return not person.ids.isdisjoint(named) or inventory.owner(stored.key)[0] in person.keys


def _others(inventory: Inventory, person: Person) -> set[str]:
    """Every id in the stores that is not known to be theirs."""
    ids = {
        id
        for key, trace in inventory.entries()
        for id in (*trace.authors, *(() if key in person.keys else trace.subjects))
    }
    return ids - person.ids


def _attached(
    state: State, inventory: Inventory, person: Person, search: Search
) -> list[dict[str, Any]]:
    """Their own words, and only the rating of anyone else's."""
    author, keys = state.keys.fingerprint("user", search.user), _keys(inventory, person)
    listed = []
    for one in state.signals.list():
        judged = [key for key in keys_judged(inventory, one.trace) if key in keys]
        on_theirs = any(inventory.owner(key)[0] in person.keys for key in judged)
        if on_theirs or (judged and one.author == author):
            entry = {"trace": one.trace, "kind": one.kind, "time": iso_time(one.time)}
            words = {"category": one.category, "message": one.message}
            is_theirs = one.author == author if one.author else search.include_unsure
            listed.append(entry | {"rating": one.rating} | (words if is_theirs else {}))
    return listed


def _unsigned(found: list[Stored]) -> list[str]:
    number = sum(is_review(one.facts) and not one.facts.authors for one in found)
    note = (
        f"feedback that names no author is given without its words ({number:,}); "
        "add --include-unsure if only your users write feedback"
    )
    return [note] if number else []


def _made_for(state: State, user: str) -> dict[str, str]:
    """The folder may be shared with one person already, so it never takes another's data."""
    return {"role": "subject", "recipient": state.keys.fingerprint("subject export", user)}


def _deliver(state: State, data: dict[str, Any], folder: Destination | None) -> None:
    texts = {
        "conversations.json": json.dumps(data, indent=2, ensure_ascii=False),
        "conversations.html": page(data),
    }
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    listed = [
        {"name": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in files.items()
    ]
    about = {"format": MANIFEST_FORMAT, "version": 1, **_made_for(state, data["user"])}
    manifest = json.dumps({**about, "files": listed}, indent=2).encode()
    # Its path may well be named after the person, so the register does not keep it.
    state.exports.add(
        role="subject",
        recipient="the person themselves",
        purpose="subject export",
        output="a folder" if folder else STANDARD,
        delete_by=None,
        manifest_hash=hashlib.sha256(manifest).hexdigest(),
        policy_hash=None,
        key_id=None,
        subjects=[data["user"]],
    )
    if folder:
        with folder.staging():
            for number, content in enumerate(files.values()):
                with folder.open(number) as stream:
                    stream.write(content)
            folder.publish(dict(enumerate(files)), manifest, private=True)
