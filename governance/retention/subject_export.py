"""A person's conversations, as JSON and as a page that they can read."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from governance.errors import GovernanceError
from governance.formats.catalog import MANIFEST_FORMAT
from governance.formats.facts import exact_id
from governance.formats.records import Record
from governance.formats.times import iso_time
from governance.locations import STANDARD, PathLike
from governance.retention.disclosure import Discloser, Stored, stored_records
from governance.retention.plan import Inventory
from governance.retention.stores import open_stores
from governance.retention.subjects import Person, find_person
from governance.retention.sweeper import Sweeper
from governance.sanitize.destination import Destination
from governance.sanitize.places import Places, leaves
from governance.workspace import Workspace

_SPEAKERS = {
    "prompt": "You",
    "response": "Assistant",
    "tool_input": "Sent to a tool",
    "tool_output": "Returned by a tool",
    "feedback_text": "Feedback",
}


def export_subject(
    user: str,
    out: PathLike | None = None,
    config: Workspace | PathLike | None = None,
    *,
    tenant: str | None = None,
    all_tenants: bool = False,
    workers: int | None = None,
) -> dict[str, Any]:
    """The person's data. With `out`, also write it to that folder as JSON and as a page.

    `problems` in the result says where records could not be read, and is not written to `out`.
    """
    workspace = Workspace.configured(config)
    sources = workspace.required_config.spec.stores
    folder = out and Destination(f"{os.fspath(out)}/", [STANDARD], overwrite=False)
    with open_stores(workspace, workers) as stores:
        originals = {name: store for name, store in stores.items() if not sources[name].sanitized}
        sweeper = Sweeper(workspace, originals, time.time())
        sweeper.read(recover=False)
        inventory = sweeper.inventory
        person = find_person(workspace, inventory, user, tenant, all_tenants)
        found = list(
            _theirs(
                stored_records(originals, _keys(inventory, person), workspace.catalog),
                inventory,
                person,
            )
        )
    attached = _attached(workspace, inventory, person, user)
    if not found and not attached:
        raise GovernanceError("no store holds a trace or feedback of this user; ids match exactly")
    discloser = Discloser(
        user, _others(inventory, person), [one.record for one in found], workspace.keys()
    )
    data = {
        "user": user,
        "created": iso_time(time.time()),
        "conversations": _conversations(found, inventory, person, discloser),
        "attached_feedback": attached,
    }
    files = {
        "conversations.json": json.dumps(data, indent=2, ensure_ascii=False),
        "conversations.html": _page(data),
    }
    _deliver(
        workspace,
        user,
        {name: text.encode(errors="replace") for name, text in files.items()},
        folder or None,
    )
    return data | {"problems": sweeper.report.problems}


def _keys(inventory: Inventory, person: Person) -> set[str]:
    about_theirs = (key for key, ids in inventory.index.owners.items() if person.keys >= set(ids))
    return {*person.keys, *person.shared, *person.remarked_on, *about_theirs}


def _theirs(records: Iterator[Stored], inventory: Inventory, person: Person) -> Iterator[Stored]:
    """Of someone else's trace, only the records that this person wrote."""
    for stored in records:
        facts = stored.record.facts
        names_them = not set(person.ids).isdisjoint(
            facts.authors if facts.remark else facts.subjects
        )
        value = stored.record.value  # a table's own columns are in no profile
        names_them |= isinstance(value, dict) and person.ids[0] in map(exact_id, value.values())
        if names_them or (
            inventory.get(stored.key) and inventory.owner(stored.key)[0] in person.keys
        ):
            yield stored


def _others(inventory: Inventory, person: Person) -> set[str]:
    """Every id in the stores that is not known to be theirs."""
    ids = {
        id
        for key, trace in inventory.entries()
        for id in (*trace.authors, *(() if key in person.keys else trace.subjects))
    }
    return ids - set(person.ids)


def _attached(
    workspace: Workspace, inventory: Inventory, person: Person, user: str
) -> list[dict[str, Any]]:
    """Their own words, and only the rating of anyone else's."""
    author = workspace.state.keys.fingerprint("user", user)
    return [
        {"trace": one.trace, "kind": one.kind, "time": iso_time(one.time), "rating": one.rating}
        | ({"category": one.category, "message": one.message} if one.author == author else {})
        for one in workspace.state.signals.list()
        if one.author == author or not person.keys.isdisjoint(inventory.traces_named(one.trace))
    ]


def _conversations(
    found: list[Stored], inventory: Inventory, person: Person, discloser: Discloser
) -> list[dict[str, Any]]:
    conversations: dict[str | None, dict[str, Any]] = {}
    places, theirs = Places(), person.keys | person.shared
    for stored in sorted(
        found, key=lambda one: one.record.facts.time or inventory.owner(one.key)[1].newest
    ):
        id, trace = inventory.owner(stored.key)
        session = (trace.sessions or (id.split("\0")[0],))[0] if id in theirs else None
        conversation = conversations.setdefault(
            session, {"session": session, "turns": [], "records": []}
        )
        value = discloser.disclose(stored.record)
        conversation["records"].append({"store": stored.store, "record": value})
        for turn in _turns(places, stored.record, value):
            # Formats repeat a message in several fields, and the history in each request.
            said = {key: turn[key] for key in ("speaker", "text")}
            if all(said.items() - earlier.items() for earlier in conversation["turns"][-50:]):
                conversation["turns"].append(turn)
    return list(conversations.values())


def _turns(places: Places, record: Record, value: Any) -> Iterator[dict[str, Any]]:
    assert record.type
    texts: dict[str, list[str]] = {}
    for leaf in leaves(places.root(record.type), value):
        stated = leaf.place.stated
        if stated in _SPEAKERS or (stated == "unclassified" and " " in str(leaf.value)):
            plain = stated in ("prompt", "response", "feedback_text")
            if not (plain and leaf.hint.key in ("role", "type")):
                text = str(leaf.value) if plain else f"{leaf.hint.key}: {leaf.value}"
                texts.setdefault(_SPEAKERS.get(stated, "Also recorded"), []).append(text)
    when = iso_time(record.facts.time) if record.facts.time else None
    for speaker, lines in texts.items():
        yield {"time": when, "speaker": speaker, "text": "\n".join(dict.fromkeys(lines))}


def _page(data: dict[str, Any]) -> str:
    from jinja2 import Template

    template = Path(__file__).with_name("conversations.html").read_text("utf-8")
    return str(Template(template, autoescape=True).render(data))


def _deliver(
    workspace: Workspace, user: str, files: dict[str, bytes], folder: Destination | None
) -> None:
    listed = [
        {"name": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in files.items()
    ]
    manifest = json.dumps(
        {"format": MANIFEST_FORMAT, "version": 1, "role": "subject", "files": listed}, indent=2
    ).encode()
    # Its path may well be named after the person, so the register does not keep it.
    workspace.state.exports.add(
        role="subject",
        recipient="the person themselves",
        purpose="subject export",
        output="a folder" if folder else STANDARD,
        delete_by=None,
        manifest_hash=hashlib.sha256(manifest).hexdigest(),
        policy_hash=None,
        key_id=None,
        subjects=[user],
    )
    if folder:
        with folder.staging():
            for number, content in enumerate(files.values()):
                with folder.open(number) as stream:
                    stream.write(content)
            folder.publish(dict(enumerate(files)), manifest, private=True)
