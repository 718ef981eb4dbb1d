"""Erasure, subject export, and the way back from tokens and pseudonyms."""

import json
import re
from pathlib import Path

import pytest

from tests.retention.conftest import OLD, YOUNG
from tests.support import event, feedback, read_lines, run, write_lines

ANN, BOB = "ann-7c1", "ann-7c12"
FUTURE = "2099-01-01T00:00:00Z"
SESSION = "session-4f9a2c71"


def step(trace, time=YOUNG, session=SESSION, uid=None, **more):
    fields = {"trace_id": trace, "timestamp": time, "session_id": session, "uid": uid, **more}
    return {key: value for key, value in fields.items() if value} | {"prompt": "Hello"}


def erase(*options, user=ANN, expect=0):
    return run("subject", "erase", "--user", user, "--json", *options, expect=expect)


def everything_stored():
    return b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())


@pytest.fixture
def people(site):
    site.write(
        event("hers", YOUNG, uid=ANN),
        event("hers", YOUNG, uid=None),
        feedback("hers", user=BOB, message="fine"),
        event("his", YOUNG, uid=BOB),
        feedback("his", 0, user=ANN, message="my own words", extra="more of them"),
        {"uid": ANN, "prompt": "no trace id", "timestamp": YOUNG},
    )
    return site


def test_erasure_takes_their_traces_and_their_words_and_nothing_else(people):
    run("feedback", "add", "hers", "--rating", "1")
    run("feedback", "add", "his", "--rating", "1", "--author", ANN, "--message", "attached words")
    his = Path("logs/a.jsonl").read_bytes().splitlines(keepends=True)[3]
    assert erase().json["traces"]["deleted"] == 1
    assert len(people.traces()) == 6

    assert erase("--apply").json["traces"]["deleted"] == 1
    assert Path("logs/a.jsonl").read_bytes().startswith(his)
    hidden = dict.fromkeys(["user", "message", "extra"], "[REDACTED]")
    assert read_lines("logs/a.jsonl")[1:] == [feedback("his", 0, **hidden)]
    [attached] = run("feedback", "list", "--json").json["feedback"]
    assert (attached["trace"], attached["message"]) == ("his", None)
    assert f'{ANN}"'.encode() not in everything_stored()
    run("audit", "verify")


def test_an_unreadable_line_that_names_them_is_reported(people):
    with Path("logs/a.jsonl").open("a") as file:
        file.write(f'{{"uid": "{ANN}", "torn\n')
    assert "cannot be read" in erase("--apply", expect=3).err
    erase("--apply", user=BOB)


@pytest.mark.parametrize("user", ["ann", "ANN-7C1", "ann-7c1 "])
def test_an_id_that_matches_nothing_is_no_success(people, user):
    assert "match exactly" in erase(user=user, expect=2).err
    for _ in range(2):
        said = erase("--apply", user=user, expect=3).err
        assert "match exactly" in said and "Erased" not in said
    people.sweep(expect=3)
    assert len(people.traces()) == 6


def test_a_request_that_comes_before_the_logs_erases_them_when_they_arrive(site):
    erase("--apply", expect=3)
    site.write(step("late", uid=ANN), step("nameless"), step("new", FUTURE, "other", uid=ANN))
    site.sweep()
    assert site.traces() == ["nameless", "new"]


def test_what_only_shares_their_session_goes_only_when_it_is_included(site):
    shared = "session-of-two-77"
    staying = [
        step("his", session=shared, uid=BOB),
        step("either", session=shared),
        step(None, session=shared),
        step("a stranger's", session="session-of-nobody-3"),
        step("another tenant's", tenant="globex"),
        step(None, tenant="globex"),
    ]
    named = [step("hers", uid=ANN, tenant="acme"), step("hers too", session=shared, uid=ANN)]
    nameless = [step("a", tenant="acme"), step(None)]
    site.write(*named, *nameless, *staying)

    def exported(*options):
        data = run("subject", "export", "--user", ANN, *options, expect=3).json
        return sum(len(one["records"]) for one in data["conversations"])

    assert (exported(), exported("--include-unsure")) == (2, 4)
    assert "only share a session" in erase("--apply", expect=3).err
    site.sweep(expect=3)
    assert read_lines("logs/a.jsonl") == nameless + staying
    erase("--apply", "--include-unsure")
    assert read_lines("logs/a.jsonl") == staying

    late = [step("late"), step(None), step("timeless", "01/05/2027 10:00")]
    site.write(*late)
    site.sweep(expect=3)
    assert read_lines("logs/a.jsonl") == late


