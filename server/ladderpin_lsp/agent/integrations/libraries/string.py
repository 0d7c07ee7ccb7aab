"""`Template`."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (Adapter("Template", "string", fields=("template",)),)
