"""E-mail addresses, IP addresses, @handles and the user names in home folders."""

import re
from collections.abc import Iterator

from governance.detect import values
from governance.detect.scanner import Match, Pattern, found_as, text_before, value_span
from governance.detect.span import Span

_LETTER = r"A-Za-z0-9À-ÖØ-öø-ɏЀ-ӿ"
# Matched against the reversed text before the `@`.
_MAILBOX = re.compile(rf"(?:[{_LETTER}_.+%-]|(?<=[a-zA-Z])'(?=[a-zA-Z]))*[{_LETTER}_]")
_FILE_TYPES = {"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "service"}
_AT = r" ?[\[({](?i:at)[\])}] ?"
_DOT = r"(?:\.| ?[\[({](?i:dot)[\])}] ?)"

_VERSION_BEFORE = re.compile(
    r"(?i)(?:version|\bver|\bv|build|release|section|==|>=|[a-z]/)\W{0,4}$"
)
# Handles stand in sentences; these words follow `@` in code and its documentation.
_ANNOTATIONS = re.compile(
    r"(?i)param|returns?|throws|type|see|since|author|version|deprecated|example|link|code|brief"
    r"|override|property|test|media|import|keyframes|echo|staticmethod|classmethod|dataclass"
    r"|everyone|here|channel|all|mention|user|username"
)
_SHARED_HOMES = {
    "user", "users", "username", "name", "me", "you", "admin", "administrator", "root", "ubuntu",
    "runner", "node", "app", "public", "shared", "default", "guest", "ec2-user", "jovyan", "pi",
}  # fmt: skip


def _confirm_email(match: Match) -> Iterator[Span]:
    before = text_before(match, 128)
    mailbox = _MAILBOX.match(before[::-1])
    if mailbox is None or match["top"].lower() in _FILE_TYPES:
        return
    lead = before[: -mailbox.end()]
    if mailbox[0] == "tig" or re.search(r"://[^\s/]*:$", lead):  # git@host, or a URL's password
        return
    yield Span(match.start("all") - mailbox.end(), match.end(), "EMAIL_ADDRESS")


def _confirm_ip(match: Match) -> Iterator[Span]:
    import ipaddress

    try:
        address = ipaddress.ip_address(re.sub(r"\b0+(?=\d+(?:\.|$))", "", match["all"]))
    except ValueError:
        return
    is_nobody = address.is_loopback or address.is_unspecified or match["all"].startswith("255.")
    if address.version == 6:  # `a[1::2]` and `Dead::Beef` parse too
        is_nobody |= not re.search(r"\b(?=\w*\d)\w{4}\b|\.", match["all"]) or (
            len(match["all"]) < 7 or text_before(match, 2).endswith("[") and len(match["all"]) < 9
        )
    elif _VERSION_BEFORE.search(text_before(match, 14)):
        return
    if not is_nobody:
        yield value_span(match, "IP_ADDRESS")


def _confirm_handle(match: Match) -> Iterator[Span]:
    handle, before = match["value"], text_before(match, 40)
    line_so_far = before.rpartition("\n")[2]
    after = match.string[match.end() : match.end() + 40]
    stands_as_decorator = not line_so_far.strip(" \t*/#+-") and (
        not after.partition("\n")[0].strip() or line_so_far != ""
    )
    is_code = after.startswith((" =", "=", ";", " {")) or line_so_far.endswith(("= ", "`", ", ("))
    is_whole_text = not before and not after
    if (
        (is_whole_text or not stands_as_decorator)
        and not is_code
        and not _ANNOTATIONS.fullmatch(handle)
    ):
        yield value_span(match, "USERNAME")


def _is_personal_home(name: str) -> bool:
    return name.lower() not in _SHARED_HOMES and not values.is_placeholder(name)


PATTERNS = [
    Pattern(
        r"[^\s]@[^\s]|[\[({](?i:at)[\])}]",
        rf"(?:@|{_AT})(?:[{_LETTER}-]{{1,63}}+{_DOT}){{1,8}}"
        r"(?P<top>xn--[a-z0-9-]{2,59}|[a-z]{2,24}+|[A-Z][A-Za-z]{1,23}+|рф)(?!\(\w*\))",
        _confirm_email,
        reach=5,
    ),
    Pattern(
        r"\d\.\d{1,3}\.\d{1,3}\.\d",
        r"(?<![A-Za-z\d])(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?![A-Za-z\d]|\.\d)",
        _confirm_ip,
        reach=13,
    ),
    Pattern(
        r"[0-9a-fA-F]{4}::|::[0-9a-fA-F]{4}\b|[0-9a-fA-F]{4}:[0-9a-fA-F]{1,4}:[0-9a-fA-F]{1,4}:",
        r"(?<!\w)(?<![\d:]:)(?:[0-9a-fA-F]{0,4}:){2,7}"
        r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{1,4}|(?<=::))(?!\w|:\w)",
        _confirm_ip,
        reach=39,
    ),
    Pattern(
        r"(?:^|[^\w@])@\w\w",
        r"(?<![\w@/.\\$\"'`\])}])@(?P<value>[A-Za-z_]\w{2,29}+)(?![(/\[]|[.-]\w)",
        _confirm_handle,
        reach=3,
    ),
    Pattern(
        r"(?:^|[^\w.])/(?:home|Users)/|(?i::\\+users\\+)",
        r"(?P<value>[A-Za-z][\w.-]{0,31}\w(?: [A-Z][a-z]+(?=\\))?|[一-鿿가-힣]{2,8})",
        found_as("USERNAME", _is_personal_home),
    ),
]