@pytest.mark.parametrize("held", [ANN, "ann@example.org"])
def test_a_hold_keeps_their_nameless_records_after_the_named_ones_have_gone(site, held):
    site.write(step("hers", OLD, uid=ANN, email="ann@example.org"), step("nameless"), step(None))
    hold = run("hold", "add", "--user", held, "--since", "2026-12-01", "--reason=7").out.strip()
    said = erase("--apply", "--include-unsure", expect=3).err
    assert "first sweep after" in said and "erase again" in said
    site.sweep(expect=3)
    assert site.traces() == ["nameless", None]
    run("hold", "release", hold)
    site.sweep(expect=3)
    assert site.traces() == [None]
    erase("--apply", "--include-unsure")
    assert site.traces() == []


def test_a_hold_that_comes_between_two_runs_keeps_what_was_unsure(site):
    site.write(step("hers", uid=ANN), step("nameless"), step(None))
    erase("--apply", expect=3)
    run("hold", "add", "--user", ANN, "--reason", "case 7")
    erase("--apply", "--include-unsure", expect=3)
    assert site.traces() == ["nameless", None]


def test_a_held_record_with_no_tenant_and_no_trace_needs_another_run(site):
    site.write(step(None, uid=ANN))
    options = ("--apply", "--tenant", "acme", "--include-unsure")
    hold = run("hold", "add", "--user", ANN, "--reason", "case 7").out.strip()
    [problem] = erase(*options, expect=3).json["problems"]
    assert "erase again" in problem
    run("hold", "release", hold)
    erase(*options)
    assert site.traces() == []


def test_a_deferred_erasure_keeps_them_out_of_exports_but_not_out_of_sight(site):
    site.write(step("hers", uid=ANN), step("held too", session=2, uid=BOB), feedback("hers"))
    run("hold", "add", "--since", "2026-01-01", "--reason", "case 7")
    erase("--apply", expect=3)
    report = run("sanitize", "logs", "--role", "admin", "-o", "copy", "--json").json
    assert [one["trace_id"] for one in read_lines("copy/a.jsonl")] == ["held too"]
    assert sum(report["left_out"].values()) == 2
    assert "Hello" in run("show", "logs", "--trace", "hers", "--role", "admin").out


def exported_by(role):
    report = run("sanitize", "logs", "--role", role, "-o", role, "--json").json
    return "".join(path.read_text() for path in Path(role).glob("*.jsonl")), report["left_out"]


@pytest.mark.parametrize("role", ["admin", "analyst", "external"])
def test_their_feedback_under_a_hold_stays_out_of_exports(people, role):
    people.write(feedback("his", 1, user=BOB, message="as he saw it"), name="b.jsonl")
    run("hold", "add", "--trace", "his", "--reason", "case 7")
    erase("--apply", expect=3)
    text, left_out = exported_by(role)
    assert left_out == {"awaiting erasure": 1}
    assert [json.loads(line).get("rating") for line in text.splitlines()].count(1) == 1
    assert '"rating":0' not in text and "my own words" not in text
    assert "my own words" in run("show", "logs", "--trace", "his", "--role", "admin").out


def test_their_feedback_that_arrives_late_is_neither_exported_nor_shown(people):
    erase("--apply")
    people.write(feedback("his", 0, user=ANN, message="an afterthought"), name="b.jsonl")
    text, left_out = exported_by("admin")
    assert left_out == {"awaiting erasure": 1} and "afterthought" not in text
    assert "afterthought" not in run("show", "logs", "--trace", "his", "--role", "admin").out


def test_erasing_a_shared_trace_does_not_make_its_session_theirs(site):
    site.write(step("both", uid=ANN), step("both", uid=BOB), step("either"))
    erase("--apply", "--include-shared", "--include-unsure")
    site.sweep()
    assert site.traces() == ["either"]


@pytest.mark.parametrize(
    ("sure", "unsure", "options", "why"),
    [
        ({}, {}, [], "name no user"),
        ({"tenant": "acme"}, {"uid": ANN}, ["--tenant", "acme"], "name no tenant"),
        ({"email": "ann@example.org"}, {"email": "ann@example.org"}, [], "another id"),
    ],
)
def test_what_only_may_be_theirs_is_kept_and_reported_until_it_is_included(
    site, sure, unsure, options, why
):
    site.write(step("sure", uid=ANN, **sure), step("unsure", **unsure), step("his", YOUNG, 2, BOB))
    exported = run("subject", "export", "--user", ANN, *options, expect=3)
    assert why in exported.err and '"unsure"' not in exported.out
    assert why in erase("--apply", *options, expect=3).err
    site.sweep()
    assert site.traces() == ["unsure", "his"]

    hold = run("hold", "add", "--trace", "unsure", "--reason", "case 7").out.strip()
    assert erase("--apply", "--include-unsure", *options, expect=3).json["traces"]["held"] == 1
    run("hold", "release", hold)
    site.sweep()
    assert site.traces() == ["his"]


