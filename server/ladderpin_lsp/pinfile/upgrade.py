"""The one door for the pins of earlier releases. They are upgraded in memory as they are read."""

from __future__ import annotations

from typing import Any

from .contents import Contents
from .legacy.ladders import with_its_ladders
from .single_file.reading import read_contents


def from_a_single_file(document: dict[str, Any]) -> Contents:
    """If it has more than the shared ladder, its next write makes it a pin of format 3."""
    return with_its_ladders(document, read_contents(document))
