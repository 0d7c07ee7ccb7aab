"""In words, what a pin made of the project's tests, and which of them it left out."""

from __future__ import annotations

from ..model import tested
from ..model.tested import SuiteSummary
from ..model.text import count, shorten

_REASONS = {
    tested.FAIL: "failing",
    tested.FLICKER: "flickering",
    tested.NEED_ORDER: "passing only after other tests",
    tested.NEED_A_SERVICE: "needing a real service or program",
    tested.ARE_SLOW: "too slow",
    tested.CANNOT_RUN: "not able to run",
    tested.OVER_BUDGET: "not reached within `test_seconds`",
}
_MOST_FILES = 3
_WIDTH = 160


def headline(summary: SuiteSummary) -> str:
    if not summary.found:
        return "No test could be watched"
    left_out = f"; {len(summary.left_out)} left out" if summary.left_out else ""
    return f"Found {count(summary.found, 'test')}, and kept {summary.kept} as rungs{left_out}"


def lines(summary: SuiteSummary) -> list[str]:
    found = [headline(summary)]
    for kind, words in _REASONS.items():
        tests = [(test, detail) for test, (why, detail) in summary.left_out.items() if why == kind]
        if kind == tested.OVER_BUDGET:
            words += f" ({summary.seconds:g} s)"
        if tests:
            example = shorten(": ".join(filter(None, tests[0])), _WIDTH)
            found.append(f"{len(tests):5}  {words}, such as {example}")
    errors = list(summary.not_imported.items())
    for file, why in errors[:_MOST_FILES]:
        found.append(f"       {file or 'the tests'} could not be imported: {why}")
    if len(errors) > _MOST_FILES:
        found.append(f"       nor could {count(len(errors) - _MOST_FILES, 'more file')}")
    return found
