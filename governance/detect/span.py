"""The one type that every detector returns."""

from typing import NamedTuple


class Span(NamedTuple):
    """A finding: `text[start:end]` is a value of this type, such as `EMAIL_ADDRESS`."""

    start: int
    end: int
    type: str
