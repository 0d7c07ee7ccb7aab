"""The search of an edit, which `check`, `diff`, the commands that write a pin and editors share.

It goes from the cheapest step to the dearest, and leaves an edit alone once it has a witness.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Callable

from ...model.outcomes import Outcome, Searched, Verdict
from ...model.refs import WHOLE_FILE, name_of, path_of
from ...pool.pool import in_parallel
from ...verdicts import refactored
from ...verdicts.searched import caused_by, masked_by, with_both, with_its_search
from ..replay.mixed_suites import Suites
from ..replay.runner import Runner
from .budgets import among_its_users
from .by_calls import CallSearch, search_calls
from .by_tests import TestSearch
from .older_tests import under_older_tests
from .over_bridges import BridgedSearch
from .versions import Pair, Versions

BUDGET = 2.0
"""For one edit, in units of work that take about a second each."""


class EditSearch:
    """Searches some of the edits that were made since one baseline."""

    def __init__(
        self,
        runner: Runner,
        versions: Versions,
        outcomes: Mapping[str, Outcome],
        found: Callable[[Outcome], None] = lambda _: None,
    ) -> None:
        """`outcomes` has what the rungs showed, by today's refs. `found` hears of a witness."""
        self.outcomes = dict(outcomes)
        self.results: dict[str, Searched] = {}
        self._runner = runner
        self._versions = versions
        self._pairs = versions.pairs
        self._found = found
        self._bridged = BridgedSearch(runner, versions, outcomes)
        self._edits: Collection[str] = ()
        self._accepted: Collection[str] = ()

    def run(self, edits: Collection[str], accepted: Collection[str], budget: float) -> None:
        """A difference that an `accepted` edit or function can account for is none."""
        self._edits, self._accepted = edits, accepted
        with contextlib.closing(Suites(self._runner, self._versions.earlier)) as suites:
            if self._runner.runs_tests:
                self._run_older_tests(suites)
            self._search_calls(budget)
            if self._runner.runs_tests:
                self._run_tests(suites, budget)
        self._excuse_refactored_helpers()

    def _witnessed(self) -> set[str]:
        """The edits that are known to change an answer, and the functions that show it."""
        failing = (
            outcome
            for outcome in self.outcomes.values()
            if outcome.verdict is Verdict.CHANGED or outcome.breakage
            if not self._callers_if_all_edited(outcome.current_ref)
        )
        return {name for e in failing for name in (e.current_ref, e.cause) if name}

    def _open_edits(self) -> set[str]:
        return set(self._edits) - self._witnessed()

    def _open_pairs(self) -> list[Pair]:
        """Those that have an edit to search, and whose rungs show nothing."""
        edits, quiet = self._open_edits(), (Verdict.HELD, Verdict.EXPIRED, Verdict.OFF_TYPE)
        return [
            pair
            for ref, pair in sorted(self._pairs.items())
            if not edits.isdisjoint(pair.edits)
            if ref not in self.outcomes or self.outcomes[ref].verdict in quiet
        ]

    def _explained(self) -> set[str]:
        """The functions that give a test a known reason to differ, if it runs one."""
        known = {*self._witnessed(), *self._accepted}
        data = known - self._pairs.keys()
        return known | {ref for ref, pair in self._pairs.items() if not data.isdisjoint(pair.edits)}

    def _run_older_tests(self, suites: Suites) -> None:
        outcomes, explained = list(self.outcomes.values()), self._explained()
        for outcome in under_older_tests(self._runner, self._versions, suites, outcomes, explained):
            self._note(outcome)

    def _search_calls(self, budget: float) -> None:
        """An edited function stands for its edit. Unless it holds, its users are searched too."""
        pairs = [pair for pair in self._open_pairs() if pair.ref not in self._accepted]
        edits = self._open_edits()
        own = [pair.ref for pair in pairs if pair.ref in edits]
        self._search([self._asking(ref, budget) for ref in own])
        compared = {ref for ref in own if self.results[ref].verdict is Verdict.HELD}
        pairs = [pair for pair in pairs if pair.ref not in own]
        shares = among_its_users(self._versions, edits - compared, pairs, budget)
        self._search([self._asking(ref, share) for ref, share in shares.items()])

    def _search(self, searches: Sequence[CallSearch]) -> None:
        lock = threading.Lock()

        def search(asked: CallSearch) -> None:
            found = search_calls(self._versions, asked, self._bridged)
            result = self._unless_accepted(asked.pair, found)
            with lock:
                self._note_result(asked.pair.ref, result)

        in_parallel(search, searches, self._versions.confirmer.task, "Searching the edits")

    def _unless_accepted(self, pair: Pair, result: Searched) -> Searched:
        """A witness counts only if it needs one of the edits that nobody has accepted."""
        accepted = sorted(pair.edits.intersection(self._accepted))
        if not (result.witness and accepted):
            return result
        texts = self._versions.without(pair.edits.difference(accepted))
        if texts and not self._versions.confirmer.answers_the_same_with(result.witness, texts):
            return result
        return Searched(Verdict.UNPROBEABLE, masked_by(accepted))

    def _asking(self, ref: str, budget: float) -> CallSearch:
        entry = self.outcomes[ref].entry if ref in self.outcomes else None
        if entry is None or entry.fitted is None or entry.needs_an_upgrade:
            return CallSearch(self._pairs[ref], budget)
        fields = self._runner.inventory.following.fields_of_today(entry.fitted.question)
        return CallSearch(self._pairs[ref], budget, fields, dict.fromkeys(entry.fitted.calls, ""))

    def _run_tests(self, suites: Suites, budget: float) -> None:
        refs = [pair.ref for pair in self._open_pairs()]
        used = {edit for pair in self._pairs.values() for edit in pair.edits}
        others = self._open_edits() - used
        has_a_file_to_blame = any(name_of(ref) == WHOLE_FILE for ref in self._accepted)
        if not refs and (has_a_file_to_blame or not others):
            return
        searched = {ref for ref, result in self.results.items() if result.verdict is Verdict.HELD}
        tests = TestSearch(self._runner, self._versions, suites, self._bridged.reshaped)
        said = tests.search(refs, others, self._explained())
        for ref, result in said.results.items():
            self._note_result(ref, result)
        still_open = searched.intersection(said.seeds, (pair.ref for pair in self._open_pairs()))
        again = (self._asking(ref, budget / 2) for ref in sorted(still_open))
        self._search([replace(asked, seeds=said.seeds[asked.pair.ref]) for asked in again])

    def _note_result(self, ref: str, result: Searched) -> None:
        self.results[ref] = with_both(self.results.get(ref), result)
        if result.witness or result.breakage:
            pair = self._pairs.get(ref)
            function = pair.function if pair else None
            new = Outcome(pair.old_ref if pair else ref, Verdict.HELD, function=function)
            self._note(with_its_search(self.outcomes.get(ref, new), result))

    def _note(self, outcome: Outcome) -> None:
        ref = outcome.current_ref
        if outcome.verdict is Verdict.CHANGED:
            outcome = self._with_its_cause(outcome)
        self.outcomes[ref] = outcome
        if outcome.verdict is not Verdict.HELD and not self._callers_if_all_edited(ref):
            self._versions.confirmer.task.say(f"{ref}: {outcome.detail}")
            self._found(outcome)

    def _with_its_cause(self, outcome: Outcome) -> Outcome:
        ref, pair = outcome.current_ref, self._pairs.get(outcome.current_ref)
        if pair is None or pair.is_edited_itself:
            return replace(outcome, cause=ref if pair else path_of(ref))
        return caused_by(outcome, sorted(pair.edits.intersection(self._edits)))

    def _callers_if_all_edited(self, ref: str) -> Collection[str]:
        """Empty unless it is private, and was edited or deleted along with all that calls it."""
        if not (refactored.is_private(ref) and ref in self._edited_or_gone):
            return ()
        callers = self._versions.callers_of(ref, self._runner.inventory.pin.outline)
        return callers if callers <= self._edited_or_gone else ()

    @cached_property
    def _edited_or_gone(self) -> set[str]:
        versions = self._versions
        edited = (ref for ref, pair in self._pairs.items() if pair.is_edited_itself)
        gone = {outcome.ref for outcome in versions.others if outcome.verdict is Verdict.MISSING}
        return gone.union(ref for ref in edited if not versions.is_only_renamed(ref))

    def _excuse_refactored_helpers(self) -> None:
        callers = {
            ref: found
            for ref in (*self.outcomes, *self._pairs)
            if (found := self._callers_if_all_edited(ref))
        }
        holding = {
            ref
            for ref, result in self.results.items()
            if result.verdict is Verdict.HELD
            if ref not in self.outcomes or self.outcomes[ref].verdict is Verdict.HELD
        }
        for ref in refactored.hidden_by_their_callers(callers, holding):
            if ref in self.outcomes:
                self.outcomes[ref] = refactored.excused(self.outcomes[ref], callers[ref])
