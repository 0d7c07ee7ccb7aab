"""Looks for a call on which two versions differ. Each answers what the other explores."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from ...model.answers import judging
from ...model.answers.codes import Answer
from ...model.answers.judging import Terms
from ...model.calls import parse_script, spell_script
from ...model.effects import ASKED
from ...model.protocol.search import (
    FindDifferenceRequest,
    FindResult,
    OldNames,
    SearchJob,
    Suspect,
    TrialSummary,
    Turn,
)
from ...model.refusals import UNBOUND, WRONG_TYPE, Refusal
from ..analysis.edits import edits
from ..analysis.sources import Sources
from ..processes.supervisor import Supervisor
from ..reading.exceptions import WRONG_SHAPE
from ..reading.read_spec import LIMITS, QUICK, USUAL, spelled
from ..search.meter import A_SECOND
from ..search.select.shrink import shrink
from ..search.trials import SWEPT
from .search_process import Died, SearchProcess, Stopped, budget_of, with_a_second_try

_TURNS = 8
"""One version explores for at most a part of the budget in a round, one in so many."""
_PATIENCE, _PATIENCE_FOR_AN_UNREACHED_EDIT = 16, 2
"""The search ends early once such a part has shown neither version anything new."""
_ROUNDS_TO_AIM = 3
"""However costly its calls are, a search gets as far as the stage that aims at the edit."""
_ROUNDS_FOR_A_BETTER_ONE = 3
_LONGER_FOR_AN_UNREACHED_EDIT = 3
_MOST_BATCHES = 10
_MOST_UNFINISHED = 2
_MOST_SEQUENCES_OF_OTHERS = 5
_SUSPECTS_A_BATCH = _MOST_READ_AGAIN = 20
_WORK_TO_CONFIRM = A_SECOND // 4
_LEAST_WORK_TO_SHRINK = 2 * A_SECOND
_NAMES_NO_FILE = ("FileNotFoundError", "IsADirectoryError", "NotADirectoryError")
"""Which of these a made-up path gives depends on how it is opened, as with `''`."""


def find_difference(request: FindDifferenceRequest, supervisor: Supervisor) -> FindResult:
    searches = (request.old, request.new)
    return with_a_second_try(searches, lambda careful: _find(request, supervisor, careful))


def _find(request: FindDifferenceRequest, supervisor: Supervisor, careful: bool) -> FindResult:
    searches = (request.old, request.new)
    names = (request.old_names, OldNames(request.name))
    both = edits([(Sources(e.tree), e.path, its.name) for e, its in zip(searches, names)])
    constants = tuple(dict.fromkeys(both[1].constants + both[0].constants))
    with contextlib.ExitStack() as stack:
        sides = []
        for search, its, edit, label in zip(searches, names, both, ("at that revision, ", "")):
            job = SearchJob(
                its.name,
                search,
                edit.lines,
                constants,
                careful,
                budget_of(request) // 4,
                {**_first_fields(request), **its.fields},
                tests_a_type=edit.tests_a_type and search is request.new,
                is_compared=True,
                telling=both[0].telling + both[1].telling,
            )
            sides.append(SearchProcess(supervisor, job, label, its))
            stack.callback(sides[-1].close)
        sides[0].wait_until_ready(request.seconds_of_a_stall)
        edited = [sum(map(len, each.lines.values())) for each in both]
        comparison = _Comparison(request, *sides)
        try:
            return comparison.run(edited)
        except Stopped as stopped:
            is_tried_again = isinstance(stopped, Died) and not careful
            if sides[0].has_stopped or stopped.is_a_fault or is_tried_again:
                raise
            return FindResult(failure=str(stopped), unfinished=comparison.plain_calls_of_the_old())


def _first_fields(request: FindDifferenceRequest) -> dict[str, tuple[str, ...]]:
    return {**request.fields, LIMITS: spelled(QUICK)}


def _is_unfinished(before: TrialSummary, now: TrialSummary) -> bool:
    return bool(now.lost and now.lost.breakage and not before.error and before.distance <= SWEPT)


def _none_got_through(trials: list[TrialSummary]) -> str:
    """Says why, if every request ended early. An edit to a page would then not have shown."""
    if not all(trial.is_turned_away for trial in trials):
        return ""
    error = next((trial.error for trial in trials if trial.error), "")
    return f"every call was turned away{f', or raised {error}' if error else ''}"


class _Comparison:
    def __init__(
        self, request: FindDifferenceRequest, old: SearchProcess, new: SearchProcess
    ) -> None:
        self._request = request
        self._old, self._new = old, new
        self._budget = budget_of(request)
        self._fields = _first_fields(request)
        self._sequences_of_others = 0
        self._rejected: dict[str, Refusal | None] = {}

    def run(self, edited: list[int]) -> FindResult:
        old, new = self._old, self._new
        new.wait_until_ready(self._request.seconds_of_a_stall)
        side, total = (new, edited[1]) if edited[1] else (old, edited[0])
        found: list[str] = []
        rounds = extra = 0
        while rounds < _ROUNDS_TO_AIM or self._goes_on(is_reached=side.last.reached >= total):
            rounds += 1
            self._play_a_round()
            if found := self._its_own(self._confirmed()):
                extra += 1
                if self._rank(found[0])[0] == 0 or extra > _ROUNDS_FOR_A_BETTER_ONE:
                    break
        found = found or self._in_long_answers()
        pairs = [(a, new.trials[call]) for call, a in old.trials.items() if call in new.trials]
        meant = [(a, b) for a, b in pairs if a.meant and a.answer and a.error not in WRONG_TYPE]
        compared = [(a, b) for a, b in meant if b.answer]
        suspects = tuple(
            self._suspect(call, shrunk=index == 0) for index, call in enumerate(found[:3])
        )
        unbound = [a.call for a, b in meant if b.lost == UNBOUND and not a.error]
        failure = "" if suspects else self._doubt(meant, compared, unbound)
        if not (suspects or failure or side.last.reached):
            failure = _none_got_through([before for before, _ in compared])
        return FindResult(
            suspects,
            inputs=sum(not before.opaque_type for before, _ in compared),
            edited=total,
            reached=side.last.reached,
            failure=failure,
            unbound=bool(failure and unbound),
            unseen=next((now.unseen for _, now in compared if now.unseen), ""),
            effects=self._fields.get(ASKED, ()),
            unfinished=tuple(a.call for a, b in meant if _is_unfinished(a, b))[:_MOST_UNFINISHED],
            is_masked=bool(self._sequences_of_others),
        )

    @property
    def _work(self) -> int:
        return self._old.work + self._new.work

    def _goes_on(self, is_reached: bool) -> bool:
        if self._old.last.is_exhausted and self._new.last.is_exhausted:
            return False
        in_vain = min(self._old.last.work_in_vain, self._new.last.work_in_vain)
        if is_reached:
            return self._work < self._budget and in_vain < self._budget // _PATIENCE
        longer = self._budget * _LONGER_FOR_AN_UNREACHED_EDIT
        return self._work < longer and in_vain < self._budget // _PATIENCE_FOR_AN_UNREACHED_EDIT

    def _play_a_round(self) -> None:
        """Lets both versions explore, and has each answer the calls that only the other made."""
        explore = Turn(self._budget // _TURNS, fields=self._fields)
        of_the_old, of_the_new = self._both(explore, explore)
        self._answer(
            [trial.call for trial in of_the_new if trial.call not in self._old.trials],
            [trial.call for trial in of_the_old if trial.call not in self._new.trials],
            self._budget // 2,
        )

    def _in_long_answers(self) -> list[str]:
        """The search reads only the start of one, or it would get through few calls."""
        self._fields[LIMITS] = self._request.fields.get(LIMITS, spelled(USUAL))
        cut = (each for each in self._old.trials.values() if each.meant and each.unseen)
        calls = [each.call for each in sorted(cut, key=lambda e: e.distance)][:_MOST_READ_AGAIN]
        self._answer(calls, calls, self._budget // _TURNS, afresh=True)
        return self._its_own(self._confirmed())

    def _its_own(self, calls: list[str]) -> list[str]:
        """A run of calls may differ for another method's edit. Shrunk, it then lacks this one."""
        if direct := [each for each in calls if not self._old.trials[each].is_a_sequence]:
            return direct
        for call in calls[: _MOST_SEQUENCES_OF_OTHERS - self._sequences_of_others]:
            shrunk = self._suspect(call, shrunk=True).shrunk
            if not self._differs_without_it(shrunk):
                return [shrunk]
            self._rejected.update(dict.fromkeys((call, shrunk)))
            self._sequences_of_others += 1
        return []

    def _differs_without_it(self, call: str) -> bool:
        """Shrinking may have run out of work before it got to the function's own steps."""
        script, name = parse_script(call), self._request.name.rpartition(".")[2]
        steps = tuple(each for each in script.steps if each.path != name)
        without = spell_script(replace(script, steps=steps))
        mine, theirs = self._answer([without], [without], _WORK_TO_CONFIRM, afresh=True)
        return all(each.passes_it_by for each in (*mine, *theirs)) and self._differs(without)

    def plain_calls_of_the_old(self) -> tuple[str, ...]:
        """For when the new version cannot go on."""
        if not self._old.trials:
            self._both(Turn(self._budget // _TURNS, fields=self._fields), None)
        returned = (e for e in self._old.trials.values() if e.meant and e.answer and not e.error)
        return tuple(each.call for each in returned if each.distance <= SWEPT)[:_MOST_UNFINISHED]

    def _doubt(
        self,
        meant: list[tuple[TrialSummary, TrialSummary]],
        compared: list[tuple[TrialSummary, TrialSummary]],
        unbound: list[str],
    ) -> str:
        """Why it would not be true to say that there is no difference."""
        if unbound:
            return f"{min(unbound, key=len)} {UNBOUND}"
        for call, why in self._rejected.items():
            if why:
                return f"{call} {why}"
        if grown := next((now.grown for _, now in compared if now.grown), ""):
            return f"it grew a side effect: {grown}"
        for before, now in meant:
            if now.lost and now.lost != UNBOUND and before.distance <= SWEPT:
                return f"{before.call} {now.lost}"
        if not any(not before.error or before.deliberate for before, _ in compared):
            blocked = next((each for each in self._old.trials.values() if each.lost), None)
            if blocked and blocked.lost != UNBOUND:
                return f"{blocked.call} {blocked.lost}"
            return "no call was found that both versions answer"
        returned = [before for before, _ in compared if not before.error]
        if returned and all(each.opaque_type for each in returned):
            return f"ladderpin cannot see into the `{returned[0].opaque_type}` that it returns"
        return ""

    def _both(self, for_old: Turn | None, for_new: Turn | None) -> list[tuple[TrialSummary, ...]]:
        if for_old and for_old.calls and self._request.old_names.bridges:
            for_old, for_new = self._on_the_bridge(for_old, for_new)
        asked = ((self._old, for_old), (self._new, for_new))
        for side, turn in asked:
            if turn:
                side.ask(self._for_the_old(turn) if side is self._old else turn)
        replies = [side.reply() if turn else () for side, turn in asked]
        # As in a pin, only what the old version showed of an object is read.
        seen = self._old.last.fields
        kinds = self._request.fields.get(ASKED, seen.get(ASKED, ()))
        self._fields = {**seen, **self._fields, ASKED: kinds}
        return replies

    def _on_the_bridge(self, for_old: Turn, for_new: Turn | None) -> tuple[Turn, Turn | None]:
        """Where the old version has no counterpart of a call, both get the nearest that it has."""
        nearest = self._request.old_names.nearest_with_a_counterpart
        calls = tuple(dict.fromkeys(map(nearest, for_old.calls)))
        more = [
            call for call in calls if call not in for_old.calls and call not in self._new.trials
        ]
        theirs = (*(for_new.calls if for_new else ()), *more)
        return replace(for_old, calls=calls), replace(for_old, calls=theirs) if theirs else None

    def _for_the_old(self, turn: Turn) -> Turn:
        """Unless a pin has settled them, the old version shows which kinds of effect count."""
        if ASKED in self._request.fields:
            return turn
        return replace(turn, fields={k: v for k, v in turn.fields.items() if k != ASKED})

    def _answer(
        self, for_old: Sequence[str], for_new: Sequence[str], work: int, afresh: bool = False
    ) -> list[tuple[TrialSummary, ...]]:
        return self._both(
            *(
                Turn(work, tuple(calls), self._fields, afresh) if calls else None
                for calls in (for_old, for_new)
            )
        )

    def _confirmed(self) -> list[str]:
        """The best of the differences that are still there on a second run."""
        calls = (each for each in self._old.trials if each not in self._rejected)
        suspects = sorted(filter(self._differs, calls), key=self._rank)
        for _ in range(_MOST_BATCHES):
            batch = suspects[:_SUSPECTS_A_BATCH]
            mine, theirs = self._answer(batch, batch, _WORK_TO_CONFIRM, afresh=True)
            # The work may have run out before both versions got to a call.
            answered = {each.call for each in mine} & {each.call for each in theirs}
            for call in (each for each in batch if each in answered):
                if not self._differs(call):
                    self._rejected[call] = (
                        self._old.trials[call].lost or self._new.trials[call].lost
                    )
            if kept := [each for each in batch if each in answered and each not in self._rejected]:
                return kept
            suspects = [each for each in suspects if each not in answered]
        return []

    def _differs(self, call: str) -> bool:
        old, new = self._old.trials.get(call), self._new.trials.get(call)
        if not (old and new and old.answer and new.answer):
            return False
        if old.is_a_sequence and self._sequences_of_others >= _MOST_SEQUENCES_OF_OTHERS:
            return False
        terms = Terms(tolerance=self._request.tolerance)
        if not judging.compared(old.answer, Answer(new.answer), terms).differences:
            return False
        if not (old.meant or new.vouched) or (WRONG_SHAPE in (old.site, new.site) and old.error):
            return False
        if old.error and new.error:
            if old.error in WRONG_TYPE and new.error in WRONG_TYPE:
                return False
            find_no_file = all(e.error in _NAMES_NO_FILE and not e.deliberate for e in (old, new))
            if find_no_file and old.error != new.error:
                return False
            sides = [side for side in (self._old, self._new) if side.ever_returned]
            return all(side.takes_the_types_of(call) for side in sides)
        for side, failing, working in ((self._old, old, new), (self._new, new, old)):
            if failing.error in WRONG_TYPE:
                # It counts if it is the value, and not its type, that this version fails on.
                return working.vouched or not side.ever_returned or side.takes_the_types_of(call)
        return True

    def _rank(self, call: str) -> tuple[int, bool, int]:
        old, new = self._old.trials[call], self._new.trials[call]
        raised = bool(old.error) * 2 + bool(new.error)
        odd = "float('" in call or not call.isascii()
        return raised + odd, old.empty, min(old.distance, new.distance)

    def _kind(self, call: str) -> tuple[object, ...]:
        trials = (self._old.trials[call], self._new.trials[call])
        return tuple((each.error, each.deliberate) for each in trials)

    def _suspect(self, call: str, shrunk: bool) -> Suspect:
        kind = self._kind(call)
        limit = self._work + (max(self._budget, _LEAST_WORK_TO_SHRINK) if shrunk else 0)

        def still(calls: list[str]) -> list[str]:
            if self._work >= limit:
                return []
            self._answer(calls, calls, (limit - self._work) // 2 + 1, afresh=True)
            return [each for each in calls if self._differs(each) and self._kind(each) == kind]

        factories = [each for found in self._request.new.factories.values() for each in found]
        plain = self._rank(call)[2] <= SWEPT and len(call) <= 80
        return Suspect(call, shrink(call, still, factories), plain)
