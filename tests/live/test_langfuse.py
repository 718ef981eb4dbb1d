from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from governance import Sanitizer
from governance.live.langfuse import LangfuseMask

EMAIL = "maria.keller@example.org"


@dataclass
class Customer:
    last_name: str


class Order(BaseModel):
    items: int
    note: str


def test_an_applications_objects_are_scrubbed_and_left_unchanged():
    data = {"args": (Customer("lanterns"), Order(items=2, note=f"lanterns, {EMAIL}")), "kwargs": {}}
    customer, order = LangfuseMask(Sanitizer(role="analyst"))(data=data)["args"]
    assert order["note"].startswith(f"{customer['last_name']}, email_")
    assert customer["last_name"].startswith("person_")
    assert order["items"] == 2
    assert data["args"][0] == Customer("lanterns")


def test_a_placeholder_has_the_type_of_the_data():
    mask = LangfuseMask(Sanitizer(role="external"))
    masked = [mask(data=data) for data in ({"a": EMAIL}, [EMAIL], EMAIL, 5, None)]
    assert masked == [{"redacted": True}, ["[REDACTED]"], "[REDACTED]", "[REDACTED]", None]


def test_the_strictest_class_of_content_decides():
    fields = "{content: keep, tool_output: redact}"
    Path("policy.yaml").write_text(f"version: 1\nroles: {{own: {{fields: {fields}}}}}")
    assert LangfuseMask(Sanitizer("policy.yaml", "own"))(data="a balance") == "[REDACTED]"


def test_an_error_withholds_the_data():
    mask, cycle = LangfuseMask(Sanitizer(role="analyst")), [EMAIL]
    cycle.append(cycle)
    assert (mask(data=cycle), mask.withheld) == ("[WITHHELD]", 1)