def test_an_id_that_others_have_too_is_not_taken_for_another_of_theirs(site):
    login = {"email": "service@example.org"}
    users = {"hers": ANN, "his": BOB, "the service's": None}
    site.write(*(step(trace, session=trace, uid=uid, **login) for trace, uid in users.items()))
    erase("--apply", "--include-unsure")
    assert site.traces() == ["his", "the service's"]


def test_feedback_of_theirs_on_a_trace_with_no_tenant_is_unsure_too(site):
    his = [step("his", YOUNG, 2, BOB), step("his too", YOUNG, 2)]
    site.write(step("hers", uid=ANN, tenant="acme"), *his)
    run("feedback", "add", "his", "--rating", "1", "--author", ANN, "--message", "her words")
    assert "name no tenant" in erase("--apply", "--tenant", "acme", expect=3).err
    assert erase("--apply", "--tenant", "acme", "--include-unsure").json["anonymized"] == 1
    assert site.traces() == ["his", "his too"]


def test_an_id_in_several_tenants_needs_a_choice(site):
    site.write(*({"trace_id": t, "uid": ANN, "tenant": t, "timestamp": YOUNG} for t in "abc"))
    assert "--all-tenants" in erase("--apply", expect=2).err
    erase("--apply", "--tenant", "b")
    site.sweep()
    assert site.traces() == ["a", "c"]
    erase("--apply", "--all-tenants")
    assert site.traces() == []


def test_a_hold_defers_erasure_until_the_first_sweep_after_its_release(site):
    site.write(event("held", YOUNG, uid=ANN), event("free", YOUNG, uid=ANN), feedback("held"))
    hold = run("hold", "add", "--trace", "held", "--reason", "case 7").out.strip()
    assert erase("--apply", expect=3).json["traces"] == {"deleted": 1, "held": 1}
    run("keys", "rotate", "pseudonym", "--yes")
    site.sweep()
    assert site.traces() == ["held", "held"]
    run("hold", "release", hold)
    site.sweep()
    assert site.traces() == []


def test_late_records_from_before_the_request_go_and_new_ones_stay(site):
    site.write(event("hers", YOUNG, uid=ANN))
    erase("--apply")
    site.write(
        event("hers", YOUNG, uid=None),
        feedback("hers"),
        event("delayed", YOUNG, uid=ANN),
        event("afterwards", FUTURE, uid=ANN),
    )
    site.sweep()
    assert site.traces() == ["afterwards"]


@pytest.fixture
def copies(site):
    """A sanitized copy that is a store too, of logs that are no longer kept themselves."""
    write_lines("raw/a.jsonl", [event("hers", OLD, uid=ANN), event("his", OLD, uid=BOB)])
    run("sanitize", "raw", "--role", "external", "--recipient", "acme", "-o", "copy")
    site.configure(stores={"copy": {"path": "copy", "sanitized": {"recipient": "acme"}}})
    run("init")
    run("keys", "rotate", "pseudonym", "--yes")
    return site


def test_erasure_reaches_a_copy_by_pseudonym_and_names_past_exports(copies):
    run("sanitize", "raw", "--role", "external", "--recipient", "other", "-o", "copy-sent")
    exports = erase("--apply").json["exports"]
    assert [(e["recipient"], e["erased_in"]) for e in exports] == [
        ("acme", "copy"),
        ("other", None),
    ]
    assert [record["traceId"] for record in read_lines("copy/a.jsonl")] == ["his"]


def test_a_session_is_no_more_proof_in_a_copy(site):
    site.write(step("hers", uid=ANN), step("nameless"), step(None), step("his", YOUNG, 2, BOB))
    run("sanitize", "logs", "--role", "external", "-o", "copy")
    site.configure(stores={"copy": {"path": "copy", "sanitized": {}}})
    run("init")
    site.write()
    erase("--apply", expect=3)
    assert [one.get("trace_id") for one in read_lines("copy/a.jsonl")] == ["nameless", None, "his"]
    erase("--apply", "--include-unsure")
    assert [one["trace_id"] for one in read_lines("copy/a.jsonl")] == ["his"]


