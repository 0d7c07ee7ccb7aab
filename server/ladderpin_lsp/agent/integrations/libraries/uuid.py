"""`UUID`."""

from __future__ import annotations

from ....model.calls import Call
from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "UUID",
        "uuid",
        content=str,
        in_a_test="str({})",
        callable_as=("UUID",),
        hints=("UUID",),
        examples=(Call("UUID", ("12345678-1234-5678-1234-567812345678",)),),
    ),
)
