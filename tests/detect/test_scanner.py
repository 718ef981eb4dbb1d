from pathlib import Path

import hyperscan
import platformdirs
import pytest

from governance.detect.scanner import Pattern, Scanner, found_as
from governance.detect.span import Span


def scan(word: str = "ab") -> list[Span]:
    return Scanner([Pattern(word, word, found_as("WORD"), reach=2)]).scan("é漢 ab cd")


@pytest.fixture
def cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "governance"


def test_the_second_run_does_not_compile(cache: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    scan()
    monkeypatch.delattr(hyperscan, "Database")
    assert scan() == [Span(3, 5, "WORD")]


def test_other_patterns_do_not_use_the_cached_database(cache: Path) -> None:
    scan()
    assert scan("cd") == [Span(6, 8, "WORD")]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_database_is_replaced(cache: Path, kept: float) -> None:
    scan()
    [path] = cache.iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * kept)])
    assert scan() == [Span(3, 5, "WORD")]
    assert path.stat().st_size == len(whole)


def test_works_where_nothing_can_be_cached(cache: Path) -> None:
    cache.write_text("a file in place of the folder")
    assert scan() == [Span(3, 5, "WORD")]
