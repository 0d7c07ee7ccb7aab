"""Parsed arguments."""

from __future__ import annotations

from .adapter import Adapter

ADAPTERS = (Adapter("Namespace", "argparse", content=vars, in_a_test="vars({})"),)
