"""The two streams, and the exit code."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Collection

from ...model.outcomes import MOVED, UNSEARCHED, Outcome, Report
from ...model.text import printable

CLEAN, FAILED, UNSETTLED, INTERRUPTED = 0, 1, 2, 130


def warn(message: str) -> None:
    print(f"ladderpin: {printable(message)}", file=sys.stderr)


def emit(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # `ladderpin check | head` keeps its exit code, and Python does not try again at exit.
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def exit_code(report: Report, fail_on: Collection[str], strict: bool) -> int:
    def fails(outcome: Outcome) -> bool:
        names = {outcome.label, outcome.verdict.value, MOVED if outcome.moved_to else ""}
        return not names.isdisjoint(fail_on) or (strict and outcome.verdict.is_look)

    is_renamed = MOVED in fail_on and bool(report.renames.names)
    is_unsearched = UNSEARCHED in fail_on and bool(report.unsearched)
    if (
        is_renamed
        or is_unsearched
        or any(fails(outcome) and not outcome.lacks for outcome in report.outcomes)
    ):
        return FAILED
    return UNSETTLED if report.lacks else CLEAN
