"""Object storage, on an S3 server on loopback."""

import json
import secrets

import boto3
import pytest
import s3fs
from moto.server import ThreadedMotoServer

from governance.stores.files import bucket as buckets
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
        monkeypatch.setattr(buckets, "PART_BYTES", 1)
    logs.put(
        b"".join(LINES), ContentType="application/x-ndjson", Metadata={"team": "a"}, Tagging="k=v"
    )
    run("init", logs.url)
    assert sweep()["traces"]["deleted"] == 1
    assert logs.get() == LINES[1]
    head = logs.client.head_object(Bucket=logs.name, Key="logs/a.jsonl")
    assert (head["ContentType"], head["Metadata"]) == ("application/x-ndjson", {"team": "a"})
    keys = [one["Key"] for one in logs.client.list_objects_v2(Bucket=logs.name)["Contents"]]
    assert keys == ["logs/.governance-store", "logs/a.jsonl"]


def test_a_concurrent_change_is_never_overwritten(logs, monkeypatch):
    logs.put(b"".join(LINES))
    run("init", logs.url)
    theirs, call = b"".join(LINES) + json.dumps(feedback("old")).encode(), Bucket.call

    def change_at_the_last_moment(bucket, operation, *arguments, **more):
        if operation == "put_object":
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
