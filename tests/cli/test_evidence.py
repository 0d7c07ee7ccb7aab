"""`scan`, evidence cards, saved tests and `verify`."""

import hashlib
import json
import subprocess
import sys

import pytest

from support import tools
from support.project import FEE, FEE_EDITED, MEAN, SLUG, SLUG_EDITED, Project

TESTS, MANIFEST = "tests/test_ladderpin_regressions.py", "tests/ladderpin-regressions.json"
MEAN_FIXED = MEAN.replace("    return", "    if not values:\n        raise ValueError\n    return")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def run_pytest(project):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True)


def edit(project, name, old, new):
    text = (project.root / name).read_text()
    assert old in text
    (project.root / name).write_text(text.replace(old, new))


@pytest.fixture
def saved(project):
    """The id of a change whose test is saved."""
    project.pin(SLUG).write(SLUG_EDITED)
    (card,) = project.json("check", "--save-artifacts", expect=1)["cards"]
    assert card["ci_guard"]["status"] == "ready"
    return card["id"]


def test_a_crash_has_a_whole_card(project):
    (card,) = project.write(MEAN).json("scan", "app", expect=1)["cards"]
    assert card["status"] == "supported"
    assert card["claim"].startswith("mean([]) raises ZeroDivisionError")
    assert card["witness"] == {"call": "mean([])", "sha256": sha256("mean([])")}
    assert card["code_binding"]["sha256"] == sha256(MEAN.rstrip())
    assert card["replay"]["matches"] == card["replay"]["attempts"] == 3
    assert card["post_fix_control"]["status"] == "pending"
    assert card["ci_guard"]["status"] == "not_ready"
    assert "does not show" in card["boundary"]
    assert project.json("scan", "src", expect=1)["cards"][0]["id"] == card["id"]
    assert project.files() == ["src/app.py"]


def test_a_crash_is_still_found_once_a_test_holds_its_call(project):
    first = project.write(MEAN).json("scan", "src", "--save-artifacts", expect=1)["cards"]
    assert project.json("scan", "src", expect=1)["cards"] == first


def test_a_deliberate_raise_is_a_precondition(project):
    (card,) = project.write(MEAN_FIXED).json("scan", "src")["cards"]
    assert (card["status"], card["regression"]["status"]) == ("expected", "not_ready")
    assert "test" not in card["regression"]


def test_no_arguments_is_a_witness(project):
    (card,) = project.write("def f():\n    return {}['a']\n").json("scan", "src", expect=1)["cards"]
    assert (card["witness"]["call"], card["status"]) == ("f()", "supported")


def test_an_unsteady_crash_is_only_a_lead(project):
    project.write("def f():\n    return {}[hash('a')]\n")
    (card,) = project.json("scan", "src")["cards"]
    assert (card["status"], card["regression"]["status"]) == ("exploratory", "not_ready")


def test_a_witness_is_shrunk(project):
    old = """
        def clean(text: str):
            '''
            >>> clean("a long sentence; and then some more")
            '''
            return text.replace(";", ",")
    """
    project.commit(old).write(old.replace('","', '"."'))
    (card,) = project.json("diff", expect=1)["cards"]
    assert card["witness"]["call"] == "clean(';')"
    assert card["minimization"]["size_after"] <= card["minimization"]["size_before"]


CART = """
    class Cart:
        def __init__(self, limit: int):
            self.limit = limit

        def room(self, used: int) -> int:
            return self.limit - used
"""
ODD = 'def odd(text: str):\n    return text + \'"\\\'\\n```\\\\ """ {x}\'\n'


