"""A customer's own key, which wraps the state's keys and is never stored with them."""

import os
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from governance.errors import GovernanceError
from governance.extras import require
from governance.state.files import explained

_SHORTEST_SECRET = 32
_KMS_CONTEXT = {"application": "governance"}
_ANOTHER_KEY = (
    "another key wrapped this state's keys, perhaps before an alias was moved;"
    " name that one to `governance keys rewrap`"
)
_KMS_REMEDIES = {
    "AccessDeniedException": "allow kms:Encrypt and kms:Decrypt on it",
    "DisabledException": "the key is disabled",
    "KMSInvalidStateException": (
        "the key may be pending deletion; unless that is cancelled, the state is lost with it"
    ),
    "NotFoundException": "check the key's id, account and region",
    "IncorrectKeyException": _ANOTHER_KEY,
    "InvalidCiphertextException": _ANOTHER_KEY,
    "ThrottlingException": "try again, or raise AWS_MAX_ATTEMPTS",
    "NoCredentialsError": "give this process AWS credentials",
    "NoRegionError": "add a `region`, or name the key by its ARN",
}


class KeyUnavailable(GovernanceError):
    """The master key is missing, revoked or not the one that wrapped the state's keys."""


@dataclass(frozen=True)
class MasterKey:
    """Where the master key is: exactly one of `file`, `env` and `kms`."""

    file: Path | None = None
    env: str | None = None
    """The name of an environment variable."""
    kms: str | None = None
    """An AWS KMS key id, alias or ARN."""
    region: str | None = None
    endpoint: str | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.file, self.env, self.kms))) != 1:
            raise ValueError("a master key needs exactly one of file, env and kms")
        if (self.region or self.endpoint) and not self.kms:
            raise ValueError("region and endpoint apply only to kms")

    @property
    def kind(self) -> str:
        return "file" if self.file else "env" if self.env else "kms"

    def __str__(self) -> str:
        return f"the master key ({self.kind}: {self.file or self.env or self.kms})"

    def wrap(self, key: bytes) -> bytes:
        if self.kms:
            return self._ask_kms("encrypt", "CiphertextBlob", Plaintext=key)
        return aes_key_wrap(self._local_key(), key)

    def unwrap(self, wrapped: bytes) -> bytes:
        if self.kms:
            return self._ask_kms("decrypt", "Plaintext", CiphertextBlob=wrapped)
        try:
            return aes_key_unwrap(self._local_key(), wrapped)
        except InvalidUnwrap:
            raise KeyUnavailable(
                f"{self} is not the one that wrapped this state's keys; to change the master key,"
                " name the previous one to `governance keys rewrap`"
            ) from None

    def _local_key(self) -> bytes:
        if self.file:
            with explained(f"read {self}", KeyUnavailable):
                secret = Path(self.file).read_bytes().strip()
        else:
            secret = os.fsencode(os.environ.get(self.env or "", "")).strip()
        if len(secret) < _SHORTEST_SECRET:
            problem = f"is shorter than {_SHORTEST_SECRET} bytes" if secret else "is not set"
            raise KeyUnavailable(f"{self} {problem}; `openssl rand -base64 32` makes a new one")
        return HKDF(SHA256(), 32, salt=None, info=b"governance master key 1").derive(secret)

    def _ask_kms(self, operation: str, wanted: str, **arguments: bytes) -> bytes:
        sessions = require("botocore.session", "kms")
        errors = require("botocore.exceptions", "kms")
        config = require("botocore.config", "kms").Config(
            connect_timeout=5, read_timeout=10, retries={"mode": "standard"}
        )
        arn = (self.kms or "").split(":")
        region = self.region or (arn[3] if len(arn) > 3 else None)
        try:
            client = sessions.Session().create_client(
                "kms", region_name=region, endpoint_url=self.endpoint, config=config
            )
            call = getattr(client, operation)
            reply = call(KeyId=self.kms, EncryptionContext=_KMS_CONTEXT, **arguments)
            if reply.get(wanted):
                return bytes(reply[wanted])
            reason = "an empty reply"
        except errors.ClientError as error:
            reason = error.response["Error"]["Code"]
        except (errors.BotoCoreError, ValueError) as error:
            reason = type(error).__name__
        remedy = _KMS_REMEDIES.get(reason, "check the endpoint, and try again")
        raise KeyUnavailable(f"AWS KMS did not {operation} with {self}: {reason}; {remedy}")
