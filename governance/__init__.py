"""Privacy and retention for LLM and agent trace logs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from governance.access.sanitizer import RecordWithheld as RecordWithheld
    from governance.access.sanitizer import Sanitizer as Sanitizer
    from governance.detect.detector import Detector as Detector
    from governance.errors import AccessDenied as AccessDenied
    from governance.errors import GovernanceError as GovernanceError
    from governance.policy import Policy as Policy
    from governance.policy import load_policy as load_policy
    from governance.sanitize.report import ExportReport as ExportReport
    from governance.sanitize.token_counts import (
        set_token_count_callback as set_token_count_callback,
    )
    from governance.workspace import Workspace as Workspace

# Each is imported when first used, so that a command pays only for what it needs.
_HOMES = {
    "AccessDenied": "errors",
    "Detector": "detect.detector",
    "ExportReport": "sanitize.report",
    "GovernanceError": "errors",
    "Policy": "policy",
    "RecordWithheld": "access.sanitizer",
    "Sanitizer": "access.sanitizer",
    "Workspace": "workspace",
    "load_policy": "policy",
    "set_token_count_callback": "sanitize.token_counts",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'governance' has no attribute '{name}'")
    return getattr(import_module(f"governance.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
