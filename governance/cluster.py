"""Runs a job's methods on a Dask cluster, which sees only sealed bytes.

Dask logs a failed task's arguments, shows them on its dashboard and spills results to disk. So
calls and results are encrypted under a key that lasts for one run. The key and the job are handed
to each worker under that worker's public key, so neither the network nor the scheduler sees them.
"""

import hashlib
import os
import pickle
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap

from governance.errors import GovernanceError
from governance.extras import require

PATIENCE = 10.0
"""Seconds to wait for the scheduler, and for a first worker."""
PATIENCE_DURING_A_RUN = 120.0
"""Seconds to wait for a worker when all have gone, since giving up then loses work."""

_IDLE_SECONDS = 300
"""A worker forgets a run that sends no calls, in case its client was killed."""
_HANDOVERS_FOR_A_CALL = 10
_NONCE_BYTES = 12
_DETECTING_LIBRARIES = ("phonenumbers", "presidio-analyzer", "python-stdnum")


@dataclass
class _Run:
    """What a worker is handed."""

    id: str
    key: bytes = field(repr=False)
    sealed_job: bytes = field(default=b"", repr=False)
    last_call: float = 0

    @cached_property
    def job(self) -> object:
        return pickle.loads(self.unseal(self.sealed_job))

    def seal(self, value: object) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + AESGCM(self.key).encrypt(nonce, pickle.dumps(value), None)

    def unseal(self, sealed: bytes) -> Any:
        nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        return pickle.loads(AESGCM(self.key).decrypt(nonce, body, None))


