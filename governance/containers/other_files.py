"""Names the files that we do not read, and tells those that may hold logs from the harmless."""

import re

from governance.containers.base import NotData

SQLITE_WORKING_FILE = "a working file of SQLite"

_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")

_HARMLESS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|\0\0\1\0.\0": "an image",
    rb"RIFF....(WEBP|WAVE|AVI )|....ftyp|ID3[\2-\4]|OggS\0|fLaC": "an image, a sound or a film",
    rb"%PDF-": "a PDF document",
    rb"\0\0\0\1Bud1|\0\5\x16\7|crc\0": "a file of the system's own",
    rb"\x7fELF|..\r\n[\0-\3]\0\0\0": "a program",
    # Its rows are read through the database, which a sweep of the folder refuses to pass over.
    rb"\x37\x7f\x06[\x82\x83]|\x18\xe2\x2d\0|\xd9\xd5\x05\xf9": SQLITE_WORKING_FILE,
}
_MAY_HOLD_LOGS = {
    rb"PK\3\4.*(xl/|opendocument\.spreadsheet)|\xd0\xcf\x11\xe0": "a spreadsheet; save it as CSV",
    rb"PK[\3\5]|.{257}ustar|7z\xbc\xaf|Rar!\x1a": "an archive; unpack it first",
    rb"BZh\d1AY|\xfd7zXZ|\x04\x22\x4d\x18|\xff\6\0\0sNaPpY|\x1f\x8b|\x28\xb5\x2f\xfd": (
        "compressed in a way that is not read; unpack it first"
    ),
    rb"Obj\1|ORC[\0-\x1f]|ARROW1|....DUCK|PARE": "Avro, ORC, Arrow or the like; convert it to Parquet",
}


def is_text(head: bytes) -> bool:
    return not _CONTROL.search(head, 0, 1024) and not head.startswith(b"%PDF-")


def not_data(head: bytes) -> NotData:
    if is_text(head):
        return NotData("text, but neither JSON nor a table")
    for kinds, may_hold_logs in ((_HARMLESS, False), (_MAY_HOLD_LOGS, True)):
        for pattern, cause in kinds.items():
            if re.match(pattern, head, re.DOTALL):
                return NotData(cause, may_hold_logs)
    return NotData("binary data, perhaps protobuf; export the logs as JSON", may_hold_logs=True)
