"""Nothing private or local reaches a pin, so a fresh one holds in any clone."""

import base64
import datetime
import os
import platform
import random
import sys

import pytest

from support import tools
from support.project import SLUG, Project
from support.suites import CONFIGURATION

SECRET = "hunter2-not-a-key"
QUICK = {"../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n"}


def clone_of(project, name="elsewhere"):
    project.commit().git("clone", "--quiet", ".", f"../{name}")
    return Project(project.root.parent / name)


def holds_everywhere(project, *flags):
    for each in (project, clone_of(project)):
        assert set(each.states(*flags, PYTHONHASHSEED="7").values()) == {"held"}


def test_an_ignored_module_is_absent_or_has_stand_ins(project):
    project.commit(
        {**QUICK, "../.gitignore": "keys.py\nlocal.py\n", "../pyproject.toml": CONFIGURATION}
    )
    files = {
        "keys.py": f"""
            from decimal import Decimal
            TOKEN = {SECRET!r}
            ACCOUNT = 4711815
            TIERS = {{{SECRET!r}: Decimal('1.5'), 'free': 0}}
            USERS = {{'grace': 1}}
            class Mail:
                sender = {{'login': {SECRET!r}}}
            def private_helper(name):
                return f'db://{SECRET}@' + name
            """,
        "local.py": f"GREETING = {SECRET!r}\n",
        "app.py": """
            import base64, keys
            def header(user: str):
                return base64.b64encode(f'{keys.TOKEN}{user}'.encode())
            def about(name: str):
                return [keys.ACCOUNT, keys.Mail.sender, keys.private_helper(name), keys.USERS]
            def valid(token: str):
                return token == keys.TOKEN, keys.TIERS.get(token), keys.TIERS["free"]
            """,
        "optional.py": """
            import importlib.util, os, runpy
            GREETING = 'Hello'
            FILE = os.path.dirname(__file__) + '/local.py'
            try:
                GREETING = runpy.run_path(FILE)['GREETING']
            except FileNotFoundError:
                pass
            try:
                spec = importlib.util.spec_from_file_location('other', FILE)
                spec.loader.exec_module(importlib.util.module_from_spec(spec))
                GREETING = 'It was there'
            except FileNotFoundError:
                pass
            try:
                from local import *
            except ImportError:
                pass
            def greet(name: str):
                return GREETING, name, os.path.exists(FILE)
            """,
        "../tests/test_app.py": "import app\ndef test_about():\n    assert app.about('a')\n",
    }
    text = project.pin(files).pin_text
    for private in (SECRET, base64.b64encode(SECRET[:9].encode()).decode(), "4711815", "grace"):
        assert private not in text
    assert "keys.py::" not in text and "test_about" in text
    assert set(project.states().values()) == {"held"} and len(project.fitted) == 4
    # A colleague has other values. A clone has none, which is no failure.
    project.write({"keys.py": files["keys.py"].replace(SECRET, "theirs-2").replace("47", "99")})
    assert set(project.states().values()) == {"held"}
    assert clone_of(project).states()["optional.py::greet"] == "held"


READS = """\
import os, pathlib
def peek(n: int):
    found = []
    for name in {names}:
        path = pathlib.Path(__file__).parent / name
        found.append(path.exists() and (os.path.getsize(path), path.read_text()))
    return [n, found]
"""


def test_ignored_files_above_the_root_and_in_a_submodule_stay_out(tmp_path):
    top, library = Project(tmp_path / "top"), Project(tmp_path / "library")
    library.commit({"../.gitignore": "token\n"})
    top.commit({"../.gitignore": ".env\nsecrets.json\n.venv\n", "../shared.txt": "public"})
    top.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "api/src/lib"
    )
    api = Project(top.root / "api")
    (site,) = tools.make_environment(api.root / ".venv").parents[1].glob("lib/*/site-packages")
    (site / "editable.pth").write_text(str(top.root))
    names = ["../../.env", "../../secrets.json", "lib/token"]
    api.write(dict.fromkeys(names, SECRET)).write(QUICK)
    source = READS.format(names=names).replace(
        "pathlib.Path(__file__).parent", f"pathlib.Path({str(api.root / 'src')!r})"
    )
    api.pin(source)
    assert api.rungs["app.py::peek"][0].endswith("[False, False, False]]")


