"""A mask function for the Langfuse SDK."""

from typing import Any

from governance.access.sanitizer import Sanitizer
from governance.formats.classes import FieldClass
from governance.live.documents import WITHHELD, once, sanitize_log
from governance.policy.model import ACTIONS
from governance.policy.roles import View
from governance.sanitize.actions import REDACTED

_ATTRIBUTES: dict[FieldClass, str] = {
    "prompt": "input.value",
    "response": "output.value",
    "system_prompt": "gen_ai.system_instructions",
    "tool_input": "gen_ai.tool.call.arguments",
    "tool_output": "gen_ai.tool.call.result",
    "context": "gen_ai.retrieval.documents",
    "variables": "metadata",
}
"""What an input, an output or metadata may be, each with an attribute of that class."""


class LangfuseMask:
    """For `Langfuse(mask=LangfuseMask(sanitizer))`.

    The SDK does not say whether it gives an input, an output or metadata, so each is treated as
    the class of content of which the reader sees least.
    """

    def __init__(self, sanitizer: Sanitizer) -> None:
        self._sanitizer, view = sanitizer, View(sanitizer.reader.roles)
        strictest = min(_ATTRIBUTES, key=lambda one: ACTIONS.index(view.decide(one).action))
        self._attribute = _ATTRIBUTES[strictest]
        self.withheld = 0
        """How many values have been lost to an error."""

    def __call__(self, *, data: Any, **_: Any) -> Any:
        try:
            with once():
                log = sanitize_log(self._sanitizer, {self._attribute: data})
        except Exception:  # the SDK would log its message, which may quote the data
            self.withheld += 1
            return WITHHELD
        return log["attributes"].get(self._attribute, None if data is None else REDACTED)
