"""No earlier result is reused once something that it rests on has moved."""

import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from support.applications import frameworks_python
from support.default_pin import environment, pin
from support.processes import stopped, workers
from support.project import LADDERPIN

LOOKS = """
    import glob, os, pathlib, sqlite3
    import linked, linked_package
    def by_a_link(n: int):
        return open("conf/now.txt").read() * (n % 3)
    def by_a_linked_folder(n: int):
        return open("current/rate.txt").read() * (n % 3)
    def by_a_linked_module(n: int):
        return linked.rate() + n
    def by_a_linked_package(n: int):
        return linked_package.rate() + n
    def globs(n: int):
        return len(glob.glob("conf/flag")) + n
    def lexists(n: int):
        return os.path.lexists("conf/flag") + n
    def accesses(n: int):
        return os.access("conf/flag", os.R_OK) + n
    def removes(n: int):
        try:
            os.remove("conf/flag")
        except FileNotFoundError:
            return -n
        return n
    def creates(n: int):
        try:
            open("conf/flag", "x").close()
        except FileExistsError:
            return -n
        return n
    def sees_a_folder(n: int):
        return pathlib.Path("empty").is_dir() + n
    def may_run(n: int):
        return os.access("conf/tool", os.X_OK) + n
    def stock(sku: int):
        db = sqlite3.connect("shop.db")
        db.execute("INSERT INTO item(sku) VALUES (?)", (sku,))
        db.commit()
        return db.execute("SELECT sku, qty FROM item").fetchall()
    """
SCHEMA = "CREATE TABLE item(sku INT, qty INT DEFAULT 1);\n"
LINKS = {
    "by_a_link": ("conf/now.txt", "../v{}/rate.txt"),
    "by_a_linked_folder": ("current", "v{}"),
    "by_a_linked_module": ("src/linked.py", "../v{}/__init__.py"),
    "by_a_linked_package": ("src/linked_package", "../v{}"),
}


def point(project, name, version):
    link, target = project.root / LINKS[name][0], LINKS[name][1].format(version)
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def edits_to(project):
    """Makes one edit at a time, and gives the names of the functions that it changes."""
    for name in LINKS:
        point(project, name, 2)
        yield {name}
    (project.root / "conf/flag").unlink()
    yield {"globs", "lexists", "accesses", "removes", "creates"}
    (project.root / "empty").rmdir()
    yield {"sees_a_folder"}
    (project.root / "conf/tool").chmod(0o755)
    yield {"may_run"}
    project.write({"../schema.sql": SCHEMA.replace("1", "2")})
    yield {"stock"}


@pytest.fixture
def looking(project):
    files = {"app.py": LOOKS, "../schema.sql": SCHEMA, "../conf/flag": "", "../conf/tool": ""}
    for version in "12":
        files[f"../v{version}/rate.txt"] = version
        files[f"../v{version}/__init__.py"] = f"def rate():\n    return {version}\n"
    project.write(files)
    (project.root / "empty").mkdir()
    for name in LINKS:
        point(project, name, 1)
    return pin(project, {}, settings="include = ['src/app.py']")


def changed(project, *flags):
    states = project.states(*flags).items()
    return {ref.partition("::")[2] for ref, state in states if state == "changed"}


def test_a_check_sees_a_link_repointed_a_file_go_and_a_schema_edited(looking):
    expected = set()
    assert changed(looking) == expected
    for names in edits_to(looking):
        expected |= names
        assert changed(looking) == expected


async def test_so_does_the_server_without_being_told(looking, start_editor):
    editor, expected = await start_editor(looking), set()
    await editor.open()
    for names in edits_to(looking):
        expected |= names
        await editor.shows(*["changed"] * len(expected))


def test_a_file_that_c_code_reads_by_itself_is_followed(project):
    source = """
        import ctypes, os
        libc, FILE = ctypes.CDLL(None), os.path.join(os.path.dirname(__file__), "rate.txt")
        def rate(n: int):
            text = ctypes.create_string_buffer(9)
            libc.read(descriptor := libc.open(FILE.encode(), 0), text, 8)
            libc.close(descriptor)
            return int(text.value) * n
        """
    assert changed(pin(project, {"app.py": source, "rate.txt": "2"})) == set()
    assert changed(project.write({"rate.txt": "3"})) == {"rate"}


