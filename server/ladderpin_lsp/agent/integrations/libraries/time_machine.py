"""`time_machine` moves the world's clock. Left alone, it would take our functions for C ones."""

from __future__ import annotations

import importlib
from typing import Any

from ..framework import Framework


class TimeMachine(Framework):
    module = "time_machine"

    def patch(self, module: Any) -> None:
        native, clock = importlib.import_module("_time_machine"), self.world.clock

        def travelled() -> float | None:
            stack = getattr(module, "traveller_stack", None) or getattr(
                module, "coordinates_stack", ()
            )
            return float(stack[-1].time_ns() / 1e9) if stack else None

        vars(native).update(
            patch=lambda: None,
            patch_if_needed=lambda: None,
            unpatch=lambda: None,
            original_time=clock.own_time,
            original_time_ns=lambda: round(clock.own_time() * 1e6) * 1000,
        )
        clock.travelled = travelled
