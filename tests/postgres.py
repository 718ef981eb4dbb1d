"""A pytest plugin that gives each test a PostgreSQL database of its own."""

import os
import secrets
from collections.abc import Iterator

import pytest
import sqlalchemy as sa


@pytest.fixture
def postgres_url(monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    if not (named := os.environ.get("GOVERNANCE_TEST_POSTGRES")):
        pytest.skip("needs PostgreSQL: set GOVERNANCE_TEST_POSTGRES to a server's URL")
    server = sa.make_url(named)
    if server.password:  # so that tests can write the URL into a config
        monkeypatch.setenv("PGPASSWORD", server.password)
        server = server._replace(password=None)
    name = f"governance_test_{secrets.token_hex(6)}"
    engine = sa.create_engine(
        server.set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        poolclass=sa.NullPool,
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    yield server.set(database=name).render_as_string()
    with engine.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
