"""Optional dependencies, imported when first needed."""

from importlib import import_module
from types import ModuleType

from governance.errors import GovernanceError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ImportError:
        raise GovernanceError(
            f'this needs {module}; in your clone of governance, run: pip install ".[{extra}]"'
        ) from None
