import io
import logging
from dataclasses import dataclass
from pathlib import Path

import pytest

from governance import Sanitizer
from governance.live.logs import SanitizingFilter

EMAIL, USER = "maria.keller@example.org", "u-81f3a9c2"


def logger_for(sanitizer, format="%(message)s", handlers=1):
    logger, stream, filter = logging.Logger("app"), io.StringIO(), SanitizingFilter(sanitizer)
    for _ in range(handlers):
        handler = logging.StreamHandler(stream)
        handler.setFormatter(logging.Formatter(format))
        handler.addFilter(filter)
        logger.addHandler(handler)
    return logger, stream


def test_message_arguments_extras_exception_and_stack_are_scrubbed():
    logger, stream = logger_for(Sanitizer(role="analyst"), "%(message)s|%(user_id)s|%(order)s")
    order = {"first_name": "Quillon", "items": 3}
    try:
        raise ValueError(f"no mailbox {EMAIL}")
    except ValueError:
        extra = {"user_id": USER, "order": order}
        logger.exception(
            "%s for %s", "maria.keller@example.org", USER, extra=extra, stack_info=True
        )
    text = stream.getvalue()
    assert [value for value in (EMAIL, USER, "Quillon") if value in text] == []
    for kept in ("ValueError: no mailbox email_", "'items': 3", "Stack (most", "for user_"):
        assert kept in text
    assert order == {"first_name": "Quillon", "items": 3}


@dataclass
class Customer:
    last_name: str

    def __str__(self):
        return self.last_name


@pytest.mark.parametrize(
    "arguments",
    [
        ("stock of %(last_name)s is low", {"last_name": "lanterns"}),
        ("stock of %s is %s", Customer("lanterns"), "low"),
    ],
    ids=["mapping", "object"],
)
def test_the_keys_of_arguments_tell_what_they_are(arguments):
    logger, stream = logger_for(Sanitizer(role="analyst"))
    logger.info(*arguments)
    assert stream.getvalue().startswith("stock of person_")


def test_a_structured_message_stays_structured():
    logger, stream = logger_for(Sanitizer(role="analyst"))
    logger.info({"event": "login", "password": "sunflower"})
    assert stream.getvalue() == "{'event': 'login', 'password': '[REDACTED]'}\n"


def test_a_dropped_extra_does_not_break_the_format():
    logger, stream = logger_for(Sanitizer(role="external"), "%(levelname)s %(message)s %(note)s")
    logger.warning("hello", extra={"note": "private"})
    assert stream.getvalue() == "WARNING [REDACTED] [REDACTED]\n"


def test_two_handlers_write_the_same_pseudonym():
    logger, stream = logger_for(Sanitizer(role="external"), "%(user_id)s", handlers=2)
    logger.info("hello", extra={"user_id": USER})
    first, second = stream.getvalue().split()
    assert first == second != USER


def test_what_an_earlier_handler_has_formatted_is_not_reused():
    logger, stream = logger_for(Sanitizer(role="analyst"), "%(message)s")
    logger.handlers.insert(0, logging.StreamHandler(io.StringIO()))
    logger.error("failed", exc_info=ValueError(EMAIL))
    assert "ValueError: email_" in stream.getvalue()


def test_the_time_follows_the_policy():
    Path("policy.yaml").write_text("version: 1\nroles: {own: {fields: {time: coarsen}}}")
    logger, stream = logger_for(Sanitizer("policy.yaml", "own"), "%(created)d")
    logger.info("hello")
    assert int(stream.getvalue()) % 3600 == 0 < int(stream.getvalue())


class Unprintable:
    def __str__(self):
        raise RuntimeError(EMAIL)


cycle = [EMAIL]
cycle.append(cycle)


@pytest.mark.parametrize(
    ("arguments", "note"),
    [(("%d", EMAIL), ""), (("%s", Unprintable()), ""), ((EMAIL,), cycle)],
    ids=["bad format", "bad __str__", "cycle"],
)
def test_an_error_withholds_the_content(arguments, note, capsys):
    logger, stream = logger_for(Sanitizer(role="analyst"), "%(message)s %(note)s")
    logger.error(*arguments, extra={"note": note}, exc_info=ValueError(EMAIL))
    assert stream.getvalue() == "[WITHHELD] [WITHHELD]\n"
    assert capsys.readouterr().err == ""


def test_logging_from_within_the_filter_does_not_recurse():
    logger, stream = logger_for(Sanitizer(role="analyst"))

    class Chatty:
        def __str__(self):
            logger.info("printing %s", self)
            return "a cart"

    logger.info("found %s", Chatty())
    assert stream.getvalue() == "found a cart\n"


def test_a_name_that_a_session_has_revealed_stays_hidden():
    logger, stream = logger_for(Sanitizer(role="analyst"))
    logger.info("found", extra={"session_id": "s-1", "last_name": "lanterns"})
    logger.info("calling lanterns", extra={"session_id": "s-1"})
    assert "calling person_" in stream.getvalue()
