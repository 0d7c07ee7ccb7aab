"""The project's code runs in the project's environment, wherever its tools keep that."""

import os

import pytest

from support import tools
from support.default_pin import environment
from support.project import Project

USES = "import shouting\ndef f(n: int):\n    return shouting.shout(n)\n"
MANIFEST = "[project]\nname = 'Shop_App'\nversion = '1'\nrequires-python = '>=3.9'\n"


@pytest.fixture(autouse=True)
def nothing_is_active(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)


def chosen(project, **variables):
    """The folder of the environment, and why."""
    topics = project.json("doctor", "--no-tests", expect=None, **variables)["topics"]
    where, why = topics[0]["facts"]
    return where.partition(" at ")[2].removesuffix("/bin/python"), why


MANAGERS = {
    "poetry": ("env use python", "env info --path"),
    "pipenv": ("--python python run python -V", "--venv"),
    "hatch": ("env create", "env find"),
    "pdm": ("use --first --venv here", "venv --path here"),
}


@pytest.mark.parametrize("manager", MANAGERS)
def test_the_environment_that_a_manager_keeps_elsewhere_is_found(project, tmp_path, manager):
    def build(folder):
        tools.pip_install(tools.make_environment(folder), *MANAGERS)

    programs, home = tools.cached("package-managers", build) / "bin", tmp_path / "home"
    kept = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
    places = {f"XDG_{name}_HOME": str(home / name) for name in ("CACHE", "CONFIG", "DATA", "STATE")}
    variables = {**kept, **places, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    hatch = "[tool.hatch.envs.default]\nskip-install = true\n"
    project.write({"app.py": USES, "../pyproject.toml": MANIFEST + hatch})
    environment(project.root / "docs-env")

    def run(words):
        return tools.sh(programs / manager, *words.split(), cwd=project.root, env=variables).strip()

    if manager == "pdm":
        run(f"venv create --name here {programs / 'python'}")
    make, find = MANAGERS[manager]
    run(make)
    assert chosen(project, **places)[0] == run(find)
    (project.root / ".venv").unlink(missing_ok=True)
    folder, why = chosen(project, **places)
    assert folder == run(find) and folder.startswith(str(home)) and manager in why.lower()


def test_a_venv_file_is_followed_to_the_environment_that_it_names(project, tmp_path):
    kept, active = project.root / "envs" / "le café", tmp_path / "active"
    for folder in (kept, active):
        environment(folder)
    project.write({"app.py": USES, "../.venv": "\ufeffenvs/le café\r\n"})
    found = chosen(project, VIRTUAL_ENV=str(active))
    assert found == (str(kept), "the project's .venv file names it")
    project.write({"../.venv": "envs/removed\n", "../.env": f"{kept}\n"})
    assert chosen(project, VIRTUAL_ENV=str(active))[0] == str(active)


def test_the_environment_of_a_uv_workspace_beats_the_active_one(project, tmp_path):
    member = Project(project.root / "packages" / "shop").write(USES)
    project.write({"../pyproject.toml": "[tool.uv.workspace]\nmembers = ['packages/*']\n"})
    for folder in (project.root / ".venv", project.root / "other", tmp_path / "active"):
        environment(folder)
    assert chosen(member, VIRTUAL_ENV=str(tmp_path / "active"))[0] == str(project.root / ".venv")
    assert chosen(member, UV_PROJECT_ENVIRONMENT="other")[0] == str(project.root / "other")


def test_that_at_the_top_of_any_repository_comes_after_the_active_one(project, tmp_path):
    member = Project(project.commit().root / "packages" / "shop").write(USES)
    for folder in (project.root / ".venv", tmp_path / "active"):
        environment(folder)
    assert chosen(member)[0] == str(project.root / ".venv")
    assert chosen(member, VIRTUAL_ENV=str(tmp_path / "active"))[0] == str(tmp_path / "active")


def test_a_stray_environment_loses_to_the_active_one_and_to_the_packages(project, tmp_path):
    environment(project.write(USES).root / "docs-env")
    site = environment(tmp_path / "other")
    path = f"{tmp_path / 'other' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert chosen(project, VIRTUAL_ENV=str(tmp_path / "other"))[0] == str(tmp_path / "other")
    assert chosen(project, PATH=path)[0] == str(project.root / "docs-env")
    (site / "shouting.py").write_text("")
    folder, why = chosen(project, PATH=path)
    assert folder == str(tmp_path / "other") and why.startswith("it is on PATH")
