"""Runs one regression test, contained."""

from __future__ import annotations

import os
import traceback
from typing import BinaryIO

from ...model.protocol.run import Ready, RegressionRequest, RegressionResult
from ...model.refusals import Refusal
from ...model.text import shorten
from ..importing import loading
from ..processes.child import CPU_FOR_LOADING, contained, send
from ..processes.supervisor import Supervisor
from ..sandbox.timers import limit_cpu


def run_test(request: RegressionRequest, supervisor: Supervisor) -> RegressionResult:
    result = supervisor.ask_once(request, request.seconds, RegressionResult)
    return RegressionResult(detail=f"it {result}") if isinstance(result, Refusal) else result


def work(job: RegressionRequest, _: BinaryIO, out: BinaryIO, landlock: bool) -> None:
    tree = job.tree
    ready = contained(tree, out, landlock, lambda _: loading.prepare(tree), False)
    if ready is None:
        return
    send(out, Ready())
    limit_cpu(CPU_FOR_LOADING)
    file = os.path.join(tree.root, job.file)
    namespace = {"__name__": "regressions", "__file__": file}
    try:
        exec(compile(job.source, job.file, "exec", dont_inherit=True), namespace)
        namespace[job.name]()  # type: ignore[operator]
        result = RegressionResult(passed=True)
    except BaseException as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_name == job.name]
        said = str(error) or (job.source.split("\n")[lines[0] - 1].strip() if lines else "")
        result = RegressionResult(False, type(error).__name__, shorten(said, 300))
    if blocked := ready[0].take_blocked():
        result = RegressionResult(detail=f"it tried to {blocked}, which is blocked")
    send(out, result)