def test_a_new_module_of_an_editable_install_is_seen(project, tmp_path):
    (package := tmp_path / "elsewhere" / "plugins").mkdir(parents=True)
    (package / "__init__.py").write_text("")
    (environment(project.root / ".venv") / "plugins.pth").write_text(str(package.parent))
    source = """
        import importlib.util
        def rate(n: int):
            return n + bool(importlib.util.find_spec("plugins.extra"))
        """
    assert changed(pin(project, source)) == set()
    (package / "extra.py").write_text("")
    assert changed(project) == {"rate"}


def test_an_edit_to_the_standard_library_is_seen(project, tmp_path):
    """The interpreter and its library are copies."""
    own, copy = sysconfig.get_path("stdlib"), tmp_path / "python"
    library = copy / "lib" / own.rpartition("/")[2]
    skipped = shutil.ignore_patterns("site-packages", "test", "__pycache__", "config-*")
    shutil.copytree(own, library, ignore=skipped)
    (copy / "bin").mkdir()
    shutil.copy(sys._base_executable, copy / "bin" / "python")
    for shared in Path(sys.base_prefix, "lib").glob("lib*.so*"):
        (copy / "lib" / shared.name).symlink_to(shared)
    python = "--python", copy / "bin" / "python"
    source = "import colorsys\ndef third(n: int, *, k=1):\n    return colorsys.ONE_THIRD * n\n"
    assert changed(pin(project, source, *python), *python) == set()
    with open(library / "colorsys.py", "a") as file:
        file.write("ONE_THIRD = 0.3\n")
    assert changed(project, *python) == {"third"}


WAITS = {
    "a future": "return ThreadPoolExecutor(1).submit(work, n).result(timeout=0.25)",
    "a thread": (
        "(thread := threading.Thread(target=work, args=(n,))).start()\n"
        "    thread.join(0.25)\n"
        "    return n + thread.is_alive()"
    ),
    "a deadline": "return list(ThreadPoolExecutor(1).map(work, [n, n], timeout=0.25))",
}
STALLS = """\
import ctypes, threading, time
from concurrent.futures import ThreadPoolExecutor
def work(n):
    time.sleep(0.001)
    if open("src/stall.txt").read() and n == 3:
        getattr(ctypes.CDLL(None), "raise")({stop:d})
        time.sleep(0.005)
    return n * 2
def ask(n: int):
    {wait}
"""


@pytest.mark.parametrize("wait", WAITS)
def test_a_stall_of_the_machine_is_no_timeout(project, wait):
    """The probe stops itself in the middle of the wait, and is woken after the timeout."""
    source = STALLS.format(stop=signal.SIGSTOP, wait=WAITS[wait])
    settings = "include = ['src/app.py::ask']\ncalls.'src/app.py::ask' = ['ask(3)']"
    pin(project, {"app.py": source, "stall.txt": ""}, settings=settings)
    project.write({"stall.txt": "yes"})
    stalls = 0
    with subprocess.Popen([*LADDERPIN, "check"], cwd=project.root, stdout=subprocess.PIPE) as check:
        while check.poll() is None:
            for probe in stopped(workers(check.pid)):
                time.sleep(0.4)
                probe.resume()
                stalls += 1
            time.sleep(0.01)
        assert stalls and b"1 held" in check.stdout.read()


def test_a_timeout_still_comes_when_no_thread_answers(project):
    source = """
        import threading
        def ask(n: int):
            threading.Thread(target=(never := threading.Event()).wait, daemon=True).start()
            return never.wait(0.02), never.set(), n
        """
    assert "-> (False, None, " in pin(project, source).rungs["app.py::ask"][0]


PATCHES = {
    "a module": ("math.tau = 6", "math.tau"),
    "a class": (
        "textwrap.TextWrapper.wordsep_re = None",
        "textwrap.TextWrapper.wordsep_re is None",
    ),
    "an object": ("json._default_encoder.item_separator = ';'", "json.dumps([1, 2])"),
    "a logger": ("logging.getLogger('a').setLevel(5)", "logging.getLogger('a').level"),
}


