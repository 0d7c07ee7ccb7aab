"""Goes through all that a check leaves open, and writes what is decided about each cause."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from enum import Enum
from typing import Callable, Protocol

from ...model.frozen import frozen
from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import Entry
from ...model.refusals import Refusal
from ...model.renames import REMOVED, Renames
from ...verdicts.acceptance import MOVED_ON
from ...verdicts.review import Step, Topic, steps_of
from ..pinning.admission import Admission
from ..pinning.changes import Changes
from ..pinning.entries import admit
from ..pinning.other_edits import edit_as_a_diff, moved_by_other_edits
from ..pinning.watched import WatchedSuite
from ..replay.runner import Runner
from .accept import accept
from .plans.update import Decided
from .take_back import take_back
from .update import update_as_decided

_MOST_ROUNDS = 6
"""A write can bring another difference to light, such as one on a new rung."""


class Choice(Enum):
    ACCEPT, RENAME, SKIP, QUIT = range(4)


@frozen
class Decision:
    choice: Choice
    text: str = ""
    """The reason, or for a rename, the new name."""


@frozen
class Question:
    """A step, with all that is shown before it is decided."""

    step: Step
    number: int
    total: int
    edit: Sequence[str] = ()
    """The lines of a diff."""
    entries: Mapping[str, Entry | Refusal] = field(default_factory=dict)
    """What would be recorded for the functions that are to be pinned afresh."""
    refusals: Mapping[str, str] = field(default_factory=dict)


class Pinning(Protocol):
    """The part of a session that a review needs."""

    def checked_for_writing(self, changes: Changes) -> tuple[Runner, Report]: ...

    def rename(self, old: str, new: str) -> Changes: ...


class Review:
    def __init__(
        self,
        session: Pinning,
        decide: Callable[[Question], Decision],
        runs: int,
        shown: Mapping[str, str] | None = None,
    ) -> None:
        """With `shown`, it asks only about those refs, while their answers have that digest."""
        self._session = session
        self._decide = decide
        self._runs = runs
        self._shown = shown
        self._changes = Changes()
        self._skipped: set[str] = set()
        self._asked: list[tuple[Topic, dict[str, str]]] = []
        self._has_quit = False
        self._is_tidy = False

    def run(self) -> tuple[Changes, Report]:
        """Gives what was written, and the check after it."""
        runner, report = self._session.checked_for_writing(self._changes)
        rounds = 0
        while not self._has_quit and rounds < _MOST_ROUNDS:
            steps = self._steps(runner, report)
            if self._is_tidy and not steps:
                break
            if doubts := [step for step in steps if step.topic is Topic.DOUBT]:
                # What a renamed function answers can only be shown once it has been followed.
                self._write(runner, report, self._ask(runner, doubts[:1], {}), {}, tidy=False)
            else:
                entries = self._entries_for(runner, steps)
                self._write(runner, report, self._ask(runner, steps, entries), entries, tidy=True)
                rounds += 1
            runner, report = self._session.checked_for_writing(self._changes)
        return self._with_what_is_left(report), report

    def _steps(self, runner: Runner, report: Report) -> list[Step]:
        changes, found = self._changes, []
        refused = changes.cannot_be_pinned if self._shown is None else ()
        for step in steps_of(report, {ref: changes.refused[ref] for ref in refused}):
            outcomes = tuple(e for e in step.outcomes if e.ref not in self._skipped)
            found += self._in_groups(runner, self._as_shown(replace(step, outcomes=outcomes)))
        return [step for step in found if (step.topic, step.digests) not in self._asked]

    def _as_shown(self, step: Step) -> Step:
        if (shown := self._shown) is None:
            return step
        kept = step.outcomes if not shown.keys().isdisjoint(step.digests) else ()
        if step.topic in (Topic.CHANGE, Topic.UNDONE):
            kept = tuple(e for e in kept if shown.get(e.ref) == step.digests[e.ref])
            done = {change.ref for change in self._changes.done}
            stale = (step.digests.keys() & shown.keys()) - done - {e.ref for e in kept}
            self._changes.refused.update(dict.fromkeys(sorted(stale), MOVED_ON))
        self._skipped.update(step.digests.keys() - {outcome.ref for outcome in kept})
        return replace(step, outcomes=kept)

    def _in_groups(self, runner: Runner, step: Step) -> list[Step]:
        """A function that would differ even without the cause gets a step of its own."""
        is_one_decision = step.topic is Topic.CHANGE and self._shown is None
        others = moved_by_other_edits(runner, step.cause, step.outcomes) if is_one_decision else {}
        group = tuple(outcome for outcome in step.outcomes if outcome.ref not in others)
        alone = [Step(step.topic, e.current_ref, (e,)) for e in step.outcomes if e.ref in others]
        return [replace(step, outcomes=group), *alone] if group else alone

    def _entries_for(self, runner: Runner, steps: Sequence[Step]) -> dict[str, Entry | Refusal]:
        afresh = (step for step in steps if step.topic in (Topic.NEW, Topic.OUTDATED))
        outcomes = [outcome for step in afresh for outcome in step.outcomes]
        functions = [outcome.function for outcome in outcomes if outcome.function]
        if not functions:
            return {}
        old = {outcome.current_ref: outcome.entry for outcome in outcomes if outcome.entry}
        watched = WatchedSuite.of(runner)
        entries, faults = admit(runner, Admission(functions, replaced=old), self._runs, watched)
        self._changes.faults.update(faults)
        return entries

    def _ask(
        self, runner: Runner, steps: Sequence[Step], entries: Mapping[str, Entry | Refusal]
    ) -> list[tuple[Step, Decision]]:
        decided = []
        for number, step in enumerate(steps, 1):
            decision = Decision(Choice.SKIP)
            if not self._has_quit:
                edit = edit_as_a_diff(runner.inventory, step.cause)
                question = Question(step, number, len(steps), edit, entries, self._changes.refused)
                decision = self._decide(question)
            self._asked.append((step.topic, step.digests))
            self._has_quit |= decision.choice is Choice.QUIT
            if decision.choice in (Choice.SKIP, Choice.QUIT):
                self._skipped.update(step.digests)
            else:
                decided.append((step, decision))
        return decided

    def _write(
        self,
        runner: Runner,
        report: Report,
        decided: Sequence[tuple[Step, Decision]],
        entries: Mapping[str, Entry | Refusal],
        tidy: bool,
    ) -> None:
        """Each kind of write starts from a new check, and refuses answers that have moved since."""
        changes, check = self._changes, self._session.checked_for_writing
        accepted = [(step, e.text) for step, e in decided if e.choice is Choice.ACCEPT]

        def reasons(*topics: Topic) -> dict[str, str]:
            return {
                r: text for step, text in accepted if step.topic in topics for r in step.digests
            }

        if wanted := reasons(Topic.CHANGE):
            digests = {ref: e for step, _ in accepted for ref, e in step.digests.items()}
            runner, report = check(changes)
            shown = {ref: digests[ref] for ref in wanted}
            changes.add(
                accept(runner, report, shown, wanted.__getitem__, self._runs, (), Renames())
            )
        if undone := reasons(Topic.UNDONE):
            changes.add(take_back(*check(changes), undone))
        for step, decision in decided:
            if decision.choice is Choice.RENAME or step.topic is Topic.DOUBT:
                name = decision.text if decision.choice is Choice.RENAME else REMOVED
                changes.add(self._session.rename(step.cause, name))
        stopped = reasons(Topic.GONE, Topic.CANNOT_RUN)
        for ref in stopped.keys() & {*changes.cannot_be_pinned}:
            changes.cannot_be_pinned.remove(ref)
            del changes.refused[ref]
        is_partial = self._has_quit or (self._shown is not None and bool(self._skipped))
        looks = Decided(
            reasons(Topic.NEW, Topic.OUTDATED), stopped, entries, tidy and not is_partial
        )
        if looks.pinned or looks.stopped or looks.renews_the_rest:
            changes.add(update_as_decided(*check(changes), looks, self._runs))
        self._is_tidy = tidy

    def _with_what_is_left(self, report: Report) -> Changes:
        changes = self._changes
        left = [e for e in report.outcomes if e.verdict is not Verdict.HELD]
        refs = {outcome.ref for outcome in left}
        changes.callers = {ref: e for ref, e in changes.callers.items() if ref in refs}
        asked = [e for e in left if self._shown is None or e.ref not in self._skipped]
        changes.left = {e.ref: _why_left(e) for e in asked if e.ref not in changes.refused}
        return changes


def _why_left(outcome: Outcome) -> str:
    return f"it is `{outcome.label}`: {outcome.detail}"
