"""People, permissions, markings, purposes and row limits, through `sanitize` and `show` alike."""

import re
from pathlib import Path

import pytest

from governance import Sanitizer, set_token_count_callback
from tests.access.helpers import BASICS, step, write_config, write_policy
from tests.support import run, write_lines

READS = BASICS | {"content": "keep"}
ROLES = {
    "reader": {"fields": READS},
    "clerk": {"fields": BASICS | {"user": "keep"}},
    "viewer": {"extends": "reader", "export": False},
    "cleared": {"markings": "hr"},
    "counsel": {"markings": "legal"},
    "careful": {"extends": "reader", "require_purpose": True},
    "auditor": {"extends": "reader", "purposes": ["audit", "incident"]},
    "acme": {"extends": "reader", "rows": {"tenants": "acme"}},
    "billing": {"extends": "reader", "rows": {"agents": "billing"}},
    "tester": {"extends": "reader", "rows": {"kinds": "evaluation"}},
}
PROMPTS = {"apples", "pears", "plums"}


@pytest.fixture(autouse=True)
def logs():
    write_policy(ROLES)
    common = {"session_id": "s-1", "user_id": "u-81f3a9"}
    records = [
        step("t-1", prompt="apples", **common),
        step("t-1", 1, tenant="acme", agent="billing"),
        step("t-2", prompt="pears", tenant="globex", agent="payroll", **common),
        step("t-3", prompt="plums", kind="evaluation", **common),
    ]
    write_lines("logs/a.jsonl", records)


@pytest.fixture(params=[["sanitize"], ["show", "--session", "s-1", "--fields"]], ids=lambda c: c[0])
def read(request):
    return lambda *options, **expect: run(*request.param, "logs", *options, **expect)


def prompts_in(result):
    return {prompt for prompt in PROMPTS if prompt in result.out}


def test_a_person_sees_the_most_that_any_of_their_roles_shows(read):
    people = {"ana": {"roles": "clerk", "groups": "staff"}, "bo": {"groups": "staff"}}
    write_config(groups={"staff": {"roles": "reader"}}, people=people)
    ana, bo = read("--as", "ana"), read("--as", "bo")
    assert prompts_in(ana) == prompts_in(bo) == prompts_in(read("--as", "staff")) == PROMPTS
    assert "u-81f3a9" in ana.out and "u-81f3a9" not in bo.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--as", "nobody"], "no such person or group"),
        (["--as", "new"], "no access: this reader has no role"),
        (["--as", "typo"], 'no role "raeder"; did you mean "reader"?'),
        (["--as", "new", "--role", "reader"], "either --role or --as"),
        ([], "either --role or --as"),
        (["--role", "cleared"], "no access: cleared may see no field. Roles to ask for"),
    ],
)
def test_a_reader_who_cannot_be_served_is_told_why(read, options, message):
    write_config(people={"new": {}, "typo": {"roles": "raeder"}})
    result = read(*options, expect=2)
    assert message in result.err and not result.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--as", "Quenneville"], "no such person"),
        (["--role", "Quenneville"], "has no role"),
        (["--role", "auditor", "--purpose", "Quenneville"], "needs --purpose"),
        (["--role", "reader", "--purpose", "Quenneville"], "lacks the marking hr"),
    ],
)
def test_a_refusal_is_audited_without_its_free_text_in_the_chain(read, options, cause):
    write_config(stores={"main": {"path": "logs", "markings": "hr"}})
    read(*options, expect=2)
    listed = run("audit", "list", "--last", "1", "--json").out
    assert re.search(r"(view|export)\.refused", listed)
    assert cause in listed and "Quenneville" in listed
    assert "Quenneville" not in Path(".governance/audit/log.jsonl").read_text()


def test_an_unknown_persons_attempt_to_reveal_is_audited():
    write_config()
    run("reveal", "user_" + "0" * 20, "--as", "nobody", "--reason", "case 12", expect=2)
    assert "reveal.refused" in run("audit", "list", "--last", "1").out


def test_a_viewer_may_show_and_not_export():
    write_config()
    assert "apples" in run("show", "logs", "--trace", "t-1", "--role", "viewer").out
    refused = run("sanitize", "logs", "--role", "viewer", expect=2)
    assert "partial access" in refused.err and "ask for the export permission" in refused.err


def test_an_export_takes_nothing_from_a_role_that_may_only_view():
    write_config()
    result = run("sanitize", "logs", "--role", "viewer", "--role", "clerk")
    assert "u-81f3a9" in result.out and not prompts_in(result)
    assert "partial access: viewer may view but not export" in result.err


