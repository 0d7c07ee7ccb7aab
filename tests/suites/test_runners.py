"""pytest with its usual plugins, unittest, and Django's runner."""

import pytest

from support.applications import frameworks_python, oldest_python
from support.suites import TESTS, answered, edit, kept, not_held, pin_with_tests, plugins_python

SETTINGS = """\
    SECRET_KEY = "x"
    INSTALLED_APPS = ["django.contrib.contenttypes", "notes"]
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "real"}}
    USE_TZ = True
    """
NOTES = {
    "notes/__init__.py": "",
    "notes/models.py": """\
        from django.core.mail import send_mail
        from django.db import models

        class Note(models.Model):
            title = models.CharField(max_length=40)
            written = models.DateTimeField(auto_now_add=True)

        def headline():
            return Note.objects.get(title__regex="^(qz){3}$").title + "!"

        def announce(note):
            send_mail("New: " + note.title, "", "a@example.com", ["b@example.com"])
        """,
    "site_settings.py": SETTINGS,
}


def test_pytest_with_its_plugins_and_its_own_configuration(project):
    source = '''\
        import datetime

        def shout(text):
            """
            >>> shout("a")
            'A'
            """
            return text.upper()

        async def fetch(client):
            return (await client.get("/x"))["n"] + 1

        def year():
            return datetime.date.today().year

        def notify(name):
            print(name)
        '''
    tests = """\
        import datetime, freezegun, pytest, time_machine
        import app

        @pytest.mark.parametrize("text", ["b c", "é"])
        def check_shout(text):
            app.shout(text)

        async def check_fetch(mocker):
            assert await app.fetch(mocker.AsyncMock(**{"get.return_value": {"n": 1}}))

        @freezegun.freeze_time("2001-02-03")
        def check_frozen():
            assert app.year() == 2001

        @time_machine.travel(datetime.datetime(1999, 5, 5))
        def check_travelling():
            assert app.year() == 1999

        @pytest.mark.timeout(5)
        def check_output(capsys):
            app.notify("ada")
            assert capsys.readouterr().out == "ada\\n"

        @pytest.mark.live
        def check_live():
            raise AssertionError

        @pytest.mark.skip
        def check_skipped():
            pass
        """
    configuration = """\
        [pytest]
        pythonpath = src
        testpaths = tests src
        python_functions = check_*
        asyncio_mode = auto
        asyncio_default_fixture_loop_scope = function
        markers = live
        filterwarnings = error
        addopts = -x -n 2 --cov=src --cov-report=xml --junitxml=out.xml
            --doctest-modules -m "not live"
        """
    python = "--python", plugins_python()
    files = {"app.py": source, TESTS: tests, "../pytest.ini": configuration}
    summary = pin_with_tests(project, files, *python)
    assert (summary["found"], summary["left_out"], summary["not_imported"]) == (8, {}, {})
    found = kept(project)
    assert {test.partition("[")[0] for test in found["shout"]} == {"app.shout", "check_shout"}
    assert {"shout('a') -> 'A'", "shout('b c') -> 'B C'"} <= answered(project, "shout")
    assert found["year"] == {
        "check_frozen": ["year() -> 2001"],
        "check_travelling": ["year() -> 1999"],
    }
    assert not_held(project, *python) == {}
    edit(project, "app.py", "+ 1", "+ 2", "upper", "lower")
    changed = not_held(project, *python)
    assert "`check_fetch`" in changed["fetch"][1]
    assert "`shout(\"a\")` gives 'a', not 'A'" in project.run("check", *python, expect=1).stdout


STRICT = """\
[pytest]
pythonpath = src
faulthandler_timeout = 30
filterwarnings = error
addopts = --strict-config --strict-markers -p no:cacheprovider
"""
STRICT_WITH_PLUGINS = f"""\
{STRICT}    -p no:capture --disable-plugin-autoload -p xdist.plugin -p pytest_cov.plugin
    -p pytest_randomly -p pytest_timeout -n 2 --dist=loadfile --cov=src --cov-fail-under=100
timeout = 30
faulthandler_exit_on_timeout = true
"""


@pytest.mark.parametrize(
    ("environment", "configuration"),
    [
        (plugins_python, STRICT_WITH_PLUGINS),
        (oldest_python, STRICT.replace("pythonpath = src\n", "")),
    ],
    ids=["newest", "oldest"],
)
def test_a_strict_configuration_for_plugins_that_stand_aside(project, environment, configuration):
    files = {
        "app.py": "import datetime\ndef year():\n    return datetime.date.today().year\n",
        TESTS: """\
            import datetime, time_machine, app

            @time_machine.travel(datetime.datetime(1999, 5, 5))
            def test_year():
                assert app.year() == 1999
            """,
        "../pytest.ini": configuration,
    }
    summary = pin_with_tests(project, files, "--python", environment())
    assert (summary["found"], summary["left_out"], summary["not_imported"]) == (1, {}, {})
    assert kept(project)["year"] == {"test_year": ["year() -> 1999"]}


