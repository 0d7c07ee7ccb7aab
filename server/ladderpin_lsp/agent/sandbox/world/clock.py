"""One fixed instant, which sleeping moves at once."""

from __future__ import annotations

import _thread
import contextlib
import ctypes
import datetime
import gc
import os
import sys
import threading
import time
from typing import Any, Callable

from ..timers import Interrupted, Stalled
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
_SECONDS_FOR_A_THREAD = 0.25
_NAP_OF_A_THREAD = 0.01
_LONGEST_IMPORT = 3600.0
"""One that sleeps for longer is taken never to end."""


class Clock(Part):
    def __init__(self, stage: Stage, hooks: patching.ImportHooks) -> None:
        super().__init__(stage)
        self.elapsed = 0.0
        self.travelled: Callable[[], float | None] = lambda: None
        """Gives the instant that a test has set, if it has."""
        self._reads = 0
        self._real_sleep = time.sleep
        os.environ["TZ"] = "UTC"
        if sys.platform == "win32":
            ctypes.cdll.ucrtbase._tzset()
        else:
            time.tzset()
        patching.replace(time, "time", self.now)
        patching.replace(time, "time_ns", lambda: round(self.now() * 1e6) * 1000)
        patching.replace(time, "sleep", self.sleep)
        monotonic = time.monotonic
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

    def reset(self) -> None:
        self.elapsed, self._reads = 0.0, 0

    keep = reset

    def _counter(self, real: Callable[[], float], unit: Callable[[float], Any]) -> Any:
        """Libraries time their waits with these, and such a wait has to end."""

        def read() -> Any:
            if self.stage.callers.project_calls():
                return unit(_SINCE_START + self._read())
            return unit(real() + self.elapsed)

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
        """The classes stay the real ones, so every `isinstance` and every C library still works."""

        def now(kind: Any, tz: Any = None) -> Any:
            return kind.fromtimestamp(self.now(), tz)

        def utcnow(kind: Any) -> Any:
            return now(kind, datetime.timezone.utc).replace(tzinfo=None)

        def today(kind: Any) -> Any:
            return kind.fromtimestamp(self.now())

        for kind, methods in ((datetime.datetime, (now, utcnow)), (datetime.date, (today,))):
            members = gc.get_referents(kind.__dict__)[0]
            for method in methods:
                method.__module__ = "datetime"
                method.__qualname__ = f"{kind.__name__}.{method.__name__}"
                members[method.__name__] = classmethod(method)
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))

    def _hold_event_loops(self, module: Any) -> None:
        run_once = module.BaseEventLoop._run_once

        def skip_to_the_next_timer(loop: Any) -> None:
            timers = [each.when() for each in loop._scheduled if not each.cancelled()]
            if timers and not loop._ready and not _is_woken_by_a_thread(loop):
                self.sleep(max(min(timers) - loop.time(), 0))
            elif not (timers or loop._ready or loop._stopping) and is_alone():
                loop._process_events(loop._selector.select(0))
                if not loop._ready:
                    raise Stalled
            run_once(loop)

        module.BaseEventLoop.time = lambda _: _SINCE_START + self.elapsed
        module.BaseEventLoop._run_once = skip_to_the_next_timer


def is_alone() -> bool:
    """With no other thread, nothing can end a wait."""
    return threading.active_count() == 1 and not _thread._count()


def _is_woken_by_a_thread(loop: Any) -> bool:
    if threading.active_count() > 1:
        with contextlib.suppress(AttributeError):
            loop._process_events(loop._selector.select(_SECONDS_FOR_A_THREAD))
    return bool(loop._ready)


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)
