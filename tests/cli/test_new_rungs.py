"""No command records new behaviour without a reason."""

import pytest

from support.project import FEE, FEE_EDITED, TRIPLE
from support.suites import POINTS_PROJECT, POINTS_TESTS, TESTS, edit, not_held, pin_with_tests

NO_GATE = "--no-determinism-check"
REF = "app.py::fee"


@pytest.mark.parametrize("name", ["fee", "toll"])
def test_update_pins_the_old_answer_of_a_new_rung(project, name):
    project.pin(FEE).commit().write(FEE_EDITED.replace("fee", name))
    assert f"{name}(73519) was 7351, now 0" in project.run("update", "--no-search").stdout
    assert project.states("--no-search") == {f"app.py::{name}": "changed"}
    assert project.write(FEE.replace("fee", name)).states() == {f"app.py::{name}": "held"}


def test_a_bug_that_was_committed_along_with_the_pin_is_not_the_pinned_version(project):
    project.commit({"app.py": FEE}).pin().commit({"app.py": FEE_EDITED})
    project.commit({"other.py": TRIPLE})
    assert project.states()[REF] == "changed"
    project.run("update", "--ref", f"src/{REF}", "--no-search", NO_GATE)
    assert project.states("--no-search")[REF] == "changed"


def test_without_the_pinned_version_update_says_what_it_did_not_compare(project):
    project.pin(FEE).write(FEE_EDITED)
    assert "its new rungs were not compared" in project.run("update", NO_GATE).stdout


def test_new_code_that_changes_no_answer_gets_its_rungs(project):
    project.pin(FEE).commit().write(FEE_EDITED.replace("return 0", "return 7351"))
    assert "compared" not in project.run("update", NO_GATE).stdout
    assert "fee(73519) -> 7351" in project.rungs[REF]
    assert project.states() == {REF: "held"}


def test_pin_may_overwrite_and_marks_what_it_overwrote(project):
    project.pin(FEE + TRIPLE).commit()
    project.pin(FEE_EDITED + TRIPLE.replace("3", "4"))
    assert set(project.states().values()) == {"held"}
    assert [each.action for each in project.accepted.values()] == ["overwritten"] * 2


def test_a_new_test_does_not_bless_what_it_does_not_assert(project):
    pin_with_tests(project, POINTS_PROJECT, NO_GATE)
    project.commit()
    edit(project, "app.py", "visits * 3", "visits * (3 if card.visits < 10 else 30)")
    test = "def test_a_veteran(card):\n    type(card).visits = 11\n    assert points(card) > 0\n"
    project.write({TESTS: POINTS_TESTS + test}).run("update", "--no-search", NO_GATE)
    assert "points(Card(visits=11)) was 33, now 330" in not_held(project)["points"][1]
