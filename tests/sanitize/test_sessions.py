"""What a session reveals anywhere is hidden everywhere in it."""

import json
import re
from pathlib import Path

import pytest

import governance
from tests.support import all_text, event, read_lines, run, write_lines

CUSTOMER = {
    "name": {"first_name": "Mia", "last_name": "Li"},
    "address": {"address1": "975 Sunset Drive", "city": "Austin"},
    "dob": "1990-04-05",
    "user_id": "mia_li_3668",
}


def said(trace, text, session="s-1", **more):
    return event(trace, session_rid=session, content=[{"text": {"content": text}}], **more)


def looked_up(trace, found, session="s-1"):
    result = {"success": {"llm_value": json.dumps(found)}}
    return event(trace, name="tool_call_result", session_rid=session, result=result)


def text_of(record):
    return record["content"]["payload"]["content"][0]["text"]["content"]


def analyst(*records):
    return list(governance.Sanitizer(role="analyst").records(records))


def test_an_earlier_message_in_another_file_gets_the_same_pseudonyms():
    write_lines("logs/a.jsonl", [said("t1", "li, mia_li_3668, on HAT123; born April 5, 1990")])
    write_lines("logs/b.jsonl", [looked_up("t2", CUSTOMER)])
    run("sanitize", "logs", "--role", "analyst", "-o", "out")
    [message], [result] = read_lines("out/a.jsonl"), read_lines("out/b.jsonl")
    found = json.loads(result["content"]["payload"]["result"]["success"]["llm_value"])
    last_name, user = found["name"]["last_name"], found["user_id"]
    assert text_of(message) == f"{last_name}, {user}, on HAT123; born {found['dob']}"
    assert not re.search("Mia|Li|Sunset|Austin|1990-", all_text(result))


def test_a_full_name_is_written_as_its_known_parts():
    message, result = analyst(said("t1", "This is Mia Li."), looked_up("t1", CUSTOMER))
    name = json.loads(result["content"]["payload"]["result"]["success"]["llm_value"])["name"]
    assert text_of(message) == f"This is {name['first_name']} {name['last_name']}."


@pytest.mark.parametrize(
    ("name", "text", "hidden"),
    [
        ("Brown", "ask for brown at the desk", True),
        ("Li", "a list of links", False),
        ("Will", "it will rain", False),
        ("Will", "Will is here", True),
        ("田中", "それは田中です", True),
        ("O'Farrow", "/find?q=O%27Farrow", True),
    ],
)
def test_names_under_name_keys_spread_as_whole_words(name, text, hidden):
    message, _ = analyst(said("t1", text), looked_up("t2", {"last_name": name}))
    assert ("person_" in text_of(message)) is hidden


def test_other_sessions_and_common_words_are_left_alone():
    found = {"last_name": "Brown", "username": "test"}
    _, own, other = analyst(
        looked_up("t1", found), said("t2", "a test run"), said("t3", "a brown bag", "s-2")
    )
    assert (text_of(own), text_of(other)) == ("a test run", "a brown bag")


def test_a_record_takes_its_traces_session_and_subject():
    bare = {"trace_id": "t1", "prompt": "zq-77-key wants the brown one"}
    *_, clean = analyst(
        said("t1", "hello", uid="zq-77-key"), looked_up("t2", {"surname": "Brown"}), bare
    )
    assert re.fullmatch(r"user_\w+ wants the person_\w+ one", clean["prompt"])


def test_a_tools_definition_reveals_nobody():
    schema = {"properties": {"first_name": {"type": "string", "description": "given name"}}}
    clean, message = analyst(looked_up("t1", schema), said("t1", "the given string"))
    assert json.loads(clean["content"]["payload"]["result"]["success"]["llm_value"]) == schema
    assert text_of(message) == "the given string"


def test_what_the_reader_never_gets_still_teaches():
    fields = {"prompt": "scrub", "tool_output": "drop"}
    Path("policy.yaml").write_text(json.dumps({"version": 1, "roles": {"r": {"fields": fields}}}))
    records = [said("t1", "the brown account"), looked_up("t1", {"last_name": "Brown"})]
    message, _ = governance.Sanitizer("policy.yaml", "r").records(records)
    assert "brown" not in text_of(message)


def test_a_call_on_one_record_knows_only_that_record():
    sanitizer = governance.Sanitizer(role="analyst")
    sanitizer.record(looked_up("t1", {"last_name": "Brown"}))
    assert text_of(sanitizer.record(said("t1", "a brown bag"))) == "a brown bag"


def test_names_that_lie_within_each_other_cannot_exhaust_memory():
    names = [{"surname": "x" * length} for length in range(2, 400)]
    with pytest.raises(governance.RecordWithheld, match="repeats its session's values"):
        governance.Sanitizer(role="analyst").record(said("t1", "x" * 5000 + "!", result=names))


@pytest.mark.parametrize("value", ["wren@example.org", "415-555-0173"])
def test_a_recipient_gets_the_pseudonym_that_it_gets_in_prose(value):
    message, result = analyst(said("t1", value, "s-2"), looked_up("t2", {"recipient": value}))
    assert text_of(message) in all_text(result)
