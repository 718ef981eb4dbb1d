"""Reads and rewrites bytes through `LogFile`, with blocks of any size."""

import io
import pickle

from governance.containers.base import BLOCK_BYTES
from governance.containers.opening import LogFile
from governance.formats.catalog import shipped_catalog


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def opened(data, size=BLOCK_BYTES):
    return LogFile(Pipe(data), shipped_catalog(), size)


def documents(data, size=BLOCK_BYTES):
    return [document for block in opened(data, size).blocks() for document in block.documents()]


def rewritten(data, change, size=BLOCK_BYTES):
    """`change` is given each block, as a worker would get it, and returns what is written."""
    log, out = opened(data, size), io.BytesIO()
    with log.writer(out) as writer:
        for block in log.blocks():
            writer.write(change(pickle.loads(pickle.dumps(block))))
    return out.getvalue()


def rendered(data, new=lambda document: document, size=BLOCK_BYTES):
    return rewritten(data, lambda block: block.render(list(map(new, block.documents()))), size)


def edited(data, edit_for, size=BLOCK_BYTES):
    def change(block):
        edits = dict(enumerate(map(edit_for, block.documents())))
        return block.edited({index: edit for index, edit in edits.items() if edit})

    return rewritten(data, change, size)
