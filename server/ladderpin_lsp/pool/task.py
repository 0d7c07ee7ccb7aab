"""The link between long work and whoever is waiting for it."""

from __future__ import annotations

import contextlib
import contextvars
import threading
import time
from collections.abc import Iterator, Mapping

from ..model.errors import Cancelled
from ..model.phases import PhaseCost, added_up
from .forecast import Forecast

FUNCTIONS, TESTS, RUNS_OF_TESTS = "functions", "tests watched", "runs of tests"
"""The parts of a job that pins."""
_PHASE = contextvars.ContextVar("phase", default="")


@contextlib.contextmanager
def phase(name: str) -> Iterator[None]:
    """Puts what agents do for this block down to one phase, unless it is part of another."""
    token = _PHASE.set(_PHASE.get() or name)
    try:
        yield
    finally:
        _PHASE.reset(token)


class Task:
    """Any thread may cancel. A front that shows progress overrides `show`."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._started = time.monotonic()
        self._forecast: Forecast | None = None
        self._lock_of_the_forecast = threading.Lock()
        self._costs: list[Mapping[str, PhaseCost]] = []

    def charge(self, cost: PhaseCost) -> None:
        """Adds to the account of the phase that this thread is in."""
        self._costs.append({_PHASE.get() or "other": cost})

    def charge_parts(self, parts: Mapping[str, PhaseCost]) -> None:
        """Adds the parts into which an agent has split its work for that phase."""
        self._costs.append({f"{_PHASE.get()}: {name}": cost for name, cost in parts.items()})

    @property
    def costs(self) -> dict[str, PhaseCost]:
        return added_up(self._costs)

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def stop_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def progress(self, stage: str, done: int, total: int) -> None:
        """Tells of one stage. While the whole job has an estimate, that is shown instead."""
        with self._lock_of_the_forecast:
            estimate = self._forecast.estimate(self.seconds) if self._forecast else None
        self.show(*(estimate or (None, f"{stage} {done}/{total}")))

    @contextlib.contextmanager
    def forecasting(self) -> Iterator[None]:
        """Only within this block do `expect` and `advance` count."""
        self._forecast = Forecast()
        try:
            yield
        finally:
            self._forecast = None

    def expect(self, part: str, total: int, seconds_each: float) -> None:
        with self._lock_of_the_forecast:
            if forecast := self._forecast:
                forecast.expect(part, total, seconds_each)

    def advance(self, part: str, units: int) -> None:
        with self._lock_of_the_forecast:
            if forecast := self._forecast:
                forecast.advance(part, units, self.seconds)
            estimate = forecast.estimate(self.seconds) if forecast else None
        if estimate:
            self.show(*estimate)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def show(self, share: float | None, words: str) -> None:
        """Is called from the threads that do the work. `share` is that of the whole job."""

    def make_room(self) -> None:
        """Takes any sign of progress off the screen, ahead of other output."""

    def say(self, news: str) -> None:
        """Passes on a result that the user need not wait for the end to hear."""
