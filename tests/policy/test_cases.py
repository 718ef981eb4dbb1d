"""`policy test` and `policy schema`."""

from pathlib import Path

import jsonschema
import pytest
import yaml

from governance.policy.loading import shipped_policies
from governance.yamlfile import read_yaml
from tests.access.helpers import BASICS, step, write_config, write_policy
from tests.support import run

RECORD = step(prompt="hello", model="gpt-4o")


def write_case(**case):
    write_policy({"r": {"fields": BASICS | {"content": "redact"}}}, retention={"ttl": "30d"})
    cases = [{"name": "The case", "role": "r", "record": RECORD, **case}]
    Path("policy.test.yaml").write_text(yaml.safe_dump({"cases": cases}))


@pytest.mark.parametrize("name", shipped_policies())
def test_each_shipped_policy_passes_its_tests(name):
    assert run("policy", "test", name, "--json").json["passed"] >= 3


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"expect": {"fields": {"prompt": "keep"}}}, "it is redact, by r.fields.content (policy"),
        ({"expect": {"fields": {"promt": "drop"}}}, "no value at promt"),
        ({"expect": {"shows": "hello"}}, '"hello" is not in the output'),
        ({"expect": {"hides": "gpt-4o"}}, '"gpt-4o" is in the output'),
        ({"expect": {"hides": "helo"}}, "proves nothing"),
        ({"expect": {"access": "none"}}, "to be none, but it is full"),
        ({"expect": {"hides": "hello"}, "markings": "hr"}, "lacks the marking hr"),
        ({"expect": {"retention": "live"}, "now": "2027-01-19T09:00:01Z"}, "but it is deleted"),
        ({"expect": {"retention": "deleted"}, "now": "2027-01-19T08:59:59Z"}, "but it is live"),
    ],
)
def test_a_wrong_expectation_fails_and_says_where(case, message):
    write_case(**case)
    result = run("policy", "test", "policy.test.yaml", expect=1)
    assert result.out.startswith("policy.test.yaml:2:3 The case") and message in result.out


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"expect": {}}, "could never fail"),
        ({"expect": {"shws": "x"}}, 'did you mean "shows"'),
        ({"expect": {"shows": "x"}, "role": []}, "needs a `role`"),
        ({"expect": {"access": "none"}, "role": "typo"}, 'no role "typo"'),
        ({"expect": {"access": "none"}, "record": {"odd": 1}}, "no profile recognises"),
        ({"expect": {"retention": "live"}}, "fixed clock"),
    ],
)
def test_a_case_that_checks_nothing_is_an_error(case, message):
    write_case(**case)
    assert message in run("policy", "test", "policy.test.yaml", expect=2).err


@pytest.mark.parametrize("arguments", [[], ["."], ["policy.yaml"]])
def test_tests_are_found_by_config_folder_or_policy(arguments):
    write_case(expect={"hides": "hello"})
    write_config()
    assert "1 case passed" in run("policy", "test", *arguments).err
    Path("policy.test.yaml").unlink()
    run("policy", "test", *arguments, expect=2)


@pytest.mark.parametrize("file", shipped_policies().values(), ids=shipped_policies())
def test_the_schemas_accept_the_shipped_files(file):
    jsonschema.validate(read_yaml(file).data, run("policy", "schema").json)
    tests = read_yaml(file.with_suffix(".test.yaml")).data
    jsonschema.validate(tests, run("policy", "schema", "--tests").json)


def test_the_schema_takes_what_check_takes():
    schema = jsonschema.Draft202012Validator(run("policy", "schema").json)

    def accepts(role=None, **more):
        return schema.is_valid({"version": 1, "roles": {"r": role or {}}, **more})

    assert accepts({"markings": "hr", "rows": {"tenants": [12], "kinds": "agent"}})
    assert accepts(retention={"ttl": "30 days", "keep_when": "memory"})
    assert not accepts({"fields": {"promt": "keep"}})
    assert not accepts({"fields": {"prompt": "redcat"}})
    assert not accepts({"exprot": False})
    assert not accepts(retention={"ttl": "6m"})
