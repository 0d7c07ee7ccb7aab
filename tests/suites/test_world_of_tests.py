"""A test that passes for its developer passes in the world."""

import re
import sqlite3
import subprocess

import pytest

from support.applications import frameworks_python
from support.suites import TESTS, edit, kept, not_held, pin_with_tests, plugins_python

APP = "def double(n):\n    return n * 2\n"
FILES = """\
    import importlib, os, shutil, sys, time
    import pytest

    def test_a_write_moves_the_time_of_the_file_and_a_new_name_that_of_its_folder(tmp_path):
        file, folder_before = tmp_path / "a", tmp_path.stat().st_mtime_ns
        time.sleep(0.02)
        file.write_text("1")
        first = file.stat().st_mtime_ns
        time.sleep(0.02)
        file.write_text("2")
        assert folder_before < tmp_path.stat().st_mtime_ns < file.stat().st_mtime_ns > first

    def test_a_time_that_was_set_outlasts_a_move(tmp_path):
        (tmp_path / "a").write_text("1")
        os.utime(tmp_path / "a", (5, 7))
        (tmp_path / "a").rename(tmp_path / "b")
        (tmp_path / "b").chmod(0o600)
        with open(tmp_path / "b") as file:
            assert os.path.getmtime(tmp_path / "b") == os.fstat(file.fileno()).st_mtime == 7

    def test_hard_links(tmp_path):
        one, other = tmp_path / "one", tmp_path / "other"
        one.write_text("1")
        os.link(one, other)
        with pytest.raises(FileExistsError):
            os.link(one, other)
        other.write_text("2")
        assert one.read_text() == "2" and one.samefile(other)
        one.unlink()
        assert other.read_text() == "2"

    def test_symbolic_links(tmp_path):
        (tmp_path / "v1").mkdir()
        (link := tmp_path / "current").symlink_to("v1")
        (link / "a").write_text("1")
        assert link.is_symlink() and os.readlink(link) == "v1" and os.listdir(link) == ["a"]
        assert (link / "a").resolve() == tmp_path / "v1" / "a"
        link.rename(moved := tmp_path / "moved")
        shutil.rmtree(tmp_path / "v1")
        assert os.path.lexists(moved) and not moved.exists()
        moved.unlink()
        (tmp_path / "loop").symlink_to("loop")
        with pytest.raises(OSError, match="symbolic links"):
            (tmp_path / "loop").read_text()

    def test_a_module_that_it_has_written(tmp_path, monkeypatch):
        (tmp_path / "plugin.py").write_text("NAME = 'ada'")
        monkeypatch.syspath_prepend(tmp_path)
        assert importlib.import_module("plugin").NAME == "ada"

    def test_source_that_does_not_parse():
        with pytest.raises(SyntaxError):
            compile("1 +", "<typed>", "exec")
    """
DATABASES = """\
    import datetime, os, shutil, sqlite3, uuid
    import pytest

    def notes(path, *new):
        connection = sqlite3.connect(path)
        with connection:
            connection.execute("create table if not exists note (text)")
            connection.executemany("insert into note values (?)", [[text] for text in new])
        found = [text for (text,) in connection.execute("select text from note")]
        connection.close()
        return found

    @pytest.mark.parametrize("text", ["a", "b"])
    def test_each_name_is_a_database_of_its_own(tmp_path, text):
        assert notes(tmp_path / "one.db", text) == notes(":memory:", text) == [text]
        assert notes(tmp_path / "other.db") == []

    def test_it_is_a_file(tmp_path):
        live, copy = tmp_path / "live.db", tmp_path / "copy.db"
        notes(live, "a")
        assert live.stat().st_size and live.read_bytes().startswith(b"SQLite format 3")
        shutil.copy(live, copy)
        assert notes(live, "b") == ["a", "b"]
        os.replace(copy, live)
        assert notes(live) == ["a"]
        live.unlink()
        assert notes(live) == []
        with pytest.raises(sqlite3.OperationalError):
            notes(tmp_path / "no" / "folder.db")

    SEEN = []

    @pytest.mark.parametrize("turn", range(3))
    def test_no_test_repeats_the_ids_or_the_times_of_another(turn):
        new = uuid.uuid4(), datetime.datetime.now()
        assert all(new[0] != old[0] and new[1] > old[1] for old in SEEN)
        SEEN.append(new)
    """


@pytest.mark.parametrize("tests", [FILES, DATABASES], ids=["files", "databases"])
def test_they_pass_outside_and_inside(project, tests):
    files = {"app.py": APP, TESTS: tests}
    summary = pin_with_tests(project, files, "--python", plugins_python())
    assert summary["found"] >= 6 and (summary["left_out"], summary["not_imported"]) == ({}, {})
    outside = [plugins_python(), "-m", "pytest", "-p", "no:randomly"]
    assert subprocess.run(outside, cwd=project.root, capture_output=True).returncode == 0


