"""The agent: it stays warm and serves one request at a time. User code runs in its children."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from ..model.paths import holds_packages
from ..model.protocol import channel, wire
from ..model.protocol.analysis import (
    ChangedFunctionsRequest,
    ImportEffectsRequest,
    SignaturesRequest,
    SuggestionsRequest,
    SurveyRequest,
)
from ..model.protocol.common import GREETING, CommandRequest, Failed, Hello
from ..model.protocol.run import (
    BatchRequest,
    DescribeCall,
    ImportRequest,
    NondetRequest,
    RegressionRequest,
    RunRequest,
)
from ..model.protocol.search import FindDifferenceRequest, FindRequest, SearchRequest
from ..model.protocol.suite import Stop, SuiteRequest
from . import shared_ladder, worker
from .processes import faults, windows_job
from .processes.children import Forked
from .processes.supervisor import Supervisor
from .sandbox import guard, landlock, scratch

HANDLERS: dict[type, str] = {
    SurveyRequest: "survey_file.survey_file",
    ChangedFunctionsRequest: "compare_file.compare_file",
    ImportEffectsRequest: "compare_file.compare_imports",
    SignaturesRequest: "read_signatures.read_signatures",
    SuggestionsRequest: "read_signatures.suggest_values",
    RunRequest: "run_rungs.run",
    BatchRequest: "run_rungs.run_batch",
    ImportRequest: "try_import.try_import",
    SearchRequest: "find_rungs.find_rungs",
    FindRequest: "find_crashes.find_crashes",
    FindDifferenceRequest: "find_difference.find_difference",
    DescribeCall: "describe_call.describe_call",
    RegressionRequest: "run_test.run_test",
    SuiteRequest: "run_suite.run_suite",
    NondetRequest: "nondet.ask_nondet",
    CommandRequest: "assay_command.run_command",
}
"""For each request, the function in `jobs` that replies to it."""


def main(options: dict[str, Any]) -> None:
    requests, replies = channel.take_standard_streams()
    channel.silence(2)
    guard.prepare()
    windows_job.end_children_with_us()
    warnings.simplefilter("ignore")
    supervisor = Supervisor(options, requests, replies, worker.serve)
    faults.report_to(replies)
    sites = tuple(filter(holds_packages, sys.path))
    hello = Hello(
        "{}.{}".format(*sys.version_info),
        shared_ladder.LADDERS,
        sites,
        sys.version.split()[0],
        sys.implementation.name,
        sys.platform,
        (sys.prefix, sys.base_prefix),
        sys.version,
        supervisor.forks,
        landlock.version() if supervisor.use_landlock else 0,
        os.path.dirname(os.__file__),
    )
    replies.write(b"\n" + GREETING + wire.encode(hello))
    replies.flush()
    parent = 0 if sys.platform == "win32" else os.getppid()
    stop = wire.encode(Stop())
    for line in requests:
        if line == stop:
            continue
        with Forked.reaped_afterwards():
            with _tied_to(parent):
                reply = _serve(line, supervisor)
            replies.write(wire.encode(reply))
            replies.flush()
        scratch.sweep()
    # Only a process that is waited for has its time counted, as by `time`.
    supervisor.end_servers()
    os._exit(0)


def _serve(line: bytes, supervisor: Supervisor) -> object:
    try:
        request = wire.decode(line)
        return worker.load_handler(HANDLERS[type(request)])(request, supervisor)
    except Exception as error:
        faults.report(error)
        return Failed(type(error).__name__)


@contextlib.contextmanager
def _tied_to(parent: int) -> Iterator[None]:
    """An idle agent learns of its parent's death from its input. A busy one has to look."""
    if sys.platform == "win32":
        yield
        return

    def look(*_: object) -> None:
        if os.getppid() != parent:
            os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
