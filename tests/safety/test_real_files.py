"""Code in C harms no real file, even where there is no Landlock."""

import subprocess
import sys

import pytest

from support import tools
from support.default_pin import pin
from support.project import TRIPLE

NO_LANDLOCK = {"LADDERPIN_LANDLOCK": "off"}


@pytest.fixture
def python_with_dbm():
    """conda-forge's Python has no driver for `dbm` in C, and Debian's has."""
    tools.from_debian(["/usr/bin/python3"], "python3")
    if subprocess.run(["/usr/bin/python3", "-c", "import dbm.ndbm, readline"]).returncode:
        pytest.skip("the system's Python lacks dbm.ndbm or readline")
    return "/usr/bin/python3"


def contents(project):
    files = project.files_besides_the_pin()
    return {name: (project.root / name).read_bytes() for name in files}


def test_shelve_works_in_the_world_and_leaves_the_real_database(project, python_with_dbm):
    source = """
        import dbm.ndbm, shelve
        def reset(name: str):
            with shelve.open("data/scores", "n") as scores:
                scores["best"] = len(name)
            with shelve.open("data/scores") as scores:
                return dict(scores)
        def best(n: int):
            with shelve.open("data/scores") as scores:
                return scores.get("owner", n)
        def by_its_driver(name: str):
            with dbm.ndbm.open(name, "n") as scores:
                return len(scores)
        """
    project.write({"../.gitignore": "scores*\n", "../data/readme": "", "../pyproject.toml": ""})
    make = "import shelve; shelve.open('data/scores')['owner'] = 'made-up-secret'"
    tools.sh(python_with_dbm, "-c", make, cwd=project.root)
    before = {name: data for name, data in contents(project).items() if name.startswith("data")}
    pin(project, source, "--python", python_with_dbm, **NO_LANDLOCK)
    assert set(contents(project)) - set(before) == {".gitignore", "pyproject.toml", "src/app.py"}
    assert before.items() <= contents(project).items()
    assert "made-up-secret" not in project.pin_text
    assert "open a database" in project.not_pinned["src/app.py::by_its_driver"]
    project.write(source.replace("len(name)", "len(name) + 1"))
    states = project.states("--python", python_with_dbm, **NO_LANDLOCK)
    assert states == {"app.py::reset": "changed", "app.py::best": "held"}


def test_readline_keeps_its_history_in_the_world(project, outside):
    source = f"""
        import readline
        def remember(line: str):
            readline.clear_history()
            readline.add_history("one")
            readline.write_history_file("{outside}/ledger")
            readline.append_history_file(1, "{outside}/ledger")
            readline.write_history_file()
            readline.read_history_file("src/history")
            return line, readline.get_history_item(2)
        """
    pin(project, {"app.py": source, "history": "first\n"}, HOME=str(outside), **NO_LANDLOCK)
    assert "'~/.history' holds 'one" in project.pin_text
    assert project.states() == {"app.py::remember": "held"}
    assert (
        "now 'second'"
        in project.write({"history": "second\n"}).check()["app.py::remember"]["detail"]
    )


BLOCKED = {
    "ssl.create_default_context().keylog_filename = '{outside}/ledger'": "write a file",
    "memory().execute(\"vacuum into '{outside}/copy'\")": "open a database",
    "(db := memory()).set_authorizer(lambda *_: 0); db.execute(\"attach '{outside}/db' as a\")": (
        "open a database"
    ),
    "__import__('tkinter').Tcl().eval('file delete {outside}/ledger')": "start Tk",
    "shared_memory.SharedMemory('ledger', create=True, size=1)": "share memory",
    "__import__('posix').chdir('{outside}')": "leave its working folder",
    "io.FileIO('src/app.py')": "open a relative path from C code",
    "ctypes.CDLL(None).creat(b'made-from-c', 0o600)": "write a file from C code",
}


def doing(statement):
    return f"""
        import ctypes, io, sqlite3, ssl
        from multiprocessing import shared_memory
        def memory():
            return sqlite3.Connection(":memory:")
        def triple(n):
            try:
                exec({statement!r})
            except Exception:
                pass
            return n * 3
        """


def test_each_other_way_of_the_standard_library_is_blocked(project, outside):
    pin(project, TRIPLE)
    for statement, action in BLOCKED.items():
        before = contents(project.write(doing(statement.format(outside=outside))))
        outcome = project.check(**NO_LANDLOCK)["app.py::triple"]
        assert outcome["state"] == "unprobeable" and f"tried to {action}" in outcome["detail"]
        assert contents(project) == before


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_relative_path_or_a_home_leads_c_code_into_the_scratch_folder(project, outside, method):
    source = """
        import ctypes
        libc = ctypes.CDLL(None)
        libc.getenv.restype = ctypes.c_char_p
        def save(name):
            for folder in (b"", b"src/", b"../outside/", libc.getenv(b"HOME") + b"/"):
                libc.close(libc.creat(folder + b"ledger", 0o600))
            return len(name)
        """
    variables = {"HOME": str(outside), "LADDERPIN_START_METHOD": method, **NO_LANDLOCK}
    pin(project, {"app.py": source, "lib.py": TRIPLE, "../ledger": "untouched"}, **variables)
    assert contents(project)["ledger"] == b"untouched" and "src/ledger" not in project.files()
    assert "write a file from C code" in project.not_pinned["src/app.py::save"]


def test_c_code_that_misses_a_file_by_its_relative_path_pins_no_error(project):
    source = """
        import ctypes, errno, os
        def size(n: int):
            if ctypes.CDLL(None).access(b"src/rates.txt", 0):
                raise OSError(f"cannot load 'src/rates.txt': {os.strerror(errno.ENOENT)}")
            return n
        """
    pin(project, {"app.py": source, "lib.py": TRIPLE, "rates.txt": "1"})
    assert list(project.states()) == ["lib.py::triple"]


def test_imports_by_a_relative_path_and_folder_descriptors_still_work(project):
    source = """
        import os, sys
        sys.path.insert(0, "vendor")
        import rates
        def rate(n: int):
            return n * rates.RATE
        def move(text: str):
            os.mkdir("out")
            folder = os.open("out", os.O_RDONLY)
            os.write(os.open("a", os.O_WRONLY | os.O_CREAT, dir_fd=folder), b"x")
            os.rename("a", "b", src_dir_fd=folder, dst_dir_fd=folder)
            return os.listdir(folder), [files for _, _, files, _ in os.fwalk("out")]
        """
    pin(project, {"app.py": source, "../vendor/rates.py": "RATE = 2\n"}, "--python", sys.executable)
    assert "-> (['b'], [['b']]); 'out/b' holds 'x'" in project.rungs["app.py::move"][0]
    states = project.write({"../vendor/rates.py": "RATE = 3\n"}).states()
    assert states == {"app.py::rate": "changed", "app.py::move": "held"}