def test_a_fixture_that_keeps_a_thread_running(project):
    files = {
        "app.py": """\
            from fastapi import FastAPI

            app = FastAPI()

            @app.get("/sum/{key}")
            def total(key: str):
                return {"total": 5 if hash(int(key, 36)) == 13368 else 0}
            """,
        TESTS: """\
            import pytest
            from fastapi.testclient import TestClient
            from app import app

            @pytest.fixture(scope="module")
            def client():
                with TestClient(app) as opened:
                    yield opened

            @pytest.mark.parametrize("letters", ["cba", "zz"])
            def test_total(client, letters):
                assert client.get("/sum/" + letters[::-1]).status_code == 200
            """,
    }
    python = "--python", plugins_python()
    assert pin_with_tests(project, files, *python)["kept"] == 2
    assert "GET /sum/abc -> 200 {'total': 5}" in answered(project, "total")
    assert not_held(project, *python) == {}


def test_pytest_django_on_the_worlds_database(project):
    files = {
        **NOTES,
        "../pytest.ini": "[pytest]\npythonpath = src\nDJANGO_SETTINGS_MODULE = site_settings\n",
        TESTS: """\
            import pytest
            from notes.models import Note, announce, headline

            @pytest.mark.django_db
            def test_headline():
                first = Note.objects.create(title="qz" * 3)
                assert Note.objects.create().written > first.written
                assert headline()

            def test_announce(db, mailoutbox):
                announce(Note.objects.create(title="a"))
                assert mailoutbox[0].subject == "New: a"
            """,
    }
    python = "--python", plugins_python()
    assert pin_with_tests(project, files, *python)["left_out"] == {}
    assert kept(project)["headline"] == {"test_headline": ["headline() -> 'qzqzqz!'"]}
    assert kept(project)["announce"]["test_announce"] != []
    edit(project, "notes/models.py", '"!"', '"?"')
    assert "`test_headline`" in not_held(project, *python)["headline"][1]


def test_djangos_own_runner_without_pytest(project):
    files = {
        **NOTES,
        "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\n",
        "../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n",
        "notes/testimonials.py": "def quoted(text: str):\n    return repr(text)\n",
        "notes/tests_views.py": """\
            from django.test import SimpleTestCase
            from .testimonials import quoted

            class Quoting(SimpleTestCase):
                def test_quoted(self):
                    self.assertTrue(quoted("Fine"))
            """,
        "notes/tests.py": """\
            from django.core import mail
            from django.test import TestCase
            from .models import Note, announce, headline

            class NoteTests(TestCase):
                @classmethod
                def setUpTestData(cls):
                    cls.note = Note.objects.create(title="qz" * 3)

                def test_headline(self):
                    self.assertTrue(headline())

                def test_announce(self):
                    announce(self.note)
                    self.assertEqual(mail.outbox[0].to, ["b@example.com"])
            """,
    }
    python = "--python", frameworks_python()
    summary = pin_with_tests(project, files, *python)
    assert (summary["kept"], summary["left_out"]) == (3, {})
    assert list(kept(project)["quoted"]) == ["test_quoted"]
    assert "quoted('Fine') -> \"'Fine'\"" in answered(project, "quoted")
    assert [ref for ref in project.entries if "tests" in ref] == []
    assert not_held(project, *python) == {}
    edit(project, "notes/models.py", '"!"', '"?"')
    assert "in `test_headline`, headline() was" in project.run("check", *python, expect=1).stdout


def test_unittest_without_pytest(project):
    files = {
        "app.py": '''\
            def sign(name):
                raise NotImplementedError

            def register(name):
                sign(name)

            def half(n):
                """
                >>> half(9)
                4
                """
                return n // 2
            ''',
        "../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n",
        "../tests/helpers.py": "NAME = 'ada'\n",
        TESTS: """\
            import doctest, unittest
            from unittest import mock
            import app, helpers

            class Registering(unittest.TestCase):
                def test_signs(self):
                    with mock.patch.object(app, "sign") as sign, self.subTest():
                        app.register(helpers.NAME)
                        sign.assert_called_once_with("ada")

            class Broken(unittest.TestCase):
                @classmethod
                def setUpClass(cls):
                    raise OSError("no printer")

                def test_one(self):
                    pass

                def test_two(self):
                    pass

            def load_tests(loader, tests, pattern):
                tests.addTests(doctest.DocTestSuite(app))
                return tests
            """,
    }
    python = "--python", frameworks_python()
    files["../tests/test_plain.py"] = "def test_plain():\n    assert True\n"
    summary = pin_with_tests(project, files, *python)
    assert summary["found"] == 4
    assert "need pytest" in summary["not_imported"]["tests/test_plain.py"]
    assert ["no printer" in why for _, why in summary["left_out"].values()] == [True, True]
    assert list(kept(project)["half"]) == ["app.half"]
    assert "half(9) -> 4" in answered(project, "half")
    edit(project, "app.py", "    sign(name)", "    sign(name.upper())")
    assert (
        "`test_signs` now fails: `sign.assert_called" in not_held(project, *python)["register"][1]
    )
    project.write({"../tests/helpers.py": "NAME = 'eve'\n"})
    assert project.report(*python)["exit"] == 0
