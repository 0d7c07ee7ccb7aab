"""What a `held` is worth is shown wherever the verdict is, and a weak one can be made stronger."""

import re

from lsprotocol.types import Position

FAST = "--no-determinism-check"
APP = """\
import hashlib

def double(n: int):
    return n * 2 + 1

def admit(word: str):
    if hashlib.md5(word.encode()).hexdigest() == "5ebe2294ecd0e0f08eab7690d2a6ee69":
        return len(word) * 3 + 7
    return len(word)
"""
TEST = (
    "import app\ndef test_it():\n    class Word(str): pass\n    app.admit(Word('terces'[::-1]))\n"
)


def test_show_and_check_say_what_the_rungs_catch_and_miss(project):
    project.pin(APP).write("# moved down\n" + APP)
    outcomes = project.check()
    strong, weak = (outcomes[f"app.py::{name}"]["strength"] for name in ("double", "admit"))
    assert strong["caught"] == strong["edits"] > 3 and not strong["weak"]
    assert weak["caught"] < weak["edits"] and weak["unreached_lines"] == [9] and weak["weak"]
    assert re.fullmatch(r"catches \d+ of \d+ small edits; line 9 is never reached", weak["text"])
    rows = [each for each in project.run("show").stdout.splitlines() if "::" in each]
    assert "::admit" in rows[0] and rows[0].endswith(weak["text"]) and "::double" in rows[1]
    assert project.json("show")["weakest_first"] == ["src/app.py::admit"]


def test_a_held_after_an_edit_out_of_reach_says_so(project):
    project.pin(APP)
    for old, new, detail in (
        ("* 3 + 7", "* 4 + 7", "the edit touches line 8, which no rung reaches"),
        ("return len(word)\n", "return 0 + len(word)\n", ""),
        ("return len(word) * 3 + 7", "pass", "the edit affects 1 line that no rung reached"),
    ):
        outcome = project.write(APP.replace(old, new)).check("--no-search")["app.py::admit"]
        assert (outcome["state"], outcome["detail"]) == ("held", detail)
    assert "1 line is never reached" in project.run("show").stdout
    project.write(APP.replace("* 3 + 7", "* 4 + 7"))
    notice, *_ = project.run("check", "--format", "github").stdout.splitlines()
    assert notice.startswith("::notice file=src/app.py") and notice.endswith("no rung reaches")
    assert "line 8 is never reached" in project.run("update", FAST).stdout


def test_a_line_that_only_a_test_reaches_is_reached(project):
    project.pin({"app.py": APP, "../tests/test_app.py": TEST})
    assert project.check()["app.py::admit"]["strength"]["unreached"] == 0
    outcome = project.write(APP.replace("* 3 + 7", "* 3 + 6 + 1")).check("--no-search")[
        "app.py::admit"
    ]
    assert (outcome["state"], outcome["detail"]) == ("held", "")


def test_strengthen_finds_more_and_then_offers_a_call_of_the_users(project):
    band = "def band(n: int):\n    if n > 300 and not n * 7 % 31:\n"
    band += "        return n * 5\n    return 0\n"
    project.write({"../pyproject.toml": "[tool.ladderpin]\nbudget = 20\n"})
    project.pin(APP + band)
    assert project.check()["app.py::band"]["strength"]["unreached"] == 1
    said = project.run("strengthen", FAST).stdout
    assert "ladderpin update --ref src/app.py::admit --call TEXT" in said and "double" not in said
    assert project.check()["app.py::band"]["strength"]["unreached"] == 0
    project.run("update", FAST, "--ref", "src/app.py::admit", "--call", "admit('secret')")
    assert project.json("show")["weakest_first"] == []


def test_strengthen_records_no_change(project):
    before = project.pin(APP).pin_files
    project.write(APP.replace("* 2", "* 3"))
    refused = project.json("strengthen", FAST, "--ref", "src/app.py::double", expect=1)["refused"]
    assert "`changed`" in refused["src/app.py::double"]
    assert project.pin_files == before


async def test_the_editor_shows_it_and_searches_longer(project, start_editor):
    editor = await start_editor(project.pin(APP), answer="Add a call of my own")
    await editor.open()
    await editor.lens_titles()
    weak, strong = Position(5, 5), Position(2, 5)
    assert re.search(
        r"held.*catches \d+ of \d+ small edits; line 8 is never", await editor.hover(weak)
    )
    first, second = (await editor.review())["Held"]
    assert (first["name"], second["name"]) == ("admit", "double")
    assert first["detail"].endswith("line 8 is never reached")
    assert "Search longer for rungs" not in await editor.actions(strong)
    await editor.execute((await editor.actions(weak))["Search longer for rungs"])
    (await editor.shown_file()).write_text("admit('secret')\n")
    assert "admit is still weak" in editor.questions[-1]
    await editor.told("updated admit")
    await editor.lens_titles()
    assert "never reached" not in await editor.hover(weak)


OUT_OF_REACH = """\
import hashlib, random

def pay(word: str):
    total = len(word)
    if hashlib.md5(word.encode()).hexdigest() == "5ebe2294ecd0e0f08eab7690d2a6ee69":
        total += 3
        total *= 2
        while total > 10:
            total -= 1
    return total

def toss():
    if random.random() < 0.5:
        return 1 + 1
    return 2
"""


def test_reordered_lines_and_a_loops_condition_are_edits_out_of_reach(project):
    project.pin(OUT_OF_REACH)
    for old, new in (
        ("total += 3\n        total *= 2", "total *= 2\n        total += 3"),
        ("total > 10", "total > 11"),
    ):
        outcome = project.write(OUT_OF_REACH.replace(old, new)).check()["app.py::pay"]
        assert outcome["state"] == "held" and outcome["detail"].endswith("which no rung reaches")


def test_a_line_that_only_another_draw_runs_is_reached(project):
    outcome = project.pin(OUT_OF_REACH).check()["app.py::toss"]
    assert (outcome["state"], outcome["strength"]["unreached"]) == ("held", 0)
