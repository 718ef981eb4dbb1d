"""Secrets that are recognisable without a key or a cue."""

import base64
import binascii

from governance.detect import values
from governance.detect.scanner import Pattern, found_as

# How providers' keys start. Sixteen or more characters follow.
_KEY_PREFIXES = (
    r"sk-|[sr]k_(?:live|test)_|whsec_|gsk_|xai-|pplx-|r8_|hf_|nvapi-|lsv2_|pcsk_|tvly-|AIza|ya29\."
    r"|GOCSPX-|gh[opsur]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[abeoprs]-|xapp-|npm_|pypi-|dckr_pat_"
    r"|shp(?:at|ss|ca|pa)_|sq0(?:atp|csp)-|SG\.|do[opr]_v1_|dapi|hv[sb]\.|lin_api_|ntn_|sbp_|glsa_"
    r"|NRAK-|ATATT|PMAK-|AGE-SECRET-KEY-|sntry[su]_"
)


def _is_key(value: str) -> bool:
    """`sk-learn-compatible-estimators` and `hf_hub_download_timeout` are words."""
    has_variety = any(map(str.isdigit, value)) or values.looks_random(value)
    is_name = value.islower() and not values.looks_random(value) and not value[-8:].isalnum()
    return has_variety and not is_name and not values.is_placeholder(value)


def _is_bearer_token(value: str) -> bool:
    return not values.is_placeholder(value) and (
        any(map(str.isdigit, value)) or (len(value) >= 16 and values.looks_random(value))
    )


def _is_user_and_password(value: str) -> bool:
    try:
        plain = base64.b64decode(value + "==").decode()
    except (binascii.Error, UnicodeDecodeError):
        return False
    return ":" in plain and plain.isprintable()


def _is_given(value: str) -> bool:
    return not values.is_placeholder(value) and value.lower() not in ("password", "pass")


URL_PASSWORD = Pattern(
    r"://[^\s/:@]*:[^\s/@]+@",
    r"://[^\s/:@]{0,100}:(?P<value>[^\s/\"]{1,400})@(?=[\w\[])",
    found_as("SECRET", _is_given),
    reach=500,
)

PATTERNS = [
    URL_PASSWORD,
    Pattern(
        rf"\b(?:{_KEY_PREFIXES})[\w-]{{8}}",
        rf"(?<![\w-])(?:{_KEY_PREFIXES})[\w-]{{16,}}+(?:\.[\w-]{{16,}}+)*+={{0,2}}",
        found_as("SECRET", _is_key),
        reach=24,
    ),
    Pattern(  # AWS key ids and Telegram bot tokens
        r"A[KS]IA[A-Z0-9]{4}|\d{4}:AA",
        r"\bA[KS]IA[A-Z0-9]{16}\b|(?<!\d)\d{8,10}:AA[\w-]{30,}",
        found_as("SECRET"),
        reach=13,
    ),
    Pattern(  # JSON web tokens, also when cut short
        r"\beyJ",
        r"(?<![\w-])eyJ[\w-]{10,}+(?:\.[\w-]*+){1,4}(?<!\.)",
        found_as("SECRET"),
        reach=3,
    ),
    Pattern(  # a block that was cut short ends with its last line of base64
        r"PRIVATE KEY(?: BLOCK)?-----",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]|-(?!----)){0,20000}+-----END [A-Z0-9 ]{0,40}-----"
        r"|(?:\s+[\w-]+: .*)*+(?:\s*[A-Za-z0-9+/=]{16,}+)++(?:\n[A-Za-z0-9+/=]+$)?)",
        found_as("SECRET"),
        reach=56,
    ),
    Pattern(
        r"(?i:\bbearer) ",
        r" *(?P<value>[\w.~+/-]{7,}[\w=]=*)",
        found_as("SECRET", _is_bearer_token),
    ),
    Pattern(
        r"\bBasic ",
        r"(?P<value>[A-Za-z0-9+/]{6,}+={0,2})",
        found_as("SECRET", _is_user_and_password),
    ),
    Pattern(  # signed URLs and webhooks, whose address is the credential
        r"[?&](?i:key|sig|signature|x-amz-signature|x-goog-signature)=|hooks\.slack\.com/services/"
        r"|discord\.com/api/webhooks/",
        r"(?P<value>[\w+/=.-]{16,})",
        found_as("SECRET", _is_key),
    ),
    Pattern(  # command lines
        r"--(?:password|token|api-key|secret) |sshpass -p ?|IDENTIFIED BY ",
        r"['\"]?(?P<value>(?<=['\"])[^'\"\n]+|[^\s'\"-][!-~]{3,})",
        found_as("SECRET", lambda value: _is_given(value) and not value.isalpha()),
    ),
    Pattern(
        r" -p[^\s]",
        r"\b(?:mysql|mariadb)\w* (?:[^\n]{0,80}? )?-p(?P<value>[^\s$]{3,})",
        found_as("SECRET", _is_given),
        reach=100,
    ),
    Pattern(
        r" (?:-u|--user) ['\"]?[\w.@-]+:",
        r"(?!\d+\b)(?P<value>[^\s'\"$]{4,})",
        found_as("SECRET", _is_given),
    ),
]
