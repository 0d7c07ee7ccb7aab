"""Built-in types other than the plain values and containers, and subclasses of those."""

from __future__ import annotations

from ....model.calls import Call
from ...objects.adapter import Adapter
from ...objects.class_names import public_name

ADAPTERS = (
    Adapter(
        "bytearray",
        "builtins",
        content=bytes,
        in_a_test="bytes({})",
        callable_as=("bytearray",),
        hints=("bytearray",),
        examples=(Call("bytearray", (b"abc",)),),
    ),
    Adapter(
        "frozenset",
        "builtins",
        content=set,
        callable_as=("frozenset",),
        hints=("frozenset", "FrozenSet"),
        examples=(Call("frozenset", ([3, 1, 2],)),),
    ),
    Adapter(
        "slice",
        "builtins",
        fields=("start", "stop", "step"),
        callable_as=("slice",),
        hints=("slice",),
        examples=(Call("slice", (1, 3)), Call("slice", (None, None, -1))),
    ),
    Adapter("range", "builtins", fields=("start", "stop", "step"), callable_as=("range",)),
    Adapter("complex", "builtins", fields=("real", "imag"), callable_as=("complex",)),
    Adapter("memoryview", "builtins", content=bytes, in_a_test="bytes({})"),
    Adapter("class", "builtins", ("type",), content=public_name, in_a_test="{}.__name__"),
    Adapter("module", "builtins", content=lambda it: it.__name__, in_a_test="{}.__name__"),
    # A subclass may override how it converts, so these go to the base.
    Adapter("str", "builtins", content=lambda it: "".join(str.__iter__(it))),
    Adapter("bytes", "builtins", content=lambda it: bytes(memoryview(it))),
    Adapter("int", "builtins", content=int.__int__),
    Adapter("float", "builtins", content=float.__float__),
)
