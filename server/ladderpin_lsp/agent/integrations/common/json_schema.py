"""The fields that a JSON Schema asks for."""

from __future__ import annotations

import functools
from typing import Any

from ...objects import type_hints
from ...objects.type_hints import Shape
from .columns import A_FILE, Column, one_of, shape_for, within

_KINDS = {"integer": "int", "number": "float", "boolean": "bool", "string": "str"}
_FORMATS = {
    "date": "date",
    "date-time": "datetime",
    "time": "time",
    "uuid": "UUID",
    "uuid4": "UUID",
}
_BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems"
_DEEPEST = 3

Schema = dict[str, Any]


def resolved(schema: Schema, document: Schema) -> Schema:
    """Without its reference, and of a value that may be null, the value."""
    if "$ref" in schema:
        found: Schema = functools.reduce(dict.__getitem__, schema["$ref"].split("/")[1:], document)
        return found
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    first = next((each for each in options if each.get("type") != "null"), None)
    return {**schema, **resolved(first, document)} if first else schema


def columns_of(schema: Schema, document: Schema, depth: int = 0) -> list[Column]:
    schema = resolved(schema, document)
    return [
        column_of(name, each, document, name in schema.get("required", ()), depth)
        for name, each in schema.get("properties", {}).items()
    ]


def column_of(
    name: str, schema: Schema, document: Schema, required: bool, depth: int = 0
) -> Column:
    schema = resolved(schema, document)
    limits = tuple(_whole(schema[each]) for each in _BOUNDS.split() if each in schema)
    kind, form = schema.get("type"), schema.get("format", "")
    if "enum" in schema or "const" in schema:
        shape = one_of(*schema.get("enum") or [schema["const"]])
    elif depth >= _DEEPEST and kind in ("array", "object"):
        shape = one_of([] if kind == "array" else {})
    elif kind == "array":
        item = column_of(name.removesuffix("s"), schema.get("items", {}), document, True, depth + 1)
        shape, limits = Shape("list", (item.shape,)), limits + item.limits
    elif "properties" in schema:
        inner = columns_of(schema, document, depth + 1)
        shape = Shape("record", tuple((each.name, each.shape) for each in inner))
        limits = tuple(limit for each in inner for limit in each.limits)
    elif form == "binary" or "contentMediaType" in schema:
        shape = A_FILE
    elif kind in _KINDS:
        named = f"{form} {name}" if form and form not in _FORMATS else name
        shape = within(shape_for(_FORMATS.get(form, _KINDS[kind]), named, as_text=True), limits)
    else:
        either = [shape_for("str", name), shape_for("int", name)]
        shape = shape_for("dict", name) if kind == "object" else type_hints.union(either)
    return Column(name, shape, required, limits)


def _whole(number: float) -> float:
    return int(number) if number == int(number) else number
