"""An edit that keeps code from running fails the run. An environment that does so is a look."""

import json
import shutil

import pytest

from support import tools
from support.applications import frameworks_python
from support.project import REPOSITORY, SLUG, TRIPLE
from support.suites import POINTS_PROJECT, edit, pin_with_tests

USER = "from util import RATE\ndef fee(n: int) -> int:\n    return n * RATE\n"
FILES = {"util.py": "RATE = 20\n", "app.py": USER, "other.py": TRIPLE}
QUICK = "[tool.ladderpin]\nbudget = 10\n"
FEE = "src/app.py::fee"

EDITS = {
    "a misspelt import": (
        {"app.py": USER.replace("util", "utils")},
        ("src/app.py", 1, "ModuleNotFoundError"),
    ),
    "a name that is gone": ({"util.py": "pass\n"}, ("src/app.py", 1, "ImportError")),
    "a deleted module": ({"util.py": None}, ("src/app.py", 1, "ModuleNotFoundError")),
    "a slip in a helper": ({"util.py": "RATE = 20\nMOST + 1\n"}, ("src/util.py", 2, "NameError")),
    "a syntax error": ({"app.py": USER.replace("int:", "int")}, ("src/app.py", 2, "SyntaxError")),
    "an import that never ends": (
        {"util.py": "import time\nRATE = 20\nwhile True: time.sleep(1)\n"},
        ("src/util.py", 3, ""),
    ),
    "an exit": (
        {"app.py": USER + "raise SystemExit('no rate')\n"},
        ("src/app.py", 4, "SystemExit"),
    ),
    "endless recursion": (
        {"app.py": USER.replace("n * RATE", "fee(n)")},
        ("src/app.py", 3, "RecursionError"),
    ),
    "a wait for nothing": (
        {"app.py": "import queue\n" + USER.replace("n * RATE", "queue.Queue().get()")},
        ("src/app.py", 4, ""),
    ),
}


@pytest.fixture
def shop(project):
    return project.pin({**FILES, "../pyproject.toml": QUICK}).commit()


def outcome_of(report, ref=FEE):
    (found,) = (each for each in report["outcomes"] if each["ref"] == ref)
    return found


@pytest.mark.parametrize("name", EDITS)
def test_check_and_diff_name_the_file_the_line_and_the_error(shop, name):
    files, expected = EDITS[name]
    shop.write(files)
    for command in ("check", "diff"):
        found = outcome_of(shop.json(command, expect=1))
        assert (found["state"], found["broken"]) == ("unprobeable", True), command
        assert tuple(found["error"][key] for key in ("file", "line", "type")) == expected, command


@pytest.mark.parametrize("slip", ["MOST + 1\n", "def (:\n"])
def test_a_file_that_breaks_as_it_moves(shop, slip):
    shop.write({"app.py": None, "fees.py": USER + slip})
    for command in ("check", "diff"):
        broken = [each for each in shop.json(command, expect=1)["outcomes"] if each["broken"]]
        assert [(e["error"]["file"], e["error"]["line"]) for e in broken] == [("src/fees.py", 4)]


def test_code_that_moves_into_an_ignored_file_stays_broken_in_a_clone(shop):
    shop.write({"../.gitignore": "lib/\n", "lib/rates.py": "RATE = 20\n"})
    shop.write(USER.replace("util", "lib.rates")).commit()
    assert "git ignores src/lib/rates.py" in outcome_of(shop.report())["detail"]
    shop.run("update")
    shop.git("clean", "-dXf")
    assert outcome_of(shop.report())["broken"]


WIRING = {
    "a view that is gone": ("helpdesk/urls.py", "urlpatterns = [", "urlpatterns = [views.gone, "),
    "routes that are not there": ("helpdesk/settings.py", "helpdesk.urls", "helpdesk.routes"),
    "a misspelt app": ("helpdesk/settings.py", '"tickets"', '"tickets", "tikets"'),
    "an app without its config": ("helpdesk/settings.py", '"tickets"', '"tickets.apps.Config"'),
}