@pytest.mark.parametrize("repository", ["distrusted", "not made yet"])
def test_the_ignore_list_does_not_need_git_to_accept_the_repository(project, repository):
    project.write({**QUICK, "../.gitignore": "token\n", "token": SECRET})
    if repository == "distrusted":
        project.commit()
    source = READS.format(names=["token"])
    project.pin(source, GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert project.rungs["app.py::peek"][0].endswith("[False]]")
    holds_everywhere(project)


def test_without_git_nothing_is_written_that_could_be_private(project):
    project.pin(SLUG).write({"../.gitignore": "token\n"})
    assert project.states(PATH="") == {"app.py::slug": "held"}
    assert "git cannot be run" in project.run("pin", expect=2, PATH="").stderr


LOCAL = {
    "host": "platform.node()",
    "host_by_uname": "platform.uname().node",
    "kernel": "platform.release()",
    "whole_platform": "platform.platform()",
    "build": "platform.python_build()",
    "version": "sys.version",
    "version_read_on_import": "VERSION",
    "version_digest": "zlib.crc32(sys.version.encode())",
    "version_info": "str(sys.version_info)",
    "prefix": "sysconfig.get_config_var('prefix')",
    "checkout": "HERE.parents[1].name",
    "checkout_digest": "zlib.crc32(HERE.parents[1].name.encode())",
    "own_time": "os.path.getmtime(__file__)",
    "time_of_a_library": "os.stat(os.__file__).st_mtime",
    "time_by_descriptor": "os.fstat(open(__file__).fileno()).st_mtime_ns",
    "inode": "HERE.stat().st_ino",
    "permissions": "HERE.stat().st_mode",
    "clock_in_a_database": "sqlite3.connect(':memory:').execute('select date()').fetchone()",
    "clock_round_the_world": "sqlite3.Connection(':memory:').execute('select date()').fetchone()",
    "clock_by_partial": "str(NOW())",
    "nothing": "2",
}
HEAD = """\
import datetime, functools, os, pathlib, platform, sqlite3, sys, sysconfig, zlib
HERE, VERSION = pathlib.Path(__file__), sys.version
NOW = functools.partial(datetime.datetime.now, datetime.timezone.utc)
"""


def test_the_version_of_python_that_a_library_adds_is_left_open(project):
    python = tools.make_environment(project.root.parent / "environment")
    (site,) = python.parents[1].glob("lib/*/site-packages")
    (site / "client.py").write_text(
        "import platform\ndef agent():\n    return 'CPython/' + platform.python_version()\n"
    )
    source = "import client\ndef header():\n    return 'shop ' + client.agent()\n"
    project.pin(source, "--python", python, "--runs", "1")
    assert "<varies>" in project.rungs["app.py::header"][0]
    project.write(source.replace("shop", "store"))
    assert project.states("--python", python) == {"app.py::header": "changed"}


def test_a_fresh_pin_says_nothing_of_this_machine(project):
    source = HEAD + "".join(f"def {k}(n: int):\n    return [n, {v}]\n" for k, v in LOCAL.items())
    (project.write(source).root / "src" / "app.py").chmod(0o600)
    text = project.pin(QUICK, "--runs", "1").pin_text
    today = f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d}"
    for local in (platform.release(), *platform.python_build()[1:], sys.base_prefix, today):
        assert local not in text
    assert str(int(os.stat(os.__file__).st_mtime)) not in text
    assert {"app.py::nothing", "app.py::host", "app.py::own_time"} <= project.fitted.keys()
    holds_everywhere(project)
    another = ("--python", tools.python("3.13"))
    assert set(project.states(*another).values()) == {"held"}


@pytest.mark.parametrize("seed", range(2))
def test_any_mixture_of_local_things_holds_in_a_clone(project, seed):
    rng = random.Random(seed)
    forms = ("str({})[:n % 9]", "len(str({})) + n", "{{'at': {}, 'n': n}}", "n if {} else 0")
    lines = [HEAD]
    for number in range(8):
        value = rng.choice(forms).format(rng.choice(list(LOCAL.values())))
        lines += [f"def f{number}(n: int):\n    return {value}\n"]
    project.pin({**QUICK, "app.py": "".join(lines) + SLUG})
    holds_everywhere(project)


@pytest.mark.parametrize(
    ("requirement", "package", "file"),
    [("boltons==26.2.0", "boltons", "ecoutils.py"), ("python-stdnum==2.2", "stdnum", "numdb.py")],
)
def test_a_real_library_that_reads_its_machine_or_its_files(project, requirement, package, file):
    tools.library(requirement, package, project)
    project.write({**QUICK, "app.py": SLUG})
    project.run("pin", f"src/{package}/{file}", "src/app.py", "--runs", "1")
    assert str(project.root.parent) not in project.pin_text
    holds_everywhere(project)
