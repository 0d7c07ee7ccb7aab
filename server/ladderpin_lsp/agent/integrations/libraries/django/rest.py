"""Serializers of Django REST framework. Its views are reached as any other view of Django's."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from .....model.calls import Call, Ref, Script, Value
from ....objects.adapter import Adapter
from ....objects.names import Names
from ....objects.target import Target
from ....objects.type_hints import Shape
from ....world.journal import Record
from ...common.columns import Column
from ...common.entrances import by_keyword, entrance
from ...framework import Framework
from . import forms


def _codes(detail: Any) -> object:
    if isinstance(detail, dict):
        return {name: _codes(each) for name, each in detail.items()}
    return (
        [_codes(each) for each in detail]
        if isinstance(detail, list)
        else getattr(detail, "code", detail)
    )


class RestFramework(Framework):
    module = "rest_framework.serializers"
    adapters = (
        Adapter("ReturnDict", "rest_framework", plain=dict),
        Adapter("ReturnList", "rest_framework", plain=list),
        Adapter(
            "Response",
            "rest_framework",
            plain=lambda it: Record("Response", status=it.status_code, body=it.data, headers={}),
        ),
        Adapter(
            "APIException",
            "rest_framework",
            parts=lambda it: {"codes": _codes(it.detail), "status_code": it.status_code},
        ),
    )

    def patch(self, module: Any) -> None:
        self._base = module.Serializer

    def helpers(self) -> Mapping[str, Any]:
        return {
            "deserialize": self._deserialize,
            "serialize": lambda kind, row: kind(row, context=self._context()).data,
        }

    def _context(self) -> dict[str, object]:
        from rest_framework.request import Request

        make = next(each.helpers()["request"] for each in self.peers if each.module == "django")
        request = Request(make("GET", "/", user="owner"))
        self.world.mark()
        return {"request": request}

    def _deserialize(self, kind: Any, /, **data: Any) -> Record:
        from django.db import IntegrityError, transaction

        fields, files = forms.apart_from_files(data)
        serializer = kind(data={**fields, **files}, context=self._context())
        if not serializer.is_valid():
            return Record("Invalid", errors=_codes(serializer.errors))
        validated = dict(serializer.validated_data)
        # The view may have to add a field first, such as the owner.
        with contextlib.suppress(IntegrityError, NotImplementedError), transaction.atomic():
            serializer.save()
        return Record("Valid", validated_data=validated)

    def input_columns(self, kind: Any, names: Names) -> list[Column] | None:
        if not issubclass(kind, self._base):
            return None
        with contextlib.suppress(Exception):
            return self._columns(kind(), names)
        return None

    def _columns(self, serializer: Any, names: Names) -> list[Column]:
        found = []
        for name, field in sorted(serializer.fields.items()):
            if field.read_only:
                continue
            if isinstance(inner := getattr(field, "child", field), self._base):
                shape = Shape(
                    "record", tuple((e.name, e.shape) for e in self._columns(inner, names))
                )
                column = Column(
                    name, shape if inner is field else Shape("list", (shape,)), field.required
                )
            else:
                column = forms.column_of(name, field)
            found.append(column)
        return found

    def entrances(self, target: Target, names: Names) -> list[Target]:
        owner: Any = target.owner or object
        if not (issubclass(owner, self._base) and (path := names.path_of(owner))):
            return []
        found = [
            by_keyword(
                target, self.input_columns(owner, names) or [], "world.deserialize", Ref(path)
            )
        ]
        if model := getattr(getattr(owner, "Meta", None), "model", None):

            def script_for(values: Mapping[int, Value]) -> Script:
                return Script(Call("world.serialize", (Ref(path), values[0])))

            found.append(
                entrance(target, [Column("row", Shape("object", (model,)), True)], script_for)
            )
        return found
