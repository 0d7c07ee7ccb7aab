"""One fixed instant, which sleeping moves at once."""

from __future__ import annotations

import _thread
import contextlib
import ctypes
import datetime
import os
import sys
import threading
import time
from time import monotonic, process_time  # Bound before they are held still.
from typing import Any, Callable

from ..sandbox.timers import Interrupted, Stalled
from . import patching
from .part import Part, Stage

INSTANT = 1710428966.5
"""2024-03-14 15:09:26.5 UTC, a Thursday."""
_SINCE_START = 1000.0
_READS_BEFORE_IT_TICKS = 2000
_TICK = 0.01
"""So that a loop which waits for the clock ends."""
_TICK_UNDER_A_TEST = 1e-5
"""Tests expect time to pass. The gate varies it, so that no pinned answer rests on it."""
_LATEST_START = 0.1
_SECONDS_FOR_A_THREAD = 0.25
_NAP_OF_A_THREAD = 0.01
_FEWEST_STEPS, _SHORTEST_STEP, _LONGEST_STEP = 10, 0.002, 0.02
_IDLE_SHARE = 0.1
_LONGEST_IMPORT = 3600.0
"""One that sleeps for longer is taken never to end."""


class Clock(Part):
    def __init__(self, stage: Stage, hooks: patching.ImportHooks) -> None:
        super().__init__(stage)
        self.elapsed = 0.0
        self.travelled: Callable[[], float | None] = lambda: None
        """Gives the instant that a test has set, if it has."""
        self._reads = 0
        self._start_of_tests = 0.0
        self._held_up = 0.0
        """The real seconds in which the machine kept us from running, as far as waits saw that."""
        self._real_sleep = time.sleep
        os.environ["TZ"] = "UTC"
        if sys.platform == "win32":
            ctypes.cdll.ucrtbase._tzset()
        else:
            time.tzset()
        patching.replace(time, "time", self.now)
        patching.replace(time, "time_ns", lambda: round(self.now() * 1e6) * 1000)
        patching.replace(time, "sleep", self.sleep)
        for name in ("monotonic", "perf_counter", "process_time"):
            patching.replace(time, name, self._counter(getattr(time, name), float))
            patching.replace(time, f"{name}_ns", self._counter(getattr(time, name), _nanoseconds))
        patching.rebind(("queue", "threading"), {id(monotonic): time.monotonic})
        self._default_to_now()
        self._hold_datetime()
        hooks.when_imported("asyncio.base_events", self._hold_event_loops)

    def now(self) -> float:
        travelled = self.travelled()
        return self.own_time() if travelled is None else travelled

    def own_time(self) -> float:
        return INSTANT + self._read()

    def _read(self) -> float:
        if not self.stage.callers.logger_calls():
            self.touch()
            if self.stage.runs_tests:
                self.elapsed += _TICK_UNDER_A_TEST * (self.stage.attempt + 1)
            self._reads += 1
            self.elapsed += _TICK if self._reads > _READS_BEFORE_IT_TICKS else 0
        return self.elapsed

    def sleep(self, seconds: float) -> None:
        if threading.current_thread() is not threading.main_thread():
            # A thread that polls would otherwise spin, and run the clock on by chance.
            return self._real_sleep(min(seconds, _NAP_OF_A_THREAD))
        self._real_sleep(min(seconds, 0))
        self.touch()
        self.elapsed += seconds
        if self.stage.importing and self.elapsed > _LONGEST_IMPORT:
            raise Interrupted

    def wait_for_threads(self, has_come: Callable[[float], object], seconds: float) -> bool:
        """Calls `has_come` with short timeouts, until it is true or `seconds` have counted.

        While another thread works, its CPU time counts. While all wait, each short timeout counts
        as asked for, however long the machine takes to come back from it.
        """
        step = min(max(seconds / _FEWEST_STEPS, _SHORTEST_STEP), _LONGEST_STEP)
        while seconds > 0:
            started, cpu_before = monotonic(), process_time()
            is_over = has_come(step)
            passed, cpu = monotonic() - started, process_time() - cpu_before
            counted = min(passed, step if cpu < step * _IDLE_SHARE else cpu)
            if threading.current_thread() is threading.main_thread():
                self._held_up += passed - counted
            if is_over:
                return True
            seconds -= counted
        return bool(has_come(0))

    def reset(self) -> None:
        self.elapsed, self._reads = 0.0, 0

    keep = reset

    def note_a_set_up(self) -> None:
        """No later test starts before now, or its rows would seem older than a shared fixture's."""
        self._start_of_tests = min(self.elapsed, _LATEST_START)

    @property
    def has_run_on(self) -> bool:
        """Whether it was read so often that its seconds depend on how often."""
        return self._reads > _READS_BEFORE_IT_TICKS

    def start_a_test(self, goes_back: bool) -> None:
        self.elapsed, self._reads = self._start_of_tests if goes_back else self.elapsed, 0

    def _counter(self, real: Callable[[], float], unit: Callable[[float], Any]) -> Any:
        """Libraries time their waits with these, and such a wait has to end."""

        def read() -> Any:
            if self.stage.callers.project_calls():
                return unit(_SINCE_START + self._read())
            return unit(real() + self.elapsed - self._held_up)

        return read

    def _default_to_now(self) -> None:
        def of_seconds(real: Callable[[float], Any]) -> Callable[..., Any]:
            return lambda seconds=None: real(self.now() if seconds is None else seconds)

        strftime, asctime = time.strftime, time.asctime
        for name in ("gmtime", "localtime", "ctime"):
            patching.replace(time, name, of_seconds(getattr(time, name)))
        patching.replace(time, "asctime", lambda *at: asctime(*at or [time.localtime()]))
        patching.replace(
            time, "strftime", lambda form, *at: strftime(form, *at or [time.localtime()])
        )

    def _hold_datetime(self) -> None:
        def now(kind: Any, tz: Any = None) -> Any:
            return kind.fromtimestamp(self.now(), tz)

        def utcnow(kind: Any) -> Any:
            return now(kind, datetime.timezone.utc).replace(tzinfo=None)

        def today(kind: Any) -> Any:
            return kind.fromtimestamp(self.now())

        for kind, methods in ((datetime.datetime, (now, utcnow)), (datetime.date, (today,))):
            for method in methods:
                method.__module__ = "datetime"
                method.__qualname__ = f"{kind.__name__}.{method.__name__}"
                patching.set_on_a_built_in_type(kind, method.__name__, classmethod(method))

    def _hold_event_loops(self, module: Any) -> None:
        run_once = module.BaseEventLoop._run_once

        def skip_to_the_next_timer(loop: Any) -> None:
            timers = [each.when() for each in loop._scheduled if not each.cancelled()]
            if timers and not loop._ready and not self._is_woken_by_a_thread(loop):
                self.sleep(max(min(timers) - loop.time(), 0))
            elif not (timers or loop._ready or loop._stopping) and is_alone():
                loop._process_events(loop._selector.select(0))
                if not loop._ready:
                    raise Stalled
            run_once(loop)

        module.BaseEventLoop.time = lambda _: _SINCE_START + self.elapsed
        module.BaseEventLoop._run_once = skip_to_the_next_timer

    def _is_woken_by_a_thread(self, loop: Any) -> bool:
        def has_work(seconds: float) -> bool:
            loop._process_events(loop._selector.select(seconds))
            return bool(loop._ready)

        with contextlib.suppress(AttributeError):
            if threading.active_count() > 1:
                self.wait_for_threads(has_work, _SECONDS_FOR_A_THREAD)
        return bool(loop._ready)


def is_alone() -> bool:
    """With no other thread, nothing can end a wait."""
    return threading.active_count() == 1 and not _thread._count()


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)
