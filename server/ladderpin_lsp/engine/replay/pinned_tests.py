"""Runs the tests that a pin names, and judges their functions again with what was seen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ...model.bridges import Bridge
from ...model.functions import Function
from ...model.outcomes import Outcome, UnderTests, Verdict
from ...model.pin import Entry
from ...model.protocol.suite import Status, TestRun, WantedTest
from ...model.reads import files_in
from ...model.refs import name_of
from ...model.signatures import EARLIER_SIGNATURE, signature_in_outline
from ...model.tested import PinnedTest, Tested, file_of
from ...verdicts import under_tests
from ...verdicts.bridging import signature_in_words
from ...verdicts.causes import latest_of
from ...verdicts.compare import judged_again, rungs_of, with_a_note
from ...verdicts.examples import first_difference
from ..cache.memo import Memo
from ..cache.reliance import Dependencies
from ..inventory.edit_ages import ages_of
from ..inventory.edited_files import EditedFiles
from ..inventory.inventory import Inventory
from .suite import Suite

Pairs = Sequence[tuple[Entry, Function]]
_MOST_FAILURES_SHOWN = 3
_A_TEST = "a test"
_ENDED = Status.PASSED, Status.FAILED


def tested_of(entry: Entry | None) -> Tested | None:
    """They expire with its fitted rungs, when another tool has accepted a change."""
    return None if entry is None or (entry.fitted and entry.fitted.expired) else entry.tested


def _wanted(name: str, holders: Mapping[str, PinnedTest]) -> WantedTest:
    data_files = next(iter(holders.values())).data_files
    pinned = {ref: each.calls for ref, each in holders.items()}
    return WantedTest(name, tuple(sorted(holders)), pinned, data_files)


class PinnedTests:
    def __init__(self, inventory: Inventory, suite: Suite, pairs: Pairs) -> None:
        """A test is run once for all of `pairs`, whichever of them is judged first."""
        self._inventory = inventory
        self._suite = suite
        self._files = EditedFiles(inventory)
        kept = inventory.agents.cache.of_imports(inventory.tree.root)
        self._kept = Memo() if suite.tree.stands_for else kept
        self._entries = {**inventory.entries_by_current_ref, **{f.ref: e for e, f in pairs}}
        self._holders: dict[str, dict[str, PinnedTest]] = defaultdict(dict)
        """For each test, the functions that keep it."""
        self._judged = {function.ref for _, function in pairs}
        self._fields = {}
        for entry, function in pairs:
            if tested := tested_of(entry):
                self._fields[function.ref] = tested.fields
                if (then := inventory.earlier_parameters(entry, function.ref)) is not None:
                    self._fields[function.ref] = {**tested.fields, EARLIER_SIGNATURE: then}
                for name, test in tested.tests.items():
                    self._holders[name][function.ref] = test
        self._wanted = {name: _wanted(name, holders) for name, holders in self._holders.items()}
        self._runs: dict[str, TestRun] = {}

    def run_all(self) -> None:
        """It leaves the inventory as it is, so it can go on beside other work."""
        self._run(self._holders)

    def all_confirmed(self) -> Mapping[str, TestRun]:
        """Runs them all, and then alone each that disagrees with the pin."""
        self.run_all()
        self._confirm([run for run in self._surprises() if not run.was_alone])
        return self._runs

    def judged(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        ladders = filter(None, (tested_of(each.entry) for each in outcomes if each.observation))
        self._run({name for each in ladders for name in each.tests})
        while doubtful := self._doubtful(found := self._by_the_runs_so_far(outcomes)):
            self._confirm(doubtful)
        return found

    def _surprises(self) -> list[TestRun]:
        return [run for run in self._runs.values() if not self._is_as_pinned(run)]

    def _by_the_runs_so_far(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        surprises = self._surprises()
        edited = self._edited({ref for run in surprises for ref in self._ran(run)})
        ages = ages_of(self._inventory, edited)
        latest = (latest_of(edited.intersection(self._ran(run)), ages) for run in surprises)
        edited = set[str]().union(*latest)
        outcomes = [self._with_its_tests(each, surprises, edited) for each in outcomes]
        broken = [run for run in surprises if not self._was_edited(run)]
        return self._with_blame(outcomes, broken, edited) if broken else outcomes

    def _doubtful(self, outcomes: Sequence[Outcome]) -> list[TestRun]:
        """Picks the surprises that have to be confirmed before these outcomes can stand.

        They are the one that each warning shows, and any that no changed function explains.
        """
        unconfirmed = [run for run in self._surprises() if not self._is_confirmed(run)]
        changed = [each for each in outcomes if each.verdict is Verdict.CHANGED and unconfirmed]
        ladders = [rungs for rungs in map(rungs_of, changed) if any(e.differs for e in rungs)]
        shown = {first_difference(rungs).test for rungs in ladders}
        causes = self._edited([each.current_ref for each in changed])
        return [
            run
            for run in unconfirmed
            if run.test in shown or causes.isdisjoint(run.ran) or run.status not in _ENDED
        ]

    def _is_confirmed(self, run: TestRun) -> bool:
        """It has run alone. If it failed there unedited, it has done so twice."""
        may_flicker = run.status is Status.FAILED and not self._was_edited(run)
        return run.was_alone and (run.has_failed_twice or not may_flicker)

    def _confirm(self, runs: Sequence[TestRun]) -> None:
        """Takes each one step further."""
        beside_others = [self._wanted[run.test] for run in runs if not run.was_alone]
        for run in self._suite.alone(beside_others, self._fields).values():
            self._keep(self._despite_renames(run))
        for run in self._suite.without_flickers([run for run in runs if run.was_alone]):
            self._keep(run)

    def _run(self, wanted: Iterable[str]) -> None:
        names, now = sorted({*wanted} - self._runs.keys()), self._inventory.files_now()
        for name in names:
            if file_of(name) in self._inventory.absent:
                why = "this checkout leaves out"
                self._runs[name] = TestRun(name, Status.GONE, why, was_alone=True)
            elif known := self._kept.get((name, _A_TEST), self._asked(name), now):
                self._runs[name] = known
        fresh = [self._wanted[name] for name in names if name not in self._runs]
        for run in self._suite.quickly(fresh, self._fields).values():
            self._keep(self._despite_renames(run))

    def _keep(self, run: TestRun) -> None:
        self._runs[run.test] = run
        if run.read and run.status not in (Status.NOT_RUN, Status.SLOW):
            may_outlast = not (run.read_source or run.names_a_line)
            rests_on = Dependencies(run.read, refs=run.ran + run.inherited if may_outlast else None)
            lasts = run.status is Status.PASSED
            self._kept.keep((run.test, _A_TEST), self._asked(run.test), run, [rests_on], lasts)

    def _asked(self, name: str) -> object:
        wanted, suite = self._wanted[name], self._suite
        fields = [self._fields[ref] for ref in wanted.refs]
        return wanted, fields, suite.tree, suite.earlier_words, suite.files

    def _despite_renames(self, run: TestRun) -> TestRun:
        """A test in which only names of the project have changed is not edited."""
        for test in self._holders[run.test].values():
            if test.code != run.code and test.code in run.earlier_codes:
                return replace(run, code=test.code, code_today=run.code)
        return run

    def _is_as_pinned(self, run: TestRun) -> bool:
        return run.status is Status.PASSED and all(
            ref in run.ran and all(under_tests.is_repeated(e, ref, run) for e in test.calls)
            for ref, test in self._holders[run.test].items()
        )

    def _was_edited(self, run: TestRun) -> bool:
        return all(
            run.code != each.code or not run.code for each in self._holders[run.test].values()
        )

    def _ran(self, run: TestRun) -> Collection[str]:
        """A test that was cut short could not tell."""
        return {*run.ran, *(self._holders[run.test] if run.status is Status.SLOW else ())}

    def _edited(self, refs: Collection[str]) -> set[str]:
        """Of these, the functions that are new, or that no longer read as they were pinned."""
        inventory, found = self._inventory, set()
        facts = inventory.facts_anywhere([each for each in refs if each in self._entries])
        for ref in refs:
            if ref in self._entries:
                if ref in facts and self._entries[ref].was_edited(facts[ref]):
                    found.add(ref)
            elif ref in inventory.functions and ref not in inventory.not_pinned:
                found.add(ref)
        return found

    def _with_its_tests(
        self, outcome: Outcome, surprises: Sequence[TestRun], edited: set[str]
    ) -> Outcome:
        tested, ref = tested_of(outcome.entry), outcome.current_ref
        if tested is None or outcome.observation is None:
            return outcome
        own = {ref, *self._inventory.facts_of(ref).uses}
        with_others = (
            e.test for e in surprises if e.test in tested.tests if edited & {*e.ran} - own
        )
        seen = UnderTests(
            runs={name: self._runs[name] for name in tested.tests},
            is_edited=not edited.isdisjoint(own),
            with_other_edits=frozenset(with_others),
        )
        outcome = judged_again(outcome, seen)
        then = self._fields[ref].get(EARLIER_SIGNATURE)
        if then is None or (outcome.entry and outcome.entry.fitted):
            return outcome
        now = self._inventory.surveys[outcome.path].outline[name_of(ref)].members
        bridge = Bridge(signature_in_outline(then), signature_in_outline(now))
        return with_a_note(outcome, signature_in_words({ref: bridge}, {}))

    def _with_blame(
        self, outcomes: Sequence[Outcome], surprises: Sequence[TestRun], edited: set[str]
    ) -> list[Outcome]:
        changed = {each.current_ref for each in outcomes if each.verdict is Verdict.CHANGED}
        tables = {each.current_ref for each in outcomes if self._has_edited_tables(each)}
        blame: dict[str, list[str]] = {}
        unexplained = set()
        for run in filter(under_tests.has_failed, surprises):
            holders = self._holders[run.test]
            refs = under_tests.blamed_for(
                run.ran_itself or holders, self._ran(run), edited, tables, changed
            )
            # A function that this run does not judge could not show the failure.
            if refs is None or (refs and self._judged.isdisjoint(refs)):
                unexplained.add(run.test)
                refs = self._standing_for(run)
            blame[run.test] = refs
        failures = under_tests.failures_by_ref(blame, self._runs)
        not_passing = [
            e for e in surprises if e.test in blame or e.status is Status.NEEDS_A_SERVICE
        ]
        services = [each for each in not_passing if each.test not in blame]

        def with_blame(outcome: Outcome) -> Outcome:
            ref, seen = outcome.current_ref, outcome.observation
            if seen is None or not (seen.tests or ref in failures):
                return outcome
            tests = seen.tests or UnderTests({})
            own_first = sorted(failures.get(ref, ()), key=lambda e: e.test not in tests.runs)
            grown = (each.detail for each in services if ref in edited and ref in each.ran)
            more = replace(
                tests,
                blamed_by=tuple(own_first[:_MOST_FAILURES_SHOWN]),
                broken=tuple(
                    run.test for run in not_passing if ref in self._ran(run) or run in own_first
                ),
                unexplained=frozenset(unexplained & tests.runs.keys()),
                grown=next(grown, ""),
            )
            return outcome if more == seen.tests else judged_again(outcome, more)

        return list(map(with_blame, outcomes))

    def _standing_for(self, run: TestRun) -> list[str]:
        """Nobody, if it ran out of time with nothing edited, as it may on a slow machine."""
        if run.status is Status.SLOW and not self._files.edits_in(files_in(run.read)):
            return []
        holders = self._holders[run.test]
        return under_tests.standing_for(run, holders, self._edited(holders))

    def _has_edited_tables(self, outcome: Outcome) -> bool:
        tested, facts = tested_of(outcome.entry), self._inventory.facts.get(outcome.current_ref)
        return bool(tested and facts and tested.tables != facts.tables)
