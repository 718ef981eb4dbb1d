"""Values under telling keys in plain text: JSON whole or cut, YAML, reprs, env, forms, URLs.

Code has the same keys, so the less a value is set off by quotes, the more it must look like data.
"""

import re
from collections.abc import Iterator

from governance.detect import values, written_keys
from governance.detect.keys import kind_of_key
from governance.detect.scanner import Match, Pattern, digits_of
from governance.detect.span import Span
from governance.detect.written_keys import WrittenKey

_START = re.compile(
    r"[>=]?\**(?:\s{0,20}(?:</(?:b|strong|span|label)>|<td>))?[ \t]*(?:[bruf](?=[\"']))?"
)
_ALONE_ON_NEXT_LINE = re.compile(r"\r?\n[ \t]*(?=[^\s:][^\n:]{0,120}(?:\n|$))")
# A closing quote is one that no letter follows, since `O'Hara` and passwords hold quotes too.
_QUOTED = re.compile(r"""(["'`])((?:(?!\1)[^\n]|\1(?=[A-Za-z0-9!@#$^_?~]))*+)\1?""")
_STRING_OR_BRACKET = re.compile(r"""(["'])(.*?)(?:\1(\s*:)?|$)|[{}\[\]]|(\d[\d.-]*)""")
_SCHEMA = re.compile(r"""\{\s*["']?(?:type|description|title|\$ref|anyOf|format)["']?\s*:""")
_REST_OF_HEADER_ROW = re.compile(r"[^\n]{0,300}\n[ |:]{0,8}--")
_LONGEST_CONTAINER = 10_000
_DEEPEST_CONTAINER = 8

_CAPITALISED = r"[A-ZÀ-ÞĀ-ſА-Я][^\W\d_]*(?:['-][^\W\d_]+)*"
_KANJI_OR_KANA = "[一-鿿々ァ-ヶー・]"
_BARE = {
    "PERSON": (
        rf"{_CAPITALISED}(?:(?:(?<![a-z]{{3}})\.)?[ +]"
        rf"(?:(?:van|von|de[rnl]?|d[aio]|la|bin) ){{0,2}}"
        rf"{_CAPITALISED}(?![\w]|:|(?: [a-z]+){{1,2}}:)){{0,4}}(?![\w(\[]|\.\w)"
        rf"|[가-힣]{{2,5}}(?![가-힣])|{_KANJI_OR_KANA}{{1,10}}(?: {_KANJI_OR_KANA}{{1,8}}+(?! ?:))?"
        r"|[ぁ-ゖ]{2,8}(?: [ぁ-ゖ]{2,8})?(?=\s|$)|[a-z]{2,20}(?: [a-z]{2,20})?(?=\r?\n|$|&)"
    ),
    "STREET_ADDRESS": (
        r"(?:(?!,? [^\W\d]{2,20} ?:|(?<=[a-z]{4})\. | / |  |&\w+=)[^\n|;。，、\"(){}<>=]){4,120}"
        r"(?<![\s.,])"
    ),
    "EMAIL_ADDRESS": r"[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?![\w.-])",
    "PHONE_NUMBER": values.PHONE,
    "CREDIT_CARD": values.CARD,
    "IBAN_CODE": values.IBAN,
    "NATIONAL_ID": values.IDENTIFIER,
    "ACCOUNT_NUMBER": values.IDENTIFIER,
    "DATE_OF_BIRTH": values.DATE,
    "POSTCODE": values.POSTCODE,
    "PIN": values.PIN,
    "USERNAME": rf"(?a:@?(?>{values.HANDLE})(?![@(\[]))",
    "SECRET": r"(?:(?!&\w+=|[;,]\w+=|[\"'](?:[,:})\]]|\s|$)|</)[!-~À-ɏЀ-ӿ])+(?<![,;])",
}
_FEWEST_DIGITS = {
    "PHONE_NUMBER": 5, "CREDIT_CARD": 8, "IBAN_CODE": 5, "NATIONAL_ID": 3, "ACCOUNT_NUMBER": 3,
    "DATE_OF_BIRTH": 2, "POSTCODE": 2, "PIN": 3,
}  # fmt: skip
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]+)+\W*")
_NOT_A_NAME = re.compile(r"[_{%(/]|[a-z]\.\w")
_NOT_A_PLACE = re.compile(r"0x|.*(?:://|@|::|\d\.\d+\.\d)|[\w.:/-]+$", re.ASCII)
_END_OF_FIELD = re.compile(r"[ \t]*(?:\r?\n|$|[&;#\"'|<]|[^\x00-\x7f]|,? [\w *-]{2,20}[:=])")
_AUTH_SCHEME = re.compile(r"(?i:bearer|basic|token|digest|negotiate|api-?key|bot) +")


