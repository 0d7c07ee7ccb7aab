"""Tries calls on one function, and keeps what each did."""

from __future__ import annotations

import enum
import inspect
import itertools
import keyword
import math
import os
import re
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Callable

from ...model.answers.codes import ARROW, Answer, whole_text
from ...model.calls import (
    COMMAND,
    REQUEST,
    SET,
    WORLD,
    Call,
    Script,
    Step,
    Value,
    spell,
    spell_script,
    substitutions,
)
from ..execution import manners
from ..execution.coverage import Arc, Interrupted, Tracer
from ..execution.exceptions import (
    WRONG_TYPE,
    error_name,
    exits_on_purpose,
    is_no_answer,
    was_deliberate,
)
from ..execution.execute import CallResult, Runnable, execute
from ..execution.names import Names
from ..execution.perform import Performer
from ..execution.target import Parameter, Target
from ..sandbox.guard import Guard
from ..sandbox.world.journal import FILE, FOLDER, INPUT, PROCESS, REPLY, ROW, Record, Want

MOST_STEPS = 30_000
CPU_IN_A_SEARCH = 2.5
_MOST_STEPS_TO_THE_END = 150_000
_SECONDS_TO_THE_END = 0.9
"""Just under what a rung gets when it is pinned."""
_LONGEST_CALL = 400
_STEPS_A_UNIT_OF_WORK = 300
_CALLS_A_UNIT_OF_WORK, _MOST_WEIGHT = 600, 24
"""For calls into libraries. The first call of all imports them, which says nothing of the rest."""
_LONGEST_SCENE = 1200
_WORK_OF_A_HASH = 60
_WORK_OF_A_SLOW_CALL = 150
_TRIALS_TO_WARM_UP = 60
_SECONDS = 0.3
_SECONDS_AT_FIRST = 2.0
"""An early call may have tables to load."""

# Raised by accident, these mean an input of the wrong type, or trouble that is not the function's.
_MISFITS = (TypeError, AttributeError, OSError, NameError, OverflowError, SystemExit, EOFError)


_REFUSALS_OF_LIBRARIES = ("ValidationError", "Http404", "DoesNotExist", "NoResultFound")
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6}")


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
    steps: tuple[Step, ...] = ()
    assigns: bool = False
    """For a property: set it to the one value."""
    world: tuple[Call, ...] = ()

    def substitutions(self, others: Callable[[Value], list[Value]]) -> Iterator[Inputs]:
        for values in substitutions(dict(self.values), others):
            yield replace(self, values=values)
        for index, step in enumerate(self.steps):
            for each in substitutions(step, others):
                yield replace(self, steps=(*self.steps[:index], each, *self.steps[index + 1 :]))
        for receiver in substitutions(self.receiver, others):
            yield replace(self, receiver=receiver)
        for index, call in enumerate(self.world):
            for each in scene_substitutions(call, others):
                yield replace(self, world=(*self.world[:index], each, *self.world[index + 1 :]))


def scene_substitutions(call: Call, others: Callable[[Value], list[Value]]) -> Iterator[Call]:
    """The first argument says which file, table or status it is about, and stays."""
    kept = call.args[: call.path != f"{WORLD}.{INPUT}"]
    for each in substitutions(replace(call, args=call.args[len(kept) :]), others):
        yield replace(each, args=(*kept, *each.args))


