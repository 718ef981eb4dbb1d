"""JSON Schema for editors."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema

from governance.formats.profile import listed
from governance.policy.model import PolicySpec


class _AsWritten(GenerateJsonSchema):
    """Describes the YAML that is accepted, rather than the model that it becomes."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().function_before_schema(schema)
        if schema["function"]["function"] is listed:
            return {"anyOf": [described, described.get("items", {})]}
        return described

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().str_schema(schema)
        # An id such as a tenant's may be written as a number.
        return {"type": ["string", "number"]} if described == {"type": "string"} else described

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False


def json_schema(model: type[BaseModel] = PolicySpec) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, **schema}
