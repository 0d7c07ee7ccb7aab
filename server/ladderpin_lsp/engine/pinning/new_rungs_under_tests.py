"""Puts the calls that tests are about to add to a pin to the version that was pinned."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...model.answers import judging
from ...model.answers.codes import Answer
from ...model.answers.judging import Terms
from ...model.earlier_names import in_todays_names
from ...model.pin import EARLIER_CODE, Entry
from ...model.protocol.suite import IN_SET_UP, INNER, CallInTest, DataFiles, TestRun, WantedTest
from ...model.refusals import NO_ANSWER
from ...verdicts import phrases, under_tests
from ..replay.earlier import EarlierCode
from ..replay.mixed_suites import Suites
from ..replay.runner import Runner
from .machine import Machine

_ATTEMPTS = (0, 1)


def new_calls(old: Entry, new: Entry) -> dict[str, tuple[CallInTest, ...]]:
    """By test. Only in a call that the test makes itself is the input surely the same."""
    tests, fields = (old.tested.tests, old.tested.fields) if old.tested else ({}, {})
    known = {(n, in_todays_names(e.call, fields), e.turn) for n in tests for e in tests[n].calls}
    found = {
        name: tuple(
            each
            for each in test.calls
            if each.turn not in (INNER, IN_SET_UP) and (name, each.call, each.turn) not in known
        )
        for name, test in (new.tested.tests if new.tested else {}).items()
    }
    return {name: calls for name, calls in found.items() if calls}


def with_earlier_answers(
    runner: Runner, earlier: EarlierCode, pairs: Sequence[tuple[Entry, Entry]]
) -> Iterator[tuple[Entry, str]]:
    """Of these old and new entries, each new one that has changed, and words for that."""
    pinned: dict[str, dict[str, tuple[CallInTest, ...]]] = defaultdict(dict)
    fields = {}
    for old, new in pairs:
        for name, calls in new_calls(old, new).items():
            assert new.tested
            pinned[name][earlier.ref_then(new.ref)] = calls
            fields[earlier.ref_then(new.ref)] = earlier.fields(new.ref, new.tested.fields)
    if not pinned or not runner.runs_tests:
        return
    wanted = [WantedTest(name, tuple(sorted(calls)), calls) for name, calls in pinned.items()]
    wanted = [replace(e, data_files=_data_files(e.test, pairs)) for e in wanted]
    with contextlib.closing(Suites(runner, earlier)) as suites:
        is_renamed = bool(earlier.following.renames.names)
        suite = suites.baseline if is_renamed else suites.new_tests_on_old_code
        suite = replace(suite, earlier_words=earlier.backwards.earlier_words)
        attempts = [replace(suite, attempt=each).alone(wanted, fields) for each in _ATTEMPTS]
    for old, new in pairs:
        if found := _changed(old, new, earlier, attempts, runner.inventory.config.tolerance):
            yield found


def _data_files(test: str, pairs: Sequence[tuple[Entry, Entry]]) -> DataFiles:
    ladders = (new.tested for _, new in pairs if new.tested)
    return next(each.tests[test].data_files for each in ladders if test in each.tests)


def _changed(
    old: Entry,
    new: Entry,
    earlier: EarlierCode,
    attempts: Sequence[Mapping[str, TestRun]],
    tolerance: float,
) -> tuple[Entry, str] | None:
    if new.tested is None:
        return None
    tests, words, terms = dict(new.tested.tests), "", Terms(tolerance=tolerance)
    machine = Machine(earlier.tree.root, earlier.python)
    for name, calls in new_calls(old, new).items():
        runs = [each[name] for each in attempts]
        if not all(tests[name].code in (run.code, *run.earlier_codes) for run in runs):
            continue
        for call in calls:
            was = _steady_answer(call, earlier.ref_then(new.ref), runs, machine)
            now = Answer(call.answer)
            if was and judging.compared(was, now, terms).differences:
                kept = (replace(e, answer=was) if e == call else e for e in tests[name].calls)
                tests[name] = replace(tests[name], calls=tuple(kept))
                words = words or phrases.on_a_new_rung(call.call, was, now)
    tested = replace(new.tested, tests=tests, code=EARLIER_CODE)
    return (replace(new, tested=tested), words) if words else None


def _steady_answer(call: CallInTest, ref: str, runs: Sequence[TestRun], machine: Machine) -> str:
    """Empty if it has none that could be pinned."""
    seen = [under_tests.matches(call, ref, run) for run in runs]
    answers = {each.answer for found in seen for each in found}
    if not all(seen) or len(answers) != 1:
        return ""
    answer = answers.pop()
    is_local = machine.shows_in([answer.code])
    # Today's answer is known only as the pin would hold it, so a digest could mislead.
    return "" if answer.error in NO_ANSWER or answer.whole or is_local else answer.code