@dataclass
class Trial:
    inputs: Inputs
    script: Script
    text: str
    done: CallResult = field(default_factory=CallResult)
    ending: Ending = Ending.MISFIT
    error: str = ""
    """The name of what it raised."""
    blocked: str = ""
    arcs: set[Arc] = field(default_factory=set)
    other_arcs: set[Arc] = field(default_factory=set)
    distance: int = 0
    """How far it is from a value that a person wrote."""

    @property
    def answer(self) -> str:
        """Empty if it has none."""
        return whole_text(self.done.answer) if self.done.reached else ""

    @property
    def result(self) -> Any:
        return self.done.result

    @property
    def changed(self) -> list[str]:
        """The owners of the changes that it made, and the targets of its effects."""
        if (observed := self.done.observed) is None:
            return []
        return [*(e.owner for e in observed.changes), *(e.target for e in observed.effects)]

    @property
    def status(self) -> int:
        """That of a response, or the exit code of a command."""
        fields: Any = self.result.fields if type(self.result) is Record else {}
        return int(fields.get("status") or fields.get("code") or 0)

    @property
    def _other_wants(self) -> list[Want]:
        return [each for each in self.done.journal.wants if each.kind not in (FILE, FOLDER)]

    @property
    def situation(self) -> object:
        """What sets it apart besides its branches: who asks, of which world, and how it ends."""
        script = self.script
        if not (
            script.world
            or self.done.journal.own_files
            or any(self._other_wants)
            or script.access in (REQUEST, COMMAND)
        ):
            return None
        scene = {
            (each.path, spell(each.args[0]) if each.path.endswith((REPLY, PROCESS, ROW)) else "")
            for each in script.world
        }
        given = [script.call, *(e for e in script.call.args if type(e) is Call)]
        users = tuple(str(each.kwargs.get("user")) for each in given)
        return frozenset(scene), users, self.status, self.error

    @property
    def opaque_type(self) -> str:
        return self.done.observed.opaque_type if self.done.observed else ""


def script_of(target: Target, inputs: Inputs) -> Script:
    script = target.script_for(inputs.values) if target.script_for else _plain(target, inputs)
    return replace(script, world=inputs.world) if inputs.world else script


def _plain(target: Target, inputs: Inputs) -> Script:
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
    if target.script_for or comes_from_outside(script):
        return Inputs({}, world=script.world)
    if script.access == SET:
        value = {"value": script.call.args[0]}
        return Inputs(value, script.receiver, script.steps, True, script.world)
    try:
        bound = inspect.Signature(target.parameters).bind(*script.call.args, **script.call.kwargs)
    except (TypeError, ValueError):
        return None
    return Inputs(dict(bound.arguments), script.receiver, script.steps, world=script.world)


def comes_from_outside(script: Script) -> bool:
    return script.access in (REQUEST, COMMAND) or script.call.path.startswith(f"{WORLD}.")


def is_optional(parameter: Parameter) -> bool:
    starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return starred or parameter.default is not parameter.empty


class OutOfTime(Exception):
    """The runner's deadline has passed."""


def _interrupt(*_: object) -> None:
    raise Interrupted


class _Unread:
    def __init__(self, call: Runnable) -> None:
        self.prepare, self.clean_up = call.prepare, call.clean_up

    def settle(self, returned: Any, done: CallResult) -> Any:
        result = manners.settled(returned, manners.manner_of(returned))
        return list(itertools.islice(result, 3)) if inspect.isgenerator(result) else result

    def read(self, done: CallResult) -> Answer:
        return Answer()

    spell = read


