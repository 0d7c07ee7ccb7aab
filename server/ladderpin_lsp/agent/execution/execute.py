"""The one way to run a call, for a pin, a check, a search or a card, on either ladder."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Any, Callable, Protocol

from ...model.answers.codes import Answer
from ...model.answers.tree import Observed
from ...model.refusals import UNBOUND, Refusal, RefusalKind
from ..sandbox.ambient_reads import Watcher
from ..sandbox.guard import Guard, limit_cpu, warn_after
from .coverage import Interrupted, Tracer
from .names import Unbound

_NOTHING = contextlib.nullcontext()


@dataclass
class CallResult:
    answer: Answer = field(default_factory=Answer)
    result: Any = None
    error: BaseException | None = None
    late_error: BaseException | None = None
    """What the iterator that it returned went on to raise."""
    reached: bool = False
    """False if building its arguments raised."""
    observed: Observed | None = None
    """The tree behind the answer of a fitted call."""
    manner: str = ""
    iterated: str = ""
    """The kind of iterator that it returned."""
    cut_iterator: bool = False
    cut_value: bool = False
    """With `cut_iterator`, whether a limit stopped the reading of its answer."""
    blocked: str = ""
    """What it tried to do, and the guard refused."""
    interrupted: bool = False
    ambient: str = ""
    """What it read besides its arguments, if that was watched."""


class Runnable(Protocol):
    """A call from one of the ladders. Each method may run the project's code."""

    def prepare(self) -> Callable[[], Any]:
        """Builds fresh arguments, and gives what makes the call. Raises Unbound."""

    def settle(self, returned: Any, done: CallResult) -> Any:
        """Awaits, enters or iterates what the call returned, as a caller would."""

    def read(self, done: CallResult) -> Answer: ...

    def clean_up(self) -> None: ...


def execute(
    call: Runnable,
    guard: Guard,
    cpu: float,
    *,
    interrupt_after: float = 0,
    tracer: Tracer | None = None,
    watch_ambient: bool = False,
) -> CallResult:
    """After `cpu` seconds the process ends. `interrupt_after` is a limit that it survives."""
    done = CallResult()
    watcher = Watcher(guard.root) if watch_ambient else None
    limit_cpu(cpu)
    try:
        if interrupt_after:
            warn_after(interrupt_after)
        try:
            with watcher or _NOTHING:
                _run(call, tracer, done)
        finally:
            if interrupt_after:
                warn_after(0)
    except Unbound:
        done.answer = Answer(refusal=UNBOUND)
    except Interrupted:
        done.answer, done.interrupted = Answer(refusal=Refusal("did not finish")), True
    call.clean_up()
    limit_cpu(0)
    done.ambient = watcher.seen if watcher else ""
    done.blocked = guard.take_blocked()
    if done.blocked:
        why = f"tried to {done.blocked}, which is blocked"
        done.answer = Answer(refusal=Refusal(why, RefusalKind.EFFECT))
    return done


def _run(call: Runnable, tracer: Tracer | None, done: CallResult) -> None:
    try:
        make_call = call.prepare()
        done.reached = True
        with tracer or _NOTHING:
            done.result = call.settle(make_call(), done)
    except (Unbound, Interrupted):
        raise
    except BaseException as error:
        done.error = error
    done.answer = call.read(done)
