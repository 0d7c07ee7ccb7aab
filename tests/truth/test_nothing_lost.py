"""No command drops an answer, or a call of the user's, without a word."""

import pytest

from support.project import TRIPLE, TRIPLE_EDITED

REF = "src/app.py::triple"
NO_GATE = "--no-determinism-check"
QUICK = {"../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n"}


def calls(project, name):
    return [each for each in project.rungs[f"app.py::{name}"] if "# given" in each]


@pytest.mark.parametrize("fitted", [False, True])
def test_pin_marks_answers_that_moved_along_with_a_new_effect(project, fitted):
    project.pin({**QUICK, "app.py": TRIPLE}, shared_only=not fitted)
    project.write(TRIPLE_EDITED.replace("    return", "    open('log', 'w').close()\n    return"))
    assert [each["ref"] for each in project.json("pin", NO_GATE)["overwritten"]] == [REF]
    assert project.accepted[REF].action == "overwritten"


def test_a_given_call_outlives_a_rename_and_a_new_signature(project):
    source = "def triple(n, plus=0):\n    return n * 3 + plus\n"
    project.pin({**QUICK, "app.py": source})
    given = ("--call", "triple(73519)", "--call", "triple(1, 2)")
    project.run("update", "--ref", REF, *given, NO_GATE)
    project.write(source.replace("triple", "thrice")).run("pin", NO_GATE)
    assert len(calls(project, "thrice")) == 2
    project.write("def thrice(n):\n    return n * 3\n")
    kept = project.pin_files
    for command in (("accept", "--all", "--reason", "simpler"), ("pin",)):
        project.restore_pin(kept)
        assert "respelled thrice(1, 2) as thrice(1)" in project.run(*command, NO_GATE).stdout
        assert sorted(calls(project, "thrice")) == [
            "thrice(1) -> 3  # given",
            "thrice(73519) -> 220557  # given",
        ]
    project.write("def thrice(n, shop):\n    return n * shop.rate()\n")
    refused = project.run("accept", "--ref", "src/app.py::thrice", "--reason", "x", expect=1)
    assert "`update` pins it again" in refused.stdout
    kept = project.pin_files
    for command in (("update", "--reason", "a shop"), ("pin",)):
        project.restore_pin(kept)
        said = project.run(*command, NO_GATE).stdout
        assert "dropped " in said and "thrice(73519)" in said
    assert "use `ladderpin update --reason`" in said


def test_accept_on_the_shared_ladder_leaves_the_fitted_rungs_on(project):
    project.pin({**QUICK, "app.py": TRIPLE}).write(TRIPLE_EDITED)
    said = project.run("accept", "--all", "--reason", "four", "--shared-only", NO_GATE).stdout
    assert "its other rungs were not run and keep their answers" in said
    assert project.states("--shared-only") == {"app.py::triple": "held"}
    assert project.states() == {"app.py::triple": "changed"}
    project.run("accept", "--all", "--reason", "four", NO_GATE)
    assert project.states() == {"app.py::triple": "held"}
