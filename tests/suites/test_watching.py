"""Which tests a pin takes, what it leaves out, and what it makes of their calls."""

import pytest

from support import tools
from support.suites import (
    CONFIGURATION,
    POINTS_PROJECT,
    TESTS,
    answered,
    edit,
    kept,
    not_held,
    pin_with_tests,
    verdicts,
)

DOUBLE = "def double(n):\n    return n * 2\n"


def test_unruly_tests_are_left_out_and_counted_and_touch_nothing(project, outside):
    tests = f"""\
        import os, socket, subprocess, tempfile, time, urllib.request
        import app

        STATE = []

        def test_fails():
            assert app.a(1) == 3

        def test_flickers():
            assert app.b(app.draw()) < 1990

        def test_first():
            STATE.append(1)

        def test_needs_the_first():
            assert app.c(STATE[0])

        def test_sends():
            app.d(urllib.request.urlopen("https://example.com/").status)

        def test_starts_a_program():
            app.d(subprocess.run(["true"]).returncode)

        def test_hangs():
            while app.d(1):
                pass

        def test_ends_its_process():
            os._exit(3)

        def test_litters():
            open("report.out", "w").write(str(app.e(2)))
            open({str(outside / "ledger")!r}, "w").write("gone")

        def test_handles_what_is_private(tmp_path):
            app.f(os.environ.get("TOKEN", "none"))
            app.f(str(tmp_path / "a.txt"))
            app.f(tempfile.mkdtemp())
            app.f(repr(object()))
            app.f(__file__)
            app.f(time.time())
            app.f(app.draw())
        """
    source = "".join(DOUBLE.replace("double", name) for name in "abcdef")
    source += "import random\ndraw = lambda: random.randrange(1000)\n"
    summary = pin_with_tests(project, {"app.py": source, TESTS: tests}, TOKEN="s3cr3t-value")
    assert {test.partition("::")[2]: why for test, (why, _) in summary["left_out"].items()} == {
        "test_fails": "fail",
        "test_flickers": "flicker",
        "test_needs_the_first": "order",
        "test_sends": "service",
        "test_starts_a_program": "service",
        "test_hangs": "slow",
        "test_ends_its_process": "cannot-run",
    }
    assert (summary["found"], summary["kept"]) == (10, 2)
    calls = {each.partition(" -> ")[0] for each in answered(project, "f")}
    assert {"f('none')", "f('<tmp_path>/a.txt')", "f('/world/project/tests/test_app.py')"} <= calls
    text = project.pin_text
    for private in ("s3cr3t", str(project.root), "0x", "tempfile"):
        assert private not in text
    assert not_held(project, PYTHONHASHSEED="3") == {}

    pinned = project.pin_files
    said = project.run("pin").stdout
    assert "Found 10 tests, and kept 2 as rungs; 7 left out" in said
    assert "1  failing, such as tests/test_app.py::test_fails: `assert app.a(1) == 3`" in said
    assert project.pin_files == pinned


def test_calls_that_can_be_written_down_seed_the_search(project):
    source = """\
        import dataclasses, zlib

        @dataclasses.dataclass
        class Line:
            price: int

        class Order:
            def __init__(self, key):
                self._key, self._lines = key, []

            def add(self, line):
                self._lines.append(line)

            def total(self, rate=1):
                if zlib.crc32(self._key.encode()) != 2372962152:
                    raise PermissionError
                total = sum(each.price for each in self._lines) * rate
                if rate > 6:
                    return total - 5
                return total
        """
    tests = """\
        from app import Line, Order

        def order():
            made = Order("".join(reversed("ada")))
            made.add(Line(4 + 3))
            return made

        def test_total():
            assert order().total(rate=2) == 14
        """
    budget = {"../pyproject.toml": CONFIGURATION.replace("= 10", "= 60")}
    pin_with_tests(project, {"app.py": source, TESTS: tests, **budget})
    seed = "x = Order('ada'); x.add(Line(price=7)); x.total(rate=2) -> 14"
    rungs = project.rungs["app.py::Order.total"]
    assert f"{seed}  # from tests/test_app.py::test_total" in rungs

    # The search went on from there to a line that no test reaches, and that needs no pytest.
    edit(project, "app.py", "- 5", "- 6")
    assert not_held(project, "--no-tests")["Order.total"][0] == "changed"


