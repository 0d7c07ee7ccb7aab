"""`Decimal`, whose trailing zeros count."""

from __future__ import annotations

from ....model.calls import Call
from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "Decimal",
        "decimal",
        content=str,
        in_a_test="str({})",
        callable_as=("Decimal",),
        hints=("Decimal",),
        examples=tuple(Call("Decimal", (each,)) for each in ("19.99", "0", "-2.5", "100", "0.005")),
        repr_is_a_call=True,
    ),
)
