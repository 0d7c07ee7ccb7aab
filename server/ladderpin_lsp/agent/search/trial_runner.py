"""Tries calls on one function, and judges how each ended."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from types import GeneratorType
from typing import Any, Callable

from ...model.answers.codes import ARROW, Answer
from ...model.answers.tree import Node
from ...model.calls import ATOMS, REQUEST, Call, Script, Step, Value, spell_script, walk
from ...model.paths import is_test_data, spellings_of
from ...model.refusals import WRONG_TYPE, Refusal
from ..calling.execute import CallResult, Runnable, execute
from ..calling.fitted_call import Performer
from ..objects import await_or_enter
from ..objects.names import Names
from ..objects.target import Target
from ..reading.exceptions import error_name, exits_on_purpose, is_no_answer, was_deliberate
from ..sandbox.guard import Guard
from ..tracing.branches import Tracer
from ..world.journal import PROCESS, REPLY, Record
from .meter import A_KNOWN_CALL, Meter, work_of_a_call, work_of_tracing
from .trials import NOT_READ, WRITTEN, Ending, Inputs, Trial, script_of

MOST_STEPS = 30_000
CPU_IN_A_SEARCH = 2.5
LARGE = 5000
_MOST_STEPS_TO_THE_END = 150_000
_SECONDS_TO_THE_END = 0.9
"""Just under what a rung gets when it is pinned."""
_LONGEST_CALL = 400
_READ_OF_EACH_WAY = 2
_STEPS_A_UNIT_OF_WORK = 300
_VALUES_A_UNIT_OF_WORK = 100
_STEPS_LIKE_ONE_CALL = 6
_CALLS_A_UNIT_OF_WORK, _MOST_WEIGHT = 600, 24
"""For calls into libraries. The first call of all imports them, which says nothing of the rest."""
_LONGEST_SCENE = 1200
_WORK_OF_A_HASH = 60
_WORK_OF_A_SLOW_CALL = 150
_TRIALS_TO_WARM_UP = 12
_SECONDS = 0.3
_SECONDS_AT_FIRST = 2.0
"""An early call may have tables to load."""
_MOST_WAITING = 2.5
WAITS_TOO_LONG = Refusal(
    "its calls wait for a thread, a lock or a pipe; put a fake in its place with `setup`"
)

# Raised by accident, these mean an input of the wrong type, or trouble that is not the function's.
_MISFITS = (TypeError, AttributeError, OSError, NameError, OverflowError, SystemExit, EOFError)


_REFUSALS_OF_LIBRARIES = ("ValidationError", "Http404", "DoesNotExist", "NoResultFound")
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6}")


class Refused(Exception):
    """The function gets no rungs, for a reason that the user can act on."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.text)
        self.refusal = refusal


class _ReadIfWanted:
    """Reads the answer of a call only if it is wanted, once the call's branches are known."""

    def __init__(self, call: Runnable, is_wanted: Callable[[CallResult], bool]) -> None:
        self.prepare, self.settle, self.spell = call.prepare, call.settle, call.spell
        self.clean_up, self._read, self._is_wanted = call.clean_up, call.read, is_wanted

    def read(self, done: CallResult) -> Answer:
        return self._read(done) if self._is_wanted(done) else NOT_READ


class _Unread:
    """Makes a call on sketches, which must not be read even if an iterator gives them."""

    def __init__(self, call: Runnable) -> None:
        self.prepare, self.clean_up = call.prepare, call.clean_up

    def settle(self, returned: Any, done: CallResult) -> Any:
        result = await_or_enter.settled(returned, await_or_enter.manner_of(returned))
        return list(itertools.islice(result, 3)) if type(result) is GeneratorType else result

    def read(self, done: CallResult) -> Answer:
        return Answer()

    spell = read


