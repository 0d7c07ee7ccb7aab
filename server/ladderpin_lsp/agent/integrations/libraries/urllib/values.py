"""Requests that have not been sent."""

from __future__ import annotations

from ....objects.adapter import Adapter

ADAPTERS = (Adapter("Request", "urllib", fields=("get_method()", "full_url", "headers", "data")),)
