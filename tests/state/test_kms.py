import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from governance.errors import GovernanceError
from governance.state import MasterKey, State

boto3 = pytest.importorskip("boto3")
moto_kms = pytest.importorskip("moto.kms.models")
moto_server = pytest.importorskip("moto.server")


@pytest.fixture
def endpoint():
    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


def test_keys_under_kms_until_it_is_revoked(tmp_path, endpoint):
    kms = boto3.Session().client("kms", region_name="eu-west-1", endpoint_url=endpoint)
    arn = kms.create_key()["KeyMetadata"]["Arn"]
    state = State.create(tmp_path, MasterKey(kms=arn, endpoint=endpoint))
    token = state.keys.encrypter().encrypt(b"hello")
    assert state.keys.wrapped_by() == "kms"
    assert state.keys.decrypt(token) == b"hello"

    # moto goes on decrypting with a disabled key, so skip to the end of a scheduled deletion.
    *_, region, account, resource = arn.split(":")
    moto_kms.kms_backends[account][region].delete_key(resource.removeprefix("key/"))
    with pytest.raises(GovernanceError, match="AWS KMS did not decrypt"):
        state.keys.decrypt(token)


@pytest.fixture
def scripted(monkeypatch):
    """A master key whose KMS gives these replies in turn, and the list of those not yet given."""
    replies = []

    class Kms(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = replies.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    with HTTPServer(("127.0.0.1", 0), Kms) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield (
            MasterKey(kms="alias/logs", endpoint=f"http://127.0.0.1:{server.server_port}"),
            replies,
        )
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "code", "attempts", "remedy"),
    [
        (400, "DisabledException", 1, "disabled"),
        (400, "KMSInvalidStateException", 1, "pending deletion"),
        (400, "AccessDeniedException", 1, "kms:Decrypt"),
        (400, "IncorrectKeyException", 1, "keys rewrap"),
        (400, "ThrottlingException", 3, "AWS_MAX_ATTEMPTS"),
        (500, "KMSInternalException", 3, "try again"),
        (200, None, 1, "an empty reply"),
    ],
)
def test_each_refusal_has_its_remedy_and_only_passing_ones_are_retried(
    scripted, status, code, attempts, remedy
):
    key, replies = scripted
    replies += [(status, {"__type": code} if code else {})] * attempts
    replies.append((200, {"Plaintext": "a2V5"}))
    with pytest.raises(GovernanceError, match=remedy):
        key.unwrap(b"wrapped")
    assert key.unwrap(b"wrapped") == b"key"
