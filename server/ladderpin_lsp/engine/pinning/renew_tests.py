"""Which functions have their tests recorded, and from what they keep already."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Callable

from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.paths import is_support_file
from ...model.refs import PYTHON, path_of
from ...model.tested import OUTDATED, PinnedTest, Tested, file_of
from ...verdicts.compare import rungs_of
from ..inventory.inventory import Inventory
from ..replay.runner import Runner
from .gate import Gate
from .watched import WatchedSuite


def recording_of_tests(
    runner: Runner,
    fresh: Sequence[Function],
    carried: Sequence[Outcome],
    gate: Gate,
    watched: WatchedSuite | None,
    more: Mapping[str, str],
) -> Callable[[], dict[str, Tested]]:
    """Gives the work, which no longer needs the inventory and so can go on another thread.

    `more` has for some functions a test that showed a change, and that is to be kept as well.
    """
    inventory = runner.inventory
    earlier = {e.current_ref: e.entry.tested for e in carried if e.entry and e.entry.tested}
    if not runner.runs_tests:
        return lambda: earlier
    functions = [*fresh, *(each.function for each in carried if each.function)]
    refs = [
        e.ref for e in functions if e.language == PYTHON and not is_support_file(path_of(e.ref))
    ]
    kept = _with_tests_out_of_sight(inventory, refs)
    for outcome in (each for each in carried if each.ref in inventory.pin.left & earlier.keys()):
        # An interrupted pin has only just recorded them.
        if watched and outcome.verdict is Verdict.HELD:
            if not has_tests_to_gain(runner, outcome, watched):
                kept[outcome.ref] = earlier[outcome.ref]
    refs = [ref for ref in refs if ref not in kept]
    inventory.need_facts(refs)
    facts = {ref: inventory.facts_of(ref) for ref in refs}
    tests = {
        e.current_ref: _with_outdated_tests(earlier[e.current_ref], e)
        for e in carried
        if e.current_ref in earlier and e.current_ref not in kept
    }
    for ref in more.keys() & facts.keys():
        known = tests.get(ref, Tested({}))
        tests[ref] = replace(known, tests={more[ref]: PinnedTest(OUTDATED), **known.tests})
    suite = watched or WatchedSuite.of(runner)
    looks = watched is not None
    return lambda: {**suite.ladders(facts, tests, gate, look_for_more=looks), **kept}


def _with_tests_out_of_sight(inventory: Inventory, refs: Sequence[str]) -> dict[str, Tested]:
    """A function keeps its tests as they are while a sparse checkout leaves one of them out."""
    entries = inventory.entries_by_current_ref
    return {
        ref: tested
        for ref in refs
        if ref in entries and (tested := entries[ref].tested)
        if not inventory.absent.isdisjoint(map(file_of, tested.tests))
    }


def _with_outdated_tests(tested: Tested, outcome: Outcome) -> Tested:
    """A test that still wants the old answer gives the new one all the same."""
    seen = outcome.observation.tests if outcome.observation and outcome.acceptable else None
    tests = {
        name: replace(test, code=OUTDATED) if seen and name in seen.broken else test
        for name, test in tested.tests.items()
    }
    return replace(tested, tests=tests)


def has_tests_to_gain(runner: Runner, outcome: Outcome, watched: WatchedSuite) -> bool:
    tested, ref = outcome.entry.tested if outcome.entry else None, outcome.current_ref
    seen, facts = outcome.observation and outcome.observation.tests, runner.inventory.facts_of(ref)
    if tested is None or not seen:
        return watched.choices.reaches(ref)
    return (
        (tested.code, tested.tables) != (facts.code, facts.tables)
        or any(seen.runs[name].code != test.code for name, test in tested.tests.items())
        or any(run.code_today for run in seen.runs.values())
        or any(each.has_expired for each in rungs_of(outcome))
        or watched.choices.reaches_more(ref, tested.tests)
    )
