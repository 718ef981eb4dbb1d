"""A filter for the standard library's `logging`."""

import copy
import logging
import sys
from typing import Any
from weakref import WeakSet

from governance.access.sanitizer import Sanitizer
from governance.live.documents import WITHHELD, Reentered, has_parts, once, sanitize_log
from governance.sanitize.actions import REDACTED

_OWN_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_EXCEPTION, _STACK, _ARGUMENTS = "exception.stacktrace", "code.stacktrace", "log.arguments"
_format_exception = logging.Formatter().formatException


class SanitizingFilter(logging.Filter):
    """Sanitizes each record's message, arguments, extras, exception and stack.

    Add it to a handler: a logger's filters do not see the records of the loggers beneath it.
    """

    def __init__(self, sanitizer: Sanitizer) -> None:
        super().__init__()
        self._sanitizer = sanitizer
        self._done: WeakSet[logging.LogRecord] = WeakSet()
        self.withheld = 0
        """How many records have lost their content to an error."""

    def filter(self, record: logging.LogRecord) -> Any:
        if record in self._done:  # on two handlers; a second pass would change the pseudonyms
            return True
        extras = {key: value for key, value in vars(record).items() if key not in _OWN_ATTRIBUTES}
        try:
            with once():
                new = self._sanitized(record, extras)
        except Reentered:
            self.withheld += 1
            return False
        except Exception:
            self.withheld += 1
            new = {"msg": WITHHELD, "exc_text": None, "stack_info": None}
            new |= _placeholders(extras, WITHHELD)
        if sys.version_info >= (3, 12):  # a filter may return a record for its own handler alone
            record = copy.copy(record)
        for key in (*extras, "message", "asctime"):  # the last two are left by earlier handlers
            vars(record).pop(key, None)
        # The arguments and the exception are the application's objects: let go of them, unchanged.
        vars(record).update(new, args=(), exc_info=None)
        self._done.add(record)
        return record if sys.version_info >= (3, 12) else True

    def _sanitized(self, record: logging.LogRecord, extras: dict[str, Any]) -> dict[str, Any]:
        exception = _format_exception(record.exc_info) if record.exc_info else record.exc_text
        texts = {_EXCEPTION: exception, _STACK: record.stack_info}
        attributes = {**extras, **{key: text for key, text in texts.items() if text}}
        arguments = record.args if isinstance(record.args, tuple) else (record.args,)
        if keyed := [one for one in arguments if has_parts(one)]:
            attributes[_ARGUMENTS] = keyed  # their keys tell what the message holds
        is_structured = isinstance(record.msg, dict) and not record.args
        time = str(int(record.created * 1e9))
        body = record.msg if is_structured else record.getMessage()

        log = sanitize_log(self._sanitizer, attributes, body, timeUnixNano=time)

        shown: dict[str, Any] = log["attributes"]
        shown.pop(_ARGUMENTS, None)
        new = {
            "msg": REDACTED if log["body"] is None else log["body"],
            "exc_text": shown.pop(_EXCEPTION, REDACTED) if exception else None,
            "stack_info": shown.pop(_STACK, REDACTED) if record.stack_info else None,
        }
        if (new_time := str(log.get("timeUnixNano"))) != time:
            created = int(new_time) / 1e9 if new_time.isdecimal() else 0.0
            new |= {"created": created, "msecs": 0.0, "relativeCreated": 0.0}
        return _placeholders(extras, REDACTED) | shown | new


def _placeholders(extras: dict[str, Any], placeholder: str) -> dict[str, Any]:
    """A format such as `%(request_id)s` fails on a record that has lost the attribute."""
    return {key: placeholder for key in extras if isinstance(key, str) and key.isidentifier()}
