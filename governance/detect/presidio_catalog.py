"""The patterns and cue words of Presidio's national id recognizers.

Importing Presidio takes longer than scrubbing a small export, so they are kept in
`presidio_catalog.json` (Presidio is MIT-licensed, copyright its contributors). To refresh that
file from the installed Presidio, run `python -m governance.detect.presidio_catalog`.
"""

import json
from pathlib import Path
from typing import TypedDict

# Recognizers whose patterns are distinctive without a cue, each with its python-stdnum check.
CHECKED_BY = {
    "DeSocialSecurityRecognizer": None,
    "EsNieRecognizer": "es.nie",
    "EsNifRecognizer": "es.dni",
    "FiPersonalIdentityCodeRecognizer": "fi.hetu",
    "InPanRecognizer": "in_.pan",
    "ItFiscalCodeRecognizer": None,
    "KrFrnRecognizer": "kr.rrn",
    "KrRrnRecognizer": "kr.rrn",
    "SgFinRecognizer": None,
    "UkDrivingLicenceRecognizer": None,
    "UkNinoRecognizer": None,
    "UsMbiRecognizer": None,
}
# Recognizers of plain runs of digits, which lend only their cue words.
_CUES_ONLY = (
    "AuMedicareRecognizer", "AuTfnRecognizer", "CaSinRecognizer", "DeHealthInsuranceRecognizer",
    "DeTaxIdRecognizer", "InAadhaarRecognizer", "ItDriverLicenseRecognizer", "NgNinRecognizer",
    "NhsRecognizer", "PlPeselRecognizer", "SePersonnummerRecognizer", "ThTninRecognizer",
    "TrNationalIdRecognizer",
)  # fmt: skip
# In Presidio a cue only raises a score. Here it decides, so everyday words must go.
_EVERYDAY_WORDS = {
    "beneficiary",
    "canada",
    "cf",
    "cms",
    "fin",
    "hic",
    "nas",
    "nie",
    "pan",
    "rente",
    "sin",
}
_PATH = Path(__file__).with_suffix(".json")


class Recognizer(TypedDict):
    patterns: list[str]
    cues: list[str]


class Catalog(TypedDict):
    presidio_version: str
    recognizers: dict[str, Recognizer]


def load() -> Catalog:
    catalog: Catalog = json.loads(_PATH.read_bytes())
    return catalog


def cue_words() -> tuple[str, ...]:
    words = {cue for recognizer in load()["recognizers"].values() for cue in recognizer["cues"]}
    return tuple(sorted(words))


def read_from_presidio() -> Catalog:
    from importlib.metadata import version

    from presidio_analyzer import predefined_recognizers

    recognizers = {}
    for name in sorted([*CHECKED_BY, *_CUES_ONLY]):
        source = getattr(predefined_recognizers, name)
        best = max(pattern.score for pattern in source.PATTERNS)
        patterns = [pattern.regex for pattern in source.PATTERNS if pattern.score == best]
        cues = {cue.lower().rstrip("#.") for cue in source.CONTEXT} - _EVERYDAY_WORDS
        # "medicare" already announces whatever "medicare number" would.
        shortest = [cue for cue in cues if not any(cue.startswith(f"{other} ") for other in cues)]
        recognizers[name] = Recognizer(
            patterns=patterns if name in CHECKED_BY else [], cues=sorted(shortest)
        )
    return Catalog(presidio_version=version("presidio-analyzer"), recognizers=recognizers)


if __name__ == "__main__":
    _PATH.write_text(json.dumps(read_from_presidio(), indent=1, ensure_ascii=False) + "\n", "utf-8")
