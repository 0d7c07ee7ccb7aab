"""Queues, by what waits in them."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "Queue",
        "queue",
        content=lambda it: list(it.queue),
        in_a_test="list({}.queue)",
        fields=("maxsize",),
    ),
)
