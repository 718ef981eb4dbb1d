"""Replaces an object in S3, on condition that no one else has changed it."""

import hashlib
import io
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, cast
from urllib.parse import quote, urlencode

from governance.locations import OWN_PREFIX
from governance.stores.files.medium import Changed, StoredFile

if TYPE_CHECKING:
    from governance.stores.files.bucket import Bucket

PART_BYTES = 64 * 2**20
_NOTE = f"{OWN_PREFIX}-upload-"
"""Names an upload in parts, so that what a killed run has sent can be removed."""
_CONFLICTS = (
    "PreconditionFailed",
    "ConditionalRequestConflict",
    "NoSuchKey",
    "NoSuchUpload",
    "404",
)
_KEPT_HEADERS = (
    "ContentType", "ContentEncoding", "ContentDisposition", "ContentLanguage", "CacheControl",
    "Expires", "WebsiteRedirectLocation", "Metadata", "StorageClass", "ServerSideEncryption",
    "SSEKMSKeyId", "BucketKeyEnabled",
)  # fmt: skip


class Upload(io.RawIOBase):
    """A small object waits in memory and a large one as uploaded parts; neither touches a disk."""

    def __init__(self, bucket: "Bucket", file: StoredFile) -> None:
        self._bucket, self._file, self._path = bucket, file, bucket.path_of(file)
        self._buffer, self._size, self._hash = bytearray(), 0, hashlib.sha256()
        self._id: str | None = None
        self._parts: list[dict[str, Any]] = []

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        if not self._bucket.honours_conditions:
            raise Changed(
                "a write could replace someone else's, since this server or this release of "
                "botocore does not honour If-Match; upgrade it"
            )
        yield cast(IO[bytes], self)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        self._buffer += data
        self._size += len(data)
        self._hash.update(data)
        if len(self._buffer) >= PART_BYTES:
            self._send_part()
        return len(data)

    def staged(self) -> None:
        return None

    def commit(self) -> StoredFile:
        try:
            etag = self._finish()["ETag"]
        except OSError as error:
            if error_code(error) not in _CONFLICTS:
                raise
            # If a reply is lost the write is tried again, and then conflicts with itself.
            if not (etag := self._etag_if_ours()):
                raise Changed("it was changed during the sweep") from None
        return replace(self._file, size=self._size, identity=etag)

    def discard(self) -> None:
        self._buffer = bytearray()  # parts that were sent are left to `abort_unfinished`

    def _finish(self) -> Any:
        etag = self._file.identity
        if not self._id:
            return self._call(
                "put_object", Body=bytes(self._buffer), IfMatch=etag, **self._headers()
            )
        if self._buffer:
            self._send_part()
        parts = {"UploadId": self._id, "MultipartUpload": {"Parts": self._parts}}
        return self._call("complete_multipart_upload", IfMatch=etag, **parts)

    def _etag_if_ours(self) -> str | None:
        with suppress(FileNotFoundError), self._bucket.storage.open(self._path, "rb") as file:
            same_size = file.size == self._size
            if same_size and hashlib.file_digest(file, "sha256").digest() == self._hash.digest():
                return str(file.details["ETag"])
        return None

    def _send_part(self) -> None:
        if not self._id:
            self._id = self._call("create_multipart_upload", **self._headers())["UploadId"]
            note = f"{self._bucket.root}/{_NOTE}{secrets.token_hex(8)}"
            self._bucket.storage.pipe_file(note, f"{self._path}\n{self._id}".encode())
        number, body = len(self._parts) + 1, bytes(self._buffer)
        reply = self._call("upload_part", UploadId=self._id, PartNumber=number, Body=body)
        self._parts.append({"PartNumber": number, "ETag": reply["ETag"]})
        self._buffer = bytearray()

    def _headers(self) -> dict[str, Any]:
        head = self._call("head_object")
        headers = {name: head[name] for name in _KEPT_HEADERS if name in head}
        if tags := self._call("get_object_tagging").get("TagSet"):
            headers["Tagging"] = urlencode({t["Key"]: t["Value"] for t in tags}, quote_via=quote)
        return headers

    def _call(self, operation: str, **arguments: Any) -> Any:
        return self._bucket.call(operation, self._path, **arguments)


def abort_unfinished(bucket: "Bucket") -> None:
    for note in bucket.storage.find(bucket.root, prefix=_NOTE):
        path, id = bucket.storage.cat_file(note).decode().rsplit("\n", 1)
        with suppress(FileNotFoundError):
            bucket.call("abort_multipart_upload", path, UploadId=id)
        bucket.storage.rm_file(note)


def error_code(error: OSError) -> str | None:
    """S3's own, which s3fs has turned into an errno."""
    code: str | None = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
    return code