def test_a_copy_in_which_a_hold_keeps_them_is_not_listed_as_erased(copies):
    run("hold", "add", "--trace", "hers", "--reason", "case 7")
    assert [one["erased_in"] for one in erase("--apply", expect=3).json["exports"]] == [None]


def test_a_hold_on_a_user_reaches_a_copy(copies):
    run("hold", "add", "--user", ANN, "--reason", "case 7")
    copies.sweep()
    assert [record["traceId"] for record in read_lines("copy/a.jsonl")] == ["hers"]


def test_a_subject_export_has_their_words_and_no_one_elses_ids_or_secrets(site):
    typed = "I am Ann Okoro, ann@example.org. <script>alert(1)</script>"
    found = {
        "owner": BOB,
        "mail": "bob@example.org",
        "api_key": "Hn4Tq8Wd1Zs6Ku3Xe9Rm",
        "seat": "4A",
    }
    site.write(
        event("hers", YOUNG, "system_chat_message", ANN, content="Never mention refunds."),
        event("hers", YOUNG, "user_chat_message", ANN, content=typed),
        event(
            "hers",
            YOUNG,
            "tool_call_result",
            ANN,
            result={"success": {"llm_value": json.dumps(found)}},
        ),
        feedback("hers", user="reviewer-9", message="a rude answer"),
        event("his", YOUNG, uid=BOB, content="his own question"),
        feedback("his", user=ANN, message="her remark"),
    )
    run("subject", "export", "--user", ANN, "-o", "out")
    data, page = (Path(f"out/conversations.{kind}").read_text() for kind in ("json", "html"))
    assert json.loads(data)["conversations"][0]["turns"][0]["text"] == typed
    for text in (data, page):
        assert all(own in text for own in ("ann@example.org", "4A", "her remark"))
        assert not any(
            other in text
            for other in (BOB, "bob@", "reviewer-9", "Hn4Tq8", "refunds", "his own", "rude")
        )
    assert "<script>" not in page
    run("subject", "export", "--user", "nobody", expect=2)


@pytest.mark.parametrize(
    "more",
    [
        {"metadata": {"system_prompt": "No refunds", "seat": "4A"}},
        {"config": json.dumps({"systemInstruction": {"text": "No refunds"}, "seat": "4A"})},
        {"log": [{"role": "system", "content": "No refunds"}, {"role": "user", "content": "4A"}]},
    ],
    ids=["metadata", "in a string", "by role"],
)
def test_a_subject_export_has_no_system_prompt_wherever_it_lies(site, more):
    site.write(step("hers", uid=ANN, **more))
    exported = run("subject", "export", "--user", ANN).out
    assert "4A" in exported and "refunds" not in exported


def test_a_subject_export_is_not_written_into_a_store(site):
    site.write(step("hers", uid=ANN))
    assert "store logs" in run("subject", "export", "--user", ANN, "-o", "logs/a/b", expect=2).err
    assert not Path("logs/a").exists()


def test_a_subject_export_has_only_the_names_that_were_in_the_conversation(site):
    found = "Booked for Maria Keller, beside Tobias Lindqvist, by Ann Okoro."
    said = {"prompt": "My name is Ann Okoro.", "response": "You fly with Maria Keller."}
    site.write(step("hers", uid=ANN) | said | {"tool_output": found})

    def returned(*options):
        [conversation] = run("subject", "export", "--user", ANN, *options).json["conversations"]
        record = conversation["records"][0]["record"]
        assert said.items() <= record.items()
        return record["tool_output"]

    assert returned() == found.replace("Tobias Lindqvist", "[REDACTED]")
    assert returned("--include-unsure") == found


@pytest.mark.parametrize("author", [1, "1"])
def test_an_author_whose_id_is_a_number_goes_and_equal_values_stay(site, author):
    review = {"rating": author, "reviewer": author, "comment": "her words"}
    site.write(step("1", uid=BOB, feedback=review), feedback("1", author, user=author))
    erase("--apply", user="1")
    hidden = {"reviewer": "[REDACTED]", "comment": "[REDACTED]"}
    assert read_lines("logs/a.jsonl") == [
        step("1", uid=BOB, feedback=review | hidden),
        feedback("1", author, user="[REDACTED]"),
    ]


