"""Values that the words before them announce: "my card is …", "born on …", "口座番号は…".

A cue beats a checksum: a mistyped or invented number is hidden like a real one.
"""

import re
from collections.abc import Callable, Iterator

from governance.detect import presidio_catalog, values, vocabulary
from governance.detect.scanner import Match, Pattern, digits_of, found_as
from governance.detect.span import Span

# A few words of the same clause, none of which announces some other number.
_OTHER_SUBJECT = (
    r"(?i:\b(?:order|invoice|item|product|ticket|tracking|balance|amount|price|costs?|total|code"
    r"|version|model|serial|time|timestamp|created|expires?|expiry|issued|size|bytes|count)\b|_id\b)"
    r"|注文|订单|訂單|주문|金額|金额|금액|残高|余额|잔액"
)
_FEW_WORDS = (
    rf"(?:(?!{_OTHER_SUBJECT})[^\d\n.,;!{{}}\[\]\"=<>$€£¥。，；]|\.(?<![A-Za-z]{{5}}\.)){{0,32}}?"
    r"(?:(?<=[:?])\s{1,8})?[\"\[]?(?<![\w$€£¥+])"
)
# Only the words that join a label to its value.
_LINK = (
    r"(?i:(?: (?:for|of|to|on) (?:[\w@.'-]{1,40} ){0,3}?[\w@.'-]{1,40}(?= is|:))?"
    r"(?: (?:is|was|to|as|now|be|will|set|reset|changed|has|been|ist|lautet|est|es)\b){0,4})"
    r"(?:[ :=#|*(-]|は|が|を|是|为|為|는|은|가){0,5}(?:(?<![A-Za-z])[\"'`「])?(?<![\w@])"
)
_NOT_AN_EVENT = "(?<![发發产產]生[于於])"  # "happened on" ends like "born on"
_NOT_A_QUANTITY = r"(?!\w| ?(?:[%円元원]|ms\b|USD|EUR|dollars|euros))"
_NEXT_IN_LIST = r"(?:,? (?:or|and)| ?(?:[,，、;/]|或|和|または|또는)) ?"
_TOKEN = r"[\w+/=.-]{15,}[\w=]"
_PASSWORD = r"(?![\"'`(\[{<*])(?:(?![;&]\w{1,30}=)[!-~]){5,}(?<![.,;:?\"'`)\]}>])"
# "My password is sunshine." and "the user name 'kim'" give even a plain word as the value.
_STATED = r"(?: is (?=[\w.-]{3,40}(?:[.,!]|$|\n| and ))|(?: is)? [\"'](?=[\w.-]{3,40}[\"']))"
_STATE = re.compile(
    r"\w+(?:ed|ing|able|ly)|(?:in|un)?(?:correct|valid|secure|safe|known|changed|set)|wrong|right"
    r"|weak|strong|empty|blank|taken|lost|gone|fine|short|long|old|new|unique|different|below"
    r"|present|missing"
)
_CODE_OR_LINK = re.compile(r"://|^[~.]{0,2}/|^-|@[\w-]+\.[a-z]{2}|^[a-z_]{3,}=|\w\.[a-z]{2,4}$")
_TECHNICAL_TERM = re.compile(
    r"(?i)(?:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|[hre]s)-?\d+\w{0,2}"
)


def _is_password(value: str) -> bool:
    """Without a key and a colon, only a value that is plainly not a word is taken."""
    if values.is_placeholder(value) or _TECHNICAL_TERM.fullmatch(value) or values.is_date(value):
        return False
    if re.fullmatch(r"\d+-[a-z]+|[\d.,:-]*[.,:-]\d+", value):  # "12-character", "3.11.2"
        return False
    if _CODE_OR_LINK.search(value) or values.is_expression(value):
        return False
    return bool(re.search(r"[\d!#$%^&*+@()]", value[:-1]) or value[-1].isdigit()) or (
        len(value) >= 8 and value.isalpha() and values.looks_random(value)
    )


def _is_card(value: str) -> bool:
    is_epoch_time = re.fullmatch(r"1[5-9]\d{11}", value)
    return len(digits_of(value)) >= 12 and not is_epoch_time


def _is_long_identifier(value: str) -> bool:
    return len(digits_of(value)) >= 7 and values.is_identifier(value)


def _is_stated_value(value: str) -> bool:
    return not values.is_placeholder(value) and not _STATE.fullmatch(value)


def _is_token(value: str) -> bool:
    return values.looks_random(value) and _is_password(value)


def _is_secret_key(value: str) -> bool:
    """A plain "key" may be a cache's or a table's, and those are hashes and UUIDs."""
    return _is_token(value) and not re.search(r"\b[0-9a-f-]{32,}$", value)


