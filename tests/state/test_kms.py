import os

import pytest

from governance.errors import GovernanceError
from governance.state import MasterKey, State

boto3 = pytest.importorskip("boto3")
moto_kms = pytest.importorskip("moto.kms.models")
moto_server = pytest.importorskip("moto.server")


@pytest.fixture
def endpoint(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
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