class TrialRunner:
    def __init__(self, target: Target, performer: Performer, guard: Guard) -> None:
        self.target = target
        self.performer = performer
        self._guard = guard
        file = target.codes[0].co_filename if target.codes else ""
        self.tracer = Tracer(file, target.codes, MOST_STEPS)
        self.trials: dict[str, Trial] = {}
        self.work = 0
        """Calls made, with a long one counting as several."""
        self.deadline = math.inf
        self.describe: Callable[[str, CallResult, Names], None] | None = None
        self._late = 0
        self._weight = 0
        if sys.platform != "win32":
            signal.signal(signal.SIGVTALRM, _interrupt)

    def run(
        self,
        script: Script,
        traced: bool = True,
        watch_ambient: bool = False,
        patient: bool = False,
    ) -> CallResult:
        self.work += 1
        warmed_up = len(self.trials) > _TRIALS_TO_WARM_UP or self._late
        done = execute(
            self.performer.call(script),
            self._guard,
            CPU_IN_A_SEARCH,
            interrupt_after=_SECONDS if warmed_up and not patient else _SECONDS_AT_FIRST,
            tracer=self.tracer if traced else None,
            watch_ambient=watch_ambient,
        )
        if done.interrupted and (not traced or self.tracer.steps <= MOST_STEPS):
            self._late += 1
            self.work += _WORK_OF_A_SLOW_CALL
        if traced:
            self.work += self.tracer.steps // _STEPS_A_UNIT_OF_WORK
            self._weight = self.tracer.calls_elsewhere // _CALLS_A_UNIT_OF_WORK
        weight = min(self._weight, _MOST_WEIGHT) + len(script.world) // 3
        self.work += weight * done.attempts
        self.work += _WORK_OF_A_HASH * done.journal.slow_hashes
        return done

    def run_unread(self, script: Script) -> CallResult:
        """Only for what the code does with its inputs."""
        self.work += 1
        call, tracer = _Unread(self.performer.call(script)), self.tracer.with_limit(MOST_STEPS)
        return execute(call, self._guard, CPU_IN_A_SEARCH, interrupt_after=_SECONDS, tracer=tracer)

    def finishes(self, script: Script) -> bool:
        """With more room than a trial has, for a call whose answer is read to its end."""
        tracer = self.tracer.with_limit(_MOST_STEPS_TO_THE_END)
        call = self.performer.call(script)
        done = execute(
            call, self._guard, CPU_IN_A_SEARCH, interrupt_after=_SECONDS_TO_THE_END, tracer=tracer
        )
        return bool(done.answer.code)

    def attempt_new(self, inputs: Inputs, distance: int, script: Script | None = None) -> Trial:
        if time.monotonic() > self.deadline:
            raise OutOfTime
        script = script or script_of(self.target, inputs)
        text = spell_script(script)
        longest = _LONGEST_CALL + (_LONGEST_SCENE if script.world else 0)
        if text in self.trials or len(text) > longest or ARROW in text:
            self.work += 1
            return self.trials.get(text) or Trial(inputs, script, text)
        trial = self.trials[text] = Trial(inputs, script, text, distance=distance)
        done = trial.done = self.run(script)
        if not (done.answer.code and done.reached):
            trial.blocked = done.blocked if done.reached else ""
            return trial
        if self.describe:
            self.describe(text, done, self.performer.names)
        trial.arcs, trial.other_arcs = self.tracer.arcs, self.tracer.other_arcs
        trial.ending = self._ending(trial)
        trial.error = type(done.error).__name__ if done.error is not None else ""
        return trial

    def _ending(self, trial: Trial) -> Ending:
        done, names = trial.done, self.performer.names
        error = done.error
        if done.journal.unsteady or _ADDRESS.search(whole_text(done.answer)):
            return Ending.MISFIT
        if self.target.script_for and (ending := self._at_an_entrance(trial)) is not None:
            return ending
        if self.target.codes and not self.tracer.arcs and error is not None:
            return Ending.MISFIT
        if error is None:
            late = done.late_error
            lazily = late is not None and error_name(late) in WRONG_TYPE
            local = os.path.dirname(root := names.root[:-1])
            local = local if local.count(os.sep) > 1 else root
            holds_a_local_path = local in trial.text + whole_text(done.answer)
            return Ending.MISFIT if lazily or holds_a_local_path else Ending.RETURNED
        if is_no_answer(error):
            return Ending.MISFIT
        if was_deliberate(error, names) or exits_on_purpose(error, names):
            return Ending.REFUSED
        if type(error).__name__ in _REFUSALS_OF_LIBRARIES or _answers_the_scene(trial):
            return Ending.REFUSED
        return Ending.MISFIT if isinstance(error, _MISFITS) else Ending.CRASHED

    def _at_an_entrance(self, trial: Trial) -> Ending | None:
        """A framework may turn a call away before the function runs, and that is an answer too."""
        error, is_request = trial.done.error, trial.script.access == REQUEST
        if error is not None:
            by_a_check = isinstance(error, ValueError) and not self.tracer.arcs
            return Ending.REFUSED if by_a_check else None
        turned_away = trial.status >= (400 if is_request else 1)
        is_invalid = type(trial.result) is Record and trial.result.name == "Invalid"
        missed = bool(self.target.codes) and not self.tracer.arcs
        if missed and is_request and trial.status < 300:
            return Ending.MISFIT
        return Ending.REFUSED if turned_away or is_invalid or missed else None


def _answers_the_scene(trial: Trial) -> bool:
    """Whether it fails because the rung made a request or a program fail."""
    last = [each for each in trial.script.world if each.path.endswith((REPLY, PROCESS))][-1:]
    failed = any(each.args[0] not in (0, 200) for each in last)
    return failed and not isinstance(trial.done.error, (TypeError, AttributeError, NameError))
