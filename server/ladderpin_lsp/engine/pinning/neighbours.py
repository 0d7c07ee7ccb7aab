"""Picks tests whose requests can be sent on to a route or a command that no test gets through."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping

from ...model.protocol.suite import Status, TestRun
from ...model.refs import path_of

_TESTS_AT_A_TIME = 2


class Neighbours:
    def __init__(self, runs: Mapping[str, TestRun]) -> None:
        self._paths = {ref: e.split("/") for run in runs.values() for ref, e in run.routes.items()}
        self._served: dict[str, list[str]] = defaultdict(list)
        """For a handler, the tests that it answered with success. A longer one has stored more."""
        for run in sorted(runs.values(), key=lambda run: (-run.requests, len(run.branches))):
            for ref in run.served if run.status is Status.PASSED else ():
                self._served[ref].append(run.test)

    def tests_for(self, ref: str, refused: Collection[str]) -> list[str]:
        """Gives one each of the handlers with the most alike paths, which take the same login."""
        if ref not in self._paths or ref in self._served:
            return []

        def distance(other: str) -> tuple[int, bool]:
            pairs = zip(self._paths[ref], self._paths.get(other, ()))
            shared = itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)
            return -len(list(shared)), path_of(other) != path_of(ref)

        tests: list[str] = []
        for other in sorted(sorted(self._served), key=distance):
            tests += [e for e in self._served[other] if e not in refused and e not in tests][:1]
            if len(tests) == _TESTS_AT_A_TIME:
                break
        return tests
