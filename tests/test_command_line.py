"""What all commands have in common: how they take options, inputs and the config."""

from pathlib import Path

import pytest

from tests.reference import commands
from tests.support import SAMPLES, run


def test_no_command_takes_a_single_valued_option_twice():
    tried = set()
    for name, command in commands():
        for option in command.params:
            if option.param_type_name == "option" and not (option.multiple or option.is_flag):
                first, last = option.opts[0], option.opts[-1]
                result = run(*name.split()[1:], first, "1", f"{last}=2", expect=2)
                assert f"{last} takes one value" in result.err
                tried.add((name, last))
    assert ("governance hold add", "--user") in tried


def test_flags_and_repeatable_options_may_be_repeated():
    roles = ["--role", "external", "--role", "admin"]
    run("sanitize", SAMPLES / "otlp", *roles, "-o", "out", "--json", "--json")


@pytest.mark.parametrize("command", [["scan"], ["sanitize", "--role", "external"]])
@pytest.mark.parametrize(
    ("url", "advice"),
    [("postgresql://me:tulip@127.0.0.1:9/db", "row_to_json"), ("sqlite:///a.db", "the path of")],
)
def test_a_database_url_is_refused_with_what_to_do(command, url, advice):
    message = run(*command, url, expect=2).err
    assert advice in message and "tulip" not in message


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ('version: "1"', "write 1 without quotes"),
        ("schedule: {every: 1d, timezone: utc}", 'did you mean "UTC"?'),
        ("stores: {a: {path: a, timezone: Berlin}}", 'did you mean "Europe/Berlin"?'),
        ("schedule: {every: 1d, timezone: 5}", "like Europe/Berlin"),
        ("STATE: here", 'did you mean "state"?'),
    ],
)
def test_a_near_miss_in_the_config_is_put_right(config, advice):
    Path("governance.yaml").write_text(config)
    assert advice in run("sweep", expect=2).err
