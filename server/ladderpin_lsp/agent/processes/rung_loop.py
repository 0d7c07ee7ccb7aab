"""Takes a child through a ladder, so that a hang or a crash costs one rung."""

from __future__ import annotations

import random
import time
from dataclasses import replace
from typing import Callable

from ...model.answers.codes import Answer
from ...model.breakage import Breakage
from ...model.protocol.run import Job, Ready, Run, RungDone, RunRequest, Subject
from ...model.refusals import NOT_RUN, PENDING, Refusal, RefusalKind
from .. import shared_ladder
from ..sandbox.timers import HAS_TIMERS, has_crashed, used_its_cpu
from .child import CPU_FOR_LOADING
from .children import Child, cause_of_end, first_line, parse

# A rung gets three times as long at a check as when it was pinned, so a slow one cannot flicker.
CPU_WHEN_PINNING = 1.0
CPU_WHEN_CHECKING = 3.0
WALL = 8.0
# After one lost rung the function cannot be `held`. The rest only get a quick try for `changed`.
CPU_AFTER_A_LOSS = 0.05
WALL_AFTER_A_LOSS = 1.0
MOST_STALLS = 3
_KILLED = 9


def run_ladder(request: RunRequest, start: Callable[[Job], Child]) -> Run:
    calls, arity = request.subject.calls, request.subject.arity
    pending = in_order(len(calls or shared_ladder.ladder_of(arity).inputs), request.shuffle)
    answers = dict.fromkeys(sorted(pending), Answer(refusal=NOT_RUN))
    deadline = time.monotonic() + request.seconds
    cpu, wall = CPU_WHEN_PINNING if request.pinning else CPU_WHEN_CHECKING, WALL
    result, stalls = Run(), 0
    while pending and stalls < MOST_STALLS:
        child = start(Job(request, tuple(pending), cpu))
        loaded = wait_until_loaded(child, deadline)
        if loaded.failure or loaded.unbound:
            if len(pending) == len(answers):
                return loaded.as_a_run()
            result = replace(result, repeatable=False, crashed=result.crashed or loaded.crashed)
            break
        result = result.after(loaded)
        line: bytes | None = b""
        while pending:
            line = child.read(min(wall, deadline - time.monotonic()))
            if (step := parse(line, RungDone)) is None:
                break
            rung = pending.pop(0)
            answers[rung] = step.answer
            result = result.with_facts_of(step)
            if pending and request.stops_early and request.is_surprised_by(rung, answers[rung]):
                answers.update(dict.fromkeys(pending, Answer(refusal=PENDING)))
                result, pending = replace(result, repeatable=False), []
        if not pending:
            child.dismiss()
        else:
            status = child.end()
            is_proof = cpu != CPU_AFTER_A_LOSS and _is_down_to_the_code(line, status)
            was_killed = line is not None and status == -_KILLED
            lost = Refusal(
                cause_of_end(line, status, cpu),
                RefusalKind.PROCESS_ENDED if was_killed else RefusalKind.OTHER,
                Breakage() if is_proof else None,
            )
            answers[pending.pop(0)] = Answer(refusal=lost)
            stalls += line is None
            if not used_its_cpu(status):
                result = replace(
                    result, repeatable=False, crashed=result.crashed or has_crashed(status)
                )
            if (request.pinning and not calls) or time.monotonic() >= deadline:
                break
            if not request.pinning:
                cpu, wall = CPU_AFTER_A_LOSS, WALL_AFTER_A_LOSS
    return with_admission(replace(result, answers=tuple(answers.values())), request.subject)


def _is_down_to_the_code(line: bytes | None, status: int) -> bool:
    """Where there are timers, only a starved machine lets the wall clock run out."""
    if line is None:
        return not HAS_TIMERS
    return used_its_cpu(status) or has_crashed(status)


def with_admission(run: Run, subject: Subject) -> Run:
    if subject.calls or not run.answers or not all(run.vector):
        return run
    return replace(run, not_admitted=shared_ladder.why_not_admitted(run.vector, subject.arity))


def in_order(size: int, shuffle: int) -> list[int]:
    order = list(range(size))
    if shuffle == 1:
        order.reverse()
    elif shuffle:
        random.Random(shuffle).shuffle(order)
    return order


def wait_until_loaded(child: Child, deadline: float) -> Ready:
    """The child's first message. The child is ended unless it is ready to answer."""
    line = first_line(child, deadline)
    loaded = parse(line, Ready)
    if loaded is None:
        status = child.end()
        cause = cause_of_end(line, status, CPU_FOR_LOADING)
        was_slow = line is None or used_its_cpu(status)
        kind = RefusalKind.OTHER if was_slow else RefusalKind.PROCESS_ENDED
        breakage = Breakage() if line is None and not HAS_TIMERS else None
        return Ready(
            failure=Refusal(f"loading it {cause}", kind, breakage),
            repeatable=False,
            crashed=has_crashed(status),
        )
    if loaded.failure or loaded.unbound:
        child.end()
    return loaded
