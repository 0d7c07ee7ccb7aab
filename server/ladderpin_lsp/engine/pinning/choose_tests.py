"""Picks a few tests for each function from a watched suite, and the calls that seed its search."""

from __future__ import annotations

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from ...model.protocol.suite import Status, TestRun
from ...model.refs import name_of, path_of
from ...model.tested import without_case

MOST_TESTS = 16
_ENOUGH_TESTS = 2
"""Even where one takes every branch, since a slip in a value may show on only some inputs."""
_MOST_SEEDS = 16
_REMEMBERED = 1 << 14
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

    def tests_that_reach(self, ref: str) -> list[tuple[str, tuple[int, ...]]]:
        return [(each.test, each.branches[ref]) for each in self._reaching.get(ref, ())]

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
            closest = [
                each for each in left if _closeness(ref, each.test) == _closeness(ref, left[0].test)
            ]
            best = max(closest, key=lambda each: len(set(each.branches[ref]) - taken))
            chosen.append(best)
            taken.update(best.branches[ref])

    def _vary(self, ref: str, candidates: Sequence[TestRun], chosen: list[TestRun]) -> None:
        """Adds a test that is about it, or that goes another way through it."""
        left = sorted(candidates, key=lambda each: self._preference(ref, each))
        while len(chosen) < _ENOUGH_TESTS:
            tests = {each.test for each in chosen}
            ways = {each.branches[ref] for each in chosen}
            names = set(map(without_case, tests))
            left = [each for each in left if each.test not in tests]
            worth = [
                (each.branches[ref] not in ways)
                + (without_case(each.test) not in names and _closeness(ref, each.test) > 0)
                for each in left
            ]
            if not left or not any(worth):
                return
            chosen.append(left[worth.index(max(worth))])

    def _preference(self, ref: str, run: TestRun) -> tuple[int, bool, int]:
        return -_closeness(ref, run.test), run.test not in self._in_use, len(run.branches)

    def seeds(self, path: str) -> dict[str, dict[str, str]]:
        """For each function of a file, calls that can be written down, each with its test."""
        refs = (each for each in sorted(self._reaching) if path_of(each) == path)
        return {name_of(ref): seeds for ref in refs if (seeds := self.seeds_for(ref))}

    def seeds_for(self, ref: str) -> dict[str, str]:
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


@functools.lru_cache(_REMEMBERED)
def _closeness(ref: str, test: str) -> int:
    """A test that is named for a function or its module is the likeliest to assert what it does."""
    words = [*name_of(ref).split("."), posixpath.basename(path_of(ref)).removesuffix(".py")]
    letters = re.sub(r"[\W_]", "", without_case(test).lower())
    return sum(each.replace("_", "").lower() in letters for each in words)
