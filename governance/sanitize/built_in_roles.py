"""Scrubbers for the roles that the product itself needs, whatever the user's policy says."""

from collections.abc import Mapping
from typing import Any

from governance.detect.detector import Detector
from governance.formats.jsontext import dumps
from governance.policy.loading import compile_policy
from governance.policy.roles import View
from governance.sanitize.actions import Keys
from governance.sanitize.scrubber import Finder, Scrubber
from governance.yamlfile import Source


def built_in_scrubber(
    fields: Mapping[Any, str], keys: Keys, scrubber_type: type[Scrubber] = Scrubber, **settings: Any
) -> Scrubber:
    """`settings` are further top-level keys of the policy."""
    spec = {"version": 1, "roles": {"own": {"fields": fields}}, **settings}
    policy = compile_policy(Source("built in", dumps(spec), spec))
    view = View((policy.role("own"),))
    return scrubber_type(policy, view, keys, Finder(Detector(policy.detect)))
