"""The fields of a form or a serializer, and what is wrong with what was given to one."""

from __future__ import annotations

from typing import Any

from ....objects.type_hints import Shape
from ....world.network import encoded
from ...common import bodies
from ...common.columns import A_FILE, AN_IMAGE, KEY, Column, one_of, shape_for, within
from .models import kind_of, limits_of, named_for


def column_of(name: str, field: Any) -> Column:
    limits = limits_of(field)
    class_name = type(field).__name__
    is_reference = hasattr(field, "queryset") or hasattr(field, "child_relation")
    if is_reference:
        shape = KEY
    elif class_name.endswith(("FileField", "ImageField")):
        shape, limits = AN_IMAGE if "Image" in class_name else A_FILE, ()
    elif choices := [e[0] if isinstance(e, tuple) else e for e in getattr(field, "choices", ())]:
        shape = one_of(*[getattr(each, "value", each) for each in choices if each != ""] or [""])
    else:
        shape = within(shape_for(kind_of(field), named_for(field, name), as_text=True), limits)
    if "Multiple" in class_name or "Many" in class_name or "List" in class_name:
        shape = Shape("list", (shape,))
    return Column(name, shape, bool(field.required), limits, is_reference)


def apart_from_files(data: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives the plain fields, and the uploads as Django would hand them on."""
    from django.core.files.uploadedfile import SimpleUploadedFile

    files = {
        name: SimpleUploadedFile(value[0], encoded(value[1]))
        for name, value in data.items()
        if bodies.is_a_file(value)
    }
    return {name: value for name, value in data.items() if name not in files}, files


def codes_in(error: Any) -> dict[str, object]:
    """Of a `ValidationError`: what is wrong with each field, without its wording."""
    by_field = getattr(error, "error_dict", None) or {"": error.error_list}
    return {"codes": {name: [each.code for each in found] for name, found in by_field.items()}}
