"""The fields of a form or a serializer, and what is wrong with what was given to one."""

from __future__ import annotations

from typing import Any

from ....objects.type_hints import Shape
from ...common.columns import KEY, Column, one_of, shape_for, within
from .models import kind_of, named_for

_BOUNDS = ("min_length", "max_length", "min_value", "max_value")
_HUGE = 1 << 30


def column_of(name: str, field: Any) -> Column:
    bounds = [getattr(field, each, None) for each in _BOUNDS]
    bounds += [getattr(each, "limit_value", None) for each in field.validators]
    limits = tuple(
        dict.fromkeys(e for e in bounds if isinstance(e, (int, float)) and abs(e) < _HUGE)
    )
    class_name = type(field).__name__
    is_reference = hasattr(field, "queryset") or hasattr(field, "child_relation")
    if is_reference:
        shape = KEY
    elif choices := [e[0] if isinstance(e, tuple) else e for e in getattr(field, "choices", ())]:
        shape = one_of(*[getattr(each, "value", each) for each in choices if each != ""] or [""])
    else:
        shape = within(shape_for(kind_of(field), named_for(field, name), as_text=True), limits)
    if "Multiple" in class_name or "Many" in class_name or "List" in class_name:
        shape = Shape("list", (shape,))
    return Column(name, shape, bool(field.required), limits, is_reference)


def codes_in(error: Any) -> dict[str, object]:
    """Of a `ValidationError`: what is wrong with each field, without its wording."""
    by_field = getattr(error, "error_dict", None) or {"": error.error_list}
    return {"codes": {name: [each.code for each in found] for name, found in by_field.items()}}
