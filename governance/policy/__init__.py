"""From YAML to a validated policy, and from a policy to decisions."""

from governance.policy.loading import Policy, load_policy

__all__ = ["Policy", "load_policy"]
