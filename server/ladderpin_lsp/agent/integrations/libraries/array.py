"""`array`, whose type code says how its numbers are stored."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (Adapter("array", "array", content=list, fields=("typecode",)),)
