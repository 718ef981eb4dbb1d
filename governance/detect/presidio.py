"""Any Presidio recognizer or NLP engine as an added detector: offline, and never failing open."""

import logging
import os
import time
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from governance.detect.rules import PresidioRecognizer, PresidioRules
from governance.detect.span import Span
from governance.errors import GovernanceError

# Presidio and the model libraries read these when they are imported.
_ENVIRONMENT = {"REGEX_TIMEOUT_SECONDS": "5", "HF_HUB_OFFLINE": "1"}


class PresidioDetector:
    def __init__(self, rules: PresidioRules) -> None:
        _keep_offline_and_quiet()
        from presidio_analyzer import AnalyzerEngine, RecognizerRegistry, pattern_recognizer

        languages = [rules.language]
        registry = RecognizerRegistry(supported_languages=languages)
        for recognizer in rules.recognizers:
            registry.add_recognizer(_recognizer(recognizer, rules.language))
        if rules.nlp_engine is None:
            engine = _tokenizing_engine(rules.language)
        else:
            engine = _installed_engine(rules.nlp_engine, rules.language)
            if engine.engine_name != "no_op":
                registry.add_nlp_recognizer(engine)
        self._analyzer = AnalyzerEngine(registry, engine, supported_languages=languages)
        self._rules = rules
        self._regex_timeout = pattern_recognizer.REGEX_TIMEOUT_SECONDS

    def find(self, text: str) -> Iterator[Span]:
        rules = self._rules
        wall, cpu = time.monotonic(), time.process_time()  # `regex` may go by either clock
        results = self._analyzer.analyze(text, rules.language, score_threshold=rules.min_score)
        # Presidio skips a pattern that times out and answers as if it had found nothing.
        if max(time.monotonic() - wall, time.process_time() - cpu) >= self._regex_timeout:
            raise TimeoutError
        for result in results:
            type = rules.entities.get(result.entity_type) if rules.entities else result.entity_type
            if type and result.start < result.end:
                yield Span(result.start, result.end, type)


def _keep_offline_and_quiet() -> None:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # The e-mail recognizer would fetch the public suffix list; tldextract also ships a copy.
    suffixes: Any = import_module("tldextract.tldextract")
    suffixes.TLD_EXTRACTOR = suffixes.TLDExtract(suffix_list_urls=(), cache_dir=None)
    logging.getLogger("presidio-analyzer").setLevel(logging.WARNING)  # lower levels quote the text


def _recognizer(recognizer: PresidioRecognizer, language: str) -> Any:
    from presidio_analyzer import PatternRecognizer

    module, _, name = recognizer.name.rpartition(".")
    try:
        kind = getattr(import_module(module or "presidio_analyzer.predefined_recognizers"), name)
        is_plain = kind is PatternRecognizer  # whose patterns are objects, not YAML
        built = (
            kind.from_dict({**recognizer.arguments}) if is_plain else kind(**recognizer.arguments)
        )
        # Presidio would silently skip a recognizer that is registered for another language.
        built.supported_language = language
    except Exception as error:
        raise GovernanceError(f"cannot load recognizer {recognizer.name}: {error}") from None
    return built


def _tokenizing_engine(language: str) -> Any:
    """An engine without a model, that still lets recognizers see their context words."""
    import spacy
    from presidio_analyzer.nlp_engine import SpacyNlpEngine
    from spacy.language import Language

    @Language.component("lower_case_as_lemma")
    def lower_case_as_lemma(document: Any) -> Any:
        for token in document:
            token.lemma = token.lower
        return document

    pipeline = spacy.blank("xx")
    pipeline.add_pipe("lower_case_as_lemma")
    engine: Any = SpacyNlpEngine()
    engine.nlp = {language: pipeline}
    return engine


def _installed_engine(configuration: dict[str, Any], language: str) -> Any:
    from presidio_analyzer.nlp_engine import NlpEngineProvider

    try:
        provider = NlpEngineProvider(nlp_configuration=configuration)
        provider.nlp_engines = {
            name: _without_downloads(kind) for name, kind in provider.nlp_engines.items()
        }
        engine = provider.create_engine()
    except Exception as error:
        message = f"cannot load the NLP engine (models are never downloaded): {error}"
        raise GovernanceError(message) from None
    if language not in engine.get_supported_languages():
        raise GovernanceError(f"the NLP engine has no model for the language {language!r}")
    return engine


def _without_downloads(kind: Any) -> Any:
    class Installed(kind):  # type: ignore[misc]
        @staticmethod
        def _download_spacy_model_if_needed(model_name: str) -> None:
            """Loading a missing model then fails."""

        def load(self) -> None:
            self.download_if_missing = False  # Stanza's switch
            super().load()

    return Installed
