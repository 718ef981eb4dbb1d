"""A sanitizer in an application that logs, has threads and forks."""

import logging
import multiprocessing
import threading

import pytest

from governance import Sanitizer, SanitizingFilter, set_token_count_callback

MESSAGE = {"eventType": "LlmChatCompletionMessage", "trace_id": "t-1", "content": "call lanterns"}


@pytest.fixture(autouse=True)
def no_callback_stays():
    yield
    set_token_count_callback(None)


def test_a_callback_that_logs_does_not_make_it_forget_the_session():
    sanitizer, logger = Sanitizer(role="analyst"), logging.Logger("app")
    logger.addFilter(SanitizingFilter(sanitizer))
    set_token_count_callback(lambda request: logger.warning("counting") or 2)
    revealing = {"trace_id": "t-1", "prompt": {"last_name": "lanterns"}}
    _, message = sanitizer.records([revealing, MESSAGE])
    assert message["content"].startswith("call person_")


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_process_that_is_forked_while_a_thread_sanitizes_can_sanitize():
    sanitizer, within, forked = Sanitizer(role="external"), threading.Event(), threading.Event()
    set_token_count_callback(lambda request: within.set() or forked.wait(0.3))
    thread = threading.Thread(target=sanitizer.record, args=[MESSAGE])
    thread.start()
    within.wait()
    other = {"trace_id": "t-2", "prompt": "hello"}
    child = multiprocessing.get_context("fork").Process(target=sanitizer.record, args=[other])
    child.start()
    forked.set()
    thread.join()
    child.join(30)
    child.kill()
    assert child.exitcode == 0
