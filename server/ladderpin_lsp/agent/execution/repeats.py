"""The objects that were read so far within one value.

A document may show its children under three properties, and each child its own. Reading a child
once gives the same tree in far less time.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ...model.answers.tree import Node


class Reading(NamedTuple):
    value: Any
    """Held, so that no other object gets its `id`."""
    node: Node
    cost: int


class Repeats:
    def __init__(self) -> None:
        self._readings: dict[int, Reading] = {}
        self.doubts = 0
        """An object is remembered only if this did not grow while it was read."""

    def doubt(self) -> None:
        """What is being read now would read otherwise in another place."""
        self.doubts += 1

    def forget(self) -> None:
        """Code has run that may have changed any object."""
        self._readings.clear()
        self.doubt()

    def earlier(self, value: Any) -> Reading | None:
        return self._readings.get(id(value))

    def remember(self, reading: Reading) -> None:
        self._readings[id(reading.value)] = reading
