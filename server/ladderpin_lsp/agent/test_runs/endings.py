"""How a test ended, in a line that can go into a warning."""

from __future__ import annotations

import linecache
import os
import re
import traceback
from typing import NamedTuple

from ...model.error_details import ErrorDetails
from ...model.paths import is_project_file, is_support_file
from ...model.protocol.suite import Status
from ...model.text import shorten, without_addresses
from ..reading.error_details import place_of
from ..sandbox.timers import has_crashed, used_its_cpu

_WIDTH = 90
_LONGEST_ERROR = 2000
_MOST_LINES = 6
_NO_ASYNC_PLUGIN = "async def functions are not natively supported"


class TestEnding(NamedTuple):
    status: Status
    detail: str = ""
    wanted: str = ""
    raised_at: ErrorDetails | None = None
    whole_error: str = ""

    @staticmethod
    def of_a_process(status: int, cpu: float) -> TestEnding:
        if used_its_cpu(status):
            return TestEnding(Status.SLOW, f"it did not finish in {cpu:g} s")
        return TestEnding(
            Status.CRASHED if has_crashed(status) else Status.NOT_RUN, "it ended its process"
        )


PASSED, SKIPPED = TestEnding(Status.PASSED), TestEnding(Status.SKIPPED)


def failure(error: BaseException, root: str) -> TestEnding:
    """The test's own statement that failed, and the error if that says more."""
    if isinstance(error, ModuleNotFoundError):
        return TestEnding(Status.NOT_RUN, f"it could not import `{error.name}`", error.name or "")
    if type(error).__name__ == "FixtureLookupError":
        fixture = f"the fixture `{getattr(error, 'argname', '')}`"
        return TestEnding(
            Status.NOT_RUN, f"pytest does not know {fixture}", f"a plugin with {fixture}"
        )
    if _NO_ASYNC_PLUGIN in _message(error):
        return TestEnding(Status.NOT_RUN, "pytest cannot run it", "a plugin for async tests")
    if isinstance(error, SyntaxError) and is_project_file(error.filename, root):
        return TestEnding(Status.NOT_RUN, "it imports a file that does not parse")
    if example := _failed_example(error):
        return TestEnding(Status.FAILED, example)
    said = " ".join(without_addresses(_message(error)).split())
    is_an_assertion = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
    if not is_an_assertion:
        said = f"{type(error).__name__}: {said}".removesuffix(": ")
    line, statement = _statement(error, root)
    parts = (statement and f"`{shorten(statement, _WIDTH)}`", shorten(said, _WIDTH))
    detail, place = ": ".join(filter(None, parts)) or "AssertionError", place_of(error, root)
    whole = [statement and f"`{statement}` ({line})", shorten(said, _LONGEST_ERROR)]
    whole_error = ": ".join(filter(None, whole)) + str(place)
    return TestEnding(Status.FAILED, detail, "", place if place.path else None, whole_error)


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _failed_example(error: BaseException) -> str:
    """Of a doctest."""
    first = next(iter(getattr(error, "failures", None) or [error]))
    if type(first).__name__ not in ("DocTestFailure", "UnexpectedException"):
        return ""
    source, wanted = (" ".join(each.split()) for each in (first.example.source, first.example.want))
    got = " ".join(first.got.split()) if hasattr(first, "got") else first.exc_info[0].__name__
    return f"`{shorten(source, _WIDTH)}` gives {shorten(got, 40)}, not {shorten(wanted, 40)}"


def _statement(error: BaseException, root: str) -> tuple[str, str]:
    """Gives the test's last line on the way to the error, and its text."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        path = file[len(root) :].lstrip(os.sep).replace(os.sep, "/")
        if is_project_file(file, root) and is_support_file(path):
            return f"{path}:{line}", _lines_from(file, line)
    return "", ""


def _lines_from(file: str, first: int) -> str:
    """As far as its brackets go."""
    text = ""
    for line in range(first, first + _MOST_LINES):
        text += " " + linecache.getline(file, line).strip()
        if len(re.findall(r"[(\[{]", text)) <= len(re.findall(r"[)\]}]", text)):
            break
    return re.sub(r"(?<=[(\[{]) |,? (?=[)\]}])", "", text.strip())
