"""`Struct`."""

from __future__ import annotations

from .adapter import Adapter

ADAPTERS = (Adapter("Struct", "struct", fields=("format",)),)
