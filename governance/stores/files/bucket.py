"""A folder in object storage. Only S3 can be swept."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from governance.locations import OWN_PREFIX, STORE_MARK, remote
from governance.stores.files.medium import StoredFile
from governance.stores.files.upload import Upload, abort_unfinished, error_code

_MOST_DELETES_IN_A_CALL = 1000


class Bucket:
    batch_files = 50
    batch_bytes = 2**27
    files_at_once = 1

    def __init__(self, url: str, delete_old_versions: bool) -> None:
        self.storage, root = remote(url)
        self.root = root.rstrip("/")
        self._name = self.root.partition("/")[0]
        self._is_s3 = hasattr(self.storage, "call_s3")
        self._delete_old_versions = delete_old_versions

    def read_mark(self) -> str | None:
        with suppress(FileNotFoundError):
            return str(self.storage.cat_file(f"{self.root}/{STORE_MARK}").decode().strip())
        return None

    def write_mark(self, state_id: str) -> None:
        self.storage.pipe_file(f"{self.root}/{STORE_MARK}", f"{state_id}\n".encode())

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
        if not self._is_s3:
            return "only S3 offers the conditional writes that a safe sweep needs"
        if self._is_versioned is None:
            return "the bucket may be versioned; allow s3:GetBucketVersioning, which tells"
        if self._is_versioned and not self._delete_old_versions:
            return (
                "the bucket is versioned, so an old version would still hold what is deleted; "
                "set `delete_old_versions: true` on the store"
            )
        # S3 would let us write a new version, which has no lock, above one that cannot go.
        with suppress(FileNotFoundError):
            if self._is_versioned and _is_locked(self.call("head_object", self.path_of(file))):
                return "it is under an S3 Object Lock; it is swept once that has ended"
        return None

    def held_open(self, files: list[StoredFile]) -> list[StoredFile]:
        return []

    def replace(self, file: StoredFile) -> Upload:
        return Upload(self, file)

    def settle(self, after_crash: bool) -> list[str]:
        if not self._is_s3:
            return []
        abort_unfinished(self)
        if not (self._delete_old_versions and self._is_versioned):
            return []
        refusals = self._delete(list(self._old_versions()))
        if not refusals:
            return []
        return [
            f"old versions that may hold deleted records remain ({len(refusals):,}), as S3 answers "
            f"{', '.join(sorted(set(refusals)))}; allow s3:DeleteObjectVersion, "
            "or wait until their Object Lock ends"
        ]

    def path_of(self, file: StoredFile) -> str:
        return f"{self.root}/{file.name}"

    def call(self, operation: str, path: str, **arguments: Any) -> Any:
        key = path.partition("/")[2]
        return self.storage.call_s3(operation, Bucket=self._name, Key=key, **arguments)

    @cached_property
    def honours_conditions(self) -> bool:
        """Some servers ignore If-Match, and s3fs drops it if botocore is too old to know it."""
        mark = f"{self.root}/{STORE_MARK}"
        try:
            self.call("put_object", mark, Body=self.storage.cat_file(mark), IfMatch=f'"{0:032}"')
        except OSError as error:
            if error_code(error) not in ("PreconditionFailed", "NotImplemented"):
                raise
            return error_code(error) == "PreconditionFailed"
        return False

    @cached_property
    def _is_versioned(self) -> bool | None:
        """A bucket whose versioning is suspended still has the versions from before."""
        with suppress(PermissionError):
            reply = self.storage.call_s3("get_bucket_versioning", Bucket=self._name)
            return bool(reply.get("Status"))
        return None

    def _old_versions(self) -> Iterator[dict[str, str]]:
        query = {"Bucket": self._name, "Prefix": f"{self.root}/".partition("/")[2]}
        markers: dict[str, str] = {}
        while True:
            page = self.storage.call_s3("list_object_versions", **query, **markers)
            for version in page.get("Versions", ()):
                if not version["IsLatest"]:
                    yield {"Key": version["Key"], "VersionId": version["VersionId"]}
            if not page.get("IsTruncated"):
                return
            markers = {"KeyMarker": page["NextKeyMarker"]}
            if version_id := page.get("NextVersionIdMarker"):
                markers["VersionIdMarker"] = version_id

    def _delete(self, versions: list[dict[str, str]]) -> list[str]:
        """The error code of each version that stays. S3 gives these in a successful reply."""
        refusals: list[str] = []
        for start in range(0, len(versions), _MOST_DELETES_IN_A_CALL):
            batch = {"Objects": versions[start : start + _MOST_DELETES_IN_A_CALL], "Quiet": True}
            reply = self.storage.call_s3("delete_objects", Bucket=self._name, Delete=batch)
            refusals += (error["Code"] for error in reply.get("Errors", ()))
        return refusals


def _is_locked(head: dict[str, Any]) -> bool:
    holds = (head.get("ObjectLockLegalHoldStatus"), head.get("ObjectLockEventHold"))
    until = head.get("ObjectLockRetainUntilDate")
    return "ON" in holds or bool(until and until > datetime.now(UTC))
