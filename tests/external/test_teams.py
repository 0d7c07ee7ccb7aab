"""The recipes in docs/teams.md, with the real pre-commit, actionlint and git."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support import tools
from support.project import (
    FEE,
    FEE_EDITED,
    REPOSITORY,
    SLUG,
    Project,
)

HOOK, WORKFLOW, WITH_NO_PIN, _ = re.findall(
    r"```yaml\n(.*?)```", (REPOSITORY / "docs/teams.md").read_text(), re.S
)


@pytest.mark.parametrize("workflow", [WORKFLOW, WITH_NO_PIN], ids=["pin", "no pin"])
def test_the_workflow_finds_an_edit_in_a_shallow_clone(project, tmp_path, workflow):
    project.pin(FEE).commit().commit(FEE.replace("// 10", "// 5 // 2")).commit(FEE_EDITED)
    clone = Project(tmp_path / "clone")
    clone.git("clone", "--quiet", "--depth", "2", project.root.as_uri(), ".")
    (command,) = re.findall(r"run: ladderpin ((?:check|diff) .*)", workflow)
    assert "fee(73519) was 7351, now 0" in clone.run(*command.split(), expect=1).stdout


@pytest.mark.parametrize("workflow", [WORKFLOW, WITH_NO_PIN], ids=["pin", "no pin"])
def test_the_workflow_passes_actionlint(tmp_path, workflow):
    actionlint = tools.conda_forge("actionlint", "actionlint") / "bin" / "actionlint"
    (tmp_path / "good.yml").write_text(workflow)
    (tmp_path / "bad.yml").write_text(workflow.replace("steps", "step"))
    codes = [subprocess.run([actionlint, tmp_path / f]).returncode for f in ("good.yml", "bad.yml")]
    assert codes == [0, 1]


def test_the_hook_stops_a_change(project, tmp_path):
    source = Project(tmp_path / "source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, source.root)
    shutil.copytree(REPOSITORY / "server", source.root / "server")
    commit = source.commit().git("rev-parse", "HEAD").strip()
    config = HOOK.replace("URL", source.root.as_uri()).replace("COMMIT", f"'{commit}'")
    project.pin(SLUG).commit({"../.pre-commit-config.yaml": config})
    hook = {"tool": (sys.executable, "-m", "pre_commit"), "PRE_COMMIT_HOME": str(tmp_path / "home")}
    # Only the user's active environment has this package, and pre-commit replaces VIRTUAL_ENV.
    active = tools.make_environment(tmp_path / "active").parents[1]
    next(active.glob("lib/*/site-packages")).joinpath("marks.py").write_text("LOW = '_'")
    hook.update(VIRTUAL_ENV=str(active), PATH=f"{active / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert "Passed" in project.run("run", **hook).stdout
    project.write("from marks import LOW\n" + SLUG.replace("'-'", "LOW")).git("add", "--all")
    assert "hello,_world!" in project.run("run", expect=1, **hook).stdout
