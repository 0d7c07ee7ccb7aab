"""The snippet in the docs, in real Neovim."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import tools
from support.project import LADDERPIN, REPOSITORY, SLUG, SLUG_CHANGE


@pytest.mark.timeout(900)
def test_the_documented_set_up_tells_the_whole_story(project, tmp_path):
    nvim = tools.conda_forge("nvim", "nvim=0.12") / "bin" / "nvim"
    page = (REPOSITORY / "docs" / "editors.md").read_text("utf-8")
    (snippet,) = re.findall(r"```lua\n(.*?)```", page, re.DOTALL)
    script = tmp_path / "init.lua"
    script.write_text(snippet + (REPOSITORY / "tests" / "support" / "story.lua").read_text())
    project.write({"app.py": SLUG, "../pyproject.toml": ""})
    path = f"{Path(LADDERPIN[0]).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [nvim, "--clean", "--headless", "-n", "-l", script],
        cwd=project.root,
        env={"PATH": path, "HOME": str(tmp_path), "LANG": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    said = done.stdout + done.stderr
    assert done.returncode == 0 and "the end" in said, said
    assert f"warning: {SLUG_CHANGE}" in said and f"prompt: {SLUG_CHANGE}" in said
    assert project.accepted["src/app.py::slug"].text == "typed in Neovim"
    assert len(project.stored.reasons["src/app.py::slug"]) == 1
