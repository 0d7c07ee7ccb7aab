"""Functions here need a backend that only their tests set up, so no other rung speaks for them."""

import pytest

from support.project import Project
from support.suites import CONFIGURATION, TESTS, edit, kept, not_held, pin_with_tests, verdicts

FILES = {
    "app.py": """\
        import functools, sys, warnings

        LIMIT = 3

        def size():
            return sys.modules["backend"].SIZE

        def scaled(factor):
            def decorate(function):
                @functools.wraps(function)
                def wrapper(*args):
                    return function(*args) * factor
                return wrapper
            return decorate

        @scaled(100)
        def cents(n):
            return n * size()

        def plain(n):
            return n + size()

        def steps():
            for each in range(size()):
                yield each

        def label():
            return "n=%d" % size()

        def stretch(n, by=1):
            return n * by * size()

        def old():
            warnings.warn("old", DeprecationWarning)
            return size()

        class Order:
            def __init__(self):
                self.total = size()

            @functools.cached_property
            def doubled(self):
                return self.total * 2

            def cost(self):
                return self.doubled + 1

        def order():
            return Order()

        def slug(text):
            return text.lower()

        NAME = slug("A")

        def record(log):
            log(size() > LIMIT)

        def words(file):
            return open(file).read().split() * size()
        """,
    "../testdata/words.txt": "a b",
    "../tests/helpers.py": "def base():\n    return 1\n\ndef testing_extra():\n    return 2\n",
    "../tests/conftest.py": """\
        import sys, types, pytest
        import helpers
        from helpers import base as the_base

        @pytest.fixture(autouse=True)
        def backend(monkeypatch):
            made = types.SimpleNamespace(SIZE=the_base() + helpers.testing_extra())
            monkeypatch.setitem(sys.modules, "backend", made)
        """,
    TESTS: """\
        import app

        def test_weakly():
            app.cents(1), app.label(), app.stretch(3, 5), app.old(), list(app.steps())
            app.order().cost(), app.words("testdata/words.txt")

        def test_plain():
            assert app.plain(3) == 6

        def test_record():
            said = []
            app.record(said.append)
            assert said == [False]
        """,
}


@pytest.fixture(scope="module")
def the_pin(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pinned") / "é project")
    pin_with_tests(project, FILES)
    return project.pin_files


@pytest.fixture
def pinned(project, the_pin):
    project.write({"../pyproject.toml": CONFIGURATION, **FILES}).restore_pin(the_pin)
    return project


def test_answers_are_those_that_callers_get(pinned):
    edit(pinned, "app.py", "@scaled(100)", "@scaled(1000)", "def plain", "@scaled(1)\ndef plain")
    edit(
        pinned, "app.py", "for each in range(size()):\n        yield each", "yield from range(1, 3)"
    )
    edit(pinned, "app.py", '"n=%d" % size()', "map(str, [size()])")
    edit(pinned, "app.py", "by=1", "factor=1", "n * by * size()", "n * factor * size() + 1")
    found = {
        name: detail for name, (state, detail) in not_held(pinned).items() if state == "changed"
    }
    assert sorted(found) == ["cents", "label", "steps", "stretch"]
    assert "cents(1) was 300, now 3000" in found["cents"]
    assert "now iter([1, 2])" in found["steps"] and "`test_weakly`" in found["steps"]
    assert "label() was 'n=3', now <map>" in found["label"]
    assert "stretch(3, 5) was 45, now 46" in found["stretch"]


def test_how_an_attribute_is_kept_is_no_change(pinned):
    as_a_property = (
        "self._total = size()\n\n    @property\n    def total(self):\n        return self._total"
    )
    edit(
        pinned,
        "app.py",
        "self.total = size()",
        as_a_property,
        "functools.cached_property",
        "property",
    )
    assert pinned.report()["exit"] == 0


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("../tests/helpers.py", "return 1", "return 5"),
        ("../tests/helpers.py", "return 2", "return 5"),
        ("../testdata/words.txt", "b", "b c"),
        ("../pyproject.toml", "pythonpath", "filterwarnings = ['error:old']\npythonpath"),
    ],
)
def test_editing_what_tests_rest_on_is_no_change(pinned, file, old, new):
    edit(pinned, file, old, new)
    report = pinned.report()
    assert report["exit"] == 0 and "expired" in report["summary"]


def test_an_edited_constant_is_blamed_before_what_only_ran_on_import(pinned):
    edit(
        pinned,
        "app.py",
        "LIMIT = 3",
        "LIMIT = 2",
        "return text.lower()",
        "lower = text.lower()\n    return lower",
    )
    found = not_held(pinned)
    assert "`test_record` now fails" in found["record"][1]
    assert "slug" not in found


def test_accept_takes_the_new_answer_while_its_test_still_wants_the_old(pinned):
    edit(pinned, "app.py", "n + size()", "n + size() + 1")
    pinned.run("accept", "--all", "--reason", "one more")
    assert kept(pinned)["plain"] == {"test_plain": ["plain(3) -> 7"]}
    assert verdicts(pinned)["plain"] == ("held", "")
    edit(pinned, TESTS, "== 6", "== 7")
    pinned.run("update")
    edit(pinned, "app.py", "size() + 1", "size() + 2")
    assert "plain(3) was 7, now 8" in not_held(pinned)["plain"][1]


def test_a_secret_of_an_ignored_module_stays_out_of_the_pin(project):
    tests = """\
        import pytest, app, local_settings

        SIGNED = app.sign(local_settings.API_KEY + "1")

        @pytest.mark.parametrize("key", [local_settings.API_KEY])
        def test_named(key):
            app.sign(key)

        def test_unnamed():
            app.sign(local_settings.API_KEY)
        """
    project.commit({"app.py": "def sign(key):\n    return key + '!'\n", "../.gitignore": "local_*"})
    files = {TESTS: tests, "local_settings.py": "API_KEY = 'sk-live-abcdef123456'\n"}
    summary = pin_with_tests(project, files)
    assert not summary["left_out"]
    named, unnamed = kept(project)["sign"]
    assert named.startswith("test_named[stand-in-for-api_key") and unnamed == "test_unnamed"
    assert "abcdef123456" not in project.pin_text
