"""Object storage, on an S3 server on loopback."""

import json
import secrets
from datetime import UTC, datetime

import boto3
import pytest
import s3fs
from botocore.exceptions import ClientError
from moto.server import ThreadedMotoServer

from governance.stores.files import upload
from governance.stores.files.bucket import Bucket
from tests.retention.conftest import NOW, OLD, YOUNG, Site
from tests.support import event, feedback, run

LINES = [json.dumps(r).encode() + b"\n" for r in (event("old", OLD), event("young", YOUNG))]


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


class Logs:
    def __init__(self, endpoint):
        self.client, self.name = (
            boto3.client("s3", endpoint_url=endpoint),
            f"b{secrets.token_hex(6)}",
        )
        self.client.create_bucket(Bucket=self.name)
        self.url = f"s3://{self.name}/logs"

    def put(self, body, key="logs/a.jsonl", **more):
        self.client.put_object(Bucket=self.name, Key=key, Body=body, **more)

    def get(self, key="logs/a.jsonl", **more):
        return self.client.get_object(Bucket=self.name, Key=key, **more)["Body"].read()

    def versions(self):
        listed = self.client.list_object_versions(Bucket=self.name, Prefix="logs/a")["Versions"]
        return [self.get(VersionId=version["VersionId"]) for version in listed]


