"""Privacy and retention for LLM and agent trace logs."""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when first used, to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