@pytest.mark.parametrize("name", WIRING)
def test_the_wiring_of_an_application_counts(project, name):
    shutil.copytree(REPOSITORY / "examples" / "helpdesk", project.root, dirs_exist_ok=True)
    file, old, new = WIRING[name]
    edit(project.commit(), f"../{file}", old, new)
    flags = ("--python", frameworks_python(), "--no-tests")
    for command in ("check", "diff"):
        assert any(each["broken"] for each in project.json(command, *flags, expect=1)["outcomes"])
    assert "problem: " in project.run("doctor", *flags, expect=1).stdout


def test_one_cause_is_told_once_and_no_command_makes_it_green(shop):
    shop.write({"app.py": USER.replace("util", "utils")})
    said = shop.run("check", "-q", expect=1).stdout
    assert "broken       src/app.py::fee" in said and "No module named 'utils'" in said
    assert "2 pinned functions: 1 held, 0 changed, 1 broken, 0 not settled" in said
    annotation = shop.run("check", "--format", "github", expect=1).stdout
    assert annotation.startswith("::error file=src/app.py,line=1,title=ladderpin broken::")
    assert "it is `broken`" in shop.run("update").stdout
    shop.run("accept", "--ref", FEE, "--reason", "no", expect=1)
    shop.run("pin")
    assert outcome_of(shop.report())["broken"]


def test_fail_on_lists_what_fails_a_run(shop):
    shop.write({"util.py": None, "other.py": TRIPLE.replace("triple", "thrice") + SLUG})
    for failures, code in (("changed", 0), ("broken", 1), ("moved", 1), ("missing,unpinned", 1)):
        shop.run("check", "--fail-on", failures, expect=code)
    shop.run("diff", "--fail-on", "changed,missing")
    assert "'borken' is not one of" in shop.run("check", "--fail-on", "borken", expect=2).stderr


def test_an_environment_that_lacks_a_package_breaks_nothing(project, tmp_path):
    full, bare = (tools.make_environment(tmp_path / name) for name in ("full", "bare"))
    (site,) = full.parents[1].glob("lib/*/site-packages")
    (site / "rates.py").write_text("RATE = 20\n")
    source = USER.replace("util", "rates")
    project.pin({"app.py": source, "../pyproject.toml": QUICK}, "--python", full)
    project.write("import os\n" + source.replace("n * RATE", "RATE * n"))
    found = outcome_of(project.json("check", "--python", bare, expect=2))
    assert (found["state"], found["broken"]) == ("unprobeable", False)
    assert "ladderpin doctor" in found["detail"]
    # Another version of it, under code that is not edited.
    project.write(source)
    for text, code in (("PRICE = 20\n", 2), ("raise RuntimeError('for another machine')\n", 0)):
        (site / "rates.py").write_text(text)
        assert not outcome_of(project.json("check", "--python", full, expect=code))["broken"]


@pytest.mark.parametrize(
    "top",
    [
        "import os\nWORKERS = int(os.environ['WORKERS_PER_NODE'])\n",
        "KEY = open('/etc/shop/key').read()\n",
        "import socket\nsocket.create_connection(('127.0.0.1', 9))\n",
    ],
)
def test_what_only_the_world_lacks_is_not_broken(shop, top):
    found = outcome_of(shop.write(top + USER).json("check"))
    assert (found["state"], found["broken"]) == ("unprobeable", False)


def test_a_function_that_only_tests_reach_is_broken_too(project):
    pin_with_tests(project, POINTS_PROJECT)
    edit(project, "app.py", "import hashlib", "import haslib")
    assert outcome_of(project.json("check", expect=1), "src/app.py::points")["broken"]


def test_syntax_that_an_older_python_lacks_is_not_broken(project):
    project.pin("match 1:\n    case _: pass\n" + TRIPLE)
    found = outcome_of(project.json("check", "--python", tools.python("3.9")), "src/app.py::triple")
    assert not found["broken"] and "probed on 3.9" in found["detail"]


def test_diff_sees_a_missing_file_a_huge_answer_and_a_call_that_never_ends(project):
    functions = ("lost", "huge", "endless")
    project.commit("".join(f"def {each}(n: int):\n    return str(n + 1)\n" for each in functions))
    project.write("""
        def lost(n: int):
            return open('/nowhere/rates.txt').read()
        def huge(n: int):
            return str(n + 1).ljust(5_000_000)
        def endless(n: int):
            return sum(iter(int, 1))
        """)
    report = project.json("diff", expect=1)
    assert [outcome_of(report, f"src/app.py::{each}")["state"] for each in functions[:2]] == [
        "changed"
    ] * 2
    assert outcome_of(report, "src/app.py::endless")["broken"]


