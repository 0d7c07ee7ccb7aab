"""Runs `ladderpin` in a fork of a process that has imported it, which halves a short command.

Run as a script, this file is that process.
"""

import collections
import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_READ_BY_PYTHON_AT_ITS_START = ("PYTHON", "LC_", "LANG", "TZ")
_TAKING_TURNS = 5
"""Each process has a hash seed of its own, so two runs in a test still differ in that."""
_idle = collections.deque([None] * _TAKING_TURNS)


def _settings_in(environment):
    return {k: v for k, v in environment.items() if k.startswith(_READ_BY_PYTHON_AT_ITS_START)}


_USUAL = _settings_in({**os.environ, "PYTHONDONTWRITEBYTECODE": "1"})


def can_run_in(environment):
    return hasattr(os, "fork") and _settings_in(environment) == _USUAL


def run(arguments, cwd, environment):
    """As `subprocess.run` would, with no input and both outputs captured."""
    if (server := _idle.popleft() if _idle else None) is None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        server = subprocess.Popen(
            [sys.executable, __file__], env=environment, start_new_session=True, **pipes
        )
    with tempfile.TemporaryDirectory() as folder:
        outputs = [os.path.join(folder, each) for each in ("out", "err")]
        request = [arguments, str(cwd), environment, outputs]
        print(json.dumps(request), file=server.stdin, flush=True)
        try:
            status = int(server.stdout.readline())
        except BaseException:
            os.killpg(server.pid, signal.SIGKILL)
            raise
        _idle.append(server)
        texts = [Path(each).read_text("utf-8") for each in outputs]
    return subprocess.CompletedProcess(arguments, status, *texts)


def _become_the_command(arguments, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[:] = ["ladderpin", *arguments]
    for descriptor, (path, mode) in enumerate(zip([os.devnull, *outputs], "rww")):
        with open(path, mode) as file:
            os.dup2(file.fileno(), descriptor)


def _serve():
    del sys.path[0]
    from ladderpin_lsp.cli.main import main

    gc.freeze()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            _become_the_command(*json.loads(line))
            sys.exit(main())
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