@pytest.mark.parametrize("patch", PATCHES)
def test_a_patch_that_one_function_leaves_hides_no_change_in_another(project, patch):
    act, look = PATCHES[patch]
    source = (
        f"import json, logging, math, textwrap\ndef _set_up():\n    {act}\nREADY = True\n"
        "def a():\n    _set_up()\n    return 1\n"
        f"def b():\n    if READY:\n        _set_up()\n    return {look}\n"
    )
    pin(project, source, settings="private = false").write(source.replace("= True", "= False"))
    assert changed(project) == {"b"}


async def test_a_kept_library_sees_the_patch_that_comes_before_it(project, start_editor):
    heavy = "import select\nfrom base import rate\nselect.select([], [], [], 0.05)\n"
    environment(project.root / ".venv", base="def rate():\n    return 2\n", heavy=heavy)
    source = "import base\nimport heavy\ndef fee(n: int):\n    return heavy.rate() * n\n"
    editor = await start_editor(pin(project, source))
    await editor.open()
    patched = source.replace("import heavy", "base.rate = lambda: 3\nimport heavy")
    for text in (source.replace("* n", "* n + 0"), patched, patched.replace("* n", "* n * 1")):
        editor.save(text)
        await editor.execute("ladderpin.check")
        assert len(editor.diagnostics()) == ("lambda" in text)


SITE = {
    "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'first')\n"
    "def main():\n    from django.core.management import execute_from_command_line\n",
    "first.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nRATE = 2\n",
    "second.py": "from first import *\nRATE = 3\n",
    "shop/__init__.py": "",
    "shop/fees.py": """from django.conf import settings
def fee(n: int):
    return settings.RATE * n
""",
}


async def test_django_is_set_up_again_for_a_new_module_or_other_settings(project, start_editor):
    python = str(frameworks_python())
    pin(project, SITE, "--python", python)
    editor = await start_editor(project, options={"trusted": True, "interpreter": python})
    await editor.open("shop/fees.py")
    fees = SITE["shop/fees.py"]
    for files, warnings in (
        ({}, 0),
        ({"shop/models.py": "from django.conf import settings\nsettings.RATE = 4\n"}, 1),
        ({"shop/models.py": None}, 0),
        ({"manage.py": SITE["manage.py"].replace("first", "second")}, 1),
    ):
        project.write(files)
        for _ in range(2):
            editor.save(fees := fees.replace("* n", "* n + 0"), "shop/fees.py")
            await editor.execute("ladderpin.check")
            assert len(editor.diagnostics("shop/fees.py")) == warnings


LEFT_IN = {
    "a module of the tests": "KEPT = {}\n@pytest.fixture\ndef store():\n    return KEPT\n",
    "a shared fixture": "@pytest.fixture(scope='session')\ndef store():\n    return {}\n",
    "a library": "@pytest.fixture\ndef store():\n    return vars(pytest)\n",
}


@pytest.mark.parametrize("place", LEFT_IN)
def test_a_result_that_one_test_leaves_for_another_is_followed(project, place):
    """Only the last test can tell that `rate` has changed, and it finds that worked out."""
    source = "def rate():\n    return 2\n" + "".join(
        f"def f{n}(value):\n    return value.n.no.such.thing\n" for n in range(3)
    )
    helper = (
        "import app\nclass Value:\n    def __getattr__(self, name):\n"
        "        return 1 if name == 'thing' else self\n"
    )
    cases = (
        "from helper import *\ndef test_it(store):\n"
        "    store['rate'] = store.get('rate') or app.rate()\n"
        "    assert app.f{}(Value()) and store['rate'] {}\n"
    )
    files = {f"../tests/test_{n}.py": cases.format(n, "== 2" * (n == 2)) for n in range(3)}
    files["../tests/conftest.py"] = "import pytest\n" + LEFT_IN[place]
    files["../tests/helper.py"] = helper
    pin(project, {"app.py": source, **files}, settings="exclude = ['src/app.py::rate']")
    assert changed(project) == set()
    assert changed(project.write(source.replace("return 2", "return 3"))) == {"f2"}
