"""Sweep the database of a running Phoenix, and ask Phoenix what is left.

    python -m venv phoenix-venv
    phoenix-venv/bin/pip install "arize-phoenix[pg]==20.26.1" "opentelemetry-sdk<1.46"
    python conformance/phoenix.py phoenix-venv/bin/python [--postgres URL_OF_AN_EMPTY_DATABASE]

Phoenix listens on loopback only, with its telemetry and external resources off.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import md5
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

# Phoenix's gRPC server takes no address to listen on, so it is left out.
SERVE = """
from phoenix.server.grpc_server import GrpcServer
async def stay_off(self): pass
GrpcServer.__aenter__ = stay_off
from phoenix.server.main import main
main()
"""
SETTINGS = {
    "PHOENIX_HOST": "127.0.0.1",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "PHOENIX_ENABLE_MCP_SERVER": "false",
}

# Each trace has a name, from which its ids, its user and its text follow. All but `live` are old.
SESSIONS = {
    "plain": "emptied",
    "judged": "judged",
    "old_turn": "going_on",
    "live": "going_on",
    "span_rated": "span_rated",
    "trace_rated": "trace_rated",
    "document_rated": "document_rated",
    "first_turn": "rated",
    "second_turn": "rated",
    "example": "example",
}
EXPIRED = {"plain", "judged", "old_turn"}


def trace_id(name: str) -> str:
    return md5(name.encode()).hexdigest()


def span_id(name: str, step: str) -> str:
    return trace_id(name + step)[:16]


class Phoenix:
    def __init__(self, port: int) -> None:
        self._address = f"http://127.0.0.1:{port}"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, path: str, body: object = None) -> Any:
        binary = isinstance(body, bytes)
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": "application/x-protobuf" if binary else "application/json"}
        request = urllib.request.Request(self._address + path, data, headers)
        with self._opener.open(request, timeout=30) as reply:
            return None if binary else json.load(reply)

    def send(self, name: str, session: str, days_old: int) -> None:
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        start = time.time_ns() - days_old * 86_400 * 10**9
        steps: dict[str, dict[str, str | int]] = {
            "AGENT": {"session.id": session, "user.id": f"user-{name}"},
            "RETRIEVER": {"retrieval.documents.0.document.content": "A note"},
            "LLM": {
                "llm.model_name": "gpt-4o-mini",
                "llm.provider": "openai",
                "llm.token_count.prompt": 52,
                "llm.token_count.completion": 20,
            },
        }
        for step, attributes in steps.items():
            span = spans.add(
                name=name,
                trace_id=bytes.fromhex(trace_id(name)),
                span_id=bytes.fromhex(span_id(name, step)),
                parent_span_id=b"" if step == "AGENT" else bytes.fromhex(span_id(name, "AGENT")),
                start_time_unix_nano=start,
                end_time_unix_nano=start + 10**9,
            )
            attributes |= {"openinference.span.kind": step, "input.value": f"words of {name}"}
            for key, value in attributes.items():
                field = "int_value" if isinstance(value, int) else "string_value"
                setattr(span.attributes.add(key=key).value, field, value)
        self.call("/v1/traces", request.SerializeToString())

    def annotate(self, what: str, by: str, **about: object) -> None:
        annotation = {"name": "quality", "annotator_kind": by, "result": {"score": 0}, **about}
        self.call(f"/v1/{what}_annotations?sync=true", {"data": [annotation]})

    def holds(self, names: set[str]) -> bool:
        """Whether it has all three spans of each of these traces, and no other."""
        spans = self.call("/v1/projects/default/spans?limit=1000")["data"]
        return sorted(span["name"] for span in spans) == sorted([*names] * 3)

    def sessions(self) -> set[str]:
        return {one["session_id"] for one in self.call("/v1/projects/default/sessions")["data"]}


def wait_until(ready: Callable[[], object], seconds: float = 180) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if ready():
                return True
        time.sleep(0.5)
    return False


@contextmanager
def running(python: Path, folder: Path, url: str) -> Iterator[Phoenix]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = {"HOME": str(folder), "PHOENIX_WORKING_DIR": str(folder), "PHOENIX_PORT": str(port)}
    environment = SETTINGS | places | {"PHOENIX_SQL_DATABASE_URL": url}
    with (folder / "phoenix.log").open("w+") as log:
        command = [str(python.absolute()), "-c", SERVE, "serve"]
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        try:
            phoenix = Phoenix(port)
            wait_until(lambda: server.poll() is not None or phoenix.call("/v1/projects"))
            if server.poll() is not None:
                sys.exit(Path(log.name).read_text())
            yield phoenix
        finally:
            server.terminate()
            server.wait()


def check(claim: str, holds: object) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def fill(phoenix: Phoenix) -> None:
    for name, session in SESSIONS.items():
        phoenix.send(name, session, days_old=1 if name == "live" else 60)
    check("Phoenix takes the traces", wait_until(lambda: phoenix.holds(set(SESSIONS))))
    phoenix.annotate("span", "HUMAN", span_id=span_id("span_rated", "LLM"))
    phoenix.annotate("trace", "HUMAN", trace_id=trace_id("trace_rated"))
    document = {"span_id": span_id("document_rated", "RETRIEVER"), "document_position": 0}
    phoenix.annotate("document", "HUMAN", **document)
    phoenix.annotate("session", "HUMAN", session_id="rated")
    phoenix.annotate("span", "LLM", span_id=span_id("judged", "LLM"))
    phoenix.annotate("session", "CODE", session_id="judged")
    example = {"inputs": [{"text": "words of example"}], "span_ids": [span_id("example", "LLM")]}
    phoenix.call("/v1/datasets/upload?sync=true", {"action": "create", "name": "saved", **example})


def conform(phoenix: Phoenix, folder: Path, url: str) -> None:
    def governance(*arguments: str) -> str:
        command = [str(Path(sys.executable).with_name("governance")), *arguments]
        environment = os.environ | {"GOVERNANCE_HOME": str(folder / "home")}
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    def check_gone(names: set[str], staying: set[str]) -> None:
        check(f"exactly these are gone: {', '.join(sorted(names))}", phoenix.holds(staying))
        check("no empty session stays", phoenix.sessions() == {SESSIONS[one] for one in staying})
        if stored := b"".join(path.read_bytes() for path in folder.glob("phoenix.db*")):
            found = {name for name in SESSIONS if f"words of {name}".encode() in stored}
            check("the files hold the words of the other traces only", found == staying)

    fill(phoenix)
    governance("init", url)
    check("init recognises it", "mapping: phoenix" in (folder / "governance.yaml").read_text())
    counts = json.loads(governance("sweep", "--apply", "--json"))["traces"]
    check(
        "the counts are right", (counts["deleted"], counts["exempt"], counts["live"]) == (3, 6, 1)
    )
    check_gone(EXPIRED, staying := SESSIONS.keys() - EXPIRED)

    for name in (erased := {"span_rated", "example"}):
        governance("subject", "erase", "--user", f"user-{name}", "--apply")
    check_gone(erased, staying := staying - erased)

    phoenix.send("new", "new", days_old=0)
    phoenix.send("resumed", "emptied", days_old=0)
    check(
        "it takes new traces", wait_until(lambda: phoenix.holds(staying | {"new", "resumed"}), 30)
    )
    phoenix.annotate("span", "HUMAN", span_id=span_id("new", "LLM"))
    governance("audit", "verify")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", type=Path, help="an interpreter that has arize-phoenix")
    parser.add_argument("--postgres", help="the URL of an empty database, without a password")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        url = options.postgres or f"sqlite:///{folder}/phoenix.db"
        with running(options.python, folder, url) as phoenix:
            conform(phoenix, folder, url)


if __name__ == "__main__":
    main()
