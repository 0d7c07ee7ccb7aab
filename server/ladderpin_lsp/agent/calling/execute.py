"""The one way to run a call, for a pin, a check, a search or a card, on either ladder."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Protocol

from ...model.answers.codes import Answer
from ...model.answers.tree import Node, Observed
from ...model.answers.varying import common_part
from ...model.refusals import NO_ANSWER, UNBOUND, Refusal, RefusalKind
from ..importing.breakages import breakage_of
from ..integrations import versions
from ..objects.names import Unbound
from ..sandbox.guard import Guard
from ..sandbox.timers import WAITS, Interrupted, Stalled, limit_cpu
from ..tracing.ambient_reads import AmbientReads
from ..tracing.branches import OutOfSteps, Tracer
from ..world.chance import HIGH
from ..world.journal import Journal
from ..world.world import World

_ATTEMPTS = 5
"""For a call that draws random numbers. Only what all attempts agree on is its answer."""
_HIDDEN_FILE = Refusal("needs a dotfile, an ignored file or one outside the project")
_RELATIVE_PATH_IN_C = Refusal("gives C code a relative path, which leads nowhere in the world")
WAITS_FOR_EVER = "waits for something that does not come"
_WAIT_IN_A_SEARCH = 0.5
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
    given: tuple[Node, ...] = ()
    """`self` and the arguments that it may have changed, as it left them."""
    copies: dict[str, bool] = field(default_factory=dict)
    """For each way of sharing that was asked about and could apply, whether it gave a copy."""
    manner: str = ""
    iterated: str = ""
    """The kind of iterator that it returned."""
    cut_iterator: bool = False
    cut_value: bool = False
    """With `cut_iterator`, whether a limit stopped the reading of its answer."""
    values_read: int = 0
    blocked: str = ""
    """What it tried to do, and the guard refused."""
    interrupted: bool = False
    stalled: bool = False
    is_out_of_steps: bool = False
    waited: float = 0
    """In real seconds."""
    ambient: str = ""
    """What it read besides its arguments, if that was watched."""
    attempts: int = 1
    journal: Journal = field(default_factory=Journal)

    @property
    def raised(self) -> BaseException | None:
        """By the call or by its iterator. An exception may be false, so `or` will not do."""
        return self.late_error if self.error is None else self.error


class Runnable(Protocol):
    """A call from one of the ladders. Each method may run the project's code."""

    def prepare(self) -> Callable[[], Any]:
        """Builds fresh arguments, and gives what makes the call. Raises Unbound."""

    def settle(self, returned: Any, done: CallResult) -> Any:
        """Awaits, enters or iterates what the call returned, as a caller would."""

    def read(self, done: CallResult) -> Answer: ...

    def spell(self, done: CallResult) -> Answer:
        """The answer once more, after `done.observed` has been replaced."""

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
    done = _attempt(call, guard, cpu, interrupt_after, tracer, watch_ambient, 0)
    if not (done.journal.draws and done.observed and done.answer.code):
        return done
    runs, measuring = [done.observed], tracer if tracer and tracer.is_measuring else None
    for attempt in range(1, _ATTEMPTS):
        again = _attempt(call, guard, cpu, interrupt_after, measuring, False, attempt)
        if not (again.observed and again.answer.code):
            return again
        runs.append(again.observed)
        done.attempts = len(runs)
        if attempt == HIGH and runs.count(runs[0]) == len(runs):
            return done
    done.observed = common_part(runs)
    done.answer = call.spell(done)
    return done


def _attempt(
    call: Runnable,
    guard: Guard,
    cpu: float,
    interrupt_after: float,
    tracer: Tracer | None,
    watch_ambient: bool,
    attempt: int,
) -> CallResult:
    done, world = CallResult(), guard.world
    if world:
        world.begin(attempt)
        done.journal = world.journal
    watcher = AmbientReads(guard.root) if watch_ambient else None
    limit_cpu(cpu)
    try:
        if interrupt_after:
            WAITS.limit(_WAIT_IN_A_SEARCH, cpu=interrupt_after)
        else:
            WAITS.limit(cpu or math.inf)
        try:
            around = tracer if tracer and tracer.is_measuring else None
            with watcher or _NOTHING, around or _NOTHING:
                _run(call, world, None if around else tracer, done)
        finally:
            WAITS.end()
            done.waited = WAITS.seconds
    except Unbound:
        done.answer = Answer(refusal=UNBOUND)
    except Stalled as error:
        breakage = breakage_of(error, guard.root, None)
        done.answer = Answer(refusal=Refusal(WAITS_FOR_EVER, breakage=breakage))
        done.interrupted = done.stalled = True
    except Interrupted as error:
        done.answer, done.interrupted = Answer(refusal=Refusal("did not finish")), True
        done.is_out_of_steps = isinstance(error, OutOfSteps)
    except Exception:
        # The fault is ours. A search goes on with other functions, which must find nothing left.
        call.clean_up()
        if world:
            world.reset()
        guard.take_blocked()
        raise
    if done.error is not None and done.answer.error in NO_ANSWER:
        done.answer = replace(done.answer, breakage=breakage_of(done.error, guard.root, world))
    call.clean_up()
    if world:
        if isinstance(done.error, FileNotFoundError) and world.files.is_hidden(done.error.filename):
            done.answer = Answer(refusal=_HIDDEN_FILE)
        elif world.files.was_missed_by_c_code(done.error):
            done.answer = Answer(refusal=_RELATIVE_PATH_IN_C)
        world.reset()
    limit_cpu(0)
    if done.journal.unknown:
        done.answer = Answer(refusal=replace(UNBOUND, text=done.journal.unknown))
    done.ambient = done.journal.unsteady or (watcher.seen if watcher else "")
    done.blocked = guard.take_blocked()
    if done.blocked:
        why = f"tried to {done.blocked}, which is blocked"
        done.answer = Answer(refusal=Refusal(why, RefusalKind.EFFECT))
    if refusal := versions.refusal_in(done.journal):
        done.answer = Answer(refusal=refusal)
    return done


def _run(call: Runnable, world: World | None, tracer: Tracer | None, done: CallResult) -> None:
    try:
        make_call = call.prepare()
        done.reached = True
        if world:
            world.mark()
        with tracer or _NOTHING:
            done.result = call.settle(make_call(), done)
    except (Unbound, Interrupted):
        raise
    except BaseException as error:
        done.error = error
    done.answer = call.read(done)
