"""One agent process, seen from outside."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from typing import Callable, NamedTuple

from ..model.errors import Cancelled, ProberError
from ..model.frozen import frozen
from ..model.protocol import wire
from ..model.protocol.channel import LineReader
from ..model.protocol.common import DRAW_VARIABLE, GREETING, SCRATCH_VARIABLE, Fault, Hello
from ..model.protocol.suite import Stop
from ..model.source import Stamp
from .installed import stamps_of_folders
from .task import Task

_LOG = logging.getLogger(__name__)
START_SECONDS = 60
_GRACE = 0.15
"""Cancelled work gets this long to finish, which usually saves a warm agent."""
_GRACE_TO_STOP = 1.0
"""For work in steps, which is asked to stop and does so at once."""

# What an interpreter or a version manager's shim needs to start. User code sees none of it.
_LAUNCH_VARIABLES = ("PATH", "HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA", "SYSTEMROOT")
_LAUNCH_PREFIXES = ("LD_LIBRARY_", "DYLD_", "PYENV_", "ASDF_", "MISE_")


OnStep = Callable[[object], bool]
"""Takes a message, and says whether it was a step and not the reply."""


class AgentLost(Exception):
    """The agent died, or spoke nonsense."""


class AgentLate(AgentLost):
    """The agent missed a deadline."""


@frozen
class Launch:
    python: str
    folder: str
    hash_seed: str = ""
    time_zone: str = "UTC"
    draw: int = 0
    """Chooses the world's random numbers."""


def own_packages() -> dict[str, str]:
    folders = {}
    for name in ("ladderpin_lsp", "assay", "nondet"):
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            raise ProberError(f"the package `{name}` is missing; reinstall ladderpin-lsp")
        folders[name] = os.path.dirname(spec.origin)
    return folders


class Inherited(NamedTuple):
    """What our own environment says of how an agent is to run code."""

    hash_seed: str
    fork: bool
    landlock: bool


def inherited_settings() -> Inherited:
    return Inherited(
        # A fixed seed by default: an edit that brings in set order then gets one steady verdict.
        os.environ.get("PYTHONHASHSEED") or "0",
        os.environ.get("LADDERPIN_START_METHOD") != "spawn",
        os.environ.get("LADDERPIN_LANDLOCK") != "off",
    )


def _environment(launch: Launch, scratch: str) -> dict[str, str]:
    return {
        **{
            name: value
            for name, value in os.environ.items()
            if name.upper() in _LAUNCH_VARIABLES or name.startswith(_LAUNCH_PREFIXES)
        },
        "PYTHONHASHSEED": launch.hash_seed or inherited_settings().hash_seed,
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        "LC_ALL": "C",
        "TZ": launch.time_zone,
        SCRATCH_VARIABLE: scratch,
        DRAW_VARIABLE: str(launch.draw),
    }


class AgentProcess:
    def __init__(self, launch: Launch) -> None:
        """It does not wait for the agent to be ready. `greeted` does."""
        packages = own_packages()
        boot = os.path.join(packages["ladderpin_lsp"], "agent", "boot.py")
        inherited = inherited_settings()
        options = {"packages": packages, "fork": inherited.fork, "landlock": inherited.landlock}
        self._scratch = tempfile.TemporaryDirectory(prefix="ladderpin-world-")
        try:
            self._process = subprocess.Popen(
                [launch.python, "-B", boot, "main", json.dumps(options)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=launch.folder,
                env=_environment(launch, self._scratch.name),
                start_new_session=True,
            )
        except OSError as error:
            self._scratch.cleanup()
            raise ProberError(f"cannot start {launch.python}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self._requests = self._process.stdin
        self._lines = LineReader(self._process.stdout)
        self._is_in_steps = self._can_stop = False
        self._python = launch.python
        self._hello: Hello | None = None
        self._installed: list[Stamp] = []

    def greeted(self, task: Task) -> Hello:
        if self._hello is None:
            self._hello = self._greeting(task)
            self._installed = stamps_of_folders(self._hello)
        return self._hello

    @property
    def outdated(self) -> bool:
        """Whether something was installed since it started, which may have changed `sys.path`."""
        return self._hello is not None and stamps_of_folders(self._hello) != self._installed

    def _greeting(self, task: Task) -> Hello:
        deadline, said = time.monotonic() + START_SECONDS, "it said nothing"
        with contextlib.suppress(AgentLost, wire.WireError):
            while not (line := self._read(deadline, task)).startswith(GREETING):
                said = line.decode(errors="replace").strip() or said
            if isinstance(hello := wire.decode(line[len(GREETING) :]), Hello):
                return hello
        raise ProberError(f"{self._python} is not a usable Python: {said}")

    def ask(
        self, request: object, seconds: float, task: Task, on_step: OnStep | None = None
    ) -> object:
        """A request that comes in steps is asked to stop when its task is cancelled."""
        try:
            self._write(request)
            deadline = time.monotonic() + seconds
            self._is_in_steps = self._can_stop = on_step is not None
            while True:
                message = wire.decode(self._read(deadline, task))
                if isinstance(message, Fault):
                    _LOG.error("a fault in ladderpin's own code:\n%s", message.traceback.rstrip())
                elif on_step is None or not on_step(message):
                    return message
        except (OSError, ValueError):
            raise AgentLost("the probing process ended unexpectedly") from None

    def _write(self, message: object) -> None:
        self._requests.write(wire.encode(message))
        self._requests.flush()

    def _stop_if_cancelled(self, task: Task) -> None:
        if task.cancelled and self._can_stop:
            self._can_stop = False
            self._write(Stop())

    def _read(self, deadline: float, task: Task) -> bytes:
        self._stop_if_cancelled(task)
        while (line := self._lines.read(0.05)) is None:
            if task.cancelled:
                self._stop_if_cancelled(task)
                grace = _GRACE_TO_STOP if self._is_in_steps else _GRACE
                if (line := self._lines.read(grace)) is None:
                    raise Cancelled
                break
            if time.monotonic() > deadline:
                raise AgentLate("it did not finish in time")
        if not line:
            raise AgentLost("the probing process ended unexpectedly")
        return line

    def dismiss(self) -> None:
        """Asks an idle agent to end its own children and then itself."""
        with contextlib.suppress(OSError, ValueError):
            self._requests.close()

    def wait_a_moment(self) -> None:
        if self._hello is not None:
            self._lines.read(_GRACE)

    def kill(self) -> None:
        """End the agent and everything that it started. On Windows, its job sees to the rest."""
        if self._process.returncode is None:
            if sys.platform != "win32":
                with contextlib.suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        with contextlib.suppress(OSError, ValueError):
            self._requests.close()
        with contextlib.suppress(OSError):
            self._scratch.cleanup()