class Cluster:
    """A connection to a scheduler, for one job. Each worker keeps its own copy of the job."""

    def __init__(self, address: str, job: object) -> None:
        self._address, self._dask = address, require("distributed", "dask")
        # Unlike pickle, this takes a function from the caller's script, such as a token counter.
        pickled = require("cloudpickle", "dask").dumps(job)
        self._run = _Run(uuid4().hex, AESGCM.generate_key(256))
        self._run.sealed_job = self._run.seal(pickled)
        self.width = 0
        """How many calls can run at once: one for each worker process."""

    def __enter__(self) -> Self:
        try:
            self._client = self._dask.Client(self._address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError):
            raise GovernanceError(
                f"no Dask scheduler answers at {self._address}; check the address, which looks"
                " like tcp://host:8786, and for tls:// the certificates in Dask's configuration"
            ) from None
        try:
            with self._explained():
                self._await_a_worker(PATIENCE)
                self.width = max(self._hand_over(), 1)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(Exception):  # a worker that is not told forgets by itself
            if self._client.status == "running":
                self._client.run(_forget, self._run.id, on_error="ignore")
        self._client.close()

    def submit(self, call: tuple[Any, ...]) -> "Pending":
        """`call` is the name of a method of the job, and its arguments."""
        sealed = self._run.seal(call)
        with self._explained():
            return Pending(self, sealed, self._start(sealed))

    def finish(self, sealed: bytes, future: Any) -> Any:
        with self._explained():
            for _ in range(_HANDOVERS_FOR_A_CALL):
                if (answer := self._wait(future)) is not None:
                    break
                self._hand_over()  # the worker is new, or has been restarted
                future = self._start(sealed)
            else:
                raise GovernanceError("the cluster's workers keep restarting; see their logs")
        result = self._run.unseal(answer)
        if isinstance(result, GovernanceError):
            raise result
        return result

    def _start(self, sealed: bytes) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            key = f"governance-{uuid4().hex}"
            return self._client.submit(_perform, self._run.id, sealed, key=key)

    def _wait(self, future: Any) -> bytes | None:
        while True:
            try:
                answer: bytes | None = future.result(timeout=1)
                return answer
            except TimeoutError:
                self._await_a_worker(PATIENCE_DURING_A_RUN)

    def _await_a_worker(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise GovernanceError(
                    f"the cluster has had no workers for {seconds:g} s;"
                    f" start some with: dask worker {self._address}"
                )
            time.sleep(0.1)

    def _hand_over(self) -> int:
        """Give the run to every worker, once all are known to have our code. Returns how many."""
        own, keys = X25519PrivateKey.generate(), {}
        for worker, answer in self._client.run(_introduce, on_error="return").items():
            if isinstance(answer, OSError):  # it has just died
                continue
            if isinstance(answer, Exception):
                raise _other_code(worker, "cannot load this release of governance")
            its_release, its_key = answer
            if its_release != release():
                raise _other_code(worker, f"has governance {its_release}")
            keys[its_key] = aes_key_wrap(_agreed_key(own, its_key), self._run.key)
        offer = self._run.id, own.public_key().public_bytes_raw(), keys, self._run.sealed_job
        return len(self._client.run(_adopt, *offer, on_error="ignore"))

    def _scheduler_answers(self) -> bool:
        with suppress(Exception):
            self._client.nthreads()
            return bool(self._client.status == "running")
        return False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._dask.KilledWorker:
            raise GovernanceError(
                "several workers died on the same block, perhaps out of memory"
            ) from None
        except GovernanceError:
            raise
        except Exception as error:
            if not self._scheduler_answers():  # the error that Dask raises for this varies
                raise GovernanceError(f"lost the Dask scheduler at {self._address}") from None
            raise GovernanceError(
                f"the cluster could not run a task ({type(error).__name__}); the scheduler and"
                " the workers need the same releases of governance and Dask as this machine"
            ) from None


@dataclass
class Pending:
    """A call that has been submitted."""

    _cluster: Cluster
    _sealed: bytes = field(repr=False)
    _future: Any

    def result(self) -> Any:
        return self._cluster.finish(self._sealed, self._future)


@cache
def release() -> str:
    """The version, and a digest of all that decides a result, since a clone may lie between two."""
    from importlib.metadata import PackageNotFoundError, version

    package, digest = Path(__file__).parent, hashlib.sha256()
    for file in sorted(package.rglob("*"), key=Path.as_posix):
        if file.suffix in (".py", ".json", ".onnx", ".npy", ".npz"):
            digest.update(file.read_bytes())
    libraries = ", ".join(f"{name} {version(name)}" for name in _DETECTING_LIBRARIES)
    try:
        return f"{version('governance')}+{digest.hexdigest()[:12]} ({libraries})"
    except PackageNotFoundError:
        return f"{digest.hexdigest()[:12]} ({libraries})"


def _other_code(worker: str, fault: str) -> GovernanceError:
    return GovernanceError(
        f"the worker at {worker} {fault}, and this is {release()};"
        " install the same on every worker, and restart them"
    )


def _agreed_key(own: X25519PrivateKey, theirs: bytes) -> bytes:
    secret = own.exchange(X25519PublicKey.from_public_bytes(theirs))
    return HKDF(SHA256(), 32, salt=None, info=b"governance run key 1").derive(secret)


# The rest runs on the workers.

_runs: dict[str, _Run] = {}
_one_at_a_time = threading.Lock()
"""Jobs are not thread-safe, and nor are the caches that they share."""
_private_key = cache(X25519PrivateKey.generate)


def _introduce() -> tuple[str, bytes]:
    return release(), _private_key().public_key().public_bytes_raw()


def _adopt(id: str, clients_key: bytes, wrapped_keys: dict[bytes, bytes], job: bytes) -> None:
    """It raises on a worker that has joined since the introductions, which gets the run later."""
    if id not in _runs:
        wrapped = wrapped_keys[_private_key().public_key().public_bytes_raw()]
        key = aes_key_unwrap(_agreed_key(_private_key(), clients_key), wrapped)
        _runs[id] = _Run(id, key, job, time.monotonic())
        _forget_when_idle(id)


def _forget(id: str) -> None:
    _runs.pop(id, None)


def _forget_when_idle(id: str) -> None:
    if (run := _runs.get(id)) and (left := run.last_call + _IDLE_SECONDS - time.monotonic()) > 0:
        timer = threading.Timer(left, _forget_when_idle, [id])
        timer.daemon = True
        timer.start()
    else:
        _forget(id)


def _perform(id: str, sealed: bytes) -> bytes | None:
    """None if this worker has not been handed the run. It never raises: Dask would log why."""
    if not (run := _runs.get(id)):
        return None
    with _one_at_a_time:
        run.last_call = time.monotonic()
        try:
            method, *arguments = run.unseal(sealed)
            return run.seal(getattr(run.job, method)(*arguments))
        except GovernanceError as error:
            return run.seal(error)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            return run.seal(GovernanceError(f"a worker met {type(error).__name__} at {place}"))