def test_a_subject_export_has_every_rating_but_only_their_own_comments(site):
    site.write(
        step("hers", uid=ANN, feedback={"rating": 1, "reviewer": BOB, "comment": "inline by him"}),
        feedback("hers", 2, user=BOB, message="logged by him", detail="more by him"),
        feedback("hers", 3, user=ANN, message="logged by her"),
        feedback("hers", 4, message="logged unsigned"),
    )
    for words, author in (("by him", BOB), ("by her", ANN), ("unsigned", "")):
        run("feedback", "add", "hers", "--rating=5", f"--message=added {words}", "--author", author)
    usual = run("subject", "export", "--user", ANN)
    assert re.findall(r'"rating": (\d)', usual.out) == list("1234555")
    assert "logged by her" in usual.out and "added by her" in usual.out
    assert "unsigned" not in usual.out and "names no author" in usual.err
    more = run("subject", "export", "--user", ANN, "--include-unsure").out
    assert "logged unsigned" in more and "added unsigned" in more
    assert "by him" not in usual.out + more


@pytest.mark.parametrize(
    "command",
    [
        ("feedback", "add", "--rating=1"),
        ("memory", "add"),
        ("hold", "add", "--reason=7", "--trace"),
    ],
)
def test_an_id_that_keeps_nothing_is_pointed_out_at_once(site, command):
    site.write(step("trace-1", response_id="response-1"))
    for id in ("trace-1", "response-1"):
        assert "warning" not in run(*command, id).err
    assert "no stored trace has this id" in run(*command, "trace-l").err
    assert "warning" not in run(*command, "trace-l", "--no-check").err
    assert "no stored trace" in site.sweep()["notes"][0]


def test_large_stores_are_not_waited_for(site, monkeypatch):
    monkeypatch.setattr("governance.retention.lookup.PATIENCE_SECONDS", 0)
    site.write(*(step(f"trace-{number}") for number in range(2000)))
    assert "could not be checked" in run("feedback", "add", "--rating=1", "trace-1").err
    assert len(run("feedback", "list", "--json").json["feedback"]) == 1


def test_reveal_needs_a_role_and_a_reason_and_is_audited(site):
    roles = {
        "vault": {"fields": {"trace": "keep", "user": "pseudonymize", "content": "encrypt"}},
        "investigator": {"extends": "vault", "reveal": True},
    }
    Path("policy.yaml").write_text(json.dumps({"version": 1, "roles": roles}))
    site.write(
        {"trace_id": "t", "uid": ANN, "timestamp": YOUNG, "prompt": {"text": "秘密 \x1b[2J"}}
    )
    copy = json.loads(run("sanitize", "logs", "--role", "vault", "--recipient", "acme").out)
    run("keys", "rotate", "encryption")

    def reveal(token, role="investigator", expect=0):
        return run("reveal", token, "--role", role, "--reason", "case 7", "--json", expect=expect)

    assert reveal(copy["prompt"]).json == {"value": {"text": "秘密 \x1b[2J"}}
    assert reveal(copy["uid"]).json == {"value": ANN}
    assert "reveal: true" in reveal(copy["prompt"], "vault", expect=2).err
    reveal(copy["prompt"][:-3] + "AAA", expect=2)
    reveal("user_" + "0" * 20, expect=2)
    audited = run("audit", "list").out
    assert (audited.count("reveal "), audited.count("reveal.refused"), audited.count("case 7")) == (
        2,
        3,
        5,
    )
    assert ANN not in audited


def test_without_its_master_key_nothing_is_written(monkeypatch):
    write_lines("logs/a.jsonl", [event("t")])
    Path("governance.yaml").write_text("master_key: {env: MASTER}\n")
    monkeypatch.setenv("MASTER", "k" * 44)
    run("init")
    run("sanitize", "logs", "--role", "external", "-o", "first")
    monkeypatch.delenv("MASTER")
    assert "MASTER" in run("sanitize", "logs", "--role", "external", "-o", "second", expect=2).err
    assert not Path("second").exists()


def test_a_deferred_erasure_keeps_their_records_with_no_trace_out_of_exports(site):
    site.write(step(None, uid=ANN), step(None, session="another-session-2", uid=BOB))
    run("hold", "add", "--user", ANN, "--reason", "case 7")
    erase("--apply", expect=3)
    assert run("sanitize", "logs", "--role", "admin", "-o", "-").json["uid"] == BOB


def test_one_persons_export_is_never_replaced_by_anothers(site):
    site.write(step("hers", uid=ANN), step("his", session="another-session-2", uid=BOB))
    for _ in range(2):
        run("subject", "export", "--user", ANN, "-o", "sent")
    refusal = run("subject", "export", "--user", BOB, "-o", "sent", expect=2).err
    assert refusal.strip().endswith("choose another name")
    assert BOB not in Path("sent/conversations.json").read_text()