def _confirm(match: Match) -> Iterator[Span]:
    text = match.string
    key = written_keys.key_before(text, match.end())
    gap = _START.match(text, match.end())
    if key is None or gap is None or gap[0].startswith("=") or text.startswith(":", match.end()):
        return
    start = gap.end()
    if key.separator == "|" and _REST_OF_HEADER_ROW.match(text, start):
        return
    if key.separator == ">" and "</" not in text[start : start + 300]:
        return  # `<password>` is a placeholder here, not an element
    if key.is_form_label and (line_break := _ALONE_ON_NEXT_LINE.match(text, start)):
        start = line_break.end()
    if text.startswith(("{", "["), start):
        yield from _in_container(key, text, start)
    elif quoted := _QUOTED.match(text, start):
        # In `input("Password: ")` the quote closes a string instead of opening one.
        if key.is_quoted or not quoted[2].startswith(tuple(" )}],;+")):
            yield from if_plausible(key, text, *quoted.span(2))
    elif key.kind in _BARE:
        yield from _bare(key, text, start)


def _in_container(key: WrittenKey, text: str, start: int) -> Iterator[Span]:
    """The items of a list, and every leaf under a secret. Other objects speak for themselves."""
    if _SCHEMA.match(text, start) or not re.compile(r"[\[{\s]{1,40}[\"'\d]").match(text, start):
        return
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start, start + _LONGEST_CONTAINER):
        if token[0] == "{" and (key.kind != "SECRET" or key.name == "token"):
            return
        depth += (token[0] in "{[") - (token[0] in "}]")
        if not 0 < depth <= _DEEPEST_CONTAINER:
            return
        if token[4] and len(token[4]) > 3:
            yield from if_plausible(key, text, *token.span(4))
        elif token[2] and not token[3]:
            yield from if_plausible(key, text, *token.span(2))


def _bare(key: WrittenKey, text: str, start: int) -> Iterator[Span]:
    if key.kind == "SECRET" and (scheme := _AUTH_SCHEME.match(text, start)):
        start = scheme.end()
    is_cookie = key.name.lower().endswith(("cookie", "cookies"))
    shape = r"\w[\w.-]{0,80}=[^\n\"']+" if is_cookie else _BARE[key.kind]
    match = re.compile(shape).match(text, start)
    if match is None:
        return
    value, end = match[0], match.end()
    if key.kind in ("SECRET", "USERNAME", "PERSON") and _is_code_or_prose(key, value, text, end):
        return
    if key.kind == "STREET_ADDRESS" and (key.is_variable_likely or not digits_of(value)):
        return
    yield from if_plausible(key, text, start, end)


def _is_code_or_prose(key: WrittenKey, value: str, text: str, end: int) -> bool:
    if len(value) > 200:
        return False
    if key.kind == "PERSON":
        return (key.is_variable_likely and value.isascii()) or text.startswith(", dtype", end)
    word = value.rstrip(".:)}]")
    if len(word) < 3 or value.startswith("<") or not any(map(str.isalnum, word)):
        return True
    if values.is_expression(value) or re.match(r"\([a-z]+(?:\)|$)", value):
        return True
    if _ATTRIBUTE.fullmatch(value) and not values.looks_random(word):
        # `jane.doe` is a user name; `request.user` is not.
        return key.kind == "SECRET" or key.is_variable_likely or "user" in word.lower()
    if not re.fullmatch(r"[$@]?[A-Za-z_-]+", word) or (len(word) > 9 and values.looks_random(word)):
        return False
    is_variable = key.is_variable_likely or kind_of_key(word) or word == key.name or word[0] == "$"
    # A space ends `user=kim`, but after a colon it may only be the first word of a sentence.
    is_whole = _END_OF_FIELD.match(text, end) or (key.separator == "=" and text[end] == " ")
    return bool(is_variable) or word != value or not is_whole


def if_plausible(key: WrittenKey, text: str, start: int, end: int) -> Iterator[Span]:
    """The value under a key, unless it is a placeholder, a description or of the wrong form."""
    if key.kind == "SECRET" and (scheme := _AUTH_SCHEME.match(text, start, end)):
        start = scheme.end()
    value = text[start:end]
    is_blank = len(value.strip()) < 4 and not any(map(str.isalnum, value))
    if is_blank or values.is_placeholder(value) or _describes(key, value):
        return
    if key.kind in _FEWEST_DIGITS and len(digits_of(value)) < _FEWEST_DIGITS[key.kind]:
        return
    if key.kind == "PERSON" and not key.is_quoted and _NOT_A_NAME.search(value):
        return
    if key.kind == "USERNAME" and key.name == "user" and not re.fullmatch(values.HANDLE, value):
        return
    if key.kind == "EMAIL_ADDRESS" and ("@" not in value or " " in value):
        return
    if key.kind == "STREET_ADDRESS" and "addr" in key.name.lower() and _NOT_A_PLACE.match(value):
        return
    if key.name.lower().endswith("token") and len(value) < 8:  # a piece of text, not a credential
        return
    yield Span(start, end, key.type)


def _describes(key: WrittenKey, value: str) -> bool:
    """`"first_name": "First name"` and `"password": "The user's password"` document a field."""
    if len(value) > 200 or digits_of(value):
        return False
    if key.kind != "SECRET" and kind_of_key(value) == key.kind:
        return True
    words = value.rstrip(".").split()
    is_sentence = len(words) > 2 and words[0] in ("The", "A", "An", "Enter", "Please")
    is_sentence = is_sentence and words[-1].islower()  # An Thi Tran is a person
    return is_sentence or (len(words) > 1 and kind_of_key(" ".join(words)) == key.kind)


PATTERN = Pattern(written_keys.TRIGGER, "", _confirm)
