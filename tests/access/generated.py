"""Random policies, records of recognisable values, and what an export has left of each value."""

import copy
import re

from governance.formats.classes import FIELD_CLASSES
from governance.policy.model import ACTIONS

CLASSES = [*FIELD_CLASSES, "content", "content", "unclassified"]
SELECTORS = [
    *["**.tier", "**.note", "*.tier", "**.*ier", "**", "*", "**.*", "{prompt,shelf}", "model"],
    *["response", "response.*", "response.meta", "response.meta.tier", "response.*.note"],
    *["extra", "extra.tier", "messages", "messages.*.content", "timestamp", "user_id"],
    *["messages.*[role=user].content", "messages.*[role=user]", "[level=high].prompt"],
    *["[!level=high].prompt", "[level=high]", "**[tier].note", "api_key", "variables.tier"],
]
TIME = "2026-11-23T09:41:27Z"


def any_role(random, extends=None):
    fields = dict.fromkeys(CLASSES, "keep") if random.random() < 0.25 else {}
    for name in random.sample(CLASSES, random.randint(1, 2 if fields else 9)):
        fields[name] = _any_action(random, name)
    role = {
        "fields": fields,
        "paths": {
            s: random.choice(ACTIONS) for s in random.sample(SELECTORS, random.randint(0, 4))
        },
        "coarsen_to": random.choice(["month", "hour"]),
    }
    return role | ({"extends": extends} if extends else {})


def _any_action(random, field_class):
    return random.choice([one for one in ACTIONS if one != "coarsen" or field_class == "time"])


def any_policy(random):
    """Keyword arguments for `policy_of`."""
    roles = {"base": any_role(random), "child": any_role(random, "base"), "other": any_role(random)}
    return {"roles": roles, "findings": {"default": random.choice(["redact", "pseudonymize"])}}


def changed(random, policy):
    """The policy after a small edit or two."""
    policy = copy.deepcopy(policy)
    for _ in range(random.choice([1, 1, 2])):
        role = random.choice(list(policy["roles"].values()))
        rules = role[random.choice(["fields", "paths", "paths"])]
        known = CLASSES if rules is role["fields"] else SELECTORS
        match random.choice(["add", "alter", "alter", "remove", "remove", "other"]):
            case "remove" if rules:
                del rules[random.choice(list(rules))]
            case "alter" if rules:
                name = random.choice(list(rules))
                rules[name] = _any_action(random, name if known is CLASSES else "time")
            case "other":
                role["coarsen_to"] = random.choice(["year", "day", "minute"])
                policy["findings"]["EMAIL_ADDRESS"] = random.choice(["keep", "mask", "redact"])
            case _:
                name = random.choice(known)
                rules[name] = _any_action(random, name)
    return policy


def records():
    """Two records, on which each guard comes out differently."""
    numbers = iter(range(10, 99))

    def text():
        number = next(numbers)
        return f"the parcel is late, write to box{number}@example.com"

    return [
        {
            "trace_id": text(),
            "timestamp": TIME,
            "level": level,
            **{key: text() for key in ("model", "prompt", "error", "shelf", "images", "api_key")},
            "user_id": f"id{next(numbers)}x-77-zq-123456",
            "messages": [{"role": role, "content": text()}],
            "response": {"text": text(), "meta": {"tier": text(), "note": text()}},
            "variables": {"tier": text()},
            "extra": {"tier": text(), "note": text()},
        }
        for level, role in [("high", "user"), ("low", "assistant")]
    ]


def paths_of(value, path=()):
    if not isinstance(value, dict | list):
        return [(path, value)]
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, member in members for leaf in paths_of(member, (*path, key))]


def left_of(exported, path):
    """What stands at a path in an export, or at the place above it that swallowed it."""
    for key in path:
        if isinstance(exported, str):
            break
        try:
            exported = exported[key]
        except LookupError:
            return None
    return exported if isinstance(exported, str) and exported != "[REDACTED]" else None


def looks_like(left, original):
    """What an observer would say had been done, knowing nothing of the policy."""
    if left is None:
        return "hidden"
    if left == original:
        return "whole"
    if re.fullmatch(r"enc_v1_\S+", left):
        return "encrypt"
    if re.fullmatch(r"[a-z_]+_[0-9a-f]{20}", left):
        return "pseudonymize"
    if "parcel" in left:
        return "partly"
    return "mask" if "*" in left else "coarsen"