def test_reading_a_call_does_not_disturb_its_test(project):
    source = """\
        import contextlib

        class Lazy:
            reads = 0

            @property
            def value(self):
                Lazy.reads += 1
                return 1

        def first(items, lazy):
            return next(items), sorted(locals())

        def pairs(n):
            for each in range(n):
                yield each, -each

        async def later(n, *rest, scale=2, **more):
            return n * scale

        def fill(box):
            box["full"] = True
            raise KeyError("late")

        def adder(n):
            return lambda m: n + m
        """
    tests = """\
        import asyncio, pytest
        import app

        def test_all():
            items = iter([1, 2, 3])
            assert app.first(items, app.Lazy()) == (1, ["items", "lazy"])
            assert (list(items), app.Lazy.reads) == ([2, 3], 0)
            list(app.pairs(2))
            next(app.pairs(9))
            asyncio.run(app.later(4, 5, scale=2, z=1))
            with pytest.raises(KeyError):
                app.fill({})
            assert app.adder(1)(2) == 3
        """
    pin_with_tests(project, {"app.py": source, TESTS: tests})
    assert kept(project)["adder"] == {"test_all": []}
    for rung in (
        "first(<list_iterator>, Lazy()) -> (1, ['items', 'lazy'])",
        "pairs(2) -> iter([(0, 0), (1, -1)])",
        "later(4, 5, z=1) -> awaits 8",
        "fill({}) -> raises KeyError; argument 1 is now {'full': True}",
    ):
        assert rung in answered(project, rung.partition("(")[0])


def test_tests_can_be_turned_off_narrowed_and_given_a_budget(project):
    slow = "def test_{}():\n    sum(range(20_000_000))\n"
    files = {**POINTS_PROJECT, "../tests/slow/test_slow.py": "".join(map(slow.format, range(200)))}
    files["other.py"] = DOUBLE
    assert pin_with_tests(project, files, "--no-tests") is None
    assert kept(project) == {}
    assert pin_with_tests(project, files, "--tests", "tests/test_app.py")["found"] == 1
    assert list(kept(project)) == ["points"]

    edit(project, "app.py", "* 3", "* 4")
    report = project.report("--no-tests")
    assert report["exit"] == 0
    assert report["not_checked"] == ["src/app.py::points"]
    assert "there are no tests at" in project.run("pin", "--tests", "nowhere", expect=2).stderr

    def with_settings(text):
        settings = CONFIGURATION.replace("budget", f"{text}\nbudget")
        project.restore_pin({})
        return pin_with_tests(project, {**files, "../pyproject.toml": settings})

    assert with_settings("tests = false") is None
    assert with_settings("tests = ['tests/test_app.py']")["found"] == 1
    summary = with_settings("test_seconds = 8")
    assert summary["found"] == 201
    assert {why for why, _ in summary["left_out"].values()} == {"budget"}


def test_a_suite_that_cannot_be_imported_is_named_and_costs_nothing(project):
    files = {"app.py": DOUBLE, TESTS: "import no_such_library\n"}
    pin_with_tests(project, files)
    said = project.run("pin").stdout
    assert "tests/test_app.py could not be imported: it could not import `no_such_library`" in said
    assert verdicts(project) == {"double": ("held", "")}


def test_a_check_without_the_packages_of_the_tests_says_so(project, tmp_path):
    pin_with_tests(project, POINTS_PROJECT)
    bare = tools.make_environment(tmp_path / "bare")
    state, detail = verdicts(project, "--python", bare)["points"]
    assert state == "unprobeable" and "could not import `pytest`" in detail


@pytest.mark.parametrize("how", ["3.9", "3.14", "spawn"])
def test_other_pythons_and_a_system_without_fork(project, how):
    flags, variables = (), {"LADDERPIN_START_METHOD": "spawn"}
    if how != "spawn":
        flags, variables = ("--python", tools.pytest_on(how)), {}
    pin_with_tests(project, POINTS_PROJECT, *flags, **variables)
    assert not_held(project, *flags, **variables) == {}
    edit(project, "app.py", "* 3", "* 4")
    assert "was 21, now 28" in not_held(project, *flags, **variables)["points"][1]


def test_the_side_of_a_conditional_expression_that_tests_miss_gets_a_rung(project):
    source = "def fee(weight: int):\n    return weight * 3 if weight > 750 else 5\n"
    tests = "from app import fee\n\ndef test_light():\n    assert fee(2) == 5\n"
    pin_with_tests(project, {"app.py": source, TESTS: tests})
    project.write({"app.py": source.replace("* 3", "* 4")})
    assert "changed" in project.run("check", "--no-search", expect=1).stdout
