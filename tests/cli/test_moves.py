"""Functions that moved, were renamed, or lie outside the paths of a run."""

import pytest

from support.project import SLUG, TRIPLE, TRIPLE_EDITED

REF = "app.py::triple"


@pytest.mark.parametrize(("source", "state"), [(TRIPLE, "held"), (TRIPLE_EDITED, "changed")])
@pytest.mark.parametrize("left_behind", [None, "from maths import triple\n"])
def test_a_function_at_one_new_path_is_compared_there(project, source, state, left_behind):
    project.pin(TRIPLE).write({"app.py": left_behind, "maths.py": source})
    (outcome,) = project.check().values()
    assert (outcome["state"], outcome["moved_to"]) == (state, "src/maths.py::triple")
    assert "moved from" in outcome["detail"]


def test_what_the_old_file_now_imports_wins_over_a_copy_elsewhere(project):
    project.pin(TRIPLE).write({"app.py": "from math import sqrt as triple", "old.py": TRIPLE})
    assert project.states() == {REF: "changed", "old.py::triple": "unpinned"}


def test_a_package_named_build_is_not_build_output(project):
    project.pin(TRIPLE).write({"app.py": None, "build/__init__.py": TRIPLE})
    assert project.states() == {REF: "held"}


@pytest.mark.parametrize(
    ("source", "command"), [(TRIPLE, ["update"]), (TRIPLE_EDITED, ["accept", "--all"])]
)
def test_an_entry_that_leaves_the_pinned_paths_is_still_checked(project, source, command):
    project.pin(TRIPLE).write({"app.py": None, "../lib/app.py": source})
    project.run(*command, "lib", "--reason", "moved")
    assert project.states() == {"lib/app.py::triple": "held"}


def test_two_new_homes_are_ambiguous(project):
    project.pin(TRIPLE).write({"app.py": None, "a.py": TRIPLE, "b.py": TRIPLE_EDITED})
    assert project.states()[REF] == "ambiguous"


def test_two_entries_for_one_new_home_are_ambiguous(project):
    project.pin({"a.py": TRIPLE, "b.py": TRIPLE_EDITED})
    states = project.write({"a.py": None, "b.py": None, "c.py": TRIPLE}).states()
    assert states["a.py::triple"] == states["b.py::triple"] == "ambiguous"


def test_a_namesake_that_was_already_there_is_no_move(project):
    constant = "def triple(n):\n    return 3\n"
    project.pin(
        {"app.py": TRIPLE, "pinned.py": TRIPLE_EDITED, "unpinned.py": constant}, shared_only=True
    )
    assert project.write({"app.py": None}).states() == {REF: "missing", "pinned.py::triple": "held"}


def test_a_namesake_that_moved_too_raises_no_false_alarm(project):
    constant = "def triple(n):\n    return 3\n"
    project.pin({"app.py": TRIPLE, "old.py": constant})
    project.write({"app.py": None, "old.py": None, "new.py": constant})
    assert project.states()[REF] == "ambiguous"


def test_a_file_that_does_not_parse_has_not_moved(project):
    project.pin(TRIPLE).write({"app.py": "def triple(\n", "copy.py": TRIPLE})
    assert project.states() == {REF: "unprobeable", "copy.py::triple": "unpinned"}


@pytest.mark.parametrize(("body", "state"), [("n * 4", "held"), ("2 * (n * 2)", "missing")])
def test_a_rename_is_pointed_out_and_update_carries_the_pin_over(project, body, state):
    project.pin(TRIPLE + SLUG).write(TRIPLE_EDITED + SLUG)
    project.run("accept", "--all", "--reason", "four now", "--no-determinism-check")
    project.write(f"def quadruple(n):\n    return {body}\n" + SLUG)
    outcome = project.check()[REF]
    assert (outcome["state"], outcome["renamed_to"]) == (state, "src/app.py::quadruple")
    project.run("update", "--no-determinism-check")
    assert project.states() == {"app.py::quadruple": "held", "app.py::slug": "held"}
    assert project.accepted["src/app.py::quadruple"].text == "four now"


def test_a_new_function_with_other_answers_is_no_rename(project):
    project.pin(TRIPLE).write(TRIPLE_EDITED.replace("triple", "quadruple"))
    assert project.check()[REF]["renamed_to"] == ""


def test_entries_outside_the_paths_are_counted_and_never_pruned(project):
    project.pin({"app.py": TRIPLE, "other.py": SLUG})
    report = project.report("src/app.py")
    assert (report["summary"], report["not_checked"]) == ({"held": 1}, ["src/other.py::slug"])
    assert "1 not checked" in project.run("check", "src/app.py").stdout
    project.run("update", "src/app.py", "--prune", "--reason", "tidy")
    project.run("pin", "src/app.py")
    assert project.states() == {REF: "held", "other.py::slug": "held"}
