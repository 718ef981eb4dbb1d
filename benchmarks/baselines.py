"""What we are measured against. Each runs as a program of its own: baselines.py NAME ARGUMENT..."""

import sys
from pathlib import Path

import orjson


def round_trip(out, *files):
    with Path(out).open("wb") as target:
        for name in files:
            with Path(name).open("rb") as file:
                for line in file:
                    target.write(orjson.dumps(orjson.loads(line), option=orjson.OPT_APPEND_NEWLINE))


def presidio(model, *files):
    """Only finds, and is given each distinct string of the payloads once, in batches."""
    import spacy
    import tldextract
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    # Left alone, Presidio would fetch a list of domains, and a model that it cannot find.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    nlp = SpacyNlpEngine([{"lang_code": "en", "model_name": model}])
    nlp.nlp = {"en": spacy.load(model)}
    analyzer = BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=nlp))

    texts = {}
    for name in files:
        for line in Path(name).read_bytes().splitlines():
            payload = orjson.loads(line)["content"]["payload"]
            del payload["session_rid"]
            texts |= dict.fromkeys(strings_in(payload))
    found = analyzer.analyze_iterator(list(texts) or ["Hello."], "en", batch_size=64)
    size = sum(len(text.encode()) for text in texts)
    print(f"Presidio: {sum(map(len, found))} findings in {size / 1e6:.1f} MB", file=sys.stderr)


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings_in(member)


if __name__ == "__main__":
    {"round-trip": round_trip, "presidio": presidio}[sys.argv[1]](*sys.argv[2:])