@pytest.fixture
def logs(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    s3fs.S3FileSystem.clear_instance_cache()
    return Logs(endpoint)


def sweep(expect=0):
    return run("sweep", "--apply", "--now", NOW, "--json", expect=expect).json


def test_export_from_and_to_a_bucket(logs):
    logs.put(b"".join(LINES))
    logs.put(b"not ours", "logs-other/b.jsonl")
    out = f"s3://{logs.name}/out/"
    run("sanitize", logs.url, "--role", "analyst", "-o", out)
    assert [json.loads(line)["uid"][:5] for line in logs.get("out/a.jsonl").splitlines()] == [
        "user_"
    ] * 2
    assert [file["name"] for file in json.loads(logs.get("out/manifest.json"))["files"]] == [
        "a.jsonl"
    ]
    run("sanitize", logs.url, "--role", "analyst", "-o", f"{logs.url}/out/", expect=2)


@pytest.mark.parametrize("in_parts", [False, True])
def test_a_sweep_keeps_survivors_and_headers(logs, monkeypatch, in_parts):
    if in_parts:
        monkeypatch.setattr(upload, "PART_BYTES", 1)
    logs.put(
        b"".join(LINES),
        ContentType="application/x-ndjson",
        Metadata={"team": "a"},
        Tagging="k=v%20w%2B",
    )
    run("init", logs.url)
    assert sweep()["traces"]["deleted"] == 1
    assert logs.get() == LINES[1]
    head = logs.client.head_object(Bucket=logs.name, Key="logs/a.jsonl")
    assert (head["ContentType"], head["Metadata"]) == ("application/x-ndjson", {"team": "a"})
    tags = logs.client.get_object_tagging(Bucket=logs.name, Key="logs/a.jsonl")["TagSet"]
    assert tags == [{"Key": "k", "Value": "v w+"}]
    keys = [one["Key"] for one in logs.client.list_objects_v2(Bucket=logs.name)["Contents"]]
    assert keys == ["logs/.governance-store", "logs/a.jsonl"]


def test_a_concurrent_change_is_never_overwritten(logs, monkeypatch):
    logs.put(b"".join(LINES))
    run("init", logs.url)
    theirs, call = b"".join(LINES) + json.dumps(feedback("old")).encode(), Bucket.call

    def change_at_the_last_moment(bucket, operation, *arguments, **more):
        if operation == "put_object" and arguments[0].endswith("a.jsonl"):
            logs.put(theirs)
        return call(bucket, operation, *arguments, **more)

    monkeypatch.setattr(Bucket, "call", change_at_the_last_moment)
    report = sweep(expect=3)
    assert (report["traces"]["deleted"], logs.get()) == (0, theirs)
    assert "changed during the sweep" in report["problems"][0]


def test_on_a_versioned_bucket_nothing_counts_as_deleted_while_a_version_holds_it(logs):
    logs.client.put_bucket_versioning(
        Bucket=logs.name, VersioningConfiguration={"Status": "Enabled"}
    )
    logs.put(b"".join(LINES))
    site = Site()
    site.configure(logs={"path": logs.url})
    run("init")
    report = sweep(expect=3)
    assert report["traces"]["deleted"] == 0
    assert "delete_old_versions" in report["problems"][0]
    site.configure(logs={"path": logs.url, "delete_old_versions": True})
    assert sweep()["traces"]["deleted"] == 1
    assert logs.versions() == [LINES[1]]


@pytest.fixture
def versioned(logs):
    logs.name += "-locking"
    logs.client.create_bucket(Bucket=logs.name, ObjectLockEnabledForBucket=True)
    Site().configure(logs={"path": f"s3://{logs.name}/logs", "delete_old_versions": True})
    run("init")
    return logs


def intercept(monkeypatch, operation, instead):
    """Answer each such call with `instead(send, arguments)`, where `send` asks the server."""
    call = s3fs.S3FileSystem.call_s3

    def answer(storage, name, **arguments):
        def send(**changed):
            return call(storage, name, **{k: v for k, v in (arguments | changed).items() if v})

        return instead(send, arguments) if name == operation else call(storage, name, **arguments)

    monkeypatch.setattr(s3fs.S3FileSystem, "call_s3", answer)


LOCKS = [
    {"ObjectLockLegalHoldStatus": "ON"},
    {"ObjectLockMode": "COMPLIANCE", "ObjectLockRetainUntilDate": datetime(2099, 1, 1, tzinfo=UTC)},
]


@pytest.mark.parametrize("lock", LOCKS)
def test_a_locked_object_is_left_alone_and_stops_no_other(versioned, lock):
    versioned.put(b"".join(LINES), **lock)
    versioned.put(json.dumps(event("other", OLD)).encode(), "logs/b.jsonl")
    report = sweep(expect=3)
    assert (report["traces"]["deleted"], versioned.versions()) == (1, [b"".join(LINES)])
    assert "Object Lock" in report["problems"][0]


def test_an_old_version_that_cannot_go_is_reported_and_stops_nothing(versioned):
    versioned.put(b"earlier", **LOCKS[0])
    versioned.put(b"".join(LINES))
    report = sweep(expect=3)
    assert (report["traces"]["deleted"], versioned.versions()) == (1, [LINES[1], b"earlier"])
    assert "old versions that may hold deleted records remain (1)" in report["problems"][0]


def test_versions_are_listed_and_deleted_past_one_page(versioned, monkeypatch):
    for name in "abc":
        for _ in range(2):
            versioned.put(LINES[1], f"logs/{name}.jsonl")

    def in_pages(send, arguments):
        """Of one key each, and so with no marker within a key."""
        page = send(KeyMarker=None)
        later = [one for one in page["Versions"] if one["Key"] > arguments.get("KeyMarker", "")]
        first = [one for one in later if one["Key"] == later[0]["Key"]]
        return {"Versions": first, "IsTruncated": first != later, "NextKeyMarker": first[0]["Key"]}

    intercept(monkeypatch, "list_object_versions", in_pages)
    monkeypatch.setattr("governance.stores.files.bucket._MOST_DELETES_IN_A_CALL", 2)
    sweep()
    left = versioned.client.list_object_versions(Bucket=versioned.name)["Versions"]
    assert [one["IsLatest"] for one in left] == [True] * 4


def test_a_server_that_ignores_conditions_is_not_written_to(logs, monkeypatch):
    logs.put(b"".join(LINES))
    run("init", logs.url)
    intercept(monkeypatch, "put_object", lambda send, _: send(IfMatch=None))
    assert "If-Match" in sweep(expect=3)["problems"][0]
    assert logs.get() == b"".join(LINES)


def test_a_write_that_is_sent_twice_still_counts(logs, monkeypatch):
    logs.put(b"".join(LINES))
    run("init", logs.url)
    intercept(monkeypatch, "put_object", lambda send, _: send() and send())
    assert (sweep()["traces"]["deleted"], logs.get()) == (1, LINES[1])


def test_without_leave_to_ask_about_versions_nothing_is_deleted(logs, monkeypatch):
    def denied(*_):
        error = ClientError({"Error": {"Code": "AccessDenied"}}, "GetBucketVersioning")
        raise s3fs.errors.translate_boto_error(error)

    logs.put(b"".join(LINES))
    run("init", logs.url)
    intercept(monkeypatch, "get_bucket_versioning", denied)
    assert "s3:GetBucketVersioning" in sweep(expect=3)["problems"][0]
    assert logs.get() == b"".join(LINES)
