from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

import pytest
import yaml

from governance import GovernanceError, Sanitizer
from governance.formats.catalog import Catalog
from governance.formats.records import RecordReader
from governance.sanitize.places import Places, leaves
from governance.scan.draft import draft_profile
from tests.support import SAMPLES, all_text, planted_values, read_documents, run, write_lines

EMAIL = "maria.keller@example.org"
IDS = [uuid5(NAMESPACE_URL, str(number)).hex for number in range(4)]
STEPS = [
    {
        "exchangeRef": IDS[number // 2],
        "logged": f"2026-01-0{number + 1}T00:00:00Z",
        "who": "u-81f3a9c2",
        "convo": "c-17",
        "utterance": f"write to {EMAIL}",
        "llm": "gpt-4o",
        "took_ms": 310,
        "code": "884412",
        "desk": {
            "status": "evicted",
            "dob": "1995-03-04",
            "phone": 1765550143,
            "sums": {"john_smith": 1, EMAIL: 2},
        },
    }
    for number in range(8)
]
VOTE = {"about": IDS[1], "stars": 1, "note": "too slow", "logged": "2026-02-01T00:00:00Z"}


def drafted(documents):
    """The draft, and the facts of each record under it."""
    draft = draft_profile("own", documents)
    Path("own.yaml").write_text(draft.yaml, "utf-8")
    assert [
        line.split("FILL IN: ")[1] for line in draft.yaml.splitlines() if "FILL IN" in line
    ] == (draft.todo)
    reader = RecordReader(Catalog([Path("own.yaml")]))
    records = [record for document in documents for record in reader.read(document).walk()]
    assert {record.type and record.type.profile.name for record in records} == {"own"}
    return draft, [record.facts for record in records]


def test_a_printed_draft_sanitizes_its_logs():
    write_lines("logs.jsonl", [*STEPS, VOTE])
    run("sanitize", "logs.jsonl", "--role", "external", expect=3)
    text = run("scan", "logs.jsonl", "--draft-profile").out
    for value in ("keller", "john", "81f3a9", "gpt", IDS[0], "2026", "slow"):
        assert value not in text
    Path("own.yaml").write_text(text)
    run("sanitize", "logs.jsonl", "--role", "external", "--profile", "own.yaml", "-o", "out.jsonl")
    step = read_documents("out.jsonl")[0]
    assert (step.pop("who")[:5], step.pop("convo")[:8]) == ("user_", "session_")
    kept = {key: STEPS[0][key] for key in ("exchangeRef", "logged", "llm", "took_ms")}
    assert step == {**kept, "utterance": "[REDACTED]"}


def test_feedback_is_told_from_steps_and_joined_by_its_values():
    _, (step, *_, vote) = drafted([*STEPS, VOTE])
    assert (step.trace, step.session, step.subjects) == (IDS[0], "c-17", ("u-81f3a9c2",))
    assert (step.time, step.remark, step.signals) == (1767225600, False, ())
    assert (vote.key, vote.remark, vote.signals) == (IDS[1], True, ("feedback",))


def test_a_rated_step_is_still_a_step():
    _, (*_, unrated, rated, vote) = drafted([*STEPS, {**STEPS[0], "stars": 0}, VOTE])
    assert (unrated.signals, rated.signals) == ((), ("feedback",))
    assert (rated.remark, vote.remark) == (False, True)


def test_feedback_may_point_at_another_id_of_a_step():
    steps = [{**step, "ticket": f"k-9000{n}"} for n, step in enumerate(STEPS)]
    _, (step, *_, vote) = drafted([*steps, {**VOTE, "about": "k-90000"}])
    assert (vote.trace, vote.targets) == (None, step.aliases) == (None, ("k-90000",))


def test_an_envelope_passes_its_session_on():
    items = [{key: step[key] for key in ("exchangeRef", "logged", "utterance")} for step in STEPS]
    _, facts = drafted([{"thread": "c-9", "page": {"entries": [*items, VOTE]}}])
    assert [(one.session, one.remark) for one in facts] == [("c-9", False)] * 8 + [("c-9", True)]


def test_a_guess_from_values_alone_is_flagged_and_not_taken_to_be_harmless():
    records = [{"zz": IDS[n // 2], "yy": 1767225600 + n, "utterance": "hi"} for n in range(8)]
    draft, facts = drafted(records)
    assert (facts[7].trace, facts[7].time) == (IDS[3], 1767225607)
    assert sum("only its values suggest" in line for line in draft.todo) == 2
    sanitizer = Sanitizer(role="external", profiles=["own.yaml"])
    assert sanitizer.record(records[0]) == {"utterance": "[REDACTED]"}


def test_an_ambiguous_date_is_not_guessed():
    draft, [facts] = drafted([{"run": "r1", "date": "03/04/2026", "utterance": "hi"}])
    assert facts.time is None
    assert any("holds the time" in line for line in draft.todo)


def test_only_the_user_is_the_subject():
    draft, _ = drafted([{**STEPS[0], "cc": EMAIL, "desk": {"customer_id": "c1"}}])
    assert yaml.safe_load(draft.yaml)["records"]["step"]["facts"]["subject"] == ["who"]


def test_records_with_no_key_in_common_are_all_recognised():
    drafted([{"alpha": 1}, {"beta": {"gamma": "x"}}, {"質問": "はい", "on": 1, "a,b": 2}])


@pytest.mark.parametrize(
    "name",
    [
        "palantir/made-events.jsonl",
        "newrelic/made-python-nerdgraph.json",
        "uipath/made-spans.jsonl",
    ],
)
def test_a_draft_for_a_vendors_logs_finds_their_traces_and_leaks_nothing(name):
    documents = read_documents(SAMPLES / name)
    draft, facts = drafted(documents)
    shipped = [one.facts for d in documents for one in RecordReader(Catalog()).read(d).walk()]
    assert [(f.trace, f.remark) for f in facts] == [(f.trace, f.remark) for f in shipped]
    exported = all_text([*Sanitizer(role="external", profiles=["own.yaml"]).records(documents)])
    assert [value for value in planted_values() if value in exported + draft.yaml] == []


def test_late_feedback_is_sampled():
    write_lines("logs.jsonl", [*STEPS * 300, VOTE])
    assert "remark: true" in run("scan", "logs.jsonl", "--draft-profile").out


def test_nothing_is_drafted_for_a_known_format_or_for_no_fields():
    assert "has a profile" in run("scan", SAMPLES / "otlp", "--draft-profile", expect=2).err
    with pytest.raises(GovernanceError, match="no profile can be drafted"):
        draft_profile("own", [{EMAIL: 1}, 5])


def test_a_key_that_is_spelt_like_a_wildcard_selects_nothing():
    stamped = {"*": "2026-01-01T00:00:00Z"}
    write_lines("a.jsonl", [STEPS[0] | stamped, stamped])
    Path("own.yaml").write_text(run("scan", "a.jsonl", "--draft-profile").out)
    fields = run("scan", "a.jsonl", "--profile", "own.yaml", "--json").json["fields"]
    assert [field["path"] for field in fields if field["field_class"] == "time"] == ["logged"]


@pytest.mark.parametrize(
    ("said", "classes", "asks"),
    [
        (
            {"body": {"q": "hi", "a": "ho"}},
            {"body.q": "prompt", "body.a": "response"},
            False,
        ),
        (
            {"user_text": "hi", "bot_message": "ho"},
            {"user_text": "prompt", "bot_message": "response"},
            False,
        ),
        (
            {"input": {"question": "hi", "history": ["ho"]}},
            {"input.question": "prompt", "input.history": "context"},
            True,
        ),
        ({"text": "hi", "db_result": "ho"}, {"text": "context", "db_result": "context"}, True),
        ({"transcript": [{"from": "bot", "said": "ho"}]}, {"transcript": "context"}, True),
    ],
    ids=str,
)
def test_only_what_is_surely_the_users_is_drafted_as_a_prompt(said, classes, asks):
    records = [{"run": id, "at": "2026-01-01T00:00:00Z", **said} for id in IDS]
    draft, _ = drafted(records)
    write_lines("a.jsonl", records)
    fields = run("scan", "a.jsonl", "--profile", "own.yaml", "--json").json["fields"]
    found = {field["path"].rstrip(".*"): field["field_class"] for field in fields}
    assert found == {"run": "trace", "at": "time", **classes}
    assert any("the user's words" in line for line in draft.todo) == asks


def test_a_draft_recognises_its_own_export():
    step = {"svc": "desk", "token": "x", "req": IDS[0], "logged": "2026-01-01T00:00:00Z", "q": "hi"}
    records = [step, {"row_type": "feedback", "req": IDS[0], "stars": 1}]
    _, facts = drafted(records)
    reader = RecordReader(Catalog([Path("own.yaml")]))
    exported = Sanitizer(role="external", profiles=["own.yaml"]).records(records)
    again = [reader.read(document) for document in exported]
    assert [record.type.profile.name for record in again] == ["own", "own"]
    assert [record.facts for record in again] == facts


@pytest.mark.parametrize("key", ["messages", "history", "input"])
def test_a_message_is_classed_by_its_role(key):
    turns = [{"role": role, "content": role} for role in ("user", "bot", "retriever")]
    record = {"run": IDS[0], key: turns, **turns[1]}
    draft, _ = drafted([record])
    kind = RecordReader(Catalog([Path("own.yaml")])).read(record).type
    found = [leaf for leaf in leaves(Places().root(kind), record) if leaf.path[-1] == "content"]
    assert [leaf.place.stated for leaf in found] == ["prompt", "response", "context", "response"]
    assert not any("the user's words" in line for line in draft.todo)
