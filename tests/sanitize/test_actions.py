"""Each action, and what is done to values that are kept."""

import json
import re
from pathlib import Path

import pytest

import governance
from tests.support import all_text, event, feedback

TRACE = "e2f85547dac7128c7fa739b0f1a9c47d"
CARD = "4111 1111 1111 1111"


def sanitizer(fields, paths=None, **more):
    role = {"fields": fields, "paths": paths or {}, **more.pop("role", {})}
    Path("policy.yaml").write_text(json.dumps({"version": 1, "roles": {"r": role}, **more}))
    return governance.Sanitizer("policy.yaml", "r")


def external(record, **options):
    return governance.Sanitizer(role="external", **options).record(record)


def test_external_keeps_the_frame_and_none_of_the_words():
    result = {"failure": {"error_message": "no account for Wren Adisa"}}
    raw = event(TRACE, name="tool_call_result", tool_name="find", result=result, odd="Wren")
    clean = external(raw)
    assert re.fullmatch("user_[0-9a-f]{20}", clean.pop("uid"))
    assert clean == {
        "time": raw["time"],
        "traceId": TRACE,
        "owning_rid": raw["owning_rid"],
        "content": {
            "event_name": "tool_call_result",
            "payload": {"tool_name": "find", "result": {"failure": {"redacted": True}}},
        },
    }


def test_a_person_has_one_pseudonym_across_fields_formats_and_runs():
    first = external(event(TRACE, uid="4217", caller_identifier="4217"))
    second = external({"trace_id": "t", "user_id": 4217, "prompt": "hi"})
    assert first["uid"] == first["content"]["payload"]["caller_identifier"] == second["user_id"]
    assert external(event(TRACE, uid="4218"))["uid"] != first["uid"]


def test_each_recipient_has_pseudonyms_of_their_own():
    uids = [external(event(TRACE), recipient=name)["uid"] for name in (None, "a", "b", "a")]
    assert len(set(uids)) == 3
    assert uids[1] == uids[3]


def test_pseudonyms_are_frozen(monkeypatch):
    """Users keep exports, so these values must come out the same in every release."""
    import shutil

    from tests.support import ROOT

    shutil.copytree(ROOT / "tests/vectors/state-1", "state")
    monkeypatch.setenv("GOVERNANCE_HOME", "state")
    frozen = json.loads((ROOT / "tests/vectors/pseudonyms-1.json").read_text("utf-8"))
    assert governance.Sanitizer(role="analyst").record(frozen["record"]) == frozen["sanitized"]


@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_id_gets_no_pseudonym(empty):
    assert external(event(TRACE, uid=empty))["uid"] == empty


@pytest.mark.parametrize(
    ("time", "unit", "rounded"),
    [
        ("2026-03-09T22:17:30.050Z", "hour", "2026-03-09T22:00:00.000Z"),
        ("2026-03-09 22:17:30+09:00", "day", "2026-03-09 00:00:00+09:00"),
        ("2026-03-09", "month", "2026-03-01"),
        (1773094650950, "minute", 1773094620000),
        ("1773094650050000000", "year", "1767225600000000000"),
        ("03/04/2026", "day", "[REDACTED]"),
    ],
)
def test_coarsen_keeps_the_spelling(time, unit, rounded):
    rounding = sanitizer({"time": "coarsen"}, role={"coarsen_to": unit})
    assert rounding.record({"trace_id": "t", "timestamp": time}) == {"timestamp": rounded}


@pytest.mark.parametrize(("value", "masked"), [(CARD, "**** **** **** 1111"), ("u-81f3", "*-****")])
def test_mask(value, masked):
    assert sanitizer({"user": "mask"}).record({"trace_id": "t", "uid": value}) == {"uid": masked}


def test_a_path_lets_one_field_out_of_redacted_content():
    role = sanitizer({"content": "redact"}, {"**.tier": "keep"})
    raw = {"trace_id": "t", "variables": {"tier": "gold", "Wren Adisa": 1}, "prompt": {"a": "b"}}
    assert role.record(raw) == {"variables": {"tier": "gold"}, "prompt": {"redacted": True}}


