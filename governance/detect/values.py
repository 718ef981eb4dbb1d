"""What a value looks like, once a key or a cue word has said what it is."""

import re

from governance.detect.scanner import digits_of

_MONTH = (
    r"(?i:jan|ene|gen|f[eé][bv]|m[aä]r|a[pbv]r|ma[iyg]|mei|ju[nli]|giu|lug|aug|ago|ao[uû]|se[pt]"
    r"|o[ckut]t|nov|d[eéi][cz])[a-zé]{0,7}\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
DATE = (
    r"(?:(?:19|20)\d\d[-./] ?\d\d?[-./] ?\d\d?|\d\d?[-./ ]\d\d?[-./ ](?:19|20)?\d\d"
    r"|(?:(?:明治|大正|昭和|平成|令和|民國|民国) ?)?(?:\d{1,4}|元) ?[年년] ?\d\d? ?[月월]"
    r"(?: ?\d\d? ?[日일号])?"
    rf"|{_DAY}[ /-]?(?:of |de )?{_MONTH}(?:,? ?(?:de |[/-])?\d{{4}}|[/-]\d\d)?(?![a-z])"
    rf"|{_MONTH} {_DAY}(?:,? \d{{4}})?|{_MONTH}(?: \d{{4}}|/\d{{2,4}})|\d\d? [а-я]{{3,8}} \d{{4}}"
    r"|(?:19|20)?\d\d[01]\d[0-3]\d)(?!\d)"
)
EXTENSION = r"(?: ?(?:x|ext\.?|extension) ?\d{1,6}\b)?"
PHONE = rf"\+?\(?\d(?:\d|[ ./-](?=[\d(])|\(\d|\)[ .-]?(?=\d)| - (?=\d)){{5,24}}(?<=\d){EXTENSION}"
CARD = r"(?:\d{12,19}|62\d\d(?: \d{4}){3} \d{3}|\d{4}(?:[ .-]\d{3,6}){2,3}(?:-\d{1,3})?)(?!\d)"
# Groups of digits and capitals. A group after a space must hold a digit, or it is the next word.
IDENTIFIER = (
    r"(?:[A-Z]{1,4}-[A-Z]{6,12}\b|(?:[A-Z]{1,4}[ -])?(?=[A-Za-z]{0,12}\d)[A-Za-z0-9]{1,24})"
    r"(?:[./-][A-Z0-9]{1,12}\b| (?=[A-Z]?\d)[A-Z0-9]{2,12}\b(?![:.,]\d)){0,7}"
    r"(?: [A-D]\b(?! [a-z]))?"
)
IBAN = r"[A-Za-z]{2}\d\d(?:[A-Za-z0-9]{10,30}|(?:[ -](?:[A-Z]{4}|(?=[A-Z]{0,3}\d)\w{1,4})\b){3,8})"
POSTCODE = (
    r"(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}"
    r"|\d{2,5}-\d{3,4}|\d{3} \d{2,3}|\d{4,7})\b"
)
KOREAN_REGIONS = "서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충[남북]|전[남북]|경[남북]|제주"
PIN = r"\d{3,8}\b(?![.,-]\d)"
HANDLE = r"[A-Za-z0-9][\w.-]{0,62}[A-Za-z0-9]"

_STARTS_AS_DATE = re.compile(
    r"(?:(?:19|20)\d\d([-./])[01]?\d\1[0-3]?\d|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d)(?![\d.-])"
)
_NOT_A_PHONE = re.compile(
    r"\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|(?:19|20)\d\d ?- ?(?:19|20)\d\d|[01 ]+"
)
_PLACEHOLDER = re.compile(
    r"""(?ix) <.*> | \[.*\] | \{.*\} | \$\{.* | \$\(.* | (?-i:\$[A-Z_]+|%[A-Z_]+%) | %\(?\w*\)?s
    | (?:\w+[-_])?(?:[x*•.…#_?-]{3,}|…) | .*(?:\b|_)(?:your|insert|placeholder|redacted)(?:\b|_).*
    | (?-i:[Yy]our[A-Za-z]+) | .*[-_ ]here | 你的.* | 您的.* | あなたの.*
    | n/a | none | null | nil | undefined | unknown | true | false | (?-i:yes|no) | required
    | optional | str | string | int | integer | number | bool | boolean | text | object | any | date
    | bytes | SecretStr
    """
)
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}|(?<![^_.])[a-z]{1,2}(?![^_.\d])")


def is_date(value: str) -> bool:
    return bool(_STARTS_AS_DATE.match(value))


def is_phone(value: str) -> bool:
    return len(digits_of(value)) >= 7 and not is_date(value) and not _NOT_A_PHONE.fullmatch(value)


def is_identifier(value: str) -> bool:
    digits = len(digits_of(value))
    long_enough = digits >= 5 or (len(value) >= 8 and value.isupper())
    return long_enough and not is_date(value) and not re.fullmatch(r"\d+\.\d+", value)


def is_placeholder(value: str) -> bool:
    """`<YOUR_API_KEY>`, `${TOKEN}`, `****`, `null` and type names stand in for a value."""
    return len(value) < 80 and bool(_PLACEHOLDER.fullmatch(value))


def is_expression(value: str) -> bool:
    """Whether this starts like a call or a subscript, as `getpass(` does and `x9Q(k` does not."""
    if re.match(r"\w+\[[\"']|(?:[A-Z][a-z]{2,})+[(\[]", value):
        return True
    name = re.match(r"[$&*@]?([A-Za-z_][\w.:>-]+)[(\[<]", value)
    return name is not None and not looks_random(name[1])


def looks_random(value: str) -> bool:
    """Whether this reads as a generated string, as opposed to words or a number."""
    letters = sum(map(str.isalpha, value))
    in_words = sum(map(len, _WORDS.findall(value)))
    switches = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value))
    return letters > 0 and (switches >= 3 or in_words < 0.7 * letters)
