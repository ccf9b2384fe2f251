"""Rearranges the OpenAPI description for the page at /docs, which needs no script and nothing from elsewhere."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """`place` says where a request carries it: in the path, the query, a header, a form or JSON."""

    name: str
    type: str
    required: bool
    description: str
    place: str = ""


@dataclass(frozen=True)
class Operation:
    """`answer` is the name of the model that a successful answer holds, if it holds one."""

    method: str
    path: str
    summary: str
    description: str
    fields: list[Field]
    status: str
    answer: str


def operations(description: Schema) -> dict[str, list[Operation]]:
    """Every operation, by its tag."""
    found: dict[str, list[Operation]] = {}
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            fields = [
                _field(parameter["name"], parameter["schema"], parameter["required"], parameter["in"])
                for parameter in operation.get("parameters", ())
            ]
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                model = description["components"]["schemas"][_type(body["schema"]).removesuffix(" or null")]
                fields += _fields(model, "JSON" if media_type == "application/json" else "form")
            status, response = next(iter(operation["responses"].items()))
            answer = response.get("content", {}).get("application/json", {}).get("schema")
            text = operation["summary"], operation.get("description", "")
            found.setdefault(operation["tags"][0], []).append(
                Operation(method.upper(), path, *text, fields, status, _type(answer) if answer else "")
            )
    return found


def models(description: Schema) -> dict[str, tuple[str, list[Field]]]:
    """The description and fields of each kind of JSON object, by its name."""
    schemas = description["components"]["schemas"]
    return {name: (schema.get("description", ""), _fields(schema)) for name, schema in schemas.items()}


def _fields(model: Schema, place: str = "") -> list[Field]:
    required = model.get("required", ())
    return [_field(name, schema, name in required, place) for name, schema in model.get("properties", {}).items()]


def _field(name: str, schema: Schema, required: bool, place: str) -> Field:
    default = f" By default {json.dumps(schema['default'])}." if schema.get("default") not in (None, "") else ""
    return Field(name, _type(schema), required, (schema.get("description", "") + default).strip(), place)


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " or ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return "file" if "contentMediaType" in schema else schema.get("format") or schema.get("type", "any")
