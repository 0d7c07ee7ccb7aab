"""Two branches each change the pin, and git or `ladderpin merge` brings them together."""

import shutil

import pytest

from support.project import LADDERPIN, PIN, REPOSITORY, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED

ACCEPT = ("accept", "--all", "--no-determinism-check", "--reason")
FIVE = TRIPLE.replace("3", "5")


def on_a_branch(project, branch, files, *commands):
    project.git("switch", "--quiet", "--create", branch, "main")
    project.write(files)
    for command in commands or [(*ACCEPT, branch)]:
        project.run(*command)
    project.commit()


def stops(project, *arguments):
    with pytest.raises(AssertionError, match=r"(?i)conflict"):
        project.git(*arguments)


def reasons(project):
    return {reason.text for found in project.stored.reasons.values() for reason in found}


def test_accepts_of_neighbours_merge_with_plain_git(project):
    gap = "\n" * 8
    project.pin(SLUG + gap + TRIPLE).commit()
    on_a_branch(project, "one", SLUG_EDITED + gap + TRIPLE)
    on_a_branch(project, "two", SLUG + gap + TRIPLE_EDITED)
    project.git("merge", "--no-edit", "one")
    project.run("check", "--strict")
    assert reasons(project) == {"one", "two"}


WAYS = {
    "merge": [("merge", "one")],
    "rebase": [("rebase", "one")],
    "cherry-pick": [("cherry-pick", "one")],
    "squash": [("merge", "--squash", "one")],
}


@pytest.mark.parametrize("way", WAYS)
def test_a_true_conflict_keeps_the_users_answers_and_all_reasons_and_calls(project, way):
    project.pin({"app.py": TRIPLE, "b.py": SLUG}).commit()
    call = ("update", "--ref", "src/app.py::triple", "--call", "triple(0)")
    on_a_branch(project, "one", {"app.py": FIVE, "b.py": SLUG_EDITED}, (*ACCEPT, "one"), call)
    on_a_branch(project, "two", TRIPLE_EDITED)
    stops(project, *WAYS[way][0])
    assert "app.py.pin:" in project.write(TRIPLE_EDITED).run("check", expect=2).stderr
    if way != "squash":
        project.git("add", "--all")
    assert project.json("merge")["changed_by_both"] == ["src/app.py::triple"]
    project.run("check", "--strict")
    assert reasons(project) == {"one", "two"}
    assert "triple(0) -> 0  # given" in project.rungs["app.py::triple"]

    project.write(FIVE).run(*ACCEPT, "three")
    assert "has been added to since" in project.run("merge", expect=2).stderr


def test_a_branch_from_before_the_upgrade_merges_into_format_3(project):
    shutil.copytree(REPOSITORY / "tests/data/format2", project.root, dirs_exist_ok=True)
    on_a_branch(project.commit(), "new", {}, ("update",))
    project.git("switch", "--quiet", "--create", "old", "main")
    record = {"reason": "by the old release", "was": "src/loans.py::fine", "when": "2026"}
    project.edit_pin(lambda pin: pin["accepted"].update({"src/loans.py::fine": record}))
    before = reasons(project.commit())
    stops(project, "merge", "new")
    project.run("merge")
    assert project.document["format"] == 3 and reasons(project) == before
    assert project.report()["summary"] == {"held": 19, "changed": 1}


def test_outside_a_merge_there_is_nothing_to_merge(project):
    assert "not in the middle" in project.pin(TRIPLE).commit().run("merge", expect=2).stderr


def use_the_driver(project):
    project.commit({"../.gitattributes": "*.pin.json merge=ladderpin\n"})
    project.git("config", "merge.ladderpin.driver", f"'{LADDERPIN[0]}' merge %O %A %B")


def test_the_driver_merges_a_single_file(project):
    use_the_driver(project.pin({"a.py": SLUG, "z.py": TRIPLE}, shared_only=True))
    on_a_branch(project, "one", {"a.py": SLUG_EDITED})
    on_a_branch(project, "two", {"z.py": TRIPLE_EDITED})
    project.git("merge", "--no-edit", "one")
    assert set(project.states().values()) == {"held"} and reasons(project) == {"one", "two"}
    merged = project.pin_files
    project.edit_pin(lambda _: None)
    assert project.pin_files == merged and list(merged) == [PIN]

    on_a_branch(project, "three", {"z.py": FIVE})
    with pytest.raises(AssertionError, match=r"both sides changed src/z\.py::triple"):
        project.git("merge", "--no-edit", "two")
    assert "merge-conflict markers" in project.run("check", expect=2).stderr


def test_the_driver_merges_the_paths_of_a_full_pin(project):
    use_the_driver(project.pin(TRIPLE))
    on_a_branch(project, "one", {"../one/a.py": SLUG}, ("pin", "one"))
    on_a_branch(project, "two", {"../other/b.py": SLUG}, ("pin", "other"))
    project.git("merge", "--no-edit", "one")
    assert project.document["paths"] == ["one", "other", "src"]
    assert project.report("--strict")["summary"] == {"held": 3}
