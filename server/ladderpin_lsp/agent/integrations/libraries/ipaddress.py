"""Addresses and networks."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = tuple(
    Adapter(f"IPv{version}{what}", "ipaddress", content=str, in_a_test="str({})")
    for version in "46"
    for what in ("Address", "Interface", "Network")
)
