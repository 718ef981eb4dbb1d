"""The examples in docs/policies.md work as written."""

import re
from pathlib import Path

from tests.support import ROOT, run


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def test_the_example_policy_passes_the_example_test():
    policy, cases = examples("policies.md", "yaml")
    Path("policy.yaml").write_text(policy)
    Path("policy.test.yaml").write_text(cases)
    assert "1 case passed" in run("policy", "test", "policy.yaml").err
