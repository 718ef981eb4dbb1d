from pathlib import Path

import pytest

from governance import load_policy
from tests.support import run

ROLE = "version: 1\nroles:\n  a:\n"


def check(text, expect=2):
    Path("p.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run("policy", "check", "p.yaml", expect=expect)


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        (ROLE + "    fields: {user: redcat}", "4:20 roles.a.fields.user", 'mean "redact"'),
        (ROLE + "    fields: {promt: keep}", "4:14 roles.a.fields.promt", 'mean "prompt"'),
        (ROLE + "    feilds: {}", "4:5 roles.a.feilds", 'mean "fields"'),
        (ROLE + "    fields: {user: }", "4:", "blank"),
        (ROLE + "    fields: {user: coarsen}", "4:20", "is for times"),
        (ROLE + "    fields:\n      user: drop\n      user: keep", "6:7", "first used on line 5"),
        (ROLE + "    paths: {a..b: keep}", "4:13", "empty step"),
        (ROLE + "    paths:\n      a.0.b: keep", "5:7", "write *"),
        (ROLE + "    paths:\n      **.b: keep", "5:", "quote any text"),
        (ROLE + "    paths: {user_id: keep, userId: drop}", "4:28", "same as user_id"),
        (ROLE + "    rows: {tenant: x}", "4:12", 'mean "tenants"'),
        (ROLE + "    rows: {tenants: []}", "4:21", "at least 1"),
        (ROLE + "    rows: {tenants: }", "4:", "blank"),
        (ROLE + "    purposes: []", "4:15", "at least 1"),
        (ROLE + "    extends: bse\n  base: {}", "4:14", 'mean "base"'),
        (ROLE + "    extends: a", "4:14", "a -> a"),
        (ROLE + "    extends: b\n  b: {extends: a}", "5:16", "a -> b -> a"),
        ("version: 1\nroles:\n\ta: {}", "3:1", "indent with spaces"),
        ("version: 1\nfindings: {email_adress: keep}", "2:12", 'mean "EMAIL_ADDRESS"'),
        ("version: 1\nretention: {ttl: 30d, keep_when: [feedbak]}", "2:35", 'mean "feedback"'),
        ("version: 1\nretention: {ttl: 30d, exemptions: []}", "2:23", "keep_when"),
        ("version: 1\nretention: {ttl: 1d, overrides: [{ttl: 2d}]}", "2:34", "needs a tenant"),
        ("version: 1\nretention: {enforce: true}", "2:12", '"ttl" is missing'),
        ("version: 1\n---\nversion: 1", "3:1", "second document"),
        ("version: 2", "1:10", "unknown value"),
        ("roles: {}", "1:1", '"version" is missing'),
        ("", "1:1", "blank"),
    ],
)
def test_an_error_gives_the_place_and_advice(text, place, advice):
    error = check(text).err
    assert f"p.yaml:{place}" in error and advice in error


@pytest.mark.parametrize(
    ("ttl", "advice"),
    [
        ("30", 'did you mean "30d"'),
        ("6m", "ambiguous"),
        ("6M", "ambiguous"),
        ("0d", "zero"),
        ("-1d", "not a length of time"),
        ("1.5d", "not a length of time"),
        ("true", "not a length of time"),
        ("30 fortnights", "unknown unit"),
        ("99999y", "1000 years"),
        ("", "blank"),
    ],
)
def test_a_ttl_that_could_be_misread_is_refused(ttl, advice):
    assert advice in check(f"version: 1\nretention:\n  ttl: {ttl}\n").err


@pytest.mark.parametrize(
    ("ttl", "read_as"), [("30d", "30d"), ("30 days", "30d"), ("1 Year", "1y"), ("6mo", "6mo")]
)
def test_a_ttl_may_be_spelt_out(ttl, read_as):
    assert f"TTL: {read_as}." in check(f"version: 1\nretention: {{ttl: {ttl}}}", expect=0).out


def test_aliases_that_expand_without_end_are_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "aliases expand" in check("\n".join(["a0: &a0 [x]", *levels])).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read_and_its_lines_are_counted(encoding):
    text = (ROLE + "    fields: {user: keep}\n").replace("\n", "\r\n")
    assert "Roles: a." in check(text.encode(encoding), expect=0).out
    assert "p.yaml:4:20" in check(text.replace("keep", "kep").encode(encoding)).err


def test_words_that_old_yaml_takes_for_booleans_or_numbers_stay_as_written():
    check(ROLE + "    rows: {tenants: [NO, 010, 12]}", expect=0)
    assert load_policy("p.yaml").role("a").spec.rows.tenants == ("NO", "010", "12")


def test_a_missing_file_is_an_error_in_json_too():
    assert run("policy", "check", "none.yaml", "--json", expect=2).json["valid"] is False