@pytest.mark.parametrize(
    ("command", "good", "bad"),
    [
        ("diff", FEE, FEE_EDITED),
        ("diff", CART, CART.replace("self.limit - used", "max(self.limit - used, 0)")),
        ("diff", ODD, ODD.replace("{x}", "`")),
        ("scan", MEAN_FIXED, MEAN),
    ],
    ids=["function", "method", "odd strings", "crash"],
)
def test_a_saved_test_fails_then_passes_in_a_fresh_clone(project, tmp_path, command, good, bad):
    project.commit(good).write(bad)
    (card,) = project.json(command, "src", "--save-artifacts", expect=1)["cards"]
    project.commit().git("clone", "--quiet", ".", tmp_path / "a clône")
    assert project.git("ls-files").split() == ["src/app.py", MANIFEST, TESTS]
    assert str(tmp_path) not in "".join((project.root / n).read_text() for n in (MANIFEST, TESTS))
    clone = Project(tmp_path / "a clône")
    bare = ("--python", tools.make_environment(tmp_path / "no-pytest"))
    assert "1 failed" in run_pytest(clone).stdout
    clone.run("verify", "--ci", *bare, expect=1)
    assert "1 passed" in run_pytest(clone.write(good)).stdout
    clone.run("verify", "--ci", *bare)
    assert clone.git("status", "--porcelain", "--ignored") == " M src/app.py\n"
    project.write(good).run("verify", card["id"])
    closed = json.loads((project.root / ".ladderpin" / f"{card['id']}.json").read_text())
    assert closed["post_fix_control"]["status"] == "passed"


def test_a_method_is_rebuilt_by_the_factory(project):
    shop = """
        class Till:
            def __init__(self, secret):
                if len(secret) != 3 or sum(map(ord, secret)) != 666:
                    raise ValueError
            def share(self, people: int):
                return 100 // people
    """
    factory = "from app import Till\ndef till():\n    return Till(chr(222) * 3)\n"
    table = '[tool.ladderpin.factories]\nTill = ["tests.make.till()"]\n'
    project.write({"app.py": shop, "../tests/make.py": factory, "../pyproject.toml": table})
    cards = project.json("scan", "src", "--save-artifacts", expect=1)["cards"]
    (card,) = (each for each in cards if each["ref"].endswith("share"))
    assert "till()" in card["regression"]["test"]
    assert "ZeroDivisionError" in run_pytest(project).stdout


def test_reformatting_keeps_a_binding_and_an_edit_breaks_it(project, saved):
    project.write(SLUG)
    tools.sh(sys.executable, "-m", "ruff", "format", "--no-cache", project.root / TESTS)
    edit(project, TESTS, "\n", "\r\n")
    project.run("verify", "--ci")
    edit(project, TESTS, "assert result", "assert True or result")
    assert "was edited" in project.run("verify", "--ci", expect=2).stderr
    project.run("verify", "--rebind", saved)
    project.run("verify", "--ci")
    edit(project, TESTS, "from app import", "from other import")
    project.run("verify", saved, expect=2)
    project.run("verify", "--drop", saved)
    assert "def test_" not in (project.root / TESTS).read_text()
    assert "empty" in project.run("verify", "--ci", expect=2).stderr


def test_a_bad_manifest_settles_nothing(project, saved):
    whole = (project.root / MANIFEST).read_text()
    for text, cause in [
        ("", "empty"),
        (whole[:40], "cut short"),
        ("[]", "wrong shape"),
        (whole.replace(TESTS, "../elsewhere.py"), "leaves the checkout"),
        (whole.replace("src/app.py", "/etc/app.py"), "leaves the checkout"),
    ]:
        (project.root / MANIFEST).write_text(text)
        assert cause in project.json("verify", "--ci", expect=2)["error"]


def test_an_accept_offers_to_retire_the_test(project, saved):
    pinned = project.pin_files
    accept = ("accept", "--all", "--reason", "underscores", "--no-determinism-check")
    assert f"ladderpin verify --drop {saved}" in project.run(*accept).stdout
    project.restore_pin(pinned)
    assert project.json(*accept, "--retire-tests")["outdated_tests"] == [saved]
    assert json.loads((project.root / MANIFEST).read_text())["findings"] == {}


def test_evidence_for_a_shared_rung(project):
    done = project.pin(SLUG).write(SLUG_EDITED).run("check", "--evidence", expect=1)
    assert "supported change  src/app.py::slug" in done.stdout
    assert "3 of 3 matched" in done.stdout and "generated: not saved yet" in done.stdout
