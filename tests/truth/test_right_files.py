"""The code that runs is that of the tree which is being checked."""

import pytest

from support import tools
from support.project import TRIPLE, TRIPLE_EDITED, Project
from support.suites import edit

QUICK = "[tool.ladderpin]\nbudget = 10\n"
METHOD = "class Rate:\n    def of(self, n: int) -> int:\n        return n * 2\n"
PRICE = "from core.tax import RATE\ndef price(n: int) -> int:\n    return n + n * RATE\n"


def changed(project, command="check", *flags, **options):
    report = project.json(command, *flags, expect=None, **options)
    return {each["ref"] for each in report["outcomes"] if each["state"] == "changed"}


def test_names_that_only_look_special(project):
    script = "from setuptools import setup\nsetup()\n" + METHOD
    files = {
        "../pyproject.toml": QUICK,
        "shared-packages/rates.py": METHOD,
        "app/__init__.py": "",
        "app/setup.py": METHOD,
        "plugin/setup.py": script,
        "utils.py": "K = 100\n",
        "service/utils.py": "K = 1\n",
        "service/main.py": "from utils import K\ndef scaled(n: int):\n    return n * K\n",
    }
    project.pin(files)
    refused = project.json(
        "accept", "--ref", "src/plugin/setup.py::Rate.of", "--reason", "x", expect=1
    )
    assert "never imported" in refused["refused"]["src/plugin/setup.py::Rate.of"]
    for name in ("shared-packages/rates.py", "app/setup.py"):
        edit(project, name, "* 2", "* 3")
    assert changed(project.write({"service/utils.py": "K = 5\n"})) == {
        "src/shared-packages/rates.py::Rate.of",
        "src/app/setup.py::Rate.of",
        "src/service/main.py::scaled",
    }


@pytest.fixture
def monorepo(tmp_path):
    """Its two packages, and an environment in which `core` is installed to be edited."""
    top = Project(tmp_path / "top")
    api, core = Project(top.root / "api"), Project(top.root / "core")
    core.write({"../pyproject.toml": "", "core/__init__.py": "", "core/tax.py": "RATE = 20\n"})
    api.write({"../pyproject.toml": QUICK, "app.py": PRICE})
    python = tools.make_environment(tmp_path / "environment")
    (site,) = python.parents[1].glob("lib/*/site-packages")
    (site / "core.pth").write_text(str(core.root / "src"))
    top.commit()
    api.pin({}, "--python", python)
    return top.commit(), api, core, ("--python", python)


def test_a_sibling_package_is_taken_from_the_same_revision_and_worktree(monorepo):
    top, api, core, python = monorepo
    top.git("worktree", "add", "--quiet", "api/src/trees/feature")
    feature = top.root / "api/src/trees/feature"
    Project(feature / "core").write({"core/tax.py": "RATE = 25\n"})
    assert api.states(*python) == {"app.py::price": "held"}
    hook = {"GIT_DIR": str(top.root / ".git/worktrees/feature")}
    for command in ("check", "diff"):
        assert changed(Project(feature / "api"), command, *python, **hook) == {"src/app.py::price"}
    core.write({"core/tax.py": "RATE = 21\n"})
    assert changed(api, "diff", *python) == changed(api, "diff") == {"src/app.py::price"}


def test_a_sibling_that_loses_its_name_breaks_its_users(monorepo):
    top, api, _, python = monorepo
    top.git("mv", "core/src/core", "core/src/kernel")
    for command in ("check", "diff"):
        (outcome,) = api.json(command, *python, expect=1)["outcomes"]
        assert outcome["broken"]


def test_a_submodule_can_be_a_sibling(tmp_path):
    files = {"../pyproject.toml": "", "core/__init__.py": "", "core/tax.py": "RATE = 20\n"}
    core, top = Project(tmp_path / "core").commit(files), Project(tmp_path / "top").commit()
    top.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", core.root, "libs/core")
    api = Project(top.root / "api").write(PRICE)
    top.commit().write({"../libs/core/src/core/tax.py": "RATE = 25\n"})
    assert changed(api, "diff", "--root", ".") == {"src/app.py::price"}


async def test_a_save_in_a_sibling_package_rechecks_its_users(monorepo, start_editor):
    top, api, core, _ = monorepo
    editor = await start_editor(api, folder_uris=[top.root.as_uri()])
    await editor.open()
    await editor.open(tax := core.root / "src/core/tax.py", wait=False)
    editor.save("RATE = 25\n", tax)
    await editor.shows("changed")
    editor.save("RATE = 20\n", tax)
    await editor.shows()


def test_diff_takes_a_submodule_at_the_commit_that_the_revision_names(project, tmp_path):
    library = Project(tmp_path / "library").commit({"../scale.py": TRIPLE})
    project.commit("from lib.scale import triple\ndef nine(n: int):\n    return triple(n) * 3\n")
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "src/lib"
    )
    project.commit().write({"lib/scale.py": TRIPLE_EDITED})
    assert changed(project, "diff") == {"src/app.py::nine", "src/lib/scale.py::triple"}
    assert changed(Project(project.root / "src" / "lib"), "diff") == {"scale.py::triple"}