PADDED = '''
from itertools import chain, islice, repeat
def padded(items):
    return chain(items, repeat(None))
def first(n, items):
    """
    >>> first(2, padded([1]))
    [1, None]
    """
    return list(islice(items, n))
'''


def test_an_endless_iterator_costs_a_search_only_the_calls_that_use_it_up(project):
    project.commit(PADDED).write(PADDED.replace("list(islice(items, n))", "[*islice(items, n)]"))
    assert outcome_of(project.json("diff"), "src/app.py::first")["state"] == "held"
    project.write(PADDED.replace("islice(items, n)", "islice(tuple(items), n)"))
    assert outcome_of(project.json("diff", expect=1), "src/app.py::first")["broken"]


REGISTRY = {
    "table.py": "STYLES = {}\ndef style(f):\n    STYLES[f.__name__] = f\n    return f\n",
    "loud.py": "from table import style\n@style\ndef loud(text):\n    return text.upper()\n",
    "app.py": "import loud\nimport table\n"
    "def show(text: str):\n    return table.STYLES.get('loud', str)(text)\n",
}


@pytest.mark.parametrize(
    ("name", "old", "new"), [("app.py", "import loud\n", ""), ("loud.py", "@style\n", "")]
)
def test_diff_follows_what_an_import_does_to_another_file(project, name, old, new):
    edit(project.commit(REGISTRY), name, old, new)
    assert outcome_of(project.json("diff", expect=1), "src/app.py::show")["state"] == "changed"


ASSIGNED = """\
import functools
from makers import adder
double = lambda n: n * 2
def scaled(n: int, by: int):
    return n * by
in_cents = functools.partial(scaled, by=100)
add_three = adder(3)
LIMIT = max(1, 2)
class Box:
    def __init__(self, size: int):
        self.size = size
    grown = lambda self, by: self.size + by
"""


def test_a_function_that_an_assignment_makes_is_pinned(project):
    makers = "def adder(k: int):\n    def add(n):\n        return n + k\n    return add\n"
    project.pin({"app.py": ASSIGNED, "makers.py": makers, "../pyproject.toml": QUICK})
    assert not project.not_pinned
    edit(project, "app.py", "n * 2", "n * 3", "=100", "=10", "(3)", "(4)", "+ by", "- by")
    changed = {ref for ref, state in project.states().items() if state == "changed"}
    assert changed == {f"app.py::{e}" for e in ("double", "in_cents", "add_three", "Box.grown")}


def test_a_pin_from_before_does_not_call_those_new(project):
    project.pin(TRIPLE).change_pin(lambda _, draft: draft.set_modules({}))
    project.write(TRIPLE + "double = lambda n: n * 2\n").run("check", "--strict")
    project.run("update", "--no-determinism-check")
    assert project.states() == {"app.py::triple": "held", "app.py::double": "held"}


def test_sarif_keeps_braces_and_has_what_github_reads(project):
    source = "def pair(n):\n    return [{'n': n}] if n else 1\n"
    project.pin(source).write(source.replace("[{'n': n}]", "{'n': n}"))
    (run,) = json.loads(project.run("check", "--format", "sarif", expect=1).stdout)["runs"]
    (result,) = run["results"]
    assert "{{'n'" in result["message"]["text"]
    assert result["partialFingerprints"]["primaryLocationLineHash"]
    rules = run["tool"]["driver"]["rules"]
    assert all(each["fullDescription"]["text"] and each["help"]["text"] for each in rules)


async def test_the_editor_marks_the_line_that_broke(shop, start_editor):
    editor = await start_editor(shop, shows_status=True)
    await editor.open("util.py")
    editor.save("RATE = 20\nMOST + 1\n", "util.py")
    (warning,) = await editor.shows("unprobeable", name="util.py")
    assert (warning.range.start.line, warning.severity) == (1, 2)
    assert warning.message.startswith("this breaks 1 pinned function: ")
    await editor.counts(held=1, broken=1)
    assert [each["name"] for each in (await editor.review())["Broken"]] == ["fee"]
    editor.save("RATE = 20\n", "util.py")
    await editor.shows(name="util.py")
