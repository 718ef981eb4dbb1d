from collections.abc import Iterator
from pathlib import Path

import pytest
from databases import Db

from governance.stores.sql import removing
from governance.stores.sql.sqlite import Sqlite


@pytest.fixture
def sqlite(tmp_path: Path) -> Iterator[Db]:
    db = Db(f"sqlite:///{tmp_path}/traces.db", tmp_path)
    yield db
    db.close()


@pytest.fixture
def postgres(postgres_url: str, tmp_path: Path) -> Iterator[Db]:
    db = Db(postgres_url, tmp_path)
    yield db
    db.close()


@pytest.fixture(params=["sqlite", "postgres"])
def db(request: pytest.FixtureRequest) -> Db:
    return request.getfixturevalue(request.param)


@pytest.fixture
def impatient(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("governance.stores.sql.database.WAITS", (0.02, 0.05))


@pytest.fixture
def small_batches(monkeypatch: pytest.MonkeyPatch) -> None:
    """The first batch is one trace, and tables are read a few rows at a time."""
    monkeypatch.setattr(removing, "FIRST_BATCH_ROWS", 1)
    monkeypatch.setattr(Sqlite, "pause", 0)
    monkeypatch.setattr("governance.stores.sql.survey.STRETCH_ROWS", 3)
    monkeypatch.setattr("governance.stores.sql.postgres.PART_PAGES", 1)
