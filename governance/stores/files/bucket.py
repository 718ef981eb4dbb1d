"""Replaces objects in S3, on condition that no one else has changed them."""

import io
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import IO, Any, cast
from urllib.parse import urlencode

from governance.locations import OWN_PREFIX, remote
from governance.stores.files.medium import MARK, Changed, StoredFile

PART_BYTES = 64 * 2**20
_UPLOAD_NOTE = f"{OWN_PREFIX}-upload-"
_KEPT_HEADERS = (
    "ContentType", "ContentEncoding", "ContentDisposition", "ContentLanguage", "CacheControl",
    "Metadata", "StorageClass", "ServerSideEncryption", "SSEKMSKeyId", "BucketKeyEnabled",
)  # fmt: skip


class Bucket:
    batch_files = 50
    batch_bytes = 2**27

    def __init__(self, url: str, delete_old_versions: bool) -> None:
        self.storage, root = remote(url)
        self.root = root.rstrip("/")
        self._delete_old_versions = delete_old_versions

    def read_mark(self) -> str | None:
        with suppress(FileNotFoundError):
            return str(self.storage.cat_file(f"{self.root}/{MARK}").decode().strip())
        return None

    def write_mark(self, state_id: str) -> None:
        self.storage.pipe_file(f"{self.root}/{MARK}", f"{state_id}\n".encode())

    def files(self) -> list[StoredFile]:
        return [
            StoredFile(
                self.storage.unstrip_protocol(path), name, found["size"], None, found.get("ETag")
            )
            for path, found in sorted(self.storage.find(self.root, detail=True).items())
            if (name := path.removeprefix(f"{self.root}/")) and not name.endswith("/")
            if not any(part.startswith(OWN_PREFIX) for part in name.split("/"))
        ]

    def obstacle(self, file: StoredFile) -> str | None:
        if not hasattr(self.storage, "call_s3"):
            return "only S3 offers the conditional writes that a safe sweep needs"
        if self._is_versioned and not self._delete_old_versions:
            return (
                "the bucket is versioned, so an old version would still hold what is deleted; "
                "set `delete_old_versions: true` on the store"
            )
        return None

    def held_open(self, files: list[StoredFile]) -> list[StoredFile]:
        return []

    def replace(self, file: StoredFile) -> "_Upload":
        return _Upload(self, file)

    def settle(self, after_crash: bool) -> list[str]:
        if not hasattr(self.storage, "call_s3"):
            return []
        for note in self.storage.glob(f"{self.root}/{_UPLOAD_NOTE}*"):
            path, upload = self.storage.cat_file(note).decode().rsplit("\n", 1)
            with suppress(FileNotFoundError):
                self.call("abort_multipart_upload", path, UploadId=upload)
            self.storage.rm_file(note)
        if self._delete_old_versions and self._is_versioned:
            name = self.root.partition("/")[0]
            for version in list(self._old_versions()):
                self.call(
                    "delete_object", f"{name}/{version['Key']}", VersionId=version["VersionId"]
                )
        return []

    def call(self, operation: str, path: str, **arguments: Any) -> Any:
        name, _, key = path.partition("/")
        return self.storage.call_s3(operation, Bucket=name, Key=key, **arguments)

    @cached_property
    def _is_versioned(self) -> bool:
        """A bucket whose versioning is suspended still has the versions from before."""
        reply = self.storage.call_s3("get_bucket_versioning", Bucket=self.root.partition("/")[0])
        return bool(reply.get("Status"))

    def _old_versions(self) -> Iterator[dict[str, Any]]:
        name, _, prefix = f"{self.root}/".partition("/")
        marker: dict[str, str] = {}
        while True:
            page = self.storage.call_s3(
                "list_object_versions", Bucket=name, Prefix=prefix, **marker
            )
            yield from (version for version in page.get("Versions", ()) if not version["IsLatest"])
            if not page.get("IsTruncated"):
                return
            marker = {key: page[f"Next{key}"] for key in ("KeyMarker", "VersionIdMarker")}


class _Upload(io.RawIOBase):
    """A small object waits in memory and a large one as uploaded parts; neither touches a disk."""

    def __init__(self, bucket: Bucket, file: StoredFile) -> None:
        self._bucket, self._file, self._path = bucket, file, f"{bucket.root}/{file.name}"
        self._buffer, self._size = bytearray(), 0
        self._upload: str | None = None
        self._parts: list[dict[str, Any]] = []

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        yield cast(IO[bytes], self)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        self._buffer += data
        self._size += len(data)
        if len(self._buffer) >= PART_BYTES:
            self._send_part()
        return len(data)

    def staged(self) -> None:
        return None

    def commit(self) -> StoredFile:
        call, etag = self._bucket.call, self._file.identity
        try:
            if self._upload:
                if self._buffer:
                    self._send_part()
                parts = {"Parts": self._parts}
                reply = call(
                    "complete_multipart_upload",
                    self._path,
                    UploadId=self._upload,
                    MultipartUpload=parts,
                    IfMatch=etag,
                )
            else:
                reply = call(
                    "put_object",
                    self._path,
                    Body=bytes(self._buffer),
                    IfMatch=etag,
                    **self._headers(),
                )
        except OSError as error:
            code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
            if code in ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey", "404"):
                raise Changed("it was changed during the sweep") from None
            raise
        return replace(self._file, size=self._size, identity=reply["ETag"])

    def discard(self) -> None:
        self._buffer = bytearray()  # parts that were sent are aborted by `settle`

    def _send_part(self) -> None:
        bucket = self._bucket
        if not self._upload:
            self._upload = bucket.call("create_multipart_upload", self._path, **self._headers())[
                "UploadId"
            ]
            note = f"{bucket.root}/{_UPLOAD_NOTE}{secrets.token_hex(8)}"
            bucket.storage.pipe_file(note, f"{self._path}\n{self._upload}".encode())
        number = len(self._parts) + 1
        reply = bucket.call(
            "upload_part",
            self._path,
            UploadId=self._upload,
            PartNumber=number,
            Body=bytes(self._buffer),
        )
        self._parts.append({"PartNumber": number, "ETag": reply["ETag"]})
        self._buffer = bytearray()

    def _headers(self) -> dict[str, Any]:
        head = self._bucket.call("head_object", self._path)
        headers = {name: head[name] for name in _KEPT_HEADERS if name in head}
        if tags := self._bucket.call("get_object_tagging", self._path)["TagSet"]:
            headers["Tagging"] = urlencode({tag["Key"]: tag["Value"] for tag in tags})
        return headers
