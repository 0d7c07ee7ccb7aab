"""The agent: it stays warm and serves one request at a time. User code runs in its children."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from ..model import messages, wire
from . import channel, containment, loading, nondet_runner, shared_ladder
from .children import Forked
from .supervisor import Supervisor
from .survey import survey


def main(options: dict[str, Any]) -> None:
    requests, replies = channel.take_standard_streams()
    channel.silence(2)
    containment.prepare()
    warnings.simplefilter("ignore")
    supervisor = Supervisor(options, private=(requests.fileno(), replies.fileno()))
    sites = tuple(each for each in sys.path if each.endswith("-packages"))
    hello = messages.Hello(
        "{}.{}".format(*sys.version_info),
        shared_ladder.LADDERS,
        sites,
        sys.version.split()[0],
        sys.implementation.name,
    )
    replies.write(b"\n" + messages.GREETING + wire.encode(hello))
    replies.flush()
    parent = os.getppid()
    for line in requests:
        with Forked.reaped_afterwards():
            with _tied_to(parent):
                try:
                    reply = _serve(wire.decode(line), supervisor, options)
                except Exception as error:
                    reply = messages.Fault(type(error).__name__)
            replies.write(wire.encode(reply))
            replies.flush()


def _serve(request: object, supervisor: Supervisor, options: dict[str, Any]) -> object:
    if isinstance(request, messages.SurveyRequest):
        # A parse makes a great many objects and no garbage.
        gc.disable()
        try:
            return survey(request)
        finally:
            gc.enable()
    if isinstance(request, messages.RunRequest):
        return supervisor.run(request)
    if isinstance(request, messages.BatchRequest):
        return supervisor.run_batch(request)
    if isinstance(request, messages.SearchRequest):
        return supervisor.search(request)
    if isinstance(request, messages.NondetRequest):
        return nondet_runner.check(request, options)
    if isinstance(request, messages.CommandRequest):
        return _run_command(request)
    return loading.ours("hunting.serving").serve(request, supervisor)


def _run_command(request: messages.CommandRequest) -> messages.CommandResult:
    """An outside prober runs here so that it ends when the agent's process group does."""
    try:
        done = subprocess.run(
            request.argv,
            cwd=request.folder,
            env=request.environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        return messages.CommandResult(not_started=error.strerror or str(error))
    return messages.CommandResult(done.returncode, done.stdout, done.stderr)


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
