"""`check` does not exit 0 when a pinned test fails, or when a package is missing."""

from dataclasses import replace

import pytest

from support.applications import frameworks_python
from support.default_pin import environment, pin
from support.project import TRIPLE
from support.suites import POINTS, POINTS_PROJECT, POINTS_TESTS, TESTS, edit

CLUB = {
    "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'config')\n",
    "config.py": """
        SECRET_KEY, ROOT_URLCONF = 'x', 'club.urls'
        INSTALLED_APPS = ['club']
        MIDDLEWARE = ['django.middleware.csrf.CsrfViewMiddleware']
        """,
    "club/__init__.py": "",
    "club/urls.py": """
        from django.urls import path
        from . import views
        urlpatterns = [path('hook/', views.hook), path('old-hook/', views.hook)]
        """,
    "club/views.py": """
        from django.http import HttpResponse
        from django.views.decorators.csrf import csrf_exempt
        @csrf_exempt
        def hook(request):
            return HttpResponse('ok')
        """,
    "club/tests.py": """
        from django.test import Client, SimpleTestCase
        class Hook(SimpleTestCase):
            def test_hook(self):
                response = Client(enforce_csrf_checks=True).post('/old-hook/')
                self.assertEqual(response.status_code, 200)
        """,
}


def test_a_test_that_a_decorator_or_a_url_table_breaks_fails_the_check(project):
    python = "--python", frameworks_python()
    pin(project, CLUB, *python)
    for name, old, cause in (
        ("club/views.py", "@csrf_exempt\n", "src/club/views.py::hook"),
        ("club/urls.py", ", path('old-hook/', views.hook)", "src/club/urls.py::urlpatterns"),
    ):
        edit(project.write(CLUB), name, old, "")
        outcome = project.check(*python)["club/views.py::hook"]
        assert outcome["state"] == "changed" and "`test_hook` now fails" in outcome["detail"]
        assert outcome["cause"] == cause
    project.run("accept", "--all", "--reason", "the old address is gone", *python)
    project.run("check", *python)


GUARDED = {
    "base.py": """
        class Guarded:
            def run(self, user):
                return user.is_staff and self.go(user)
        """,
    "app.py": "import base\nclass Job(base.Guarded):\n    def go(self, user):\n        return 7\n",
    TESTS: """
        import app, types
        def test_staff():
            assert app.Job().run(types.SimpleNamespace(is_staff=True)) == 7
        """,
}


@pytest.mark.parametrize("flags", [(), ("src/app.py",)])
def test_so_does_one_that_an_unpinned_base_class_breaks(project, flags):
    pin(project, GUARDED, settings="exclude = ['src/base.py']" * (not flags))
    edit(project, "base.py", "return user", "return not user")
    outcome = project.check(*flags)["app.py::Job.go"]
    assert outcome["state"] == "changed" and "`test_staff` now fails" in outcome["detail"]
    assert outcome["cause"] == "src/base.py::Guarded.run" or not flags


IN_A_PLAIN_CLASS = POINTS_TESTS.replace(
    "def test_a_regular(card):\n    assert",
    "class TestPoints:\n  def test_a_regular(self, card):\n    assert",
)


def test_an_edit_to_a_test_in_a_plain_class_blames_no_code(project):
    pin(project, {**POINTS_PROJECT, TESTS: IN_A_PLAIN_CLASS})
    project.write({TESTS: IN_A_PLAIN_CLASS + "  def test_other(self):\n    pass\n"})
    assert project.check()["app.py::points"]["detail"] == ""
    edit(project, TESTS, "    assert points(card) > 0", "    assert points(card) < 0")
    assert project.states() == {"app.py::points": "held"}


def test_such_a_test_in_an_earlier_pin_is_still_compared_and_update_renews_it(project):
    def tests():
        return project.stored.entries["src/app.py::points"].tested.tests

    pin(project, {**POINTS_PROJECT, TESTS: IN_A_PLAIN_CLASS})
    today = tests()
    as_format_2_first_had_it = {name: replace(it, code="fa695729") for name, it in today.items()}
    project.change_ladder("app.py::points", "tested", tests=as_format_2_first_had_it)
    assert project.write(POINTS.replace("* 3", "* 4")).states() == {"app.py::points": "changed"}
    project.write(POINTS).run("update")
    assert tests() == today


