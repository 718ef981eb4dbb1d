"""National ids that are recognisable without a cue, by their form or their checksum."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from governance.detect import presidio_catalog, values
from governance.detect.scanner import NUMBER_END, NUMBER_START, Match, Pattern, found_as, value_span
from governance.detect.span import Span

_BIRTH = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
# What Presidio lacks, each with its python-stdnum check if the form alone says too little.
_OWN_FORMS = {
    r"(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}": None,  # US social security or taxpayer number
    rf"{_BIRTH} ?- ?[1-8][\d*]{{6}}": None,  # Korea, where numbers since 2020 have no checksum
    r"[12]\d-\d\d-\d{6}-\d\d": None,  # Korean driving licence
    rf"[1-8]\d{{5}}(?:19|20){_BIRTH}\d{{3}}[\dXx]": None,  # China
    r"[A-Z][1289]\d{8}": "taiwan",
    r"\d{4}[ -]\d{4}[ -]\d{4}": "jp.in_ in_.aadhaar",
    r"\d{3}\.\d{3}\.\d{3}-\d\d": None,  # Brazil
    rf"[A-Z]{{4}}{_BIRTH}[HM][A-Z]{{5}}[A-Z\d]\d": None,  # Mexico
    r"[12] ?\d\d ?[01]\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d": "fr.nir",
    rf"(?:19|20)?{_BIRTH}-\d{{4}}": "se.personnummer",
    r"756\.\d{4}\.\d{4}\.\d\d": None,  # Switzerland
    r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d": None,  # Belgium
    r"\d{3}[ -]\d{3}[ -]\d{3}": "ca.sin",
}
_CANDIDATE = (
    r"(?=[A-Z]{0,6}\d)[A-Z\d]{9,18}|[A-Z]{2}(?: \d\d){3} [A-D]|\d{6} ?- ?[1-8][\d*]{6}"
    r"|\d[A-Z\d]{0,7}(?:[.-][A-Z\d]{1,7}){1,4}|(?<!\d )\d{1,4}(?: \d{2,4}){2,6}(?! \d)|\d{17}x"
)


@cache
def _forms() -> list[tuple[re.Pattern[str], str | None]]:
    forms = dict(_OWN_FORMS)
    recognizers = presidio_catalog.load()["recognizers"]
    for name, check in presidio_catalog.CHECKED_BY.items():
        for pattern in recognizers[name]["patterns"]:
            forms[pattern.replace("(?i)", "")] = check
    return [(re.compile(form), check) for form, check in forms.items()]


def _passes(check: str, value: str) -> bool:
    if check == "taiwan":
        return _is_taiwanese_id(value)
    return bool(import_module(f"stdnum.{check}").is_valid(value))


def _is_taiwanese_id(value: str) -> bool:
    region = "ABCDEFGHJKLMNPQRSTUVXYWZIO".index(value[0]) + 10
    weights = (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1)
    pairs = zip(f"{region}{value[1:]}", weights, strict=True)
    return sum(int(digit) * weight for digit, weight in pairs) % 10 == 0


def _confirm(match: Match) -> Iterator[Span]:
    value = match["all"]
    if value.isdigit() and value.startswith("1") and len(value) == 13:  # epoch milliseconds
        return
    for form, checks in _forms():
        if form.fullmatch(value) and (not checks or any(_passes(c, value) for c in checks.split())):
            yield value_span(match, "NATIONAL_ID")
            return


PATTERNS = [
    Pattern(
        r"\b(?:\d{13}|[A-Z]{1,6}\d{6}|[A-Z]{5,6}\d\d\w{3}|\d{6,8}(?:[A-Z]| ?- ?\w)|\d[A-Z]\w\d-"
        r"|\d\d[ .-]\d{2,4}[ .-]\d{3,4}|\d{3,4}[ .-]\d{2,4}[ .-]\d{3}|\d\d-\d\d-\d{4}"
        r"|[A-Z]{2} \d\d \d\d|\d\d\.\d\d\.\d\d-|\d \d\d \d\d \d\d )",
        f"{NUMBER_START}(?:{_CANDIDATE}){NUMBER_END}",
        _confirm,
        reach=18,
    ),
    Pattern(  # older Korean driving licences start with the name of a region
        r"\d\d-\d{6}-\d\d",
        rf"(?:{values.KOREAN_REGIONS}) ?\d\d-\d{{6}}-\d\d{NUMBER_END}",
        found_as("NATIONAL_ID"),
        reach=15,
    ),
]
