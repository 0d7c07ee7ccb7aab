"""`SimpleNamespace`, which is read by its attributes."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "SimpleNamespace",
        "types",
        content=vars,
        in_a_test="vars({})",
        callable_as=("SimpleNamespace",),
        hints=("SimpleNamespace", "Namespace"),
    ),
)
