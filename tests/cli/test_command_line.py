"""Defaults, exit codes and output formats."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from support.project import LADDERPIN, PIN, SLUG, SLUG_EDITED, SLUG_MESSAGE, TRIPLE, Project
from support.tools import sh


def test_a_finding_names_the_place_the_input_and_both_answers(project):
    project.pin(TRIPLE + SLUG).write(TRIPLE + SLUG_EDITED)
    said = project.run("check", PIN, "src", expect=1).stdout
    assert f"src/app.py:3: {SLUG_MESSAGE}" in said and "held " in said
    assert said.endswith("2 pinned functions: 1 held, 1 changed, 0 not settled\n")
    assert "triple" not in project.run("check", "-q", expect=1).stdout


def test_any_working_directory_gives_the_same_result(project, tmp_path):
    expected = project.pin({"deep/app.py": TRIPLE}).states()
    assert project.states(cwd=project.root / "src" / "deep") == expected
    assert project.states("app.py", cwd=project.root / "src" / "deep") == expected
    assert project.states(project.pin_path, cwd=tmp_path) == expected
    assert Project(project.root.rename(tmp_path / "moved")).states() == expected


def test_a_pin_may_live_away_from_the_root(project, tmp_path):
    project.write(TRIPLE).run("pin", "src", "-o", "pins/mine.json")
    assert project.states("mine.json", cwd=project.root / "pins") == {"app.py::triple": "held"}
    copy = shutil.copytree(project.root / "src", tmp_path / "copy" / "src").parent
    (copy / "src" / "app.py").write_text("def triple(n):\n    return n\n")
    assert project.states("pins/mine.json", "--root", copy) == {"app.py::triple": "changed"}


def test_environments_and_hidden_folders_are_left_out(project):
    others = dict.fromkeys([".git/a.py", "node_modules/a.py", "env311/lib/a.py"], SLUG)
    project.pin({"app.py": TRIPLE, "env311/pyvenv.cfg": "", **others})
    assert list(project.entries) == ["app.py::triple"]


def test_a_run_of_nothing_but_looks_says_so_and_fails_only_when_strict(project):
    project.pin(TRIPLE).run("check", "--strict")
    assert "nothing was compared" in project.write("").run("check").stderr
    project.run("check", "--strict", expect=1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["absent.json"], "no such pin"),
        ([PIN, "nowhere"], "nowhere does not exist"),
        (["srcc"], "srcc does not exist"),
        ([PIN, ".."], "outside the root"),
        (["--root", "nowhere", PIN], "not a folder"),
        (["--python", "/no/such/python"], "no Python interpreter"),
        (["--python", shutil.which("false")], "not a usable Python"),
        (["--assay", "no-such-prober"], "cannot run the assay command"),
        (["--timeout", "-1"], "above zero"),
        (["--frobnicate"], "unrecognized"),
    ],
)
def test_a_run_that_settles_nothing_exits_2_in_text_and_in_json(project, flags, cause):
    assert cause in project.pin(TRIPLE).run("check", *flags, expect=2).stderr
    report = project.report(*flags)
    assert report["exit"] == 2 and cause in report["error"]


def test_github_annotations_are_escaped_and_relative_to_the_repository(project):
    sh("git", "init", "--quiet", project.root.parent)
    project.pin({"a,b.py": TRIPLE, "gone.py": SLUG})
    project.write({"a,b.py": "def triple(n):\n    return '%0A\\n::error::x'\n", "gone.py": None})
    changed, missing, total = project.run(
        "check", "--format", "github", expect=1
    ).stdout.splitlines()
    assert changed.startswith("::error file=project/src/a%2Cb.py,line=1,title=ladderpin changed::")
    assert r"now '%250A\n::error::x'" in changed
    line = project.pin_file("gone.py").read_text().splitlines().index("def slug") + 1
    assert missing.startswith(f"::notice file=project/behaviour.pin/src/gone.py.pin,line={line},")
    assert total == "2 pinned functions: 0 held, 1 changed, 1 not settled"


def test_sarif_has_a_located_result_for_each_finding(project):
    project.pin({"a b.py": TRIPLE + SLUG}).write({"a b.py": TRIPLE + SLUG_EDITED})
    log = json.loads(project.run("check", "--format", "sarif", expect=1).stdout)
    (run,) = log["runs"]
    (result,) = run["results"]
    assert (log["version"], result["level"]) == ("2.1.0", "error")
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert SLUG_MESSAGE in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/a%20b.py"},
        "region": {"startLine": 3},
    }


def test_user_text_cannot_drive_the_terminal(project):
    project.pin(SLUG).write(SLUG_EDITED).run("accept", "--all", "--reason", "a\x1b[2Jb\nc")
    assert r"a\x1b[2Jb\nc" in project.run("show").stdout


def test_a_console_that_cannot_show_a_character_gets_its_escape(project):
    project.pin(TRIPLE).write("def triple(n):\n    return '€'\n")
    assert r"\u20ac" in project.run("check", expect=1, PYTHONIOENCODING="ascii").stdout


def test_progress_is_one_line_on_a_terminal_and_two_in_a_log(project):
    header, footer = project.write(TRIPLE).run("pin").stderr.splitlines()
    assert "pinning" in header and "took" in footer
    project.restore_pin({})
    ours, theirs = pty.openpty()
    subprocess.run([*LADDERPIN, "pin"], cwd=project.root, stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert f"\r[{'#' * 20}] 1 of 1 functions" in shown and "\n" not in shown


def test_a_caller_stops_at_its_first_difference_unless_all_are_asked_for(project):
    source = (
        "def rate():\n    return 0.25\n"
        "class Bill:\n    def vat(self, net: int):\n        return (net + 1) * rate()\n"
    )
    project.pin(source).write(source.replace("0.25", "0.2"))
    rungs = len(project.rungs["app.py::Bill.vat"])
    said = project.run("check", expect=1).stdout
    assert f"with {rungs - 1} of {rungs} rungs to go); it uses `rate`, which was edited" in said
    assert "rungs to go" not in project.run("check", "--all-rungs", expect=1).stdout
    assert len(project.check("--no-cache")["app.py::Bill.vat"]["differing"]) > 1
    # Within the tolerance, its first new answer is no change, and the rest have to run.
    project.write(source.replace("0.25", "0.25 + 1e-16"))
    assert "2 held" in project.run("check", "--no-search").stdout
