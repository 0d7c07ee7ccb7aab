"""`Fraction`."""

from __future__ import annotations

from ....model.calls import Call
from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "Fraction",
        "fractions",
        content=str,
        in_a_test="str({})",
        callable_as=("Fraction",),
        hints=("Fraction",),
        examples=(Call("Fraction", (1, 3)), Call("Fraction", (-7, 2))),
        repr_is_a_call=True,
    ),
)