def test_admin_changes_nothing():
    raw = event(TRACE, content=f'{{"card":  "{CARD}"}}', odd={"password": "x", "n": 2**100})
    assert governance.Sanitizer(role="admin").record(raw) == raw


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize(
    "planted", ["wren@example.org", CARD, "+1 202 555 0143", "u-1001-x", "wren%40example.org"]
)
def test_kept_values_are_cleaned(role, planted):
    clean = governance.Sanitizer(role=role)
    clean.record(event(TRACE, uid="someone-else", tool_name=f"get/{planted}"))  # fills the caches
    name = clean.record(event(TRACE, tool_name=f"get/{planted}"))["content"]["payload"]["tool_name"]
    assert name.startswith("get/")
    assert planted not in name


def test_a_span_id_that_passes_for_a_card_stays():
    raw = {"trace_id": TRACE, "span_id": "4459286509935097", "timestamp": 1792146305819}
    assert external(raw) == raw


def test_freely_worded_values_lose_names_too():
    raw = {"trace_id": "chat with Marisol Quenneville", "tags": ["vip", "Marisol Quenneville"]}
    assert "Marisol" not in all_text(external(raw))
    assert external(raw)["tags"][0] == "vip"


@pytest.mark.parametrize(
    ("rating", "result"), [(0, 0), ("Bad", "Bad"), ("the agent was rude to me", "[REDACTED]")]
)
def test_a_rating_that_is_a_sentence_is_feedback_text(rating, result):
    assert external(feedback(TRACE, rating))["rating"] == result


def test_an_object_in_a_harmless_place_is_not_harmless():
    assert external({"trace_id": "t", "model": {"prompt": "a secret plan"}})["model"] == {}


def test_json_in_strings_is_written_back_at_its_depth():
    inner = json.dumps({"mail": "wren@example.org", "seat": 2**70})
    raw = {"trace_id": "t", "prompt": json.dumps(json.dumps({"args": inner}))}
    prompt = governance.Sanitizer(role="analyst").record(raw)["prompt"]
    opened = json.loads(json.loads(json.loads(prompt))["args"])
    assert re.fullmatch("email_[0-9a-f]{20}", opened["mail"])
    assert opened["seat"] == 2**70


def test_a_repeated_key_hides_nothing():
    raw = {"trace_id": "t", "prompt": '{"a":"wren@example.org","a":"fine"}'}
    assert governance.Sanitizer(role="analyst").record(raw)["prompt"] == '{"a":"fine"}'


def test_inline_files_are_dropped_from_scrubbed_content():
    image = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg=="
    raw = {"trace_id": "t", "prompt": [{"url": image}, f"see ![]({image}) here"]}
    clean = governance.Sanitizer(role="analyst").record(raw)
    assert clean["prompt"] == [{}, "see ![]([REDACTED]) here"]


def test_python_objects_cannot_carry_text_past_the_policy():
    class Customer:
        def __str__(self):
            return "wren@example.org"

    raw = {"trace_id": "t", "model": Customer(), "prompt": ("wren@example.org", Customer())}
    assert "wren" not in all_text(governance.Sanitizer(role="analyst").record(raw))


def test_a_failing_detector_withholds_the_field():
    slow = {"patterns": [{"type": "SLOW", "regex": r"(a|aa)+(?=\d)\1b"}]}
    scrubbing = sanitizer({"content": "scrub"}, detect=slow)
    raw = {"trace_id": "t", "prompt": "a" * 200 + "1", "response": "fine"}
    assert scrubbing.record(raw) == {"prompt": "[REDACTED]", "response": "fine"}


def test_a_record_of_no_known_format_is_withheld():
    clean = governance.Sanitizer(role="analyst")
    with pytest.raises(governance.RecordWithheld):
        clean.record({"colour": "blue"})
    assert len(list(clean.records([{"colour": "blue"}, event(TRACE)]))) == clean.withheld == 1
