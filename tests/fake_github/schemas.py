"""GitHub's OpenAPI description: it fills in what a reply must have, and judges the result."""

import gzip
import json
from functools import cache
from pathlib import Path

from openapi_schema_validator import OAS30Validator, OAS31Validator

DOCUMENTS = json.loads(gzip.decompress(Path(__file__).with_name("openapi.json.gz").read_bytes()))
BLANKS = {"integer": 0, "number": 0, "boolean": False, "array": [], "null": None}
FORMATS = {"date-time": "2026-01-01T00:00:00Z", "uri": "http://127.0.0.1/", "email": "someone@example.com"}


def describes(document, name):
    return bool(DOCUMENTS[document]["bodies"].get(name))


def complete(document, name, value):
    """`value` with a blank for each required field that it lacks."""
    schemas = DOCUMENTS[document]["components"]["schemas"]

    def fill(schema, given):
        if "$ref" in schema:
            return fill(schemas[schema["$ref"].rpartition("/")[2]], given)
        if choices := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
            return fill(choices[0], given)
        kinds = schema.get("type", "object")
        kinds = [kinds] if isinstance(kinds, str) else kinds
        if isinstance(given, list):
            return [fill(schema.get("items", {}), item) for item in given]
        if given is ... and (schema.get("nullable") or "null" in kinds):
            return None
        if isinstance(given, dict) or (given is ... and kinds[0] == "object"):
            fields = dict.fromkeys(schema.get("required", []), ...) | ({} if given is ... else given)
            return {
                key: fill(schema.get("properties", {}).get(key, {}), item) for key, item in fields.items()
            }
        if given is not ...:
            return given
        return (
            schema["enum"][0]
            if "enum" in schema
            else BLANKS.get(kinds[0], FORMATS.get(schema.get("format"), ""))
        )

    return fill(DOCUMENTS[document]["bodies"][name], value)


@cache
def faults(document, name, text):
    """What is wrong with this JSON text, by GitHub's description."""
    validator = OAS30Validator if document == "rest" else OAS31Validator
    schema = DOCUMENTS[document]["bodies"][name] | {"components": DOCUMENTS[document]["components"]}
    errors = validator(schema).iter_errors(json.loads(text))
    return [f"{name}: {error.json_path}: {error.message[:200]}" for error in errors]
