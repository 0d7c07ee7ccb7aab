"""The two streams, and the exit code."""

from __future__ import annotations

import contextlib
import os
import sys

from ...model.outcomes import Report, Verdict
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


def exit_code(report: Report, strict: bool) -> int:
    unsettled = any(outcome.verdict.is_look for outcome in report.outcomes)
    return FAILED if report.having(Verdict.CHANGED) or (strict and unsettled) else CLEAN
