"""numpy's own random numbers, which come from the world's."""

from __future__ import annotations

import contextlib
from typing import Any

from ...framework import Framework


class NumpyRandom(Framework):
    module = "numpy.random"

    def patch(self, module: Any) -> None:
        generator = module.random_sample.__self__
        self._seeded = False

        def drawing(real: Any) -> Any:
            def draw(*args: Any, **kwargs: Any) -> Any:
                if not self._seeded:
                    generator.seed(self.world.chance.number(0, 2**32 - 1))
                self._seeded = True
                self.touch()
                return real(*args, **kwargs)

            return draw

        def seed(seed: Any = None) -> None:
            self._seeded = seed is not None
            self.touch()
            generator.seed(seed)

        for name in module.__all__:
            with contextlib.suppress(AttributeError):
                if getattr(module, name).__self__ is generator:
                    setattr(module, name, drawing(getattr(module, name)))
        module.seed = seed

    def reset(self) -> None:
        self._seeded = False

    keep = reset
