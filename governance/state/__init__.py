"""What must be remembered between runs: keys, the audit log and the registers."""

from governance.state.audit import Deletion
from governance.state.chain import Checkpoint, Entry, Verified, verify
from governance.state.erasures import ErasureRequest
from governance.state.exports import Export
from governance.state.holds import Hold
from governance.state.master_key import MasterKey
from governance.state.pseudonyms import Pseudonymizer
from governance.state.signals import Attached
from governance.state.state import State
from governance.state.tokens import TOKEN, BadToken, Encrypter

__all__ = [
    "TOKEN",
    "Attached",
    "BadToken",
    "Checkpoint",
    "Deletion",
    "Encrypter",
    "Entry",
    "ErasureRequest",
    "Export",
    "Hold",
    "MasterKey",
    "Pseudonymizer",
    "State",
    "Verified",
    "verify",
]
