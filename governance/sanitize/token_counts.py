"""Counts tokens while the text is still there, so that the counts outlive it."""

from collections.abc import Callable
from typing import Any, TypedDict

from governance.formats.records import Record


class TokenCountRequest(TypedDict):
    model: str | None
    content: str


TokenCounter = Callable[[TokenCountRequest], int | None]

_counter: TokenCounter | None = None


def set_token_count_callback(callback: TokenCounter | None) -> None:
    """Fill each missing `token_count` with `callback({"model": ..., "content": ...})`.

    A later call replaces the earlier one, and None removes it. A count of zero or less is not
    attached, nor is anything if the callback raises.
    """
    global _counter
    _counter = callback


def current_counter() -> TokenCounter | None:
    return _counter


def with_token_count(record: Record, counter: TokenCounter) -> Any:
    """The record's value, with a count beside its text if it had none."""
    text = record.found.get("token_text", [None])[0]
    if "token_count" in record.found or not isinstance(text, str):
        return record.value
    try:
        count = counter({"model": record.found.get("model", [None])[0], "content": text})
    except Exception:  # its message may quote the text, and a count is not worth an export
        return record.value
    return _beside(record.value, text, count) if type(count) is int and count > 0 else record.value


def _beside(value: Any, text: str, count: int) -> Any:
    if isinstance(value, list) and len(value) == 2:  # a header and a body
        return [_beside(half, text, count) for half in value]
    if not isinstance(value, dict):
        return value
    if any(member is text for member in value.values()):
        return {**value, "token_count": count}
    return {key: _beside(member, text, count) for key, member in value.items()}
