"""A person's records as conversations, and those as a page that they can read."""

from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from governance.formats.records import Record
from governance.formats.times import iso_time
from governance.retention.disclosure import Discloser
from governance.retention.plan import Inventory
from governance.retention.stored import Stored
from governance.sanitize.places import Places, leaves

_SPEAKERS = {
    "prompt": "You",
    "response": "Assistant",
    "tool_input": "Sent to a tool",
    "tool_output": "Returned by a tool",
    "feedback_text": "Feedback",
}
_TURNS_COMPARED = 50


def conversations(
    found: list[Stored], inventory: Inventory, theirs: Set[str], discloser: Discloser
) -> list[dict[str, Any]]:
    """One for each session. What they said on other people's traces has the session None."""

    def when(stored: Stored) -> float:
        return stored.record.facts.time or inventory.owner(stored.key)[1].newest

    by_session: dict[str | None, dict[str, Any]] = {}
    places = Places()
    for stored in sorted(found, key=when):
        id, trace = inventory.owner(stored.key)
        session = (trace.sessions or (id.split("\0")[0],))[0] if id in theirs else None
        conversation = by_session.setdefault(
            session, {"session": session, "turns": [], "records": []}
        )
        value = discloser.disclose(stored.record, stored.facts)
        conversation["records"].append({"store": stored.store, "record": value})
        turns = conversation["turns"]
        for turn in _turns(places, stored.record, value):
            # Formats repeat a message in several fields, and the history in each request.
            said = {(one["speaker"], one["text"]) for one in turns[-_TURNS_COMPARED:]}
            if (turn["speaker"], turn["text"]) not in said:
                turns.append(turn)
    return list(by_session.values())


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


def page(data: dict[str, Any]) -> str:
    from jinja2 import Template

    template = Path(__file__).with_name("conversations.html").read_text("utf-8")
    return str(Template(template, autoescape=True).render(data))
