"""`Struct`."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (Adapter("Struct", "struct", fields=("format",)),)
