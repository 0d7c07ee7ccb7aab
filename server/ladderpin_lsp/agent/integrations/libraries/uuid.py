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
        # Of version 4, which a schema may insist on.
        examples=(Call("UUID", ("12345678-1234-4678-9234-567812345678",)),),
    ),
)
