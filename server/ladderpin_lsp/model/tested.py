"""The rungs that stay inside the project's own tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field

from .frozen import frozen
from .protocol.suite import CallInTest, DataFiles, Status
from .strength import Unreached

FAIL, FLICKER, NEED_ORDER, NEED_A_SERVICE = "fail", "flicker", "order", "service"
ARE_SLOW, CANNOT_RUN, OVER_BUDGET = "slow", "cannot-run", "budget"
"""Why tests are left out."""
OUTDATED = ""
"""The `code` of a test that an accepted change broke. It may fail, and it counts as edited."""


@frozen
class PinnedTest:
    code: str
    """A digest of the test, its fixtures, its helpers and its data files."""
    calls: tuple[CallInTest, ...] = ()
    """None, if nothing could be seen of its answers. That it passes is pinned all the same."""
    data_files: DataFiles = field(default_factory=DataFiles)


@frozen
class Tested:
    """The tests that are kept for one function."""

    tests: Mapping[str, PinnedTest]
    code: str = ""
    tables: str = ""
    """With `code`, as `FunctionFacts` had them."""
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    effects: tuple[str, ...] = ()
    """The kinds of side effect that it could reach."""
    unreached: Unreached | None = None

    @property
    def has_answers(self) -> bool:
        """False if it only pins that its tests pass."""
        return any(test.calls for test in self.tests.values())

    @property
    def size(self) -> int:
        return sum(len(each.calls) or 1 for each in self.tests.values())


@frozen
class SuiteSummary:
    """How a pin used the project's tests."""

    found: int
    kept: int
    seconds: float
    """The budget for watching them."""
    left_out: Mapping[str, tuple[str, str]]
    """For a test, the kind of reason and any words of its own."""
    not_imported: Mapping[str, str]
    """For a file, why. The empty name stands for all."""


def why_left_out(status: Status) -> str:
    kinds = {Status.FAILED: FAIL, Status.NEEDS_A_SERVICE: NEED_A_SERVICE, Status.SLOW: ARE_SLOW}
    return kinds.get(status, CANNOT_RUN)


def file_of(test: str) -> str:
    return test.partition("::")[0]


def without_case(test: str) -> str:
    file, joint, name = test.partition("::")
    return file + joint + name.partition("[")[0]


def short_name(test: str) -> str:
    """`test_total[3]` for `tests/test_cart.py::TestCart::test_total[3]`."""
    general = without_case(test)
    return general.rpartition("::")[2] + test[len(general) :]
