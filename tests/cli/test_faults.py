"""A fault in our own code, in whichever process, reaches the log with its traceback."""

import shutil
import subprocess
import sys

import pytest

from support.project import REPOSITORY, TRIPLE

PLACES = {
    "the agent": ("analysis/survey.py", "survey"),
    "a child of its child": ("execution/replay.py", "Replay"),
}


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("place", PLACES)
def test_the_traceback_is_logged_and_nothing_is_held(project, tmp_path, place, method):
    project.pin(TRIPLE, fitted=True)
    file, name = PLACES[place]
    broken = shutil.copytree(REPOSITORY / "server", tmp_path / "broken")
    with (broken / "ladderpin_lsp" / "agent" / file).open("a") as source:
        source.write(f"\n\ndef {name}(*_):\n    return 1 / 0\n")
    done = subprocess.run(
        [sys.executable, "-m", "ladderpin_lsp", "check"],
        cwd=project.root,
        env={"PYTHONPATH": str(broken), "LADDERPIN_START_METHOD": method},
        capture_output=True,
        text=True,
    )
    assert "a fault in ladderpin's own code" in done.stderr
    assert file in done.stderr and "ZeroDivisionError" in done.stderr
    assert "0 held, 0 changed, 1 not settled" in done.stdout
