"""Runs an outside prober."""

from __future__ import annotations

import subprocess

from ...model.protocol.common import CommandRequest, CommandResult
from ..processes.supervisor import Supervisor


def run_command(request: CommandRequest, _: Supervisor) -> CommandResult:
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
        return CommandResult(not_started=error.strerror or str(error))
    return CommandResult(done.returncode, done.stdout, done.stderr)