def test_a_committed_database_is_read_and_never_written(project):
    tests = """\
        import sqlite3

        def test_it():
            connection = sqlite3.connect("src/words.db")
            connection.execute("insert into word values ('new')").connection.commit()
            assert connection.execute("select * from word").fetchall() == [("old",), ("new",)]
        """
    project.write({"app.py": APP})
    connection = sqlite3.connect(project.root / "src/words.db")
    connection.executescript("create table word (text); insert into word values ('old')")
    connection.close()
    assert pin_with_tests(project, {TESTS: tests})["left_out"] == {}


def test_a_link_leads_to_no_real_file_that_is_hidden_or_outside(project, outside):
    tests = f"""\
        import os, pytest

        def test_it(tmp_path):
            (tmp_path / "out").symlink_to({str(outside / "ledger")!r})
            (tmp_path / "env").symlink_to(os.path.abspath(".env"))
            for name in ("out", "env"):
                with pytest.raises(FileNotFoundError):
                    (tmp_path / name).read_text()
                (tmp_path / name).write_text("fake")
            os.link("src/app.py", tmp_path / "source")
            (tmp_path / "source").write_text("fake")
        """
    summary = pin_with_tests(project, {"app.py": APP, TESTS: tests, "../.env": "KEY=1\n"})
    assert summary["left_out"] == {}


def test_each_engine_of_sqlalchemy_has_its_own_database(project):
    tests = """\
        import unittest
        from sqlalchemy import create_engine, inspect, text

        class Engines(unittest.TestCase):
            def test_them(self):
                for url in ("sqlite://", "sqlite://", "sqlite:///a.db", "postgresql://h/one", "mysql://h/two"):
                    engine = create_engine(url)
                    with engine.begin() as connection:
                        connection.execute(text("create table note (a)"))
                    self.assertEqual(inspect(engine).get_table_names(), ["note"])
        """
    files = {"app.py": APP, TESTS: tests, "../pyproject.toml": ""}
    summary = pin_with_tests(project, files, "--python", frameworks_python())
    assert (summary["found"], summary["left_out"]) == (1, {})


def test_django_keeps_the_settings_that_tests_may_assert_on(project):
    files = {
        "app.py": APP,
        "../pyproject.toml": "",
        "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\n",
        "site_settings.py": """\
            SECRET_KEY, ALLOWED_HOSTS, SECURE_SSL_REDIRECT = 'x', ['shop.example'], True
            MIDDLEWARE = ['django.middleware.security.SecurityMiddleware']
            ROOT_URLCONF, urlpatterns = 'site_settings', []
            """,
        "tests.py": """\
            from django.test import SimpleTestCase

            class Hosts(SimpleTestCase):
                def test_them(self):
                    for host, status in ("shop.example", 301), ("evil.example", 400):
                        self.assertEqual(self.client.get("/", HTTP_HOST=host).status_code, status)
            """,
    }
    summary = pin_with_tests(project, files, "--python", frameworks_python())
    assert (summary["found"], summary["left_out"]) == (1, {})


def test_pin_and_doctor_give_the_whole_error_and_its_lines(project):
    files = {
        "app.py": "def load(n):\n    raise ValueError('word ' * n + 'end')\n",
        TESTS: "import app\n\ndef test_load():\n    app.load(60)\n",
    }
    pin_with_tests(project, files)
    error = f"`app.load(60)` (tests/test_app.py:4): ValueError: {'word ' * 60}end (src/app.py:2)"
    for command in ("pin", "doctor"):
        assert error in " ".join(project.run(command).stdout.split())


DRAWS = """
    import random, pytest
    from app import fee, lucky

    class Parcel:
        def __init__(self, weight):
            self.weight = weight

    @pytest.fixture(scope="module")
    def rate():
        return random.randrange(2, 1000)

    @pytest.fixture(scope="module")
    def other():
        return random.random()

    def test_first(other, rate):
        assert lucky(rate) >= 0

    def test_fee(rate):
        lucky(1)
        assert fee(Parcel(random.randrange(2, 1000)), rate)
"""


def test_what_a_test_draws_is_an_input_that_no_draw_of_the_project_moves(project):
    source = """
        import random

        def lucky(most):
            return random.randrange(most * 1000)

        def fee(parcel, rate):
            weight = parcel.weight if parcel.__module__.startswith("test_") else None
            return weight * rate
    """
    pin_with_tests(project, {"app.py": source, TESTS: DRAWS})
    ((rung,),) = kept(project)["fee"].values()
    weight, rate, answer = map(int, re.findall(r"\d+", rung))
    assert weight * rate == answer
    assert not any(kept(project)["lucky"].values())
    edit(project, "app.py", "return random", "random.random()\n    return random")
    assert not_held(project, "--no-search") == {}
    edit(project, "app.py", "weight * rate", f"weight * rate + (weight == {weight})")
    assert f"now {answer + 1}" in not_held(project, "--no-search")["fee"][1]
