"""Phone numbers that are recognisable by their form alone."""

import re
from collections.abc import Iterator

from governance.detect import values
from governance.detect.scanner import (
    NUMBER_END,
    NUMBER_START,
    Match,
    Pattern,
    digits_of,
    found_as,
    text_before,
    value_span,
)
from governance.detect.span import Span

_NOT_IN_A_ROW = r"(?<!\d )"
_NATIONAL_FORMS = (
    # North America. Its form is clear enough to count even when it touches a word.
    r"(?<![\d.])(?<!\d-)(?:(?:00)?1[ .-]?)?"
    r"(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}(?:-\d{3}-|\.\d{3}\.))\d{4}",
    rf"{NUMBER_START}{_NOT_IN_A_ROW}(?:1 )?[2-9]\d\d \d{{3}}[ -]\d{{4}}(?! \d)",
    # An area code in brackets: Brazil, Russia, Australia, Japan and others.
    r"(?<![\w)])(?:8 ?)?\(\d{2,5}\) ?(?:\d{3,5}[ -]\d{3,4}|\d{3}[ -]\d\d[ -]\d\d|\d{6,8})",
    rf"{NUMBER_START}1[3-9]\d(?:-\d{{4}}-| \d{{4}} )\d{{4}}",  # Chinese mobiles
    rf"{NUMBER_START}0(?:[1-9]\d{{9}}|[4679]\d{{8}})",  # mobiles, written without gaps
)
# Most of Europe and Asia dial a zero before the area code.
_TRUNK_PREFIXED = (
    rf"{NUMBER_START}{_NOT_IN_A_ROW}0[1-9]\d{{0,3}}(?:[ ./-]| [/-] |\(\d{{2,4}}\))\d{{2,8}}"
    r"(?:(?P<gap>[ .-])\d{2,6}(?:(?P=gap)\d{2,4}){0,2})??(?![ .-]\d{2,4}\b(?![.-]\d{3}))"
)
_ROLE_AFTER = r"(?=[ (-]{1,3}(?i:office|fax|mobile|cell|home|work|phone|tel)\b)"
_CJK = re.compile("[\u3040-\u9fff]")


def _confirm_international(match: Match) -> Iterator[Span]:
    import phonenumbers

    candidate = match["number"]
    if re.fullmatch(r"\+\d+\.\d+", candidate) and not re.match(r"\+\d{1,3}\.\d{9,10}$", candidate):
        return
    # The last groups may belong to the sentence: "+44 20 7946 0958 24 hours a day".
    ends = [group.end() for group in re.finditer(r"\d+", candidate)]
    for end in reversed(ends):
        digits = digits_of(candidate[:end].replace("(0)", "")).removeprefix("00")
        if len(digits) >= 9 and phonenumbers.is_possible_number_string(f"+{digits}", "ZZ"):
            break
    else:
        end = len(candidate)
        if len(ends) < 3 or candidate[0] == "0" or not 9 <= len(digits_of(candidate)) <= 15:
            return
    start = match.start("all")
    yield Span(start, match.end() if end == len(candidate) else start + end, "PHONE_NUMBER")


def _confirm_chinese_mobile(match: Match) -> Iterator[Span]:
    """Eleven bare digits are a phone in Chinese text or alone, and just a number elsewhere."""
    around = text_before(match, 30) + match.string[match.end() : match.end() + 30]
    if not around.strip() or _CJK.search(around):
        yield value_span(match, "PHONE_NUMBER")


def _has_national_length(value: str) -> bool:
    return 9 <= len(digits_of(value)) <= 12 and values.is_phone(value)


PATTERNS = [
    Pattern(
        r"(?:\+|\b00)[1-9][\d ().-]{7}",
        r"(?P<number>(?:(?<![\d)+])\(?\+|(?<![\w.:-])00(?=[1-9]\d{0,2}[ -]))[1-9]"
        rf"(?:[ ().-]{{0,2}}\d){{6,18}}+){values.EXTENSION}(?![\w:]\d)",
        _confirm_international,
        reach=11,
    ),
    Pattern(
        r"\d{3}[ .-]\d{4}|\(\d{2,5}\) ?\d{3}|\b0[1-9]\d{8}",
        f"(?:{'|'.join(_NATIONAL_FORMS)}){values.EXTENSION}{NUMBER_END}",
        found_as("PHONE_NUMBER", values.is_phone),
        reach=20,
    ),
    Pattern(
        r"\b0[1-9]\d{0,3}[ ./(-]{1,3}\d\d[\d .)-]{4}",
        _TRUNK_PREFIXED + NUMBER_END,
        found_as("PHONE_NUMBER", _has_national_length),
        reach=14,
    ),
    Pattern(
        r"\b(?:86)?1[3-9]\d{9}\b",
        rf"{NUMBER_START}(?:86)?1[3-9]\d{{9}}{NUMBER_END}",
        _confirm_chinese_mobile,
        reach=13,
    ),
    Pattern(
        r"\d\d[ (-]{1,3}(?i:office|fax|mobile|cell|home|work|phone|tel)\b",
        NUMBER_START + values.PHONE + _ROLE_AFTER,
        found_as("PHONE_NUMBER", values.is_phone),
        reach=36,
    ),
]
