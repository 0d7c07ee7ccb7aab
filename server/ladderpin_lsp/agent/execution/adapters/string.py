"""`Template`."""

from __future__ import annotations

from .adapter import Adapter

ADAPTERS = (Adapter("Template", "string", fields=("template",)),)
