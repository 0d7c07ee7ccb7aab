"""A check that starts from earlier results says what a cold one says, and runs less."""

import os
import random
import re
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ladderpin_lsp.engine.project.locate import locate
from ladderpin_lsp.engine.session import Engine, EngineSettings
from ladderpin_lsp.model.protocol.run import BatchRequest
from ladderpin_lsp.model.protocol.search import SearchRequest
from ladderpin_lsp.model.protocol.suite import SuiteRequest
from ladderpin_lsp.model.tested import PinnedTest
from ladderpin_lsp.pinfile import store
from ladderpin_lsp.pool.pool import Pool
from ladderpin_lsp.pool.task import Task
from support.project import TRIPLE

FILES = {
    "base.py": """\
import functools, pathlib, threading
K = 1
RATE = pathlib.Path(__file__).with_name("rate.txt")

def _at_import(n):
    return n + 1

TABLE = [_at_import(each) for each in range(3)]

@functools.cache
def _remembered(n):
    return n * 2

def _by_name(n):
    return n - 1

def _in_a_thread(out, n):
    out.append(n + 1)

def scale(n: int):
    return n * K + 1

def taxed(n: int):
    return n * int(RATE.read_text()) + 1

def threaded(n: int):
    thread = threading.Thread(target=_in_a_thread, args=(out := [], n))
    thread.start()
    thread.join()
    return out
""",
    "app.py": """\
import base
try:
    from local import EXTRA
except ImportError:
    EXTRA = 1

def price(n: int):
    return base.scale(n) + EXTRA

def first(n: int):
    return base.TABLE[1] + base._remembered(3) + n

def second(n: int):
    return base._remembered(3) + getattr(base, "_by" + "_name")(n)

class Box:
    def __init__(self, n: int):
        self._n = n + 1

    @property
    def size(self):
        return self._n * 2

def box(n: int):
    return [Box(n)]

def refused(lock):
    return lock.no.such.thing(1)[2].at.all
""",
    "rate.txt": "1",
    "../tests/test_app.py": """\
import app

def offset():
    return 1

def test_price():
    assert app.price(offset()) > 2

def test_box():
    assert app.box(2)[0].size > 3
""",
}


@pytest.fixture
def pinned(project):
    return project.pin(FILES)


@pytest.fixture
def asked(monkeypatch):
    """The requests that reach an agent from a command in this process."""
    requests, ask = [], Pool.ask
    monkeypatch.setattr(Pool, "ask", lambda *e, **k: requests.append(e[1]) or ask(*e, **k))
    return requests


def in_this_process(project, work):
    pin = store.read(project.pin_path)
    engine = Engine(project.root, EngineSettings(project.root))
    try:
        session = engine.session(locate(project.pin_path, pin, project.root), pin, Task())
        with session.cached_on_disk():
            return work(session)
    finally:
        engine.close()


def what_runs(project, asked):
    asked.clear()
    in_this_process(project, lambda session: session.check())
    batches = (each.requests for each in asked if isinstance(each, BatchRequest))
    tests = (each.tests for each in asked if isinstance(each, SuiteRequest))
    functions = {each.subject.name for batch in batches for each in batch}
    return functions | {each.test.partition("::")[2] for some in tests for each in some}


def cache_files():
    return list(Path(os.environ["LADDERPIN_CACHE_DIR"]).iterdir())


def random_edit(rng, files):
    name, roll = rng.choice(["base.py", "base.py", "app.py", *FILES]), rng.random()
    text = files[name]
    if roll < 0.1:
        return {"local.py": None if files.get("local.py") else "EXTRA = 2\n"}
    if roll < 0.3:
        return {name: FILES[name]}
    if roll < 0.4 and (line := re.search(r"    return n.*\n", text)):
        other = rng.choice(["    n = n\n" + line[0], line[0].replace("return", "yield")])
        return {name: text.replace(line[0], other, 1)}
    at = rng.choice([n for n, each in enumerate(text) if each.isdigit()])
    return {name: text[:at] + rng.choice("123".replace(text[at], "")) + text[at + 1 :]}


@pytest.mark.parametrize("seed", range(int(os.environ.get("LADDERPIN_TEST_SEEDS", 1))))
def test_after_any_edits_a_cached_check_equals_a_cold_one(pinned, seed):
    rng, files = random.Random(seed), dict(FILES)
    pinned.check()
    for _ in range(6):
        files.update(edit := random_edit(rng, files))
        assert pinned.write(edit).report() == pinned.report("--no-cache"), edit


def test_what_a_search_has_kept_is_read_again_with_all_the_rest(pinned, asked):
    pinned.commit().write({"base.py": FILES["base.py"].replace("n * K + 1", "1 + n * K")})
    assert "test" in pinned.report()["searched"]["src/base.py::scale"]
    what_runs(pinned, asked)
    pinned.write({"base.py": FILES["base.py"].replace("n * K + 1", "1 + K * n")}).check()
    assert what_runs(pinned, asked) == set()


def test_only_what_an_edit_reached_runs_again(pinned, asked):
    assert len(what_runs(pinned, asked)) > 10
    assert what_runs(pinned, asked) == set()
    base, edited = FILES["base.py"], set()
    for old, new, reached in (
        ("return n - 1", "return -1 + n", {"_by_name", "second"}),
        ("return n * 2", "return 2 * n", {"_remembered", "first", "second"}),
        ("append(n + 1)", "append(1 + n)", {"_in_a_thread", "threaded"}),
        ("return n * K + 1", "return 1 + n * K", {"scale", "price", "test_price"}),
    ):
        pinned.write({"base.py": (base := base.replace(old, new))})
        assert what_runs(pinned, asked) == reached | edited
        # The lines that it reaches are measured, and any edit to its file may move those.
        edited |= {each for each in reached if each.startswith("_")}
    pinned.write({"base.py": base.replace("def scale", "# A remark.\n\ndef scale")})
    assert what_runs(pinned, asked) == edited | {"scale"}
    pinned.write({"base.py": base.replace("return n + 1", "return 1 + n")})
    assert what_runs(pinned, asked) >= {"first", "box", "taxed", "test_box"}