def _is_handle(value: str) -> bool:
    """Without a key and a colon, "user guide" must not be taken for "user jsmith42"."""
    return bool(re.search(r"[A-Za-z]{2}.*\d\d", value)) and not _TECHNICAL_TERM.fullmatch(value)


def _cued(
    kind: str,
    cues: tuple[str, ...],
    gap: str,
    shape: str,
    check: Callable[[str], object] = bool,
) -> Pattern:
    type = vocabulary.REPORTED_AS.get(kind, kind)
    another = rf"{_NEXT_IN_LIST}(?P<value>{shape})"

    def confirm(first: Match) -> Iterator[Span]:
        match: Match | None = first
        while match and check(match["value"]):
            yield Span(*match.span("value"), type)
            if kind != "PHONE_NUMBER":
                break
            match = re.compile(another, re.ASCII).match(match.string, match.end())

    trigger = vocabulary.as_trigger(cues, whole_words=True)
    return Pattern(trigger, rf"{gap}(?P<value>{shape})", confirm)


def _labels(kind: str) -> tuple[str, ...]:
    return vocabulary.LABELS[kind] + vocabulary.BARE_LABELS.get(kind, ())


def _cues(kind: str) -> tuple[str, ...]:
    return _labels(kind) + vocabulary.PROSE_CUES.get(kind, ())


_PROSE = vocabulary.PROSE_CUES
_ID_LABELS = _labels("NATIONAL_ID") + presidio_catalog.cue_words()
_ID = f"(?>{values.IDENTIFIER}){_NOT_A_QUANTITY}"
_PHONE = f"(?>{values.PHONE}){_NOT_A_QUANTITY}"
_KOREAN_BANKS = "은행|뱅크|농협|수협|신협|금고|우체국|증권"

PATTERNS = [
    _cued("IBAN_CODE", _cues("IBAN_CODE"), _FEW_WORDS, values.IBAN),
    _cued("CREDIT_CARD", _cues("CREDIT_CARD"), _FEW_WORDS, values.CARD, _is_card),
    _cued("NATIONAL_ID", _ID_LABELS, _FEW_WORDS, _ID, values.is_identifier),
    _cued("NATIONAL_ID", _PROSE["NATIONAL_ID"], _LINK, _ID, _is_long_identifier),
    _cued("PHONE_NUMBER", _cues("PHONE_NUMBER"), _FEW_WORDS, _PHONE, values.is_phone),
    _cued("ACCOUNT_NUMBER", _labels("ACCOUNT_NUMBER"), _FEW_WORDS, _ID, values.is_identifier),
    _cued("ACCOUNT_NUMBER", _PROSE["ACCOUNT_NUMBER"], _LINK, _ID, values.is_identifier),
    _cued("DATE_OF_BIRTH", _cues("DATE_OF_BIRTH"), _NOT_AN_EVENT + _FEW_WORDS, values.DATE),
    _cued("POSTCODE", _cues("POSTCODE"), _LINK, values.POSTCODE),
    _cued("PIN", _cues("PIN"), _LINK, values.PIN),
    _cued("SECRET", _labels("SECRET"), _LINK, _PASSWORD, _is_password),
    _cued("SECRET", _PROSE["SECRET"], _LINK, _TOKEN, _is_token),
    _cued("SECRET", ("key",), _LINK, _TOKEN, _is_secret_key),
    _cued("SECRET", ("my password", "and password"), _STATED, values.HANDLE, _is_stated_value),
    _cued("USERNAME", _cues("USERNAME"), _LINK, rf"(?>{values.HANDLE})(?![@(\[=])", _is_handle),
    _cued("USERNAME", ("user name", "my login"), _STATED, values.HANDLE, _is_stated_value),
    Pattern(  # Chinese, Japanese and Korean also put the cue after the date
        r"(?:日|일|년|[\d.]) ?(?:生|出生|생)",
        rf"(?<!\d)(?:{values.DATE}\.?|(?:19|20)?\d\d년)"
        r"(?:생(?![산성])|(?= ?(?:生まれ|出生|生(?![一-鿿]))))",
        found_as("DATE_OF_BIRTH"),
        reach=20,
    ),
    Pattern(  # a Korean account is written as its bank and its number
        rf"(?:{_KOREAN_BANKS}) ?\d",
        rf"(?<![가-힣])[A-Z가-힣]{{0,6}}(?:{_KOREAN_BANKS}) ?\d[\d-]{{8,18}}\d(?!\d)",
        found_as("ACCOUNT_NUMBER"),
        reach=14,
    ),
]
