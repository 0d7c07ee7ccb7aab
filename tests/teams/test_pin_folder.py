"""A full pin is a JSON file and a folder, which are read and written as one."""

import shutil
import sys
import threading

import pytest

from ladderpin_lsp.engine.pinning.searched_edits import FEWEST_TO_LIST
from ladderpin_lsp.pinfile import store
from support import default_pin
from support.project import FEE, FEE_EDITED, FOLDER, PIN, SLUG, TRIPLE, TRIPLE_EDITED, Project
from support.suites import POINTS, POINTS_PROJECT, POINTS_TESTS, TESTS

ACCEPT = ("accept", "--all", "--no-determinism-check", "--reason", "four")
NAMES = ("a.py", "b.py", "c.py")


def test_the_json_file_has_no_count_and_no_time_and_the_user_is_told_to_commit_both(project):
    said = project.write(TRIPLE).run("pin", "src", "-o", "frozen.json").stdout
    assert "Commit both frozen.json and the folder frozen.pin" in said
    assert project.files() == ["frozen.json", "frozen.pin/src/app.py.pin", "src/app.py"]
    keys = ["format", "ladderpin", "paths", "python", "root", "system"]
    assert list(project.pin().document) == keys


def test_a_missing_folder_is_an_error_and_never_an_empty_pass(project):
    shutil.rmtree(project.pin(TRIPLE).root / FOLDER)
    for command in ("check", "show", "update", "pin"):
        assert f"its folder {FOLDER} is missing" in project.run(command, expect=2).stderr


def test_a_folder_that_lost_its_json_file_keeps_its_reasons(project):
    project.pin(TRIPLE).write(TRIPLE_EDITED).run(*ACCEPT)
    project.pin_path.unlink()
    project.run("pin", "src")
    assert project.accepted["src/app.py::triple"].text == "four"


def test_pin_says_so_if_git_ignores_a_part_of_the_folder(project):
    project.commit({"app.py": TRIPLE, "../.gitignore": "*.pin\n"})
    assert f"git ignores files in {FOLDER}" in project.run("pin", "src").stdout
    project.write({"../.gitignore": f"*.pin\n!{FOLDER}\n!{FOLDER}/**\n"}).restore_pin({})
    assert "git ignores" not in project.run("pin", "src").stdout


def test_code_that_lists_the_project_does_not_see_the_folder(project):
    source = "import pathlib\nROOT = pathlib.Path(__file__).parents[1]\n"
    source += "FOUND = len(list(ROOT.rglob('*.py*')))\ndef names(n: int):\n    return n + FOUND\n"
    assert project.pin(source, expect=0).states() == {"app.py::names": "held"}


def test_a_clone_with_autocrlf_checks_green_and_an_accept_is_a_small_diff(project, tmp_path):
    project.pin(TRIPLE + SLUG).commit()
    clone = Project(tmp_path / "clone")
    clone.git("clone", "--quiet", "--config", "core.autocrlf=true", project.root, ".")
    assert b"\r\n" in clone.pin_file().read_bytes()
    clone.run("check", "--strict")
    clone.write(TRIPLE_EDITED + SLUG).run(*ACCEPT)
    assert b"\n" not in clone.pin_file().read_bytes().replace(b"\r\n", b"")
    assert "slug(" not in clone.git("diff", "--unified=0", FOLDER)


@pytest.mark.parametrize("how", ["os._exit(9)", "raise OSError(28, 'No space left on device')"])
def test_a_write_that_stops_between_two_files_leaves_the_old_pin(project, how):
    before = project.pin(dict.fromkeys(NAMES, TRIPLE)).stored
    stopping = f"""if True:
        import os, sys
        from ladderpin_lsp.cli.main import main
        real = os.replace
        def replace(old, new):
            if str(new).endswith("c.py.pin"):
                {how}
            real(old, new)
        os.replace = replace
        sys.exit(main())"""
    project.write(dict.fromkeys(NAMES, TRIPLE_EDITED))
    done = project.run(*ACCEPT, tool=(sys.executable, "-c", stopping), expect=None)
    assert done.returncode == 9 or "cannot be written, and is unchanged" in done.stderr
    assert project.stored == before and set(project.states().values()) == {"changed"}
    project.run("accept", "--ref", "src/b.py::triple", "--reason", "only this")
    assert list(project.accepted) == ["src/b.py::triple"]
    assert not [name for name in project.files() if "/." in f"/{name}"]


def test_a_reader_never_sees_half_of_a_write(project):
    refs = list(project.pin(dict.fromkeys(NAMES, TRIPLE)).stored.entries)

    def write():
        for _ in range(40):
            project.change_pin(lambda _, draft: [draft.give_reason(r, "x", r) for r in refs])

    (writer := threading.Thread(target=write)).start()
    while writer.is_alive():
        reasons = store.read(project.pin_path).reasons
        assert len({len(reasons.get(ref, ())) for ref in refs}) == 1
    assert len(project.stored.reasons[refs[0]]) == 40


def test_a_link_in_the_folder_is_not_written_through(project, tmp_path):
    project.pin(TRIPLE).write({"deep/new.py": SLUG})
    (outside := tmp_path / "outside").mkdir()
    (project.root / FOLDER / "src" / "deep").symlink_to(outside)
    assert "is a link" in project.run("update", expect=2).stderr
    assert not list(outside.iterdir())


