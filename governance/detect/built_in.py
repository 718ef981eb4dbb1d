"""All built-in patterns, as one scan."""

from functools import cache

from governance.detect import (
    addresses,
    assignments,
    credentials,
    cues,
    national_ids,
    online,
    payments,
    phones,
    surnames,
    tables,
)
from governance.detect.decoding import View, decode
from governance.detect.scanner import Scanner
from governance.detect.span import Span

# Where two patterns find the same stretch, the earlier one names its type.
_PATTERNS = [
    *payments.PATTERNS,
    *online.PATTERNS,
    assignments.PATTERN,
    *cues.PATTERNS,
    *national_ids.PATTERNS,
    *phones.PATTERNS,
    *credentials.PATTERNS,
    *addresses.PATTERNS,
    surnames.CITED,
    *tables.PATTERNS,
]
# In a URL, a decoded space, `&` or `/` would end these values too early.
_IN_URLS = [assignments.PATTERN, credentials.URL_PASSWORD]


@cache
def _scanner() -> Scanner:
    return Scanner(_PATTERNS)


def find(text: str, view: View) -> list[Span]:
    """Findings in `text`, given its decoded view. They may overlap."""
    spans = _scanner().scan(view.text)
    if view.edges:
        spans = [view.to_original(span) for span in spans]
        if "%" in text and (url := decode(text, percent=False)).text != view.text:
            spans += map(url.to_original, _scanner().scan(url.text, only=_IN_URLS))
    return spans