def test_a_reader_must_hold_all_of_a_stores_markings(read):
    write_config(stores={"main": {"path": "logs", "markings": ["hr", "legal"]}})
    refused = read("--role", "reader", "--role", "cleared", expect=2)
    assert "no access to the store main" in refused.err and "marking legal" in refused.err
    assert prompts_in(read("--role", "reader", "--role", "cleared", "--role", "counsel")) == PROMPTS


def test_a_marked_agents_traces_are_left_out(read):
    write_config(agents={"payroll": {"markings": "hr"}})
    result = read("--role", "reader")
    assert prompts_in(result) == {"apples", "plums"} and "restricted" in result.err
    assert prompts_in(read("--role", "reader", "--role", "cleared")) == PROMPTS


@pytest.mark.parametrize(
    ("role", "bad", "good"), [("careful", " ", "case 12"), ("auditor", "curiosity", "audit")]
)
def test_a_purpose_is_demanded(read, role, bad, good):
    write_config()
    assert "--purpose" in read("--role", role, expect=2).err
    read("--role", role, "--purpose", bad, expect=2)
    assert prompts_in(read("--role", role, "--purpose", good)) == PROMPTS


@pytest.mark.parametrize(
    ("roles", "prompts"),
    [
        (["acme"], {"apples"}),
        (["billing"], {"apples"}),
        (["tester"], {"plums"}),
        (["acme", "tester"], {"apples", "plums"}),
        (["acme", "clerk"], {"apples"}),  # the clerk reads every trace, but no prompt
    ],
)
def test_row_limits_take_whole_traces(read, roles, prompts):
    write_config()
    assert prompts_in(read(*(f"--role={role}" for role in roles))) == prompts


@pytest.mark.parametrize(
    "roles", [["reader"], ["acme"], ["billing"], ["acme", "tester"], ["acme", "clerk"]], ids=str
)
def test_the_matrix_counts_only_what_an_export_gives(roles):
    write_config(agents={"payroll": {"markings": "hr"}})
    exported = prompts_in(run("sanitize", "logs", *(f"--role={role}" for role in roles)))
    paths = run("access", "matrix", "logs", "--role", "+".join(roles), "--json").json["paths"]
    [[cell]] = [row["access"].values() for row in paths if row["path"] == "prompt"]
    assert sum(one["count"] for one in cell if one["action"] == "keep") == len(exported)
    assert sum(one["count"] for one in cell) == len(PROMPTS)


def test_the_matrix_says_why_traces_are_closed():
    write_config(agents={"payroll": {"markings": "hr"}})
    out = run("access", "matrix", "logs", "--role", "acme", "--csv", "-").out
    [row] = [line for line in out.splitlines() if line.startswith("generic,prompt,")]
    assert "no access (2), keep (1)" in row
    assert "acme lacks the marking hr" in row and "acme reads only tenants acme" in row


def test_show_says_whether_a_limit_leaves_some_or_nothing():
    write_config(agents={"billing": {"markings": "hr"}})
    some = run("show", "logs", "--session", "s-1", "--role", "tester")
    assert "2 restricted traces" in some.err
    assert "partial access: tester reads only kinds evaluation" in some.err
    none = run("show", "logs", "--trace", "t-1", "--role", "reader", expect=2)
    assert "no access to this trace: reader lacks the marking hr" in none.err


class TestTokenCounts:
    MESSAGE = {
        "eventType": "LlmChatCompletionMessage",
        "trace_id": "t-1",
        "response.model": "gpt-4o-mini",
        "content": "My invoice is wrong.",
    }

    @pytest.fixture
    def sanitizer(self):
        yield Sanitizer("newrelic", "monitoring")
        set_token_count_callback(None)

    def test_a_missing_count_is_filled_before_the_text_goes(self, sanitizer):
        asked = []
        set_token_count_callback(lambda request: asked.append(request) or 5)
        record = sanitizer.record(self.MESSAGE)
        assert (record["token_count"], record["content"]) == (5, "[REDACTED]")
        assert asked == [{"model": "gpt-4o-mini", "content": "My invoice is wrong."}]
        assert sanitizer.record(self.MESSAGE | {"token_count": 9})["token_count"] == 9

    def test_a_later_callback_replaces_the_earlier_one_in_exports_too(self, sanitizer, tmp_path):
        set_token_count_callback(lambda request: 5)
        set_token_count_callback(lambda request: 7)
        sanitizer.files(write_lines("in.jsonl", [self.MESSAGE]), "out.jsonl")
        assert '"token_count":7' in (tmp_path / "out.jsonl").read_text().replace(" ", "")

    @pytest.mark.parametrize("count", [0, -3, None])
    def test_a_count_of_zero_or_less_is_not_attached(self, sanitizer, count):
        set_token_count_callback(lambda request: count)
        assert "token_count" not in sanitizer.record(self.MESSAGE)
