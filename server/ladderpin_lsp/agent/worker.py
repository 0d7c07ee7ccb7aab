"""The child that runs user code: its entry, and the table of what it can be asked to do."""

from __future__ import annotations

import importlib
import os
import sys
import warnings
from typing import Any, BinaryIO, Callable

from ..model.protocol import channel, wire
from ..model.protocol.run import DescribeCall, ImportRequest, Job, RegressionRequest
from ..model.protocol.search import SearchJob, SearchRequest
from ..model.protocol.suite import SuiteRequest
from .processes import faults

JOBS: dict[type, str] = {
    Job: "run_rungs.work",
    ImportRequest: "try_import.work",
    SearchRequest: "find_rungs.work",
    SearchJob: "search_process.work",
    DescribeCall: "describe_call.work",
    RegressionRequest: "run_test.work",
    SuiteRequest: "run_suite.work",
}
"""For each job, the function in `jobs` that does it in the child."""


def main(options: dict[str, Any]) -> None:
    """Where there is no fork, the child is a new interpreter that starts here."""
    incoming, outgoing = channel.take_standard_streams()
    faults.report_to(outgoing)
    try:
        serve(wire.decode(incoming.readline()), incoming, outgoing, options["landlock"])
    except Exception as error:
        faults.report(error)
    os._exit(0)


def serve(job: object, incoming: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    warnings.simplefilter("ignore")
    load_handler(JOBS[type(job)])(job, incoming, out, use_landlock)


def load_handler(name: str) -> Callable[..., Any]:
    """Imported when first needed, so that a check does not wait for the search."""
    module, _, function = name.partition(".")
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, False
    try:
        handler: Callable[..., Any] = getattr(
            importlib.import_module(f"{__package__}.jobs.{module}"), function
        )
    finally:
        sys.dont_write_bytecode = before
    return handler
