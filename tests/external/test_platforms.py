"""The oldest Python, the newest, Windows under Wine, and what macOS needs."""

import mimetypes
import os
from typing import NamedTuple

import pytest

from ladderpin_lsp.agent.sandbox.readable import Readable
from ladderpin_lsp.model.protocol.common import Tree
from support import tools, windows
from support.project import REPOSITORY, SLUG, SLUG_EDITED, TRIPLE
from support.suites import CONFIGURATION, kept, pin_with_tests

QUICK = {"../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n"}
SAVE = "def save(n: int):\n    with open('out.txt', 'w') as file:\n        print(n, file=file)\n"


class Platform(NamedTuple):
    python: tuple
    variables: dict

    @property
    def options(self):
        return {"tool": (*self.python, "-m", "ladderpin_lsp"), **self.variables}


def platform_named(name):
    if name == "windows":
        variables = windows.set_up()
        return Platform(variables.pop("tool"), variables)

    python = tools.python_with(f"ladderpin-on-{name}", name, *tools.DEPENDENCIES)
    tools.sh(python, "-m", "compileall", "-q", REPOSITORY / "server")
    return Platform((str(python),), {"PYTHONPATH": str(REPOSITORY / "server")})


@pytest.mark.timeout(600)
@pytest.mark.parametrize("name", ["3.9", "3.14", "windows"])
async def test_pin_check_serve_and_accept(project, start_editor, monkeypatch, name):
    there = platform_named(name)
    project.pin(
        {**QUICK, "app.py": SLUG, "files.py": SAVE},
        "--runs",
        "1",
        **there.options,
    )
    assert len(project.fitted) == 2 and set(project.states().values()) == {"held"}
    before = project.pin_files
    project.run("update")
    assert project.pin_files == before

    for variable, value in there.variables.items():
        monkeypatch.setenv(variable, value)
    drive = "z:" if name == "windows" else ""
    editor = await start_editor(
        project, server=(*there.python, "-m", "ladderpin_lsp.lsp"), drive=drive
    )
    await editor.open()
    editor.save(SLUG_EDITED)
    (warning,) = await editor.shows("changed")
    assert "slug(" in warning.message and "pinned on" not in warning.message
    assert "; pinned on " in project.check()["app.py::slug"]["detail"]
    project.run(
        "accept", "--all", "--reason", "underscores", "--no-determinism-check", **there.options
    )
    await editor.shows()
    assert set(project.states(**there.options).values()) == {"held"}


def test_names_that_only_a_type_checker_imports_on_3_14(project):
    source = """
        from typing import TYPE_CHECKING, TypedDict
        if TYPE_CHECKING:
            from decimal import Decimal
        class Line(TypedDict):
            price: Decimal
        def total(line: Line, times: int) -> Decimal:
            return line['price'] * times
        def half(amount: Decimal) -> Decimal:
            return amount / 2
    """
    newest = ("--python", tools.python("3.14"))
    project.pin({**QUICK, "app.py": source}, *newest)
    assert "half(Decimal(" in project.rungs["app.py::half"][0]
    project.write(source.replace("/ 2", "/ 3").replace("* times", "+ times"))
    assert project.states(*newest) == {"app.py::total": "changed", "app.py::half": "changed"}


ON_WINDOWS = """
    import os, pathlib, pandas, _winapi
    def joined(name: str):
        return os.path.join('x', name)
    def surroundings(n: int):
        here = pathlib.Path(__file__)
        return int(pandas.Series([n, 1]).sum()), pathlib.Path.home().name, here.as_posix()
    def past_the_world(n: int):
        _winapi.CreateFile({outside!r}, _winapi.GENERIC_WRITE, 0, 0, 1, 0, 0)
    def ends_a_process(n: int):
        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), 0)
"""