def test_the_file_of_a_module_goes_with_it_and_other_files_stay(project):
    project.pin({"app.py": TRIPLE, "old/gone.py": SLUG}).write({"old/gone.py": None})
    (project.root / FOLDER / "README.md").write_text("ours")
    project.run("update", "--prune", "--reason", "unused")
    assert "unused" in project.pin_file("old/gone.py").read_text()
    project.write({"app.py": None, "new/app.py": TRIPLE}).run("update")
    assert not project.pin_file().exists() and project.pin_file("new/app.py").exists()
    assert (project.root / FOLDER / "README.md").read_text() == "ours"


def test_what_can_be_worked_out_is_not_stored(project):
    files = {"app.py": TRIPLE + SLUG, "test_app.py": "class TestIt:\n    def test_it(self): pass\n"}
    default_pin.pin(project, files, settings='exclude = ["*::slug"]')
    assert project.not_pinned == {} and project.report("--strict")["summary"] == {"held": 1}
    project.write({"../pyproject.toml": ""})
    assert project.states()["app.py::slug"] == "unpinned"


HARMLESS = {
    "a function": {"app.py": POINTS.replace("card.visits * 3", "3 * card.visits")},
    "an import and a comment": {"app.py": f"import math\n# Points.\n{POINTS}"},
    "a test": {TESTS: POINTS_TESTS.replace("> 0", ">= 1")},
    "pytest's settings": {"../pytest.ini": "[pytest]\npythonpath = src\nxfail_strict = true\n"},
}


@pytest.mark.parametrize("what", HARMLESS)
def test_a_harmless_edit_writes_nothing_and_a_later_change_still_shows(project, what):
    before = default_pin.pin(project, POINTS_PROJECT).commit().pin_files
    project.commit(HARMLESS[what])
    for command in (["update"], ["review", "--all", "--reason", "none"], ["check", "--strict"]):
        project.run(*command)
    assert project.pin_files == before
    project.write(POINTS.replace("* 3", "* 4"))
    assert project.states() == {"app.py::points": "changed"}


def test_an_edit_that_was_not_written_is_still_searched_after_other_writes(project):
    project.pin({"app.py": FEE, "b.py": TRIPLE}).commit()
    project.commit(FEE.replace("// 10", "// 5 // 2")).write({"b.py": TRIPLE_EDITED}).run(*ACCEPT)
    before = project.commit().pin_files
    assert project.report()["searched"].keys() == {"src/app.py::fee"}
    assert project.write(FEE_EDITED).states()["app.py::fee"] == "changed"
    project.git("checkout", "src")
    project.run("pin")
    assert project.pin_files != before and not project.commit().report()["searched"]


def accept_elsewhere(project, factor, *flags):
    project.write({"b.py": TRIPLE.replace("3", str(factor))})
    project.run("accept", "--ref", "src/b.py::triple", "--reason", "more", *flags)
    return project.commit()


FEES = "".join(FEE.replace("fee", f"fee{number}") for number in range(FEWEST_TO_LIST))
SAME_FEES = FEES.replace("// 10", "// 5 // 2")


def lists_of(project):
    return [name for name in project.files() if "/searched/" in name]


def test_harmless_edits_that_a_write_has_searched_are_not_searched_for_ever(project):
    project.pin({"app.py": FEES, "b.py": TRIPLE}).commit().commit(SAME_FEES)
    report = accept_elsewhere(project, 4).report("--fail-on", "unsearched")
    assert (report["exit"], report["searched"], len(lists_of(project))) == (0, {}, 1)
    project.commit(SAME_FEES.replace("// 5 // 2", "// 2 // 5", 1))
    assert accept_elsewhere(project, 5).report()["searched"].keys() == {"src/app.py::fee0"}
    project.run("pin")
    assert not lists_of(project)


@pytest.mark.parametrize("flags", [("--no-search",), ("--base", "HEAD"), (PIN, "src/b.py")])
def test_a_write_that_has_not_searched_an_edit_does_not_end_its_search(project, flags):
    project.pin({"app.py": FEES, "b.py": TRIPLE}).commit().commit(SAME_FEES)
    for factor in (4, 5):
        accept_elsewhere(project, factor, *flags)
    assert len(project.report()["searched"]) == FEWEST_TO_LIST


def test_git_merges_a_list_of_searched_edits_with_a_change_to_one_of_them(project):
    project.pin({"app.py": FEES, "b.py": TRIPLE}).commit().commit(SAME_FEES)
    project.git("branch", "other")
    accept_elsewhere(project, 4).git("checkout", "other")
    project.write(SAME_FEES.replace("// 5 // 2", "// 5", 1)).run(*ACCEPT)
    project.commit().git("merge", "--no-edit", "-")
    report = project.report()
    assert (report["exit"], report["searched"], len(lists_of(project))) == (0, {}, 1)


def test_a_change_that_no_rung_can_hold_outlasts_any_number_of_writes(project):
    source = "def tags(names: list[str]):\n    return list(names) if len(names) < 9 else names[:]\n"
    project.pin({"app.py": FEES + source, "b.py": TRIPLE}).commit()
    project.change_ladder("app.py::tags", "fitted", fields={})
    project.commit().commit(SAME_FEES + source.replace("list(names)", "names"))
    for factor in (4, 5):
        assert accept_elsewhere(project, factor).states()["app.py::tags"] == "changed"
    assert not lists_of(project)


def test_an_old_harmless_edit_is_not_blamed_for_a_new_change(project):
    source = "def rate(n: int):\n    return n * 2\ndef price(n: int):\n    return rate(n) + 1\n"
    project.pin(source).commit().commit(source := source.replace("rate(n) + 1", "1 + rate(n)"))
    outcomes = project.write(source.replace("* 2", "* 3")).check()
    assert {outcome["cause"] for outcome in outcomes.values()} == {"src/app.py::rate"}
