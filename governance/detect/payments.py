"""Card numbers and IBANs that no cue announces, and that must therefore pass their checksums."""

import re
from collections.abc import Iterator

from governance.detect.scanner import NUMBER_START, Match, Pattern, digits_of, text_before
from governance.detect.span import Span

# Issuer prefixes with their lengths. None starts with 1, as every epoch time of this era does.
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}(?:\d\d)?"
    r"|(?:35|6\d)\d{14}(?:\d{3})?"
)
_TECHNICAL_KEY = re.compile(r"(?i)(?:span|trace|parent|request|run)[_.-]?id\W{1,5}$")


def _confirm_card(match: Match) -> Iterator[Span]:
    from stdnum import luhn

    if _TECHNICAL_KEY.search(text_before(match, 20)):
        return
    # A run of groups may hold other numbers beside the card: `4111 1111 1111 1111 250 euros`.
    groups = list(re.compile(r"\d+").finditer(match.string, *match.span("all")))
    first = 0
    while first < len(groups):
        number = ""
        for index, group in enumerate(groups[first : first + 5]):
            number += group[0]
            if len(groups[first][0]) != 4 and index:
                break
            if _ISSUED.fullmatch(number) and luhn.is_valid(number):
                yield Span(groups[first].start(), group.end(), "CREDIT_CARD")
                first += index
                break
        first += 1


def _confirm_iban(match: Match) -> Iterator[Span]:
    from stdnum import iban

    # The next word may look like one more group, so try each place where a group ends.
    candidate = match["all"]
    for group in reversed(list(re.finditer(r"\w+", candidate))):
        number = candidate[: group.end()]
        if len(digits_of(number)) >= 8 and iban.is_valid(number, check_country=False):
            yield Span(match.start("all"), match.start("all") + group.end(), "IBAN_CODE")
            return


PATTERNS = [
    Pattern(
        r"(?:^|\D)(?:[2-6]\d{12}|[2-6]\d{3}[ .-]\d{4,6}[ .-]\d{4})",
        rf"{NUMBER_START}(?:\d{{13,19}}|\d{{4}}(?P<gap>[ .-])\d{{4,6}}(?:(?P=gap)\d{{1,6}})+)"
        r"(?![^\W_]|\.\d|-[0-9a-fA-F]{4})",
        _confirm_card,
        reach=16,
    ),
    Pattern(
        r"\b[A-Za-z]{2}\d\d[ -]?\w{4}[ -]?\w\w",
        r"\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]{4}){2,7}(?:[ -]?[A-Za-z0-9]{1,3})?\b",
        _confirm_iban,
        reach=12,
    ),
]