def test_a_second_pin_searches_only_for_what_changed(pinned, asked):
    def searched():
        asked.clear()
        in_this_process(pinned, lambda session: session.pin(runs=0))
        is_watched = any(isinstance(e, SuiteRequest) and not e.tests for e in asked)
        return {e.name for r in asked if isinstance(r, SearchRequest) for e in r.wanted}, is_watched

    searched()
    assert searched() == (set(), False)
    pinned.write({"base.py": FILES["base.py"].replace("n * K + 1", "1 + n * K")})
    assert searched() == ({"scale"}, True)


def test_a_damaged_cache_is_dropped_and_two_checks_share_one(pinned, asked):
    cold = pinned.report("--no-cache")
    for each in cache_files():
        each.unlink()
    assert pinned.report("--no-cache") == cold and cache_files() == []
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(pinned.check, ["src/app.py", "src/base.py"]))
    assert pinned.report() == cold
    (file,) = cache_files()
    whole = file.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole.replace(b"F:3", b"F:4")):
        assert damaged != whole
        file.write_bytes(damaged)
        assert pinned.report() == cold
    assert what_runs(pinned, asked) == set()


def test_it_follows_installed_packages_and_settings(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "rates.py").write_text("RATE = 2\n")
    source = "import os, rates\ndef fee(n: int):\n    return n * rates.RATE, os.environ['UNIT']\n"
    settings = "[tool.ladderpin.env]\nUNIT = 'EUR'\n"
    python = ("--python", tmp_path / "env")
    project.pin({"app.py": source, "../pyproject.toml": settings}, *python)
    for rate, state in ((2, "held"), (30, "changed"), (2, "held")):
        (packages / "rates.py").write_text(f"RATE = {rate}\n")
        assert project.states(*python) == {"app.py::fee": state}
    project.write({"../pyproject.toml": settings.replace("EUR", "USD")})
    assert project.states(*python) == {"app.py::fee": "changed"}


def test_nothing_is_kept_inside_the_project(pinned):
    before = pinned.files()
    pinned.check(LADDERPIN_CACHE_DIR=str(pinned.root / "cache"))
    assert pinned.files() == before


REMEMBERED = {
    "decorator": "@functools.cache\ndef table():\n    return [rate()]\n",
    "list": "T = []\ndef table():\n    if not T:\n        T.append(rate())\n    return T\n",
    "import": "def table():\n    import lazy\n    return lazy.T\n",
}


@pytest.mark.parametrize("way", REMEMBERED)
def test_a_test_that_met_what_an_earlier_one_left_runs_again(project, asked, way):
    source = "import functools\ndef rate():\n    return 2\n" + REMEMBERED[way]
    source += "def fee(value):\n    return table()[0] + value.n\n"
    cases = "".join(f"def test_{n}():\n    assert app.fee(Value())\n" for n in range(13))
    project.write({"app.py": source, "lazy.py": "import app\nT = [app.rate()]\n"})
    project.write({"../tests/test_app.py": "import app\nclass Value:\n    n = 1\n" + cases})

    # So many take turns in one process.
    tests = {f"tests/test_app.py::test_{n}": PinnedTest("other") for n in range(13)}
    project.pin().change_ladder("app.py::fee", "tested", tests=tests)
    every = {f"test_{n}" for n in range(13)}
    assert what_runs(project, asked) >= every
    assert what_runs(project.write(source.replace("return 2", "return 3")), asked) >= every


def test_code_that_reads_a_module_as_text_runs_again_after_any_edit_to_it(project):
    source = (
        "import lib, pathlib\ndef size():\n    return len(pathlib.Path(lib.__file__).read_text())\n"
    )
    project.pin({"app.py": source, "lib.py": TRIPLE}).check()
    states = project.write({"lib.py": TRIPLE.replace("n * 3", "(n * 3)")}).states()
    assert states == {"app.py::size": "changed", "lib.py::triple": "held"}


def test_a_failure_is_tried_again_only_where_it_could_decide(project, asked):
    files = {
        "app.py": "def half(n: int):\n    return n // 2\n",
        "../tests/test_app.py": "import app\nclass N(int):\n    pass\n"
        "def test_half():\n    assert type(app.half(N(8))) is int and app.half(N(8)) == 4\n",
    }
    project.pin(files)
    for new, tries in (("n // 3", 1), ("n // 2 + (type(n).__name__ == 'N')", 2)):
        asked.clear()
        project.write({"app.py": files["app.py"].replace("n // 2", new)})
        (outcome,) = in_this_process(project, lambda session: session.check()).outcomes
        assert outcome.verdict.value == "changed" and "`test_half` now fails" in outcome.detail
        assert sum(isinstance(each, SuiteRequest) for each in asked) == tries


def test_a_refused_function_is_tried_again_once_its_data_file_changes(project):
    source = """
        import pathlib
        def mode():
            if pathlib.Path(__file__).with_name("mode.dat").read_text() == "local":
                return "local"
            return object()
        """
    project.pin({"app.py": source, "lib.py": TRIPLE, "mode.dat": "other"})
    in_this_process(project, lambda session: session.pin(runs=0))
    assert "app.py::mode" not in project.states()
    in_this_process(project.write({"mode.dat": "local"}), lambda session: session.pin(runs=0))
    assert project.states()["app.py::mode"] == "held"
