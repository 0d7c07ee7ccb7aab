"""Messages, without the boundaries that writing one would draw at random."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (Adapter("Message", "email", fields=("items()", "get_payload()")),)
