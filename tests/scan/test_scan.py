import gzip
import json
from base64 import b64encode
from pathlib import Path

import pytest

from governance.scan.run import scan_files
from tests.support import SAMPLES, event, planted_values, run, write_lines

EMAIL = "maria.keller@example.org"
VENDORS = sorted({file.parent for file in SAMPLES.glob("*/*.json*")})


def fields(*records, **options):
    report = scan_files(write_lines("logs.jsonl", records), **options)
    return {field.path: (field.field_class, field.count, field.findings) for field in report.fields}


def test_each_field_has_its_class_count_and_findings():
    found = fields(event("t1", content=f"write to {EMAIL}"), event("t2", content="thanks"))
    assert found["uid"] == ("user", 2, {"USER_ID": 2})
    assert found["time"] == ("time", 2, {})
    assert found["content.payload.content"] == ("prompt", 2, {"EMAIL_ADDRESS": 1})


def test_an_unknown_format_is_scanned_at_any_depth_of_encoding():
    inner = json.dumps({"last_name": "lanterns", "cards": [4111111111111111, 7]})
    assert fields({"blob": inner}) == {
        "blob.last_name": ("unclassified", 1, {"PERSON": 1}),
        "blob.cards.*": ("unclassified", 2, {"CREDIT_CARD": 1}),
    }
    assert "--draft-profile" in run("scan", "logs.jsonl").err


@pytest.mark.parametrize("output", [[], ["--json"]])
def test_raw_logs_fail_the_check_and_no_value_is_printed(output):
    result = run("scan", *VENDORS, "--fail-on-findings", *output, expect=1)
    assert "EMAIL_ADDRESS" in result.out
    assert [value for value in planted_values() if value in result.out + result.err] == []


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize("logs", VENDORS, ids=lambda path: path.name)
def test_our_exports_pass_the_check(logs, role):
    run("sanitize", logs, "--role", role, "-o", "out", "--recipient", EMAIL)
    report = run("scan", "out", "--fail-on-findings", "--json").json
    assert report["manifests"] == 1
    assert report["fields"]


@pytest.mark.parametrize("action", ["mask", "encrypt", "redact", "pseudonymize"])
def test_no_replacement_is_a_finding(action):
    Path("policy.yaml").write_text(
        f"version: 1\nfindings: {{default: {action}}}\n"
        f"roles: {{own: {{fields: {{user: {action}, secret: {action}, content: scrub}}}}}}"
    )
    result = {
        "email": EMAIL,
        "phone": "+1 202 555 0143",
        "note": f"password: Tr0ub4dor&3x, {EMAIL}",
    }
    write_lines("logs.jsonl", [{"prompt": result, "user_id": "u-81f3a9c2-77", "api_key": "k" * 30}])
    run("scan", "logs.jsonl", "--fail-on-findings", expect=1)
    run("sanitize", "logs.jsonl", "--policy", "policy.yaml", "--role", "own", "-o", "out")
    run("scan", "out", "--fail-on-findings")


def test_what_stands_beside_a_replacement_is_found():
    pseudonym = "user_" + "0a" * 10
    record = event("t", uid=f"{pseudonym} u-7", content=f"[REDACTED] {EMAIL} [REDACTED]")
    assert scan_files(write_lines("a.jsonl", [record])).findings == {
        "EMAIL_ADDRESS": 1,
        "USER_ID": 1,
    }


def test_personal_keys_are_hidden_and_counted():
    record = {
        "totals": {EMAIL: 1, "Maria Keller": 2, "john_smith": 3, "u-81f3a9": 4, "retries": 5},
        "by_user": {"zq": 1},
        "seen": {"lanterns": True},
    }
    found = fields(record, {"last_name": "Lanterns"})
    assert found.pop("(keys)")[2] == {"EMAIL_ADDRESS": 1, "PERSON": 1}
    assert {path: count for path, (_, count, _) in found.items()} == {
        "totals.<key>": 4,
        "totals.retries": 1,
        "by_user.<key>": 1,
        "seen.<key>": 1,
        "last_name": 1,
    }


def test_many_rare_keys_are_one_field():
    keys = [first + second for first in "abcdef" for second in "uvwxz"]
    assert list(fields(*({"totals": {key: 1}} for key in keys))) == ["totals.<key>"]


def test_a_personal_file_name_is_a_finding_and_is_not_printed():
    Path(f"{EMAIL}.jsonl").write_text('{"a": 1}\n{"a": \n{"a": 2}\n')
    result = run("scan", ".", "--fail-on-findings", expect=1)
    assert "<name>.jsonl:2" in result.err
    assert "keller" not in result.out + result.err


def test_the_policy_adds_rules_and_exempts_what_it_keeps():
    Path("policy.yaml").write_text(
        "version: 1\nroles: {own: {}}\nfindings: {EMAIL_ADDRESS: keep}\n"
        "detect: {patterns: [{type: BADGE, regex: 'B-\\d{4}'}]}"
    )
    found = fields({"note": f"B-1234 is {EMAIL}"}, policy="policy.yaml")
    assert found["note"][2] == {"BADGE": 1}


@pytest.mark.parametrize(
    "content",
    [
        f'{{"a": 1}}\n{{"a": "{EMAIL}\n{{"a": 2}}\n'.encode(),
        gzip.compress(b'{"a": 1}\n' * 100)[:-9],
        b'{"a": ' + b"[" * 200 + b"]" * 200 + b"}",
        b"\0\1\2",
    ],
    ids=["broken line", "cut gzip", "too deep", "binary"],
)
def test_unreadable_input_exits_3(content):
    Path("logs").write_bytes(content)
    assert EMAIL not in run("scan", "logs", expect=3).err


def test_the_check_does_not_pass_a_file_that_it_cannot_look_into():
    write_lines("out/a.jsonl", [{"a": 1}])
    Path("out/notes.txt").write_text(f"Ask {EMAIL}")
    assert "notes.txt" in run("scan", "out").err
    run("scan", "out", "--fail-on-findings", expect=3)


@pytest.mark.parametrize(("media", "code"), [("keep", 3), ("redact", 0), ("encrypt", 0)])
def test_nor_does_it_pass_an_inline_file(media, code):
    Path("policy.yaml").write_text(f"version: 1\nroles: {{own: {{fields: {{media: {media}}}}}}}")
    inline = f"data:text/plain;base64,{b64encode(EMAIL.encode()).decode()}"
    write_lines("a.jsonl", [{"trace_id": "t-1", "prompt": inline, "images": [{"url": inline}]}])
    run("sanitize", "a.jsonl", "--policy", "policy.yaml", "--role", "own", "-o", "out")
    run("scan", "out")
    run("scan", "out", "--fail-on-findings", expect=code)


def test_any_number_of_workers_gives_the_same_report():
    for number in range(3):
        write_lines(f"logs/{number}.jsonl", [event("t", content=f"{EMAIL} {'a ' * 200}")] * 900)
    assert scan_files("logs", workers=2) == (report := scan_files("logs", workers=1))
    assert report.findings["EMAIL_ADDRESS"] == 2700


def test_standard_input_is_scanned():
    report = run("scan", "-", "--json", stdin=json.dumps({"note": EMAIL})).json
    assert report["findings"] == {"EMAIL_ADDRESS": 1}
