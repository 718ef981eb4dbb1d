"""The made files of every vendor, through the commands."""

import pytest
from google.protobuf.json_format import ParseError

from conformance.samples import export_faults, sweep_faults
from conformance.vendors import load_otlp
from tests.support import ANSWERS, SAMPLES, read_lines, run

VENDORS = sorted(folder.name for folder in SAMPLES.iterdir() if folder.is_dir())


@pytest.mark.parametrize("role", ["external", "analyst"])
@pytest.mark.parametrize("vendor", VENDORS)
def test_no_planted_value_is_exported(vendor, role):
    assert list(export_faults(SAMPLES / vendor, role, ANSWERS, run)) == []


@pytest.mark.parametrize("vendor", VENDORS)
def test_the_check_sees_what_a_role_keeps(vendor):
    assert "planted" in next(export_faults(SAMPLES / vendor, "admin", ANSWERS, run))


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_sweep_leaves_the_right_traces(vendor):
    assert list(sweep_faults(SAMPLES / vendor, ANSWERS, run)) == []


def test_exported_otlp_is_still_otlp():
    [file] = (SAMPLES / "otlp").iterdir()
    run("sanitize", file, "--role", "external", "-o", "out.jsonl")
    batches = read_lines("out.jsonl")
    assert len(batches) == 7
    for batch in batches:
        load_otlp(batch)
    with pytest.raises(ParseError):
        load_otlp({"resourceSpans": ["[REDACTED]"]})
