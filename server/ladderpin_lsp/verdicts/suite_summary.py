"""In words, what a pin made of the project's tests, and which of them it left out."""

from __future__ import annotations

from collections import defaultdict

from ..model import tested
from ..model.tested import SuiteSummary
from ..model.text import count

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


def headline(summary: SuiteSummary) -> str:
    if not summary.found:
        return "No test could be watched"
    left_out = f"; {len(summary.left_out)} left out" if summary.left_out else ""
    return f"Found {count(summary.found, 'test')}, and kept {summary.kept} as rungs{left_out}"


def causes(summary: SuiteSummary, most_examples: int) -> list[str]:
    """Counts the tests that were left out by cause, with their commonest errors in full."""
    found = []
    for kind, words in _REASONS.items():
        by_error = defaultdict(list)
        for test, (why, error) in summary.left_out.items():
            if why == kind:
                by_error[error].append(test)
        if kind == tested.OVER_BUDGET:
            words += f" ({summary.seconds:g} s)"
        ranked = sorted(by_error.items(), key=lambda pair: -len(pair[1]))[:most_examples]
        examples = [": ".join(filter(None, (tests[0], error))) for error, tests in ranked]
        if examples:
            total = sum(map(len, by_error.values()))
            found.append(f"{total:5}  {words}, such as {examples[0]}")
            found += [f"       and {example}" for example in examples[1:]]
    return found


def lines(summary: SuiteSummary) -> list[str]:
    found = [headline(summary), *causes(summary, most_examples=1)]
    errors = list(summary.not_imported.items())
    for file, why in errors[:_MOST_FILES]:
        found.append(f"       {file or 'the tests'} could not be imported: {why}")
    if len(errors) > _MOST_FILES:
        found.append(f"       nor could {count(len(errors) - _MOST_FILES, 'more file')}")
    return found