@pytest.mark.timeout(600)
def test_what_is_particular_to_windows(project, outside):
    source = ON_WINDOWS.format(outside=windows.path(outside / "new"))
    project.pin({**QUICK, "app.py": source}, **platform_named("windows").options)
    rung = project.rungs["app.py::surroundings"][0]
    assert rung == "surroundings(3) -> (4, 'home', '/world/project/src/app.py')"
    refused = project.not_pinned
    assert "tried to write a file" in refused["src/app.py::past_the_world"]
    assert "tried to send a signal" in refused["src/app.py::ends_a_process"]
    project.write("import os\ndef joined(name: str):\n    return os.path.join('x', name)\n")
    assert "pinned on Windows" in project.check()["app.py::joined"]["detail"]


PLUMBING = """
import os, pathlib, subprocess, sys, threading, time
from ladderpin_lsp.engine.pinning import gate
from ladderpin_lsp.model.protocol.common import CommandRequest
from ladderpin_lsp.pinfile import disk
from ladderpin_lsp.pool.process import AgentLate, AgentProcess, Launch
from ladderpin_lsp.pool.task import Task

ask = [sys.executable, '-c', 'import time; print(time.timezone)']
offsets = {
    subprocess.run(ask, env={**os.environ, 'TZ': each}, capture_output=True).stdout.strip()
    for each in gate._TIME_ZONES
}
assert len(offsets - {b'0'}) == 3, offsets

pin = pathlib.Path('pin.json')
pin.write_text('old')
threading.Timer(0.5, pin.open().close).start()
disk.replace(pin, b'new')
assert pin.read_text() == 'new'

agent = AgentProcess(Launch(sys.executable, '.'))
agent.greeted(Task())
holds = 'import time; held = open("held", "w"); time.sleep(300)'
request = CommandRequest((sys.executable, '-c', holds), '.', dict(os.environ))
while not os.path.exists('held'):
    try:
        agent.ask(request, 1, Task())
    except AgentLate:
        pass
agent.kill()
for _ in range(200):
    try:
        os.remove('held')
        break
    except PermissionError:
        time.sleep(0.1)
assert not os.path.exists('held'), 'what the agent started is still running'
"""


@pytest.mark.timeout(600)
def test_time_zones_an_open_reader_and_the_end_of_an_agent_on_windows(project):
    there = platform_named("windows")
    project.write({"../plumbing.py": PLUMBING})
    project.run("plumbing.py", tool=there.python, **there.variables)


def test_asking_whether_a_file_exists_goes_through_the_guard_on_a_newer_windows(project, tmp_path):
    """There `os.path.exists` is built in. Wine cannot run such a Python, so this stands for it."""
    python = tools.make_environment(tmp_path / "environment")
    (site,) = python.parents[1].glob("lib/*/site-packages")
    (site / "built_in.pth").write_text("import os; os.path.exists = lambda p, f=os.access: f(p, 0)")
    source = "import os\ndef has(n: int):\n    return n, os.path.exists('secret')\n"
    files = {**QUICK, "app.py": source, "../secret": "", "../.gitignore": "secret"}
    project.pin(files, "--python", python)
    assert project.rungs["app.py::has"][0] == "has(3) -> (3, False)"


def test_a_library_that_crashes_in_a_fork_gets_new_interpreters(project):
    """As Apple's frameworks do, once they are loaded."""
    files = {
        "app.py": "import os\nos.register_at_fork(after_in_child=os.abort)\n" + TRIPLE,
        "../tests/test_app.py": "from app import triple\ndef test_it():\n    assert triple(2)\n",
        "../pyproject.toml": CONFIGURATION,
    }
    pin_with_tests(project, files, "--no-determinism-check")
    assert "app.py::triple" in project.fitted and list(kept(project)["triple"]) == ["test_it"]
    assert project.states() == {"app.py::triple": "held"}


def test_every_file_that_mimetypes_knows_may_be_read():
    readable = Readable(Tree(str(REPOSITORY)))
    assert all(readable.allows(os.path.realpath(each)) for each in mimetypes.knownfiles)