SHOUTING = "def shout(text):\n    return text + '!'\n"
USES = {
    "on import": "import shouting\ndef f(n: int):\n    return shouting.shout(str(n))\n",
    "in a call": "def f(n: int):\n    import shouting\n    return shouting.shout(str(n))\n",
    "with a fallback": (
        "try:\n    from shouting import shout\nexcept ImportError:\n    shout = str\n"
        "def f(n: int):\n    return shout(str(n))\n"
    ),
}


@pytest.mark.parametrize("use", USES)
def test_a_missing_package_exits_2_and_cannot_be_accepted(project, use):
    site = environment(project.root / ".venv", shouting=SHOUTING)
    before = pin(project, {"app.py": USES[use], "lib.py": TRIPLE}).pin_files
    (site / "shouting.py").unlink()
    said = project.run("check", expect=2).stderr
    assert f"{project.root}/.venv/bin/python lacks `shouting`" in said
    report = project.json("check", "--strict", expect=2)
    outcome = report["outcomes"][0]
    assert (outcome["state"], outcome["lacks"]) == ("unprobeable", ["shouting"])
    assert "`shouting`" in outcome["detail"] and report["error"] in said
    project.run("accept", "--ref", "src/app.py::f", "--reason", "no", expect=1)
    project.run("update")
    assert project.pin_files == before
    project.write({"lib.py": TRIPLE.replace("3", "4")}).run("check", expect=1)


def test_a_package_that_was_never_there_hides_no_change(project):
    pin(project, USES["with a fallback"]).write(USES["with a fallback"].replace("(n))", "(-n))"))
    assert project.states() == {"app.py::f": "changed"}


def test_an_optional_package_can_be_dropped_on_purpose(project):
    site = environment(project.root / ".venv", shouting=SHOUTING)
    pin(project, {"app.py": USES["with a fallback"], "lib.py": TRIPLE})
    (site / "shouting.py").unlink()
    project.run("update", "--prune", "--reason", "we do without it")
    project.run("update")
    assert set(project.states().values()) == {"held"}
    project.write(USES["with a fallback"].replace("(n))", "(-n))"))
    assert project.states()["app.py::f"] == "changed"


def test_so_does_a_package_or_a_plugin_that_only_the_tests_need(project, tmp_path):
    plugin = "import pytest\n@pytest.fixture\ndef loud():\n    return 1\n"
    tests = "import shouting\n" + POINTS_TESTS.replace("regular(card)", "regular(card, loud)")
    site = environment(project.root / ".venv", shouting=SHOUTING, loud=plugin)
    (site / "loud-1.dist-info").mkdir()
    (site / "loud-1.dist-info" / "METADATA").write_text("Name: loud\nVersion: 1\n")
    (site / "loud-1.dist-info" / "entry_points.txt").write_text("[pytest11]\nloud = loud\n")
    (site / "pytest.pth").write_text(str(pytest.__path__[0].rpartition("/")[0]))
    pin(project, {**POINTS_PROJECT, TESTS: tests})
    project.write({"../pytest.ini": "[pytest]\naddopts = --loudly\n"})
    assert "lacks a plugin that pytest's settings need" in project.run("check", expect=2).stderr
    project.write({"../pytest.ini": None})
    for file, words in (
        ("loud-1.dist-info/entry_points.txt", "a plugin with the fixture `loud`"),
        ("shouting.py", "`shouting`"),
    ):
        (site / file).unlink()
        assert f"lacks {words}" in project.run("check", expect=2).stderr


def test_an_ignored_module_that_a_clone_lacks_is_only_a_look(project):
    source = "import local\ndef f(n: int):\n    return local.RATE * n\n"
    pin(project.commit({"../.gitignore": "local.py\n"}), {"app.py": source, "local.py": "RATE = 2"})
    assert project.write({"local.py": None}).states() == {"app.py::f": "unprobeable"}


async def test_the_editor_notices_an_install_and_a_new_environment(project, start_editor):
    site = environment(project.root / ".venv", shouting=SHOUTING)
    pin(project, USES["with a fallback"])
    (project.root / ".venv").rename(project.root.parent / "away")
    editor = await start_editor(project)
    await editor.open()
    await editor.shows("unprobeable")
    assert not any("Accept" in title for title in await editor.actions())
    (project.root.parent / "away").rename(project.root / ".venv")
    await editor.shows()
    (site / "shouting.py").unlink()
    await editor.shows("unprobeable")
    (site / "shouting.py").write_text(SHOUTING)
    await editor.shows()
    await editor.open(site / "shouting.py", wait=False)
    editor.save(SHOUTING.replace("!", "?"), site / "shouting.py")
    await editor.shows("changed")
