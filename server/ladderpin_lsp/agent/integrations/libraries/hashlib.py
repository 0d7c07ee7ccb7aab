"""Hashes that have not been turned into a digest yet."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (Adapter("HASH", "hashlib", fields=("name", "hexdigest()")),)
