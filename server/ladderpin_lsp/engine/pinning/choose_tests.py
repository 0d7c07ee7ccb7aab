"""Picks a few tests for each function from a watched suite, and the calls that seed its search."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from ...model.protocol.suite import Status, TestRun
from ...model.refs import name_of, path_of
from ...model.tested import without_case

MOST_TESTS = 12
_FEWEST_TESTS = 3
"""Even where one takes every branch, since a slip in a value may show on only some inputs."""
_MOST_SEEDS = 16
_USABLE = (Status.PASSED, Status.FAILED)
"""One that fails after the others may pass alone."""


class Choices:
    def __init__(self, runs: Mapping[str, TestRun]) -> None:
        self._reaching: dict[str, list[TestRun]] = defaultdict(list)
        for run in runs.values():
            for ref in run.branches if run.status in _USABLE else ():
                self._reaching[ref].append(run)
        self._in_use: set[str] = set()
        """A test that several functions keep is run only once."""

    def reaches(self, ref: str) -> bool:
        return any(each.status is Status.PASSED for each in self._reaching.get(ref, ()))

    def reaches_more(self, ref: str, kept: Collection[str]) -> bool:
        """Whether some test takes a branch that these do not."""
        passing = [each for each in self._reaching.get(ref, ()) if each.status is Status.PASSED]
        taken = {number for each in passing if each.test in kept for number in each.branches[ref]}
        has_more = any(not taken.issuperset(each.branches[ref]) for each in passing)
        return has_more and len(kept) < MOST_TESTS

    def tests_for(self, ref: str, kept: Collection[str], refused: Collection[str]) -> list[str]:
        """More than those `kept`, until they take every branch that any test takes."""
        candidates = [each for each in self._reaching.get(ref, ()) if each.test not in refused]
        chosen = [each for each in candidates if each.test in kept]
        passing = [each for each in candidates if each.status is Status.PASSED]
        for pool in (passing, candidates):
            self._cover(ref, pool, chosen)
        self._vary(ref, passing, chosen)
        self._in_use.update(each.test for each in chosen)
        return [each.test for each in chosen if each.test not in kept]

    def _cover(self, ref: str, candidates: Sequence[TestRun], chosen: list[TestRun]) -> None:
        taken = {number for each in chosen for number in each.branches[ref]}
        left = sorted(candidates, key=lambda each: self._preference(ref, each))
        while len(chosen) < MOST_TESTS:
            left = [each for each in left if not taken.issuperset(each.branches[ref])]
            if not left:
                return
            closest = [each for each in left if _closeness(ref, each) == _closeness(ref, left[0])]
            best = max(closest, key=lambda each: len(set(each.branches[ref]) - taken))
            chosen.append(best)
            taken.update(best.branches[ref])

    def _vary(self, ref: str, candidates: Sequence[TestRun], chosen: list[TestRun]) -> None:
        """Other ways through it come first, and then other tests than cases of the same one."""
        left = sorted(candidates, key=lambda each: self._preference(ref, each))
        while len(chosen) < _FEWEST_TESTS and (left := [e for e in left if e not in chosen]):
            ways = {each.branches[ref] for each in chosen}
            names = {without_case(each.test) for each in chosen}
            chosen.append(
                min(left, key=lambda e: (e.branches[ref] in ways, without_case(e.test) in names))
            )

    def _preference(self, ref: str, run: TestRun) -> tuple[int, bool, int]:
        return -_closeness(ref, run), run.test not in self._in_use, len(run.branches)

    def seeds(self, path: str) -> dict[str, dict[str, str]]:
        """For each function of a file, calls that can be written down, each with its test."""
        refs = (each for each in sorted(self._reaching) if path_of(each) == path)
        return {name_of(ref): seeds for ref in refs if (seeds := self._seeds_for(ref))}

    def _seeds_for(self, ref: str) -> dict[str, str]:
        """The ways through it take turns, so that a few calls go a long way."""
        turns: dict[tuple[int, ...], int] = defaultdict(int)
        ranked: dict[str, tuple[int, str]] = {}
        for run in (each for each in self._reaching[ref] if each.status is Status.PASSED):
            for call in run.written.get(ref, ()):
                if call not in ranked:
                    turns[run.branches[ref]] += 1
                    ranked[call] = turns[run.branches[ref]], without_case(run.test)
        best = sorted(ranked, key=lambda call: ranked[call][0])[:_MOST_SEEDS]
        return {call: ranked[call][1] for call in best}


def _closeness(ref: str, run: TestRun) -> int:
    """A test that is named for a function is the likeliest to assert what that does."""
    test = re.sub(r"[\W_]", "", run.test.lower())
    return sum(each.replace("_", "").lower() in test for each in name_of(ref).split("."))