class TrialRunner:
    def __init__(self, target: Target, performer: Performer, guard: Guard, meter: Meter) -> None:
        self.target = target
        self.performer = performer
        self._guard = guard
        file = target.codes[0].co_filename if target.codes else ""
        self.tracer = Tracer(file, target.codes, MOST_STEPS)
        self.trials: dict[str, Trial] = {}
        self.work = 0
        """Calls made, with a long one counting as several."""
        self.meter = meter
        self.describe: Callable[[str, CallResult, Names], None] | None = None
        above = os.path.dirname(root := performer.names.root[:-1])
        folders = above if above.count(os.sep) > 1 else root, os.path.dirname(sys.executable)
        self._local_folders = [e for folder in filter(None, folders) for e in spellings_of(folder)]
        self.reads_lazily = False
        """If so, a trial has to be `read` before its answer is used."""
        self._times_seen: Counter[object] = Counter()
        self._late = 0
        self._minds_large_numbers = False
        """Whether one has been taken for a size or a count, which makes a call slow."""
        self._weight = self._work_of_its_code = 0
        self._waited = 0.0

    def run(
        self,
        script: Script,
        traced: bool = True,
        watch_ambient: bool = False,
        patient: bool = False,
        earlier: CallResult | None = None,
        read_if: Callable[[CallResult], bool] | None = None,
    ) -> CallResult:
        if self._waited > _MOST_WAITING:
            raise Refused(WAITS_TOO_LONG)
        self.work += 1
        warmed_up = len(self.trials) > _TRIALS_TO_WARM_UP or self._late or earlier
        call = self.performer.call(script, earlier)
        done = execute(
            _ReadIfWanted(call, read_if) if read_if else call,
            self._guard,
            CPU_IN_A_SEARCH,
            interrupt_after=_SECONDS if warmed_up and not patient else _SECONDS_AT_FIRST,
            tracer=self.tracer if traced else None,
            watch_ambient=watch_ambient,
        )
        self._waited += done.waited
        if _was_late(done):
            self._late += 1
            self.work += _WORK_OF_A_SLOW_CALL
        if traced:
            self.work += self.tracer.steps // _STEPS_A_UNIT_OF_WORK
            self._weight = self.tracer.calls_elsewhere // _CALLS_A_UNIT_OF_WORK
            self._work_of_its_code = work_of_tracing(self.tracer) if done.reached else 0
        self._charge(script, done, self._work_of_its_code)
        weight = min(self._weight, _MOST_WEIGHT) + len(script.world) // 3
        weight += done.values_read // _VALUES_A_UNIT_OF_WORK
        self.work += weight * done.attempts
        self.work += _WORK_OF_A_HASH * done.journal.slow_hashes
        return done

    def run_unread(self, script: Script) -> CallResult:
        """Only for what the code does with its inputs."""
        self.meter.check()
        call, tracer = _Unread(self.performer.call(script)), self.tracer.with_limit(MOST_STEPS)
        done = execute(call, self._guard, CPU_IN_A_SEARCH, interrupt_after=_SECONDS, tracer=tracer)
        self.work += 1 + tracer.steps // _STEPS_A_UNIT_OF_WORK
        self._charge(script, done, work_of_tracing(tracer))
        return done

    def run_steps(self, receiver: Value, steps: Sequence[Step]) -> list[Node]:
        """What each step gives. Empty if they do not all end, or meet the outside."""
        self.meter.check()
        script = Script(Call(""), receiver, tuple(steps))
        call = self.performer.step_by_step(script)
        done = execute(
            call, self._guard, CPU_IN_A_SEARCH, interrupt_after=_SECONDS, tracer=self.tracer
        )
        self.work += 1 + len(steps) // _STEPS_LIKE_ONE_CALL
        self.work += self.tracer.steps // _STEPS_A_UNIT_OF_WORK
        self._charge(script, done, work_of_tracing(self.tracer))
        if done.interrupted or done.blocked or done.waited or done.journal.draws:
            self.work += _WORK_OF_A_SLOW_CALL
            return []
        return list(done.result or ())

    def script_of(self, inputs: Inputs) -> Script:
        return script_of(self.target, inputs)

    def _charge(self, script: Script, done: CallResult, of_its_code: int) -> None:
        self.meter.ledger.count_a_call()
        self.meter.charge(work_of_a_call(script, done, of_its_code * done.reached, _was_late(done)))

    def finishes(self, script: Script) -> bool:
        """With more room than a trial has, for a call whose answer is read to its end."""
        tracer = self.tracer.with_limit(_MOST_STEPS_TO_THE_END)
        call = self.performer.call(script)
        done = execute(
            call, self._guard, CPU_IN_A_SEARCH, interrupt_after=_SECONDS_TO_THE_END, tracer=tracer
        )
        return bool(done.answer.code)

    def attempt_new(self, inputs: Inputs, distance: int, script: Script | None = None) -> Trial:
        self.meter.check()
        script = script or self.script_of(inputs)
        text = spell_script(script)
        longest = _LONGEST_CALL + (_LONGEST_SCENE if script.world else 0)
        can_be_a_rung = len(text) <= longest and not (ARROW in text or self.is_local(text))
        is_too_large = self._minds_large_numbers and _has_a_large_number(inputs)
        if text in self.trials or not can_be_a_rung or (is_too_large and distance):
            self.work += 1
            self.meter.charge(A_KNOWN_CALL)
            return self.trials.get(text) or Trial(inputs, script, text)
        trial = self.trials[text] = Trial(inputs, script, text, distance=distance)
        trial.phase = self.meter.ledger.current
        is_lazy = self.reads_lazily and distance != WRITTEN
        done = trial.done = self.run(script, read_if=self._is_worth_reading if is_lazy else None)
        if (done.interrupted or done.cut_value) and _has_a_large_number(inputs):
            self._minds_large_numbers = True
        if not (done.answer.code and done.reached):
            trial.blocked = done.blocked if done.reached else ""
            return trial
        if self.describe:
            self.describe(text, done, self.performer.names)
        trial.arcs, trial.other_arcs = self.tracer.arcs, self.tracer.other_arcs
        trial.other_arcs |= {(-part, 0) for part in trial.parts_shown}
        trial.steps = self.tracer.steps
        trial.ending = self._ending(trial)
        trial.error = type(done.error).__name__ if done.error is not None else ""
        return trial

    def _is_worth_reading(self, done: CallResult) -> bool:
        """Whether it is among the first to end this way, or it is as quick to read as to skip."""
        if not done.reached or done.error is not None:
            return False
        if type(done.result) in ATOMS and not self.target.needs_receiver:
            return True
        way = frozenset(self.tracer.arcs)
        self._times_seen[way] += 1
        return self._times_seen[way] <= _READ_OF_EACH_WAY

    def read(self, trial: Trial) -> Trial:
        """Makes sure that a trial has its answer, which may show it to be of no use."""
        if not trial.is_read:
            trial.done = self.run(trial.script, traced=False)
            has_one = trial.done.answer.code and trial.done.reached
            is_of_use = has_one and not self._is_peculiar(trial)
            trial.ending = trial.ending if is_of_use else Ending.MISFIT
        return trial

    def _is_peculiar(self, trial: Trial) -> bool:
        """Whether it holds something of this machine or this process."""
        texts = trial.text + trial.answer
        return bool(trial.done.journal.unsteady or self.is_local(texts) or _ADDRESS.search(texts))

    def is_local(self, text: str) -> bool:
        return any(each in text for each in self._local_folders)

    def _ending(self, trial: Trial) -> Ending:
        done, names = trial.done, self.performer.names
        error = done.error
        if self._is_peculiar(trial) or _names_the_data_of_a_test(trial, names.root):
            return Ending.MISFIT
        if self.target.script_for and (ending := self._at_an_entrance(trial)) is not None:
            return ending
        is_direct = self.target.codes and trial.inputs.ends_with is None
        if is_direct and not self.tracer.arcs and error is not None:
            return Ending.MISFIT
        if error is None:
            late = done.late_error
            lazily = late is not None and error_name(late) in WRONG_TYPE
            return Ending.MISFIT if lazily else Ending.RETURNED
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


def _was_late(done: CallResult) -> bool:
    """Whether the clock ended it while it was computing."""
    return done.interrupted and not (done.stalled or done.is_out_of_steps)


def _has_a_large_number(inputs: Inputs) -> bool:
    return any(type(each) is int and abs(each) > LARGE for each in walk(inputs.given))


def _names_the_data_of_a_test(trial: Trial, root: str) -> bool:
    """Editing that would read as a change in the code."""
    opened = (each for each in trial.done.journal.opened if not os.path.isabs(each))
    named = (each for each in opened if each.partition("/")[0] in trial.text)
    return any(is_test_data(each) and os.path.isfile(root + each) for each in named)


def _answers_the_scene(trial: Trial) -> bool:
    """Whether it fails because the rung made a request or a program fail."""
    last = [each for each in trial.script.world if each.path.endswith((REPLY, PROCESS))][-1:]
    failed = any(each.args[0] not in (0, 200) for each in last)
    return failed and not isinstance(trial.done.error, (TypeError, AttributeError, NameError))
