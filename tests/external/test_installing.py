"""The product as a user gets it: installed elsewhere, and on the oldest and newest Python."""

import os
import shutil
import sys

import pytest

from support import tools
from support.project import REPOSITORY, SLUG, SLUG_EDITED, SLUG_MESSAGE, Project


@pytest.fixture
def repository(tmp_path):
    """A new git repository with the files of the working tree."""
    folder = tmp_path / "repository"
    shutil.copytree(
        REPOSITORY / "server", folder / "server", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "All")):
        tools.sh("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize(
    ("source", "ours", "theirs"), [("wheel", "3.9", "3.13"), ("git", "3.13", "3.9")]
)
async def test_a_server_on_one_python_probes_a_project_on_the_other(
    project, start_editor, repository, tmp_path, source, ours, theirs
):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        tools.sh(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    # Each Python's own pip, since the newest no longer runs on 3.9.
    tools.sh(tools.python(ours), "-m", "venv", tmp_path / "installed")
    commands = tmp_path / "installed" / "bin"
    tools.sh(commands / "pip", "install", "--quiet", requirement)
    shutil.rmtree(repository)
    tools.make_environment(project.root / ".venv", tools.python(theirs))

    # 3.9 cannot parse a `type` statement, so only the project's own Python can read this file.
    head = "type Title = str\n" if theirs == "3.13" else ""
    project.pin(head + SLUG, "--runs", "1", tool=(commands / "ladderpin",))
    assert project.stored.python == theirs
    editor = await start_editor(project, server=(str(commands / "ladderpin-lsp"),))
    await editor.open()
    editor.save(head + SLUG_EDITED)
    (warning,) = await editor.shows("changed")
    assert warning.message == SLUG_MESSAGE
    assert "hello,_world!" in await editor.hover(warning.range.start)
    accept = (await editor.actions(warning.range.start))["Accept this change…"]
    await editor.execute(accept, reason="underscores")
    await editor.shows()
    assert project.states(tool=(commands / "ladderpin",)) == {"app.py::slug": "held"}


def test_a_difference_under_another_python_says_so(project):
    project.pin(SLUG, "--python", tools.python("3.9")).write(SLUG_EDITED)
    newer = ("--python", tools.python("3.13"))
    assert "pinned on Python 3.9, probed on 3.13" in project.check(*newer)["app.py::slug"]["detail"]
    project.run("accept", "--all", "--reason", "x", *newer)
    assert "Python" not in project.write(SLUG).check(*newer)["app.py::slug"]["detail"]


def test_the_committed_example_holds():
    states = Project(REPOSITORY / "examples" / "shop").states()
    assert set(states.values()) == {"held"}


def test_the_demo_tells_the_whole_story():
    environment = {**os.environ, "PYTHONUTF8": "1"}
    said = tools.sh(sys.executable, REPOSITORY / "scripts" / "demo.py", env=environment)
    assert "slugify('Hello, World!') was 'hello,-world!', now 'hello,_world!'" in said
    assert "Z): the new storefront uses underscores" in said


def test_every_module_compiles_on_the_oldest_python():
    files = sorted((REPOSITORY / "server").rglob("*.py"))
    script = (
        "import sys; print(len([compile(open(f, 'rb').read(), f, 'exec') for f in sys.argv[1:]]))"
    )
    assert int(tools.sh(tools.python("3.9"), "-c", script, *files)) == len(files) > 100
