"""E-mail addresses, IP addresses, @handles and the user names in home folders and sign-in logs."""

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
    r"(?i)(?:version|\bver|\bv|build|release|section|==|>=|[a-z]/)[\W_]{0,6}$"
)
# Handles stand in sentences; these words follow `@` in code and its documentation.
_ANNOTATIONS = re.compile(
    r"(?i)param|returns?|throws|type|see|since|author|version|deprecated|example|link|code|brief"
    r"|override|property|test|media|import|keyframes|echo|staticmethod|classmethod|dataclass"
    r"|everyone|here|channel|all|mention|user|username"
)
_CODE_BEFORE = re.compile(r"(?:\n[ \t]*[ \t*#/][ \t]|\n\t|[=+<{]\s*|\w\(|   )\Z")
_CODE_AFTER = re.compile(
    r" ?[=;{]|\s+(?:var|let|func|fun|def|class|public|private|protected|static|final|weak|void"
    r"|int|INT|N?VARCHAR|String|Long)\b"
)
_SITE_PAGES = re.compile(r"home|search|share|intent|hashtag|login|help|api|v\d.*|.*\.(?:php|html)")
_SHARED_ACCOUNTS = {
    "user", "users", "username", "name", "me", "you", "admin", "administrator", "root", "ubuntu",
    "runner", "node", "app", "public", "shared", "default", "guest", "ec2-user", "jovyan", "pi",
}  # fmt: skip


def _confirm_email(match: Match) -> Iterator[Span]:
    before = text_before(match, 128)
    mailbox = _MAILBOX.match(before[::-1])
    if mailbox is None or match["top"].lower() in _FILE_TYPES:
        return
    is_url_password = re.search(r"://[^\s/:]*:[^\s/]*$", before)
    if is_url_password or mailbox[0][::-1] == "git":
        return
    yield Span(match.start("all") - mailbox.end(), match.end(), "EMAIL_ADDRESS")


def _confirm_ip(match: Match) -> Iterator[Span]:
    import ipaddress

    value = match["all"]
    try:
        address = ipaddress.ip_address(re.sub(r"\b0+(?=\d+(?:\.|$))", "", value))
    except ValueError:
        return
    if address.is_loopback or address.is_unspecified or value.startswith("255."):
        return
    if address.version == 4:
        is_lookalike = bool(_VERSION_BEFORE.search(text_before(match, 16)))
    else:  # the slice `a[1000::2]` and the path `Dead::Beef` parse too
        is_lookalike = bool(re.fullmatch(r"\d*::\d*|\D+", value))
    if not is_lookalike:
        yield value_span(match, "IP_ADDRESS")


def _confirm_handle(match: Match) -> Iterator[Span]:
    handle, before = match["value"], text_before(match, 40)
    after = match.string[match.end() : match.end() + 40]
    is_code = _CODE_BEFORE.search(f"\n{before}") or _CODE_AFTER.match(after)
    is_decorator = re.fullmatch(r"(?s)(?:.*\n)?", before) and re.match(r"\s*\n", after)
    if not (is_code or is_decorator or _ANNOTATIONS.fullmatch(handle)):
        yield value_span(match, "USERNAME")


def _is_personal_account(name: str) -> bool:
    return name.lower() not in _SHARED_ACCOUNTS and not values.is_placeholder(name)


PATTERNS = [
    Pattern(
        r"[^\s]@[^\s]|[\[({](?i:at)[\])}]",
        rf"(?:@|{_AT})(?:[{_LETTER}-]{{1,63}}+{_DOT}){{1,8}}"
        r"(?P<top>xn--[a-z0-9-]{2,59}|[a-z]{2,24}+|[A-Z][A-Za-z]{1,23}+|рф)(?!\(\))",
        _confirm_email,
        reach=5,
    ),
    Pattern(  # spelled out, to get past filters
        r" @ \w| dot (?:com|org|net|edu)\b",
        r"(?<![\w.+-])[\w.+-]{1,64}(?: dot \w{1,30})?(?: @ [\w-]{1,63}\.| at [\w-]{1,63} dot )"
        r"(?:com|org|net|edu)\b",
        found_as("EMAIL_ADDRESS"),
        reach=80,
    ),
    Pattern(
        r"\d\.\d{1,3}\.\d{1,3}\.\d",
        r"(?<![A-Za-z\d])(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?![A-Za-z\d]|\.\d)",
        _confirm_ip,
        reach=13,
    ),
    Pattern(
        r"[0-9a-fA-F]{4}:[0-9a-fA-F]{0,4}:|::[0-9a-fA-F]{4}\b",
        r"(?<!\w)(?<![\d:]:)(?!:[^:])(?:[0-9a-fA-F]{0,4}:){2,7}"
        r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{1,4}|(?<=::))(?!\w|:\w)",
        _confirm_ip,
        reach=39,
    ),
    Pattern(
        r"(?:^|[^\w@])@\w\w",
        r"(?<![\w@.>\\$\"'`\])}])@(?P<value>[A-Za-z_]\w{2,29}+)(?![\w(/\[]|[.-]\w)",
        _confirm_handle,
        reach=3,
    ),
    Pattern(
        r"(?:^|[^\w.])/(?:home|Users)/|(?i::\\+users\\+)",
        r"(?P<value>[A-Za-z][\w.-]{0,31}\w(?: [A-Z][a-z]+(?=\\))?|[一-鿿가-힣]{2,8})",
        found_as("USERNAME", _is_personal_account),
    ),
    Pattern(  # profile pages
        r"\b(?:(?:twitter|x|instagram|facebook)\.com|linkedin\.com/in|reddit\.com/u(?:ser)?|t\.me)/",
        rf"(?P<value>{values.HANDLE})",
        found_as("USERNAME", lambda name: not _SITE_PAGES.fullmatch(name)),
    ),
    Pattern(  # sign-in logs: "Failed password for mkovac from 203.0.113.9"
        r" from \d{1,3}\.\d",
        rf"\b(?:user|for) (?P<value>{values.HANDLE}) from \d",
        found_as("USERNAME", _is_personal_account),
        reach=50,
    ),
]
