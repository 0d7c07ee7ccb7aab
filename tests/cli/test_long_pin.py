"""A pin is written as it goes, says what it cost, and goes on after an interrupt."""

import functools
import signal
import subprocess

import pytest

from support.project import LADDERPIN, TRIPLE, wait_until

BODY = "def f{0}(n: int):\n    return n * {0} if n > {0} else -n\n"
MODULES = {f"m{n}.py": "".join(BODY.format(n * 4 + k + 2) for k in range(4)) for n in range(12)}
# Its import takes the search long enough for the test to step in.
SLOW = "import hashlib\nfor _ in range(3):\n    hashlib.sha256(bytes(1 << 27)).digest()\n"
LAST = "src/z.py::triple"


@pytest.fixture
def interrupted(project):
    project.write({**MODULES, "z.py": SLOW + TRIPLE.replace("n)", "n, *, k)")})
    command = [*LADDERPIN, "pin", "src"]
    # A shell starts a background job with this signal ignored.
    listening = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": project.root, "stderr": subprocess.PIPE, "preexec_fn": listening}
    with subprocess.Popen(command, text=True, **options) as child:
        wait_until(project.pin_path.exists)
        child.send_signal(signal.SIGINT)
        assert child.stderr.read().endswith("interrupted\n")
    return project


def test_an_interrupted_pin_is_valid_and_says_what_is_left(interrupted):
    assert LAST in interrupted.stored.left
    assert set(interrupted.states().values()) == {"held"}
    assert "the pin is not finished" in interrupted.run("check").stdout
    interrupted.write({"m0.py": MODULES["m0.py"].replace("n * 2", "n * 9")})
    assert interrupted.states()["m0.py::f2"] == "changed"


@pytest.mark.parametrize("command", ["pin", "update"])
def test_the_next_run_ends_where_one_whole_run_would(interrupted, command):
    interrupted.run(command)
    resumed = interrupted.pin_files
    interrupted.restore_pin({})
    interrupted.run("pin", "src")
    assert resumed == interrupted.pin_files
    assert not (interrupted.stored.left or interrupted.not_pinned)


def test_the_phases_add_up_to_the_rungs(project):
    said = project.write(BODY.format(5)).run("pin", "--phases").stderr.splitlines()
    parts = [line for line in said if line.startswith("  ")]
    gained = sum(int(line[50:] or 0) for line in parts)
    assert gained == len(project.rungs["app.py::f5"])
    assert any(line.startswith("Searching for calls") for line in said)
