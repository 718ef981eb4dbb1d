import json
import os
import pickle
import signal
import socket
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from governance import GovernanceError, Sanitizer, cluster
from governance.cluster import Cluster
from tests.support import SAMPLES, event, run, write_lines

SECRET = "maria.keller@example.org"
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("dask"))
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, local_directory=scratch, **LOOPBACK) as own,
        Client(own, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client):
    return client.scheduler.address


@pytest.fixture
def logs():
    """One session over many files. Only the last shows that Lantern is a name."""
    for number in range(12):
        text = f"is the lantern ready? Write to {SECRET} about {number}"
        write_lines(f"logs/{number:02}.jsonl", [event(f"t{number}", content=text, session_rid="s")])
    result = {"last_name": "Lantern"}
    write_lines(
        "logs/99.jsonl", [event("t", name="tool_call_result", result=result, session_rid="s")]
    )
    return "logs"


class Job:
    def __init__(self):
        self.calls, self.busy = 0, False

    def count(self, text):
        assert not self.busy
        self.busy = True
        time.sleep(0.02)
        self.calls, self.busy = self.calls + 1, False
        return text, os.getpid(), self.calls

    def fail(self, text):
        raise KeyError(text)


def test_each_worker_keeps_one_job_and_runs_one_call_at_a_time(address):
    with Cluster(address, Job()) as workers:
        pending = [workers.submit(("count", "a")) for _ in range(16)]
        results = [one.result() for one in pending]
    assert workers.width == 2
    assert len({(pid, calls) for _, pid, calls in results}) == 16


def test_dask_holds_no_value_and_workers_forget_the_job(client, address):
    with Cluster(address, Job()) as workers:
        pending = workers.submit(("count", SECRET))
        assert pending.result()[0] == SECRET
        with pytest.raises(GovernanceError, match=r"KeyError at test_cluster\.py") as raised:
            workers.submit(("fail", SECRET)).result()
        results = client.run(lambda dask_worker: list(dask_worker.data.values()))
        tasks = [repr(task.run_spec) for task in client.cluster.scheduler.tasks.values()]
    assert tasks
    assert any(results.values())
    seen = [raised.value, results, tasks, client.get_worker_logs(), client.get_scheduler_logs()]
    assert SECRET not in repr(seen)
    assert not any(client.run(lambda: len(cluster._runs)).values())


def test_neither_the_job_nor_its_key_crosses_the_network_in_the_clear(address, monkeypatch):
    sent, send = [], Client.run

    def overheard(client, function, *arguments, **options):
        sent.append(pickle.dumps(arguments))
        return send(client, function, *arguments, **options)

    monkeypatch.setattr(Client, "run", overheard)
    job = Job()
    job.key = SECRET
    with Cluster(address, job) as workers:
        assert workers.submit(("count", "a")).result()[0] == "a"
    assert not any(secret in b"".join(sent) for secret in (SECRET.encode(), workers._run.key))


def test_a_scan_is_the_same_as_a_local_one(address):
    logs = SAMPLES / "palantir", SAMPLES / "otlp"
    local = run("scan", *logs, "--json")
    assert run("scan", *logs, "--json", "--scheduler", address) == local


def test_an_export_is_the_same_as_a_local_one_though_a_worker_is_killed(client, address, logs):
    pids = list(client.run(os.getpid).values())

    def kill_one(phase, size):
        if len(pids) == 2:
            os.kill(pids.pop(), signal.SIGKILL)
        elif phase == "writing":  # so that its replacement, which has no job yet, gets work
            while len(client.nthreads()) < 2:
                time.sleep(0.05)

    sanitizer = Sanitizer(role="analyst")
    sanitizer.files(logs, "local", workers=1)
    sanitizer.files(logs, "remote", scheduler=address, progress=kill_one)

    assert len(pids) == 1
    assert contents("remote") == contents("local")
    assert b"is the person_" in contents("remote")["00.jsonl"]


def contents(folder):
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return {**files, "manifest.json": {**json.loads(files["manifest.json"]), "created": None}}


def test_workers_with_other_code_are_refused(address, logs, monkeypatch):
    monkeypatch.setattr(cluster, "release", lambda: f"0.0.{os.getpid()}")
    result = run(
        "sanitize", logs, "--role", "external", "-o", "out", "--scheduler", address, expect=2
    )
    assert "install the same on every worker" in result.err
    assert not Path("out").exists()


def test_a_cluster_with_no_workers_is_an_error(logs, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty:
        result = run("scan", logs, "--scheduler", empty.scheduler_address, expect=2)
    assert "no workers" in result.err


def test_losing_the_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as own,
        Cluster(own.scheduler_address, Job()) as workers,
    ):
        own.close()
        with pytest.raises(GovernanceError, match="lost the Dask scheduler"):
            workers.submit(("count", "a")).result()


@pytest.mark.parametrize("scheme", ["tcp", "tls", "pigeon"])
def test_an_unreachable_scheduler_is_an_error(scheme, logs, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"
        assert "no Dask scheduler" in run("scan", logs, "--scheduler", address, expect=2).err
