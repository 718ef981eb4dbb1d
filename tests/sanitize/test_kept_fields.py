"""What must not get out through the fields that a role keeps, and what must stay in them."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import governance
from tests.support import all_text, run, write_lines

UUID = "5b8e1f0c-9d2a-47e6-b3c4-d5e6f7081a92"


def sanitized(role, **fields):
    return governance.Sanitizer(role=role).record({"trace_id": "t1", "prompt": "hi", **fields})


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize(
    ("user", "field", "value"),
    [
        (UUID, "id", UUID),
        (4815162, "request_id", 4815162),
        (4815162, "tenant_id", 4815162),
        (42, "span_name", "GET /users/42/orders"),
    ],
)
def test_the_users_id_is_replaced_in_any_kept_field(role, user, field, value):
    clean = sanitized(role, user_id=user, **{field: value})
    assert clean[field] == str(value).replace(str(user), clean["user_id"])


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize(
    ("user", "spelling"),
    [
        ("auth0|64f1c2ab9e77d0", "64f1c2ab9e77d0"),
        ("google-oauth2|103547991597", "103547991597"),
        ("CORP\\qvella", "qvella"),
        ("user_2NNEqL2nrIRd", "2NNEqL2nrIRd"),
        ("qx.vella+shop@example.org", "qx.vella"),
        (UUID, UUID.upper()),
        (UUID.replace("-", ""), UUID),
        (f"urn:user:{UUID}", UUID.replace("-", "")),
    ],
)
def test_other_spellings_of_the_users_id_are_replaced(role, user, spelling):
    clean = sanitized(role, user_id=user, tenant_id=f"ws-{spelling}", prompt=f"see {spelling}")
    assert clean["tenant_id"] == f"ws-{clean['user_id']}"
    assert spelling not in clean["prompt"]


@pytest.mark.parametrize(
    ("user", "value"), [("info@example.org", "INFO"), ("auth0|64f1c2ab9e77d0", "auth0")]
)
def test_the_shared_parts_of_an_id_name_nobody(user, value):
    assert sanitized("external", user_id=user, level=value)["level"] == value


def test_a_short_id_is_not_taken_for_every_number():
    assert sanitized("external", user_id=4, model="gpt-4")["model"] == "gpt-4"


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "lupus lawyer needed"},
        {"status": "my\nlupus\tflared"},
        {"type": "我想咨询lupus的治疗问题"},
        {"error_code": "Invalid prompt: how to hide lupus"},
        {"operation": "search: what is the best treatment for lupus"},
        {"time": "lupus"},
        {"parent_id": "what is the very best cure for lupus"},
        {"output_tokens": [40, 617, 65700]},
        {"usage": {"phone": 65700, "password": {"x": 65700}}},
    ],
    ids=str,
)
def test_content_in_a_harmless_place_is_content(fields):
    assert not re.search("lupus|65700", all_text(sanitized("external", **fields)))


@pytest.mark.parametrize(
    "fields",
    [
        {"error": False},
        {"latency": "1.2s", "cost": "$0.02", "status": "Not Found"},
        {"time": "Sun, 03 Jan 2027 10:00:00 GMT"},
        {"request_id": "trace_e7c11ded0138abcbd074046cc6318390", "run_id": "t2033"},
        {"request_id": "req_mwrbM76xQ2", "message_id": "chatcmpl-AHmxWgRAko9ZJ"},
        {"response": {"model": "gpt-4o", "usage": {"total_tokens": 18}}},
    ],
    ids=str,
)
def test_operational_values_stay(fields):
    assert sanitized("external", **fields).items() >= fields.items()


def test_a_trace_id_made_from_the_session_id_still_joins():
    assert sanitized("external", run_id="abc123-1", session_id="abc123")["run_id"] == "abc123-1"


def test_a_data_frames_spelling_of_an_id_gets_the_same_pseudonym():
    assert (
        len({sanitized("external", user_id=id)["user_id"] for id in (42, "42", 42.0, "42.0")}) == 1
    )


@pytest.mark.parametrize(
    "value",
    [
        [["Accept", "text/plain"], ["Cookie", "apple"]],
        {"Name": "password", "Value": "apple"},
        {"columns": ["seat", "first_name"], "rows": [["4A", "apple"]]},
        {"password": {"type": "string", "current": "apple"}},
        {"session_id": "apple"},
        {"request": {"conversationId": "apple"}},
        {"user": "apple"},
        {"attendees": ["apple", "quince"]},
        {"created_by": "apple"},
        {"X-Auth": "apple"},
        {"X-Forwarded-User": "apple"},
        {"user": {"handle": "apple"}},
        {"users": {"apple": {"seat": "4A"}}},
    ],
    ids=str,
)
def test_a_key_counts_in_any_of_its_usual_shapes(value):
    assert "apple" not in all_text(sanitized("analyst", result=value))


@pytest.mark.parametrize(
    "value",
    [
        {"user": "what time is it", "assistant": "noon"},
        {"sender": "bot", "shipping": "express", "sorted_by": "date", "passengers": 2},
        {"author": "hello_agent"},
        {"user": {"plan": "gold"}, "users": {"total": 2, "paging": {"next": 3}}},
    ],
    ids=str,
)
def test_not_all_that_stands_under_a_word_for_people_is_someone(value):
    assert sanitized("analyst", result=value)["result"] == value


def test_a_session_id_within_content_gets_the_sessions_pseudonym():
    nested = sanitized("analyst", result={"session_id": "s-771"})["result"]
    assert nested["session_id"] == sanitized("analyst", session_id="s-771")["session_id"]


@pytest.mark.parametrize(
    "fields",
    [
        {"headers": {"Authorization": "Bearer tulipfern88", "Accept": "text/plain"}},
        {"cookie": "theme=dark; sid=tulipfern88"},
    ],
    ids=str,
)
def test_the_credential_within_a_header_is_hidden_in_the_text(fields):
    clean = sanitized("analyst", prompt="tulipfern88 as text/plain, dark", **fields)
    assert clean["prompt"] == "[REDACTED] as text/plain, dark"


def test_json_in_a_string_keeps_its_spelling_if_nothing_in_it_changes():
    text = '{"a": 1.10,  "b": "\\u00e9"}'
    assert sanitized("analyst", result=text)["result"] == text
    hiding = json.dumps({"inner": '{"a": "wren@example.org", "a": 1}'})
    assert "wren" not in sanitized("analyst", result=hiding)["result"]


@pytest.mark.parametrize(
    ("name", "private"),
    [
        ("sess-abc-771", "abc-771"),
        ("user_42", "_42."),
        ("How to treat my lupus", "lupus"),
        ("export_priya_patel_2026", "patel"),
        ("sarah-logs/day1", "sarah"),
        ("JOHN_SMITH", "SMITH"),
    ],
)
def test_file_names_lose_ids_names_and_titles(name, private):
    write_lines(
        f"logs/{name}.jsonl", [{"trace_id": "t", "user_id": 42, "session_id": "sess-abc-771"}]
    )
    run("sanitize", "logs", "--role", "external", "-o", "out")
    assert private not in Path("out/manifest.json").read_text() + str(list(Path("out").iterdir()))


@pytest.mark.parametrize(
    "name", ["day1", "part-00000-3fa9c2", "otel-collector", "eu-west-1/billing-agent_v2", UUID]
)
def test_ordinary_file_names_stay(name):
    write_lines(f"logs/{name}.jsonl", [{"trace_id": "t"}])
    run("sanitize", "logs", "--role", "external", "-o", "out")
    assert Path(f"out/{name}.jsonl").exists()


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize("spelling", [UUID.upper(), UUID.replace("-", "")])
def test_a_request_id_that_spells_the_users_id_is_replaced(role, spelling):
    clean = sanitized(role, user_id=UUID, request_id=spelling)
    assert clean["request_id"] == clean["user_id"]


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize("secret", ["tulip-fern-88", UUID])
@pytest.mark.parametrize(
    "holding",
    [
        lambda secret: {"api_key": secret},
        lambda secret: {"headers": {"Authorization": f"Bearer {secret}", "X-Env": "staging"}},
        lambda secret: {"metadata": {"db_password": secret}},
    ],
)
def test_a_secret_is_kept_under_no_other_name(role, secret, holding):
    kept = {"trace_id": "t1", "tenant_id": secret, "request_id": secret, "env": "staging"}
    write_lines("a.jsonl", [kept | holding(secret)] * 20)
    exported = run("sanitize", "a.jsonl", "--role", role).out
    assert secret not in exported and exported.count('"staging"') == 20


@pytest.mark.parametrize(
    "fields", [{"customer_name": "Apple Quince"}, {"metadata": {"customer": {"name": "Quince"}}}]
)
def test_a_name_in_a_dropped_field_is_taken_out_of_tags(fields):
    clean = sanitized("external", tags=["vip:quince"], span_name="refund for quince", **fields)
    assert "quince" not in all_text(clean) and clean["span_name"].startswith("refund for person_")


@pytest.mark.parametrize("role", ["external", "analyst"])
def test_only_the_usual_keys_of_a_users_object_stay(role):
    user = sanitized(role, user={"id": "u-771", "firstName": "Wren", "zq_smith": {"a": 1}})["user"]
    assert user.keys() > {"id", "firstName"} and "smith" not in all_text(user)


@pytest.mark.parametrize("role", ["external", "analyst"])
def test_the_attributes_of_a_user_keep_their_keys(role):
    user = {"id": "u-771", "timezone": "UTC", "shoe_size": 9, "preferences": {"theme": "dark"}}
    clean = sanitized(role, user=user)["user"]
    assert [*clean, *clean["preferences"]] == [*user, "theme"]
    assert "smith" not in all_text(sanitized(role, user={"zq_smith": "editor"}))


@pytest.mark.parametrize(
    "value",
    [
        "4111111111111111",
        4111111111111111,
        "sk-proj-abcdefghij1234567890ABCDEFGHIJ12",
        "GB82WEST12345698765432",
    ],
)
@pytest.mark.parametrize(
    "holding",
    [
        lambda one: {"customer": one},
        lambda one: {"users": [one]},
        lambda one: {"users": {str(one): {"seat": "4A"}}},
    ],
)
def test_what_a_pattern_finds_is_no_username(value, holding):
    alone = sanitized("analyst", prompt=str(value))["prompt"]
    clean = sanitized("analyst", prompt=str(value), result=holding(value))
    assert (clean["prompt"], clean["result"]) == (alone, holding(alone))


def test_a_scan_reports_a_card_under_a_word_for_people_as_a_card():
    write_lines("a.jsonl", [{"trace_id": "t1", "result": {"customer": "4111111111111111"}}])
    assert run("scan", "a.jsonl", "--json").json["findings"] == {"CREDIT_CARD": 1}


@pytest.mark.parametrize(
    ("who", "spreads"),
    [
        ("postgres", False),
        ("Scheduler", False),
        ("deploy-worker", False),
        ("qvella", True),
        ("sunshine", True),
        ("qvella-admin", True),
    ],
)
def test_a_program_is_hidden_in_place_and_a_person_everywhere(who, spreads):
    clean = sanitized("analyst", prompt=f"the {who.lower()} job", result={"created_by": who})
    assert who not in all_text(clean["result"])
    assert (who.lower() not in clean["prompt"]) == spreads


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize(
    ("fields", "service"),
    [
        ({"user_id": "billing-service@corp.example.org"}, "billing-service"),
        ({"user_id": "langchain+test@example.org"}, "langchain"),
        ({"user_id": "auth0|production"}, "production"),
        ({"password": "postgres"}, "postgres"),
    ],
    ids=str,
)
def test_a_service_keeps_the_name_that_an_account_shares(role, fields, service):
    clean = sanitized(role, service=service, **fields)
    assert clean.pop("service") == service and service not in all_text(clean)


@pytest.mark.parametrize(
    ("column", "code"),
    [
        ("dob TEXT DEFAULT '1970-01-01'", 0),
        ("v TEXT default ('1.2.3.4')", 0),
        ("ip TEXT CHECK (ip <> '81.2.69.140')", 2),
        ("v TEXT DEFAULT 'wren@example.org'", 2),
        ("v TEXT DEFAULT 'sk-proj-abcdefghij1234567890ABCDEFGHIJ12'", 2),
    ],
)
def test_a_schema_is_withheld_only_for_what_may_be_someones(column, code):
    with closing(sqlite3.connect("a.db")) as database:
        database.execute(f"CREATE TABLE logs (trace_id TEXT, prompt TEXT, {column})")
        database.executescript("INSERT INTO logs (trace_id, prompt) VALUES ('t1', 'hi')")
    run("sanitize", "a.db", "--role", "external", "-o", "out", expect=code)


def test_a_password_that_names_a_program_leaves_prose_but_not_a_tools_name():
    clean = sanitized("analyst", password="postgres", tool="postgres_query", prompt="try postgres")
    assert (clean["tool"], clean["prompt"]) == ("postgres_query", "try [REDACTED]")
