"""Load sanitized output in the vendors' own code.

    python -m venv vendors-venv
    vendors-venv/bin/pip install mlflow-tracing langsmith opentelemetry-proto
    governance sanitize tests/samples --role external -o external
    governance sanitize tests/samples --role analyst -o analyst
    vendors-venv/bin/python conformance/vendors.py tests/samples external analyst

A record counts only if it loaded before it was sanitized: uploads, for one, are partial runs.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def load_otlp(document: Any) -> None:
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    ParseDict(document, LogsData() if "resourceLogs" in document else TracesData())


def load_mlflow(document: Any) -> None:
    from mlflow.entities import Trace

    trace = Trace.from_dict(document)
    for span in trace.data.spans:
        for value in span.to_dict()["attributes"].values():
            json.loads(value)
    Trace.from_json(trace.to_json())


def load_langsmith(document: Any) -> None:
    from langsmith.schemas import Feedback, Run

    (Feedback if "key" in document else Run)(**document)


LOADERS = {"otlp": load_otlp, "mlflow": load_mlflow, "langsmith": load_langsmith}


def records(file: Path) -> Iterator[Any]:
    text = file.read_text("utf-8").strip()
    while text:
        document, end = json.JSONDecoder().raw_decode(text)
        text = text[end:].lstrip()
        if isinstance(document, list):
            yield from document
        else:
            yield from document["post"] + document["patch"] if "post" in document else [document]


def refusal(load: Callable[[Any], None], record: Any) -> str | None:
    try:
        load(record)
    except ImportError:
        raise
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:300]}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description="Load sanitized output in the vendors' code.")
    parser.add_argument("samples", type=Path)
    parser.add_argument("exports", type=Path, nargs="+")
    given = parser.parse_args()
    failed = False
    for export in given.exports:
        for vendor, load in LOADERS.items():
            outcomes = [
                (file.name, refusal(load, new))
                for file in sorted((given.samples / vendor).iterdir())
                for old, new in zip(
                    records(file), records(export / vendor / file.name), strict=True
                )
                if not refusal(load, old)
            ]
            faults = sorted({f"{name}: {cause}" for name, cause in outcomes if cause})
            loaded = sum(not cause for _, cause in outcomes)
            print(f"{export}/{vendor}: {loaded} of {len(outcomes)} load", *faults, sep="\n  ")
            failed |= bool(faults) or not outcomes
    sys.exit(failed)


if __name__ == "__main__":
    main()
