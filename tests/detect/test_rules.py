"""Users' own patterns, word lists and Presidio detectors."""

import socket
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest
from marked import assert_finds, mark, unmarked

from governance.detect import custom, presidio_catalog
from governance.detect.detector import Detector
from governance.detect.rules import BUILT_IN_TYPES, DetectionRules
from governance.errors import GovernanceError


def detector(**rules: Any) -> Detector:
    return Detector(DetectionRules.model_validate(rules))


RULES = {
    "patterns": [
        {"type": "TICKET", "regex": r"\bT-\d{4}\b"},
        {"type": "BADGE", "regex": r"#(?P<value>\d{3})", "cues": ["badge", "社員証"]},
    ],
    "deny": {"PROJECT": ["Blue Heron", "朱雀"]},
    "allow": ["Help@Example.org"],
}


@pytest.mark.parametrize(
    "marked",
    [
        "see «TICKET T-1234», not T-12345",
        "件名«TICKET Ｔ－１２３４»です and «TICKET T%2D1234»",
        "Badge #«BADGE 123», 社員証は#«BADGE 456»",
        "room #123",
        "İİ «PROJECT BLUE HERON», blue herons, 計画«PROJECT 朱雀»の件",
        "help@example.org but «EMAIL_ADDRESS self.help@example.org»",
    ],
)
def test_own_rules(marked: str) -> None:
    assert_finds(marked, detector(**RULES))


def test_allows_ignores_case_and_width() -> None:
    allows = detector(**RULES).allows
    assert allows("HELP＠example.org")
    assert not allows("help")


def test_types_include_the_users_own() -> None:
    assert DetectionRules.model_validate(RULES).types == (
        *BUILT_IN_TYPES, "TICKET", "BADGE", "PROJECT",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"patterns": [{"type": "A", "regex": "(a"}]}, "not a regular expression"),
        ({"patterns": [{"type": "A", "regex": "a*"}]}, "matches empty text"),
        ({"deny": {"lower case": ["a"]}}, "should match pattern"),
        ({"allow": [" "]}, "at least 1 character"),
        ({"presidio": {}}, "at least one recognizer"),
        ({"denny": {}}, "Extra inputs"),
    ],
)
def test_bad_rules_are_refused(rules: dict[str, Any], cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        DetectionRules.model_validate(rules)


def test_a_slow_pattern_withholds_only_its_text(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(custom, "_SECONDS_PER_TEXT", 0.05)
    slow = detector(patterns=[{"type": "A", "regex": "(a|aa)+$"}])
    assert slow.find_identifiers(["a" * 60 + "!", "fine"]) == [None, []]


@pytest.fixture
def connections(monkeypatch: pytest.MonkeyPatch) -> list[object]:
    attempts: list[object] = []

    def refuse(*arguments: object) -> None:
        attempts.append(arguments)
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return attempts


def pattern_recognizer(regex: str, score: float, **more: Any) -> dict[str, Any]:
    patterns = [{"name": "own", "regex": regex, "score": score}]
    arguments = {"supported_entity": "LOCKER", "patterns": patterns, **more}
    return {"name": "presidio_analyzer.PatternRecognizer", "arguments": arguments}


def test_presidio_recognizers_run_offline_and_see_their_context(connections: list[object]) -> None:
    recognizers = [
        {"name": "EmailRecognizer"},
        {"name": "MacAddressRecognizer"},
        pattern_recognizer(r"\b\d{3}\b", 0.1, context=["locker"]),
    ]
    marked = [
        "«MAC_ADDRESS 00:1A:2B:3C:4D:5E» «EMAIL_ADDRESS a@example.org» locker «LOCKER 123»",
        "room 123",
    ]
    texts = [unmarked(text) for text in marked]
    found = detector(presidio={"recognizers": recognizers}).find(texts)
    assert list(map(mark, texts, found)) == marked
    assert connections == []


def test_presidio_giving_up_on_a_pattern_withholds_the_text(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setattr("presidio_analyzer.pattern_recognizer.REGEX_TIMEOUT_SECONDS", 0.3)
    slow = detector(presidio={"recognizers": [pattern_recognizer("(a|aa)+$", 1)]})
    assert slow.find(["a" * 60 + "!", "fine"]) == [None, []]


def spacy_engine(model: str) -> dict[str, Any]:
    return {"nlp_engine_name": "spacy", "models": [{"lang_code": "en", "model_name": model}]}


def test_an_nlp_engine_adds_its_entities(tmp_path: Path) -> None:
    import spacy

    model = spacy.blank("en")
    ruler: Any = model.add_pipe("entity_ruler")
    ruler.add_patterns(
        [{"label": "GPE", "pattern": "atlantis"}, {"label": "DATE", "pattern": "now"}]
    )
    model.to_disk(tmp_path)
    rules = {"nlp_engine": spacy_engine(str(tmp_path)), "entities": {"LOCATION": "PLACE"}}
    text = "fly to atlantis now"
    assert mark(text, detector(presidio=rules).find([text])[0]) == "fly to «PLACE atlantis» now"


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"nlp_engine": spacy_engine("xx_not_installed")}, "never downloaded"),
        ({"recognizers": [{"name": "NoSuchRecognizer"}]}, "cannot load recognizer"),
    ],
)
def test_what_presidio_lacks_is_an_error(
    rules: dict[str, Any], cause: str, connections: list[object]
) -> None:
    with pytest.raises(GovernanceError, match=cause):
        detector(presidio=rules).find(["text"])
    assert connections == []


def test_the_catalog_is_what_presidio_says() -> None:
    shipped = presidio_catalog.load()
    if version("presidio-analyzer") != shipped["presidio_version"]:
        pytest.skip("the catalog was made from another version of Presidio")
    assert presidio_catalog.read_from_presidio() == shipped
