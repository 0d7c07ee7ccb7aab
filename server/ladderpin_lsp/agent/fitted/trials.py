"""Tries calls on one function, and keeps what each did."""

from __future__ import annotations

import enum
import inspect
import keyword
import math
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Callable

from .. import containment
from .calls import SET, Call, Script, Value, spell_script, substitutions
from .names import Names, Unbound
from .performing import Interrupted, Performed, Performer, was_deliberate
from .target import Parameter, Target
from .tracing import Arc, Tracer

MOST_STEPS = 30_000
_SECONDS, _SECONDS_TO_DIE = 0.3, 2.5
_SECONDS_AT_FIRST = 2.0
"""An early call may have tables to load."""

# Raised by accident, these mean an input of the wrong type, or trouble that is not the function's.
_MISFITS = (TypeError, AttributeError, OSError, NameError, OverflowError, SystemExit, EOFError)
_NEVER = (RecursionError, MemoryError, ImportError, KeyboardInterrupt)


class Ending(enum.IntEnum):
    RETURNED = 0
    REFUSED = 1
    """The project raised on purpose."""
    CRASHED = 2
    MISFIT = 3


@dataclass(frozen=True)
class Inputs:
    values: Mapping[str, Value]
    """By parameter. `*args` is a tuple and `**kwargs` a dict."""
    receiver: Value = None
    steps: tuple[Call, ...] = ()
    assigns: bool = False
    """For a property: set it to the one value."""

    def substitutions(self, others: Callable[[Value], list[Value]]) -> Iterator[Inputs]:
        for values in substitutions(dict(self.values), others):
            yield replace(self, values=values)
        for index, step in enumerate(self.steps):
            for each in substitutions(step, others):
                yield replace(self, steps=(*self.steps[:index], each, *self.steps[index + 1 :]))
        for receiver in substitutions(self.receiver, others):
            yield replace(self, receiver=receiver)


@dataclass
class Trial:
    inputs: Inputs
    script: Script
    text: str
    answer: str = ""
    ending: Ending = Ending.MISFIT
    error: str = ""
    result: Any = None
    arcs: set[Arc] = field(default_factory=set)
    other_arcs: set[Arc] = field(default_factory=set)
    distance: int = 0
    """How far it is from a value that a person wrote."""


def script_of(target: Target, inputs: Inputs) -> Script:
    """Required parameters go by position, so that renaming one is harmless."""
    values = inputs.values
    if inputs.assigns:
        return Script(Call(target.path, tuple(values.values())), inputs.receiver, inputs.steps, SET)
    args: list[Value] = []
    kwargs: dict[str, Value] = {}
    starred = any(
        each.kind is each.VAR_POSITIONAL and values.get(each.name) for each in target.parameters
    )
    for each in target.parameters:
        if each.name not in values:
            continue
        value = values[each.name]
        if each.kind is each.VAR_POSITIONAL:
            args += value
        elif each.kind is each.VAR_KEYWORD:
            kwargs.update({k: v for k, v in value.items() if _is_keyword(k) and k not in values})
        elif each.kind is each.KEYWORD_ONLY or not (
            each.default is each.empty or each.kind is each.POSITIONAL_ONLY or starred
        ):
            kwargs[each.name] = value
        else:
            args.append(value)
    return Script(
        Call(target.path, tuple(args), kwargs), inputs.receiver, inputs.steps, target.access
    )


def _is_keyword(name: object) -> bool:
    return (
        isinstance(name, str)
        and name.isidentifier()
        and name.isascii()
        and not keyword.iskeyword(name)
    )


def inputs_of(target: Target, script: Script) -> Inputs | None:
    if script.access == SET:
        return Inputs({"value": script.call.args[0]}, script.receiver, script.steps, True)
    try:
        bound = inspect.Signature(target.parameters).bind(*script.call.args, **script.call.kwargs)
    except (TypeError, ValueError):
        return None
    return Inputs(dict(bound.arguments), script.receiver, script.steps)


def is_optional(parameter: Parameter) -> bool:
    starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return starred or parameter.default is not parameter.empty


class OutOfTime(Exception):
    """The bench's deadline has passed."""


def _interrupt(*_: object) -> None:
    raise Interrupted


class Bench:
    def __init__(self, target: Target, performer: Performer, guard: containment.Guard) -> None:
        self.target = target
        self.performer = performer
        self._guard = guard
        file = target.codes[0].co_filename if target.codes else ""
        self.tracer = Tracer(file, target.codes, MOST_STEPS)
        self.trials: dict[str, Trial] = {}
        self.work = 0
        """Calls made, with a long one counting as several."""
        self.attempt = ""
        self.interrupted = False
        self.deadline = math.inf
        self.describe: Callable[[str, Performed, Names], None] | None = None
        self._late = 0
        if sys.platform != "win32":
            signal.signal(signal.SIGVTALRM, _interrupt)

    def run(self, script: Script, traced: bool = True) -> Performed | None:
        """None if it did not bind, was blocked or hit a limit."""
        self.work += 1
        self.interrupted = False
        containment.limit_cpu(_SECONDS_TO_DIE)
        try:
            containment.warn_after(
                _SECONDS if len(self.trials) > 60 or self._late else _SECONDS_AT_FIRST
            )
            try:
                done = self.performer.perform(script, *[self.tracer] * traced)
            finally:
                containment.warn_after(0)
        except Unbound:
            done = None
        except Interrupted:
            self.interrupted = True
            slow = not traced or self.tracer.steps <= MOST_STEPS
            self._late += slow
            self.work += 150 * slow
            done = None
        self.work += self.tracer.steps // 300 * traced
        attempt = self._guard.take_attempt()
        self.attempt = attempt if done is None or done.reached else ""
        return None if attempt else done

    def attempt_new(self, inputs: Inputs, distance: int, script: Script | None = None) -> Trial:
        if time.monotonic() > self.deadline:
            raise OutOfTime
        self.interrupted = False
        script = script or script_of(self.target, inputs)
        text = spell_script(script)
        if text in self.trials or len(text) > 400:
            self.work += 1
            return self.trials.get(text) or Trial(inputs, script, text)
        trial = self.trials[text] = Trial(inputs, script, text, distance=distance)
        done = self.run(script)
        if done is None or not done.reached:
            trial.error = f"tried to {self.attempt}" if self.attempt else ""
            return trial
        if self.describe:
            self.describe(text, done, self.performer.names)
        trial.answer, trial.result = done.text, done.result
        trial.arcs, trial.other_arcs = self.tracer.arcs, self.tracer.other_arcs
        trial.ending = self._ending(done)
        trial.error = f"raised {type(done.error).__name__}" if done.error else ""
        return trial

    def _ending(self, done: Performed) -> Ending:
        error = done.error
        if self.target.codes and not self.tracer.arcs and error is not None:
            return Ending.MISFIT
        if error is None:
            lazily = done.text.endswith(("then raises TypeError", "then raises AttributeError"))
            return (
                Ending.MISFIT
                if lazily or self.performer.names.root[:-1] in done.text
                else Ending.RETURNED
            )
        if isinstance(error, _NEVER):
            return Ending.MISFIT
        if was_deliberate(error, self.performer.names):
            return Ending.REFUSED
        return Ending.MISFIT if isinstance(error, _MISFITS) else Ending.CRASHED
