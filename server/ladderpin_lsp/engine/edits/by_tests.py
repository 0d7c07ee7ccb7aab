"""Uses the tests of both versions to judge an edit.

The baseline's tests are the oracle, so editing or deleting a test hides no change in the code.
Today's tests add the inputs that whoever made the edit had in mind.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.findings import Finding
from ...model.outcomes import Searched, Verdict
from ...model.paths import is_test_file
from ...model.protocol.suite import IN_SET_UP, INNER, Status, TestRun, WantedTest
from ...model.refs import path_of
from ...model.tested import file_of, without_case
from ...model.text import count
from ...verdicts import under_tests
from ...verdicts.refactored import is_private
from ..cache.reach_of_tests import ReachOfTests
from ..pinning.watched import WatchedSuite
from ..replay.mixed_suites import Suites
from ..replay.runner import Runner
from ..replay.suite import Suite
from .blame import Blame
from .by_requests import RequestsOfTests
from .reshaped import Reshaped
from .same_inputs import SameInputs, Sides, Suspect
from .versions import Versions

_TESTS_A_FUNCTION = 4
"""Of those that fail on one version, so many are run again to read its answers."""
_MOST_SEEDS = 200
_DOES_NOT_FIT = re.compile(r"\b(?:Attribute|Type|Import|Name)Error: (.*)")
_REACH, _RESULT = "which tests reach which functions", "what the tests said of the edits"
_TESTS_OF_NEIGHBOURS = 12


class TestsSaid(NamedTuple):
    results: Mapping[str, Searched]
    """For each function that a test reached, or that a failure is put down to."""
    seeds: Mapping[str, Mapping[str, str]]
    """For a function, the calls of new tests that cannot be run on the baseline as they are."""


class TestSearch:
    def __init__(
        self, runner: Runner, versions: Versions, suites: Suites, reshaped: Reshaped
    ) -> None:
        self._reshaped = reshaped
        self._inventory = runner.inventory
        self._versions = versions
        self._suites = suites
        self._kept = runner.inventory.agents.cache.of_imports(runner.inventory.tree.root)
        self._refs: Collection[str] = ()
        self._explained: Collection[str] = ()
        self._seeds: dict[str, dict[str, str]] = {}

    def search(
        self, refs: Collection[str], other_edits: Collection[str], explained: Collection[str]
    ) -> TestsSaid:
        """Runs the tests that can reach these functions.

        `other_edits` are those that no function is known to use, for which every test has to run.
        A test that runs one of the `explained` functions has a known reason to differ.
        """
        self._refs, self._explained = refs, explained
        self._blame = Blame(self._versions, refs, other_edits)
        asked = self._settings(), self._versions.state, *map(sorted, (refs, other_edits, explained))
        if (found := self._kept.get(_RESULT, asked)) is None:
            found = self._search(other_edits), self._seeds
            self._kept.keep(_RESULT, asked, found)
        return TestsSaid(*found)

    def _settings(self) -> object:
        inventory = self._inventory
        label = self._versions.earlier.revision.label
        return label, ascii(inventory.config), inventory.agents.options.tests

    def _search(self, other_edits: Collection[str]) -> dict[str, Searched]:
        suites = self._suites
        as_they_were, respelled = self._following_renames(self._old_tests_today(bool(other_edits)))
        runs = [*as_they_were, *respelled]
        witnesses = [
            *self._under_old_tests(suites.old_tests_on_new_code, as_they_were),
            *self._under_old_tests(suites.today, respelled),
        ]
        self._explained = {*self._explained, *(witness.ref for witness in witnesses)}
        requests = RequestsOfTests(
            Sides(suites.baseline, suites.old_tests_on_new_code), self._blame
        )
        witnesses += requests.search(as_they_were, self._explained)
        self._explained = {*self._explained, *(witness.ref for witness in witnesses)}
        passed = Counter(ref for run in runs if run.status is Status.PASSED for ref in run.ran)
        results = {
            ref: Searched(Verdict.HELD, _no_difference(passed[ref], requests.compared[ref]))
            for ref in self._refs
            if passed[ref]
        }
        for witness in reversed([*witnesses, *self._under_new_tests()]):
            results[witness.ref] = Searched(Verdict.CHANGED, witness=witness, card=witness)
        return results

    def _old_tests_today(self, run_all: bool) -> list[TestRun]:
        """Runs those that can reach an edit. The first run of all tells which those are."""
        suite, pairs = self._suites.old_tests_on_new_code, self._versions.pairs
        known = None if run_all else self._known_reach()
        if known is None:
            runs = _with_what_ran(WatchedSuite(suite, self._inventory).runs.values())
            if not run_all:
                self._kept.keep(_REACH, self._settings(), ReachOfTests.of(runs, tuple(pairs)))
            return runs
        reach, senders, edited_then = known
        # A test that ran an edit may have been led elsewhere by it.
        edited = {*self._refs, *map(self._versions.earlier.ref_then, self._refs), *edited_then}
        reaching = {test for test in reach if edited.intersection(reach[test])}
        reached = {ref for test in reaching for ref in reach[test]}
        # A request to a neighbour may be sent on to a route that no test has.
        for path in sorted({path_of(ref) for ref in self._refs if ref not in reached}):
            neighbours = (test for test in senders if path in map(path_of, reach[test]))
            reaching.update(itertools.islice(neighbours, _TESTS_OF_NEIGHBOURS))
        return list(_run_again(suite, filter(reaching.__contains__, reach)).values())

    def _known_reach(self) -> ReachOfTests | None:
        if known := self._kept.get(_REACH, self._settings()):
            return known  # type: ignore[no-any-return]
        watched = WatchedSuite(self._suites.today, self._inventory)
        if runs := watched.kept_for(self._versions.earlier.tree):
            return ReachOfTests.of(_with_what_ran(runs.values()), ())
        return None

    def _following_renames(self, runs: list[TestRun]) -> tuple[list[TestRun], list[TestRun]]:
        """Gives the runs that count, and today's runs of the tests that only followed a rename.

        A failing test does not count if it failed on the baseline too, or if its edit only
        followed a removal or a new signature.
        """
        suites = self._suites
        failing = self._unexplained(filter(under_tests.has_failed, runs))
        before = _run_again(suites.baseline, (run.test for run in failing))
        failing = [run for run in failing if before[run.test].status is Status.PASSED]
        failing = self._passing_without_the_edits(failing)
        counting = [run for run in runs if not under_tests.has_failed(run)]
        if not suites.edited_tests:
            return [*counting, *failing], []
        today, respelled = _run_again(suites.today, (run.test for run in failing)), []
        for run in failing:
            code, now = before[run.test].code, today[run.test]
            if now.code != code and code in now.earlier_codes:
                respelled.append(now)
            elif now.code == code or not self._no_longer_fits(run, now):
                counting.append(run)
        return counting, respelled

    def _passing_without_the_edits(self, failing: list[TestRun]) -> list[TestRun]:
        """A test may fail here for another reason, such as a file that git ignores."""
        suite, texts = self._suites.old_tests_on_new_code, self._versions.without_any_edit()
        if not (failing and texts):
            return failing
        undone = replace(suite, tree=replace(suite.tree, unsaved=texts))
        again = _run_again(undone, (run.test for run in failing))
        return [run for run in failing if not under_tests.has_failed(again[run.test])]

    def _no_longer_fits(self, as_it_was: TestRun, as_it_is: TestRun) -> bool:
        if under_tests.has_failed(as_it_is):
            return False
        if as_it_is.status is Status.PASSED and any(map(self._reshaped.concerns, as_it_is.ran)):
            return True
        error = _DOES_NOT_FIT.search(as_it_was.detail)
        return not self._suites.lost_words.isdisjoint(re.findall(r"\w+", error[1] if error else ""))

    def _under_old_tests(self, suite: Suite, runs: list[TestRun]) -> list[Finding]:
        """Compares the baseline with `suite`, which has today's code and gave these runs."""
        sides = Sides(self._suites.baseline, suite)
        failing = self._unexplained(filter(under_tests.has_failed, runs))
        tests = self._a_few(failing) | self._for_functions_without_pinned_tests(runs)
        compared = SameInputs(self._versions, sides, tests, self._reshaped)
        suspects: dict[str, Suspect] = {}
        failures: list[tuple[TestRun, TestRun]] = []
        for test in tests:
            then, now = compared.before[test], compared.now[test]
            if then.status is not Status.PASSED or self._is_explained([*then.ran, *now.ran]):
                continue
            found = self._closest_to_the_edit(compared.differing(test))
            # A private helper may yet turn out to have been refactored along with its callers.
            if under_tests.has_failed(now) and all(is_private(e.ref) for e in found):
                found.append(Suspect.of_a_failure(self._blamed(suite, then, now), now))
            elif under_tests.has_failed(now):
                failures.append((then, now))
            for suspect in found:
                if suspect.ref not in suspects or (suspect.call and not suspects[suspect.ref].call):
                    suspects[suspect.ref] = suspect
        witnesses = compared.confirmed(list(suspects.values()))
        # An answer that does not come again must not hide that its test fails.
        shown = {witness.ref for witness in witnesses}
        left = (pair for pair in failures if shown.isdisjoint(pair[1].ran))
        unshown = {self._blamed(suite, then, now): now for then, now in left}
        return witnesses + compared.confirmed([Suspect.of_a_failure(*e) for e in unshown.items()])

    def _under_new_tests(self) -> list[Finding]:
        """Reads those that fail on the old code. One that passes has asserted that both agree."""
        root, suites = self._inventory.project.root, self._suites
        files = [e for e in suites.edited_tests if is_test_file(e) and (root / e).is_file()]
        if not files or all(ref in self._explained for ref in self._refs):
            return []
        sides = Sides(suites.new_tests_on_old_code, suites.today)
        now = self._versions.earlier.following.renames.now
        watched = WatchedSuite(sides.old, self._inventory, files)
        runs = _with_what_ran(watched.runs.values())
        self._note_seeds([file for file in files if {file, ""} & watched.not_imported.keys()])
        failing = [
            replace(e, ran=tuple(map(now, e.ran))) for e in runs if e.status is Status.FAILED
        ]
        # A test that was written for a new signature says nothing about the old code.
        failing = [run for run in failing if not any(map(self._reshaped.concerns, run.ran))]
        tests = {test: e for test, e in self._a_few(self._unexplained(failing)).items() if e}
        compared = SameInputs(self._versions, sides, tests, self._reshaped)
        suspects = {
            suspect.ref: suspect
            for test in reversed(tests)
            if not self._is_explained(compared.now[test].ran)
            for suspect in self._closest_to_the_edit(compared.differing(test))
        }
        return compared.confirmed(list(suspects.values()))

    def _note_seeds(self, files: Sequence[str]) -> None:
        """Watches these files on today's code, for calls that can be made without them."""
        runs = WatchedSuite(self._suites.today, self._inventory, files).runs if files else {}
        for run in reversed(list(runs.values())):
            for ref in filter(run.written.__contains__, self._refs):
                seeds = self._seeds.setdefault(ref, {})
                calls = run.written[ref] if len(seeds) < _MOST_SEEDS else ()
                seeds.update(dict.fromkeys(calls, without_case(run.test)))

    def _is_explained(self, ran: Iterable[str]) -> bool:
        return any(ref in self._explained for ref in ran)

    def _unexplained(self, runs: Iterable[TestRun]) -> list[TestRun]:
        return [run for run in runs if not self._is_explained(run.ran)]

    def _a_few(self, runs: Sequence[TestRun]) -> dict[str, list[str]]:
        """Picks a few for each function, the simplest first, each with the functions to read."""
        times: Counter[str] = Counter()
        cases: Counter[str] = Counter()
        ranked = []
        for run in sorted(runs, key=lambda run: (len(run.ran), run.test)):
            cases[without_case(run.test)] += 1
            ranked.append((cases[without_case(run.test)], run))
        chosen = {}
        for _, run in sorted(ranked, key=lambda row: row[0]):
            refs = [ref for ref in run.ran if ref in self._refs]
            groups = [ref for ref in refs if self._versions.pairs[ref].is_edited_itself]
            if any(times[group] < _TESTS_A_FUNCTION for group in groups or [""]):
                times.update(groups or [""])
                chosen[run.test] = refs
        return chosen

    def _for_functions_without_pinned_tests(self, runs: Sequence[TestRun]) -> dict[str, list[str]]:
        """Their answers are compared under tests that still pass, as a pin would have done."""
        entries = self._inventory.entries_by_current_ref
        refs = {ref for ref in self._refs if not (ref in entries and entries[ref].tested)}
        passing = self._unexplained(run for run in runs if run.status is Status.PASSED)
        return self._a_few([run for run in passing if not refs.isdisjoint(run.ran)])

    def _blamed(self, suite: Suite, then: TestRun, now: TestRun) -> str:
        """Says who is to show a failure that no answer explains."""
        blame, test = self._blame, now.test
        if not (ran := blame.among_the_searched(then.ran, now.ran)):
            return blame.of_no_function(file_of(test))
        own = blame.among_the_searched(then.ran_itself, now.ran_itself)
        return blame.of(
            ran, own, suite, lambda it: _run_again(it, [test])[test].status is Status.PASSED
        )

    def _closest_to_the_edit(self, suspects: Iterable[Suspect]) -> list[Suspect]:
        """Gives those that were edited themselves, or else the one whose input reads best."""
        found, pairs = sorted(suspects, key=_how_it_reads), self._versions.pairs
        return [suspect for suspect in found if pairs[suspect.ref].is_edited_itself] or found[:1]


def _no_difference(tests: int, requests: int) -> str:
    more = f" and {count(requests, 'request')}" if requests else ""
    return f"no difference in {count(tests, 'test')}{more}"


def _how_it_reads(suspect: Suspect) -> tuple[bool, int]:
    call = suspect.call
    return (call.turn in (INNER, IN_SET_UP), len(call.call)) if call else (True, 0)


def _run_again(suite: Suite, tests: Iterable[str]) -> dict[str, TestRun]:
    """Runs them together, and reads no call. Whatever accuses a function is run alone later."""
    return suite.replay([WantedTest(test, pinned={}) for test in tests], {}, lambda run: True)


def _with_what_ran(watched: Iterable[TestRun]) -> list[TestRun]:
    return [replace(run, ran=run.ran or tuple(run.branches)) for run in watched]
