"""Which tests ran which functions. It is kept, so that a search runs only those of its edit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...model.protocol.suite import TestRun


class ReachOfTests(NamedTuple):
    ran: dict[str, tuple[str, ...]]
    """For each test, the functions that it ran."""
    senders: tuple[str, ...]
    """The tests that send requests, first those that run the most."""
    edited: tuple[str, ...]
    """The functions that differed from the baseline when this was taken."""

    @staticmethod
    def of(runs: Sequence[TestRun], edited: tuple[str, ...]) -> ReachOfTests:
        senders = sorted((run for run in runs if run.requests), key=lambda run: -len(run.ran))
        ran = {run.test: run.ran for run in runs}
        return ReachOfTests(ran, tuple(run.test for run in senders), edited)
