"""The examples in docs/policies.md and docs/access.md work as written."""

import re
from pathlib import Path

from governance import set_token_count_callback
from tests.support import ROOT, run


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def test_the_example_policy_passes_the_example_test():
    policy, cases = examples("policies.md", "yaml")
    Path("policy.yaml").write_text(policy)
    Path("policy.test.yaml").write_text(cases)
    assert "1 case passed" in run("policy", "test", "policy.yaml").err


def test_the_token_count_example_gives_what_it_says():
    [example] = examples("access.md", "python")
    *setup, call, result = example.splitlines()
    names = {}
    try:
        exec("\n".join(setup), names)
        assert f"# {eval(call, names)}" == result
    finally:
        set_token_count_callback(None)
