"""Containers from `collections`. Any other mapping, set or sequence is read by its items."""

from __future__ import annotations

from typing import Any

from ....model.calls import Call
from ...objects.adapter import Adapter


def _pairs(mapping: Any) -> dict[object, object]:
    return dict(mapping.items())


ADAPTERS = (
    Adapter(
        "OrderedDict",
        "collections",
        content=_pairs,
        ordered=True,
        callable_as=("OrderedDict",),
        hints=("OrderedDict",),
        examples=(Call("OrderedDict", ([("b", 1), ("a", 2)],)),),
    ),
    Adapter(
        "Counter",
        "collections",
        content=_pairs,
        callable_as=("Counter",),
        hints=("Counter",),
        examples=(Call("Counter", ([3, 1, 2],)),),
    ),
    Adapter(
        "deque",
        "collections",
        content=list,
        fields=("maxlen",),
        callable_as=("deque",),
        hints=("deque",),
        examples=(Call("deque", ([3, 1, 2],)),),
    ),
    Adapter(
        "defaultdict",
        "collections",
        content=_pairs,
        callable_as=("defaultdict",),
    ),
    Adapter("UserString", "collections", content=str),
)
