"""Time `governance sweep --apply` on a database beside the same delete in plain SQL.

    python benchmarks/sql_sweep.py [--rows 5000000] [--body-bytes 850] [--postgres URL] [--no-index]

The table holds 90 days of traces, seven rows each, in the order they were logged. One trace in
twenty has feedback. Both sides start from a copy of the same database and must leave the same rows.
"""

import argparse
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import md5
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

TARGET = 1.5
NOW, CUT_OFF = "2027-01-01T00:00:00Z", "2026-12-02T00:00:00Z"
_START, _SECONDS = 1_790_985_600, 90 * 86_400
_DELETE = f"""
DELETE FROM events WHERE trace_id IN (
  SELECT trace_id FROM events GROUP BY trace_id HAVING max(time) < '{CUT_OFF}'
  EXCEPT SELECT trace_id FROM feedback
)"""


@dataclass(frozen=True)
class Shape:
    rows: int = 5_000_000
    body_bytes: int = 850
    """With its ids and time, a row is then as long as the average chatbot event."""
    indexed: bool = True


@dataclass(frozen=True)
class Timing:
    sweep: float
    plain: float

    @property
    def ratio(self) -> float:
        return self.sweep / self.plain


class Sqlite:
    # The plain delete gets the same cache as the sweep, and skips the same needless overwriting.
    plain = (
        "PRAGMA cache_size = -131072",
        "PRAGMA secure_delete = OFF",
        _DELETE,
        "VACUUM",
        "PRAGMA wal_checkpoint(TRUNCATE)",
    )

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def filled(self, shape: Shape) -> Iterator[str]:
        path = self._folder / "original.db"
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.create_function("md5", 1, lambda text: md5(text.encode()).hexdigest())
            stamp = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')"
            for statement in [*_filling(shape, "text", stamp), "PRAGMA journal_mode = WAL"]:
                connection.execute(statement)
        yield str(path)

    @contextmanager
    def copy(self, original: str) -> Iterator[str]:
        path = Path(shutil.copy(original, self._folder / "copy.db"))
        yield f"sqlite:///{path}"
        path.unlink()


class Postgres:
    plain = ("SET work_mem = '128MB'", "SET jit = off", _DELETE, "VACUUM (TRUNCATE false) events")

    def __init__(self, server: str) -> None:
        self._server = server

    @contextmanager
    def filled(self, shape: Shape) -> Iterator[str]:
        with self.copy("template0") as url:
            # Autovacuum would do either side's clean-up for it, at a moment of its own choosing.
            by_hand = "ALTER TABLE events SET (autovacuum_enabled = false)", "VACUUM ANALYZE"
            _run(url, *_filling(shape, "timestamptz", "to_timestamp({})"), *by_hand)
            yield str(sa.make_url(url).database)

    @contextmanager
    def copy(self, original: str) -> Iterator[str]:
        name = f"governance_benchmark_{secrets.token_hex(4)}"
        _run(self._server, f"CREATE DATABASE {name} TEMPLATE {original}", "CHECKPOINT")
        try:
            yield sa.make_url(self._server).set(database=name).render_as_string(False)
        finally:
            _run(self._server, f"DROP DATABASE {name} WITH (FORCE)")


def measure(shape: Shape, postgres: str | None = None) -> Timing:
    """On SQLite, or on the PostgreSQL server at this URL."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        server = Postgres(postgres) if postgres else Sqlite(folder)
        with server.filled(shape) as original:
            with server.copy(original) as url:
                plain = _timed(lambda: _run(url, *server.plain))
                expected = _survivors(url)
            with server.copy(original) as url:
                _governance(folder, "init", url)
                sweep = _timed(lambda: _governance(folder, "sweep", "--apply", "--now", NOW))
                if _survivors(url) != expected:
                    raise AssertionError("the sweep and the plain delete left different rows")
    return Timing(sweep, plain)


def _filling(shape: Shape, time_type: str, stamp: str) -> list[str]:
    rows, body = shape.rows, "x" * shape.body_bytes
    moment = stamp.format(f"{_START} + n * {_SECONDS / rows}")
    return [
        f"CREATE TABLE events (n integer, trace_id text, time {time_type}, uid text,"
        " session_id text, body text)",
        "CREATE TABLE feedback (trace_id text, rating integer)",
        f"""WITH RECURSIVE numbers (n) AS (
          SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {rows}
        )
        INSERT INTO events SELECT n, md5('trace' || (n / 7)), {moment}, 'u-' || (n / 21),
          md5('session' || (n / 21)), '{body}' FROM numbers""",
        "INSERT INTO feedback SELECT trace_id, 1 FROM events WHERE n = n / 140 * 140",
        *(["CREATE INDEX by_trace ON events (trace_id)"] if shape.indexed else []),
    ]


def _run(url: str, *statements: str) -> object:
    """Returns the first row of the last statement, if it has any."""
    url = url.replace("postgresql:", "postgresql+psycopg:", 1)
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement)
        return result.first() if result.returns_rows else None


def _survivors(url: str) -> object:
    return _run(url, "SELECT count(*), sum(n) FROM events")


def _timed(work: Callable[[], object]) -> float:
    os.sync()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _governance(folder: Path, *arguments: str) -> None:
    command = [str(Path(sys.executable).with_name("governance")), *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=Shape.rows)
    parser.add_argument("--body-bytes", type=int, default=Shape.body_bytes)
    parser.add_argument(
        "--postgres",
        default=os.environ.get("GOVERNANCE_TEST_POSTGRES"),
        help="a superuser's URL, without a password; use PGPASSWORD for that",
    )
    parser.add_argument("--no-index", action="store_true", help="no index on the trace column")
    options = parser.parse_args()
    servers = {"SQLite": None} | ({"PostgreSQL": options.postgres} if options.postgres else {})
    for name, url in servers.items():
        timing = measure(Shape(options.rows, options.body_bytes, not options.no_index), url)
        print(
            f"{name}, {options.rows:,} rows: sweep {timing.sweep:.1f} s, plain SQL"
            f" {timing.plain:.1f} s, ratio {timing.ratio:.2f} (target: at most {TARGET})",
            flush=True,
        )


if __name__ == "__main__":
    main()
