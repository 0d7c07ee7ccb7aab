"""Keeps a new rung from recording new behaviour without a reason.

A function that holds on its pinned rungs may have changed on others, and an earlier release saw
less of an answer. So what is about to be pinned is first put to the version that was pinned.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.answers import judging
from ...model.answers.codes import Answer
from ...model.answers.judging import Terms
from ...model.earlier_names import RENAMED
from ...model.outcomes import Outcome
from ...model.pin import EARLIER_CODE, Entry, Fitted
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.refusals import NO_ANSWER, Refusal
from ...verdicts import phrases
from ..replay.earlier import EarlierCode
from ..replay.runner import Runner
from .admission import Checked
from .fitted import unsteady_ladders
from .gate import Gate
from .machine import Machine
from .new_rungs_under_tests import new_calls, with_earlier_answers
from .pinned_version import PinnedVersions

_MISSED = "it has changed in a way that the earlier release missed, which `check` now shows"
_NOT_COMPARED = "git lacks the version that was pinned, so its new rungs were not compared"


class _Growth(NamedTuple):
    old: Entry
    new: Entry

    @property
    def is_an_upgrade(self) -> bool:
        return self.old.needs_an_upgrade and not self.new.needs_an_upgrade

    @property
    def has_new_calls(self) -> bool:
        calls = [{*each.fitted.calls} if each.fitted else set() for each in self]
        return self.new.fitted is not None and (self.is_an_upgrade or not calls[1] <= calls[0])


def check_new_rungs(
    runner: Runner, before: Sequence[Outcome], results: Mapping[str, Entry | Refusal], runs: int
) -> Checked:
    """`results` has the entries that `admit` made for these, for which no reason was given."""
    checked, growths = Checked(), list(_growths(before, results))
    if not growths:
        return checked
    compared: set[str] = set()
    moves = {old.ref: new.ref for old, new in growths if old.ref != new.ref}
    versions, by_version = PinnedVersions(runner, moves), defaultdict(list)
    for growth in growths:
        if earlier := versions.of(growth.old):
            by_version[earlier].append(growth)
    for earlier, group in by_version.items():
        for old, new in group:
            earlier.use_bridges(new.ref, old.bridged.bridges if old.bridged else {})
        compared |= _compare(runner, earlier, group, runs, checked)
    for growth in growths:
        if growth.new.ref not in compared and _is_edited(runner, growth):
            checked.notes[growth.new.ref] = f"it was edited, and {_NOT_COMPARED}"
        elif growth.is_an_upgrade and not versions.latest:
            checked.notes[growth.new.ref] = _NOT_COMPARED
    return checked


def _growths(
    before: Sequence[Outcome], results: Mapping[str, Entry | Refusal]
) -> Iterator[_Growth]:
    for outcome in before:
        if outcome.entry and isinstance(entry := results.get(outcome.current_ref), Entry):
            growth = _Growth(outcome.entry, entry)
            if growth.has_new_calls or new_calls(*growth):
                yield growth


def _is_edited(runner: Runner, growth: _Growth) -> bool:
    inventory, ref = runner.inventory, growth.new.ref
    entries = {**inventory.entries_by_current_ref, ref: growth.old}
    used = [each for each in (ref, *inventory.facts_of(ref).uses) if each in inventory.facts]
    return any(each in entries and entries[each].was_edited(inventory.facts[each]) for each in used)


def _compare(
    runner: Runner, earlier: EarlierCode, growths: list[_Growth], runs: int, checked: Checked
) -> set[str]:
    """Gives the refs that this version could answer for."""
    inventory = runner.inventory
    with_a_reason = earlier.revision.accepted_since(inventory.pin)
    growths = [each for each in growths if each.old.ref not in with_a_reason]
    # A change that was accepted in a helper is a reason for its callers too.
    excused = {e.new.ref for e in growths if with_a_reason & {*inventory.facts_of(e.new.ref).uses}}
    growths = [each for each in growths if each.new.ref not in excused]
    growths = _with_the_pinned_answers(runner, earlier, growths)
    entries = {each.new.ref: each.new for each in growths}
    with_calls = [each for each in growths if each.has_new_calls]
    for growth, fitted, words in _differing(runner, earlier, with_calls, runs):
        entries[growth.new.ref] = replace(growth.new, fitted=fitted)
        checked.notes[growth.new.ref] = _MISSED if growth.is_an_upgrade else words
    # Today's tests cannot call a version that has another signature.
    alike = (
        each for each in growths if inventory.earlier_parameters(each.old, each.new.ref) is None
    )
    pairs = [(each.old, entries[each.new.ref]) for each in alike]
    for entry, words in with_earlier_answers(runner, earlier, pairs):
        entries[entry.ref] = entry
        checked.notes.setdefault(entry.ref, words)
    checked.entries.update({ref: each for ref, each in entries.items() if ref in checked.notes})
    return {*entries, *excused}


def _with_the_pinned_answers(
    runner: Runner, earlier: EarlierCode, growths: list[_Growth]
) -> list[_Growth]:
    """A version that does not give them is not the one that was pinned."""
    asked = {}
    for growth in growths:
        old, new = growth.old.fitted, growth.new.fitted
        if old and RENAMED in old.fields and new:
            # They have just been recorded again, in today's names.
            rungs = {call: e for call, e in zip(new.calls, new.answers) if call in old.calls}
            old = replace(new, calls=tuple(rungs), answers=tuple(rungs.values()))
        if old and old.calls and not old.to_upgrade:
            asked[growth.new.ref] = _subject(earlier, growth, old), old
    runs = dict(zip(asked, _run(runner, [subject for subject, _ in asked.values()])))
    tolerance = runner.inventory.config.tolerance

    def gives_them(ref: str) -> bool:
        ladder, answers = asked[ref][1], runs[ref].answers
        # A field that was added since is pinned, and is not there.
        pairs = zip(ladder.answers, answers)
        return bool(answers) and all(
            now.code
            and (judging.agree(e, now, tolerance) or judging.agree(now.code, Answer(e), tolerance))
            for e, now in pairs
        )

    return [each for each in growths if each.new.ref not in asked or gives_them(each.new.ref)]


def _differing(
    runner: Runner, earlier: EarlierCode, growths: Sequence[_Growth], runs: int
) -> Iterator[tuple[_Growth, Fitted, str]]:
    """Each with its ladder as the earlier version answers it, and words for a difference."""
    inventory = runner.inventory
    ladders = _with_earlier_fields(runner, earlier, growths)
    old_runs = _run(runner, [_subject(earlier, *each) for each in zip(growths, ladders)])
    functions = (inventory.functions[each.new.ref] for each in growths)
    subjects = [runner.fitted_subject(f, e.calls, e.question) for f, e in zip(functions, ladders)]
    found, to_gate = [], {}
    for growth, ladder, old_run, run in zip(growths, ladders, old_runs, _run(runner, subjects)):
        is_whole = bool(run.answers) and all(run.vector)
        rungs = (
            _earlier_answers(ladder, old_run, run, inventory.config.tolerance) if is_whole else {}
        )
        if rungs:
            moved = replace(ladder, calls=tuple(rungs), answers=tuple(rungs.values()))
            to_gate[growth.new.ref] = _subject(earlier, growth, moved), moved
            answers = tuple(map(rungs.get, ladder.calls, run.vector))
            call = min(rungs, key=len)
            now = run.answers[ladder.calls.index(call)]
            words = phrases.on_a_new_rung(call, rungs[call], now)
            found.append((growth, replace(ladder, answers=answers, code=EARLIER_CODE), words))
    with Gate(inventory.agents.pool, inventory.task, runs) as gate:
        machine = Machine(earlier.tree.root, earlier.python)
        numbers = gate.numbers(any(inventory.facts_of(ref).uses_sets for ref in to_gate))
        unsteady = unsteady_ladders(inventory, to_gate, gate, numbers, machine)
    return (each for each in found if each[0].new.ref not in unsteady)


def _with_earlier_fields(
    runner: Runner, earlier: EarlierCode, growths: Sequence[_Growth]
) -> list[Fitted]:
    """The pinned version says which members to read, so that one added since is no change."""
    ladders = [
        replace(each, fields={key: e for key, e in each.fields.items() if not key.isidentifier()})
        for each in (growth.new.fitted for growth in growths)
        if each
    ]
    runs = _run(runner, [_subject(earlier, *each) for each in zip(growths, ladders)])
    return [replace(each, fields={**run.fields, **each.fields}) for each, run in zip(ladders, runs)]


def _subject(earlier: EarlierCode, growth: _Growth, ladder: Fitted) -> Subject:
    ref = growth.new.ref
    return earlier.subject(earlier.ref_then(ref), ref, ladder.calls, ladder.question)


def _run(runner: Runner, subjects: list[Subject]) -> list[Run]:
    agents = runner.inventory.agents
    requests = [RunRequest(each, agents.seconds) for each in subjects]
    return agents.run_imported(requests, runner.inventory.task, "Running the pinned version")


def _earlier_answers(ladder: Fitted, old_run: Run, run: Run, tolerance: float) -> dict[str, str]:
    """Of each call that has another now."""
    return {
        call: earlier.code
        for call, now, earlier in zip(ladder.calls, run.answers, old_run.answers)
        if earlier.code and earlier.error not in NO_ANSWER
        if judging.compared(earlier.code, now, Terms(tolerance=tolerance)).differences
    }
