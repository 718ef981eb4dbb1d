"""Tells JSON from other text, and of what we do not read, the harmless from possible logs."""

import re

from governance.containers.base import NotData
from governance.containers.json_blocks import BOM

SQLITE_WORKING_FILE = "a working file of SQLite"

_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_JSON_START = re.compile(rb'\s*(\{\s*(["}]|\Z)|\[\s*([\[\]{"]|\Z)|"\{|\Z)')
_JSON_FURTHER_DOWN = re.compile(rb'^(\[\s*)?\{\s*"[^"\n]+"\s*:', re.MULTILINE)
_JSON_LINES = re.compile(rb'^[ \t]*[\[\]{}"].*', re.MULTILINE)
_MARKDOWN = re.compile(rb"^(```|#+ |===)", re.MULTILINE)
_TRACE_ID_IN_TEXT = re.compile(rb"""(?i)trace_?id["']?\s*[:=]\s*["']?[\w-]{8}""")

_HARMLESS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|\x00\x00\x01\x00.\x00": "an image",
    rb"RIFF....(WEBP|WAVE|AVI )|....ftyp|ID3[\x02-\x04]|OggS\x00|fLaC": "a media file",
    rb"%PDF-": "a PDF document",
    rb"\x00\x00\x00\x01Bud1|\x00\x05\x16\x07|crc\x00": "a file of the system's own",
    rb"\x7fELF|..\r\n[\x00-\x03]\x00\x00\x00": "a program",
    # Their rows are read through the database itself.
    rb"\x37\x7f\x06[\x82\x83]|\x18\xe2\x2d\x00|\xd9\xd5\x05\xf9": SQLITE_WORKING_FILE,
}
_MAY_HOLD_LOGS = {
    rb"PK.*(xl/|opendocument\.spreadsheet)|\xd0\xcf\x11\xe0": "a spreadsheet; save it as CSV",
    rb"PK[\x03\x05]|.{257}ustar|7z\xbc\xaf|Rar!\x1a": "an archive; unpack it first",
    rb"BZh\d1AY|\xfd7zXZ|\x04\x22\x4d\x18|\xff\x06\x00\x00sNaPpY|\x1f\x8b|\x28\xb5\x2f\xfd": (
        "compressed in a way that is not read; unpack it first"
    ),
    rb"Obj\x01|ORC[\x00-\x1f]|ARROW1|....DUCK|PARE": "a table format that is not read",
}


def is_text(head: bytes) -> bool:
    return not _CONTROL.search(head, 0, 1024) and not head.startswith(b"%PDF-")


def is_json(head: bytes) -> bool:
    """It may start after a comment, the end of a record that was cut, or the hole a crash left."""
    text = head.removeprefix(BOM)
    if _JSON_START.match(text):
        return True
    text = text.lstrip(b"\0")
    if not (is_text(text) and _JSON_FURTHER_DOWN.search(text)):
        return False
    prose = [line for line in _JSON_LINES.sub(b"", text).splitlines() if line.strip()]
    is_manual = _MARKDOWN.search(text) and len(prose) > 2 and sum(map(len, prose)) > len(text) / 5
    return not is_manual


def not_data(head: bytes) -> NotData:
    if is_text(head):
        if _TRACE_ID_IN_TEXT.search(head) and not _MARKDOWN.search(head):
            return NotData("text with trace ids; write such logs as JSON Lines", may_hold_logs=True)
        return NotData("text, but neither JSON nor a table")
    for kinds, may_hold_logs in ((_HARMLESS, False), (_MAY_HOLD_LOGS, True)):
        for pattern, cause in kinds.items():
            if re.match(pattern, head, re.DOTALL):
                return NotData(cause, may_hold_logs)
    return NotData("binary data, perhaps protobuf; export the logs as JSON", may_hold_logs=True)
