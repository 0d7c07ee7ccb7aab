"""A rename is quiet, hides nothing, and is carried over by whatever writes the pin."""

import re
import subprocess
import sys

from support.project import TRIPLE
from support.renames import rename
from support.suites import edit, not_held

MODELS, NO_GATE = "shop/models.py", "--no-determinism-check"
SHAPES = """\
class Shape:
    def __init__(self, side: int):
        self.side = side
class Square(Shape):
    def area(self) -> int:
        return self.side ** 2
class Tile(Shape):
    def area(self) -> int:
        return self.side * self.side
"""
SHAPES_PULLED_UP = """\
class Shape:
    def __init__(self, side: int):
        self.side = side
    def area(self) -> int:
        return self.side ** 2
class Square(Shape): pass
class Tile(Shape): pass
"""


def test_a_renamed_field_is_still_watched_before_and_after_update(shop):
    assert re.search("#[0-9a-f]{16}", shop.pin_text), "some answer is to be a digest"
    report = rename(shop, qty="quantity", Line="Item").report("--strict")
    assert report["exit"] == 0
    assert report["renames"][f"src/{MODELS}::Line.qty"] == f"src/{MODELS}::Item.quantity"
    for _ in range(2):
        edit(shop, "shop/orders.py", " * 2)", " + 2)")
        state, detail = not_held(shop)["doubled"]
        assert state == "changed" and "Item.quantity was" in detail and "Line" not in detail
        edit(shop, "shop/orders.py", " + 2)", " * 2)")
        shop.run("update", NO_GATE)
    assert "qty" not in repr(shop.fitted) and shop.report("--strict")["renames"] == {}
    assert "nothing to update" in shop.run("update", NO_GATE).stdout


def test_accepting_one_change_carries_all_and_leaves_another_changed(shop):
    rename(shop, Cart="Basket", qty="n", due="owed")
    edit(shop, "shop/orders.py", " * 2)", " * 3)", "% 5", "% 6")
    shop.run("accept", "--ref", "src/shop/orders.py::doubled", "--reason", "three", NO_GATE)
    assert f"{MODELS}::Basket.owed" in shop.fitted and list(not_held(shop)) == ["catalogue"]
    rename(shop, n="units", Line="Item").run("update", NO_GATE)
    assert list(not_held(shop)) == ["catalogue"]
    edit(shop, "shop/orders.py", "% 6", "% 5")
    assert not_held(shop) == {}


def test_the_users_own_calls_follow_in_the_pin_and_in_the_settings(shop):
    rename(shop, Cart="Basket", put="add", times="k", vat="tax", due="owed")
    for _ in range(2):
        shop.run("update", NO_GATE)
    given = [each for each in shop.rungs[f"{MODELS}::Basket.owed"] if "# given" in each]
    assert given == ["x = Basket(); x.add(77, k=3); x.owed(tax=7) -> 247  # given"]


def test_an_excluded_function_stays_excluded_under_its_new_name(project, outside):
    source = f"{TRIPLE}def wipe(n):\n    return n + len(open({str(outside / 'ledger')!r}).name)\n"
    settings = '[tool.ladderpin]\nexclude = ["src/app.py::wipe"]\n'
    project.pin({"app.py": source, "../pyproject.toml": settings})
    for _ in range(2):
        rename(project, wipe="erase").run("update", NO_GATE)
        assert project.states("--strict") == {"app.py::triple": "held"}


def test_a_check_of_one_file_knows_of_a_rename_in_another(shop):
    report = rename(shop, Line="Item", GOLD="TOP").report("src/shop/orders.py")
    assert report["summary"] == {"held": 3}


def test_the_source_folder_moves(shop):
    shop.git("mv", "src", "lib")
    assert shop.report("--strict")["summary"] == {"held": 9}
    assert "moved from" not in shop.run("check", "-q").stdout
    shop.run("update", NO_GATE)
    assert shop.document["paths"] == ["lib"]
    assert {each["moved_to"] for each in shop.report("--strict")["outcomes"]} == {""}


def test_methods_that_are_pulled_up_into_one_keep_all_their_rungs(project):
    project.pin(SHAPES).write(SHAPES_PULLED_UP.replace("** 2", "** 3"))
    assert set(not_held(project)) == {"Square.area", "Tile.area"}
    project.write(SHAPES_PULLED_UP).run("update", NO_GATE)
    assert set(project.states().items()) == {
        ("app.py::Shape.__init__", "held"),
        ("app.py::Shape.area", "held"),
    }
    rungs = " ".join(project.rungs["app.py::Shape.area"])
    assert "Square(" in rungs and "Tile(" in rungs


def test_a_doubt_is_no_change_until_the_user_says_what_happened(project):
    source = (
        "from dataclasses import dataclass\n"
        "@dataclass\nclass Size:\n    width: int\n    height: int\n"
        "    def ratio(self): return self.width - self.height\n"
        "def twice(n: int) -> Size:\n    return Size(n, n * 2)\n"
    )
    project.pin(source)
    edit(
        project,
        "app.py",
        "width: int\n    height",
        "h: int\n    w",
        ".width - self.height",
        ".w - self.h",
    )
    outcome = project.check()["app.py::twice"]
    assert (
        outcome["state"] == "ambiguous" and "may now be `Size.h` or `Size.w`" in outcome["detail"]
    )
    assert "ladderpin rename" in project.run("update", NO_GATE).stdout
    assert "the code has nothing" in project.run("rename", "width", "wide", expect=2).stderr
    assert "another kind" in project.run("rename", "width", "twice", expect=2).stderr
    assert project.states()["app.py::twice"] == "ambiguous"
    project.run("rename", "width", "w")
    assert "Size.h was 6, now 3" in not_held(project)["twice"][1]


def test_a_function_that_may_be_renamed_is_not_pinned_as_new_unless_told(project):
    project.pin(TRIPLE + TRIPLE.replace("triple", "other").replace("* 3", "+ 'x'"))
    edit(project, "app.py", "triple", "quadruple", "3", "4")
    project.run("update", NO_GATE)
    assert project.states()["app.py::triple"] == "ambiguous"
    before = project.pin_files
    project.run("rename", "triple", "quadruple")
    assert project.states()["app.py::quadruple"] == "changed"
    project.restore_pin(before)
    project.run("rename", "triple", "--removed")
    states = project.states()
    assert (states["app.py::triple"], states["app.py::quadruple"]) == ("missing", "unpinned")


def test_a_rename_that_leaves_an_override_behind_is_not_followed_unless_told(project):
    base = "class Shape:\n    def area(self, k: int): return k\n"
    heir = "class Square(Shape):\n    def area(self, k: int): return k * k\n"
    project.pin(base + heir).write(base.replace("area", "size") + heir)
    project.run("update", NO_GATE)
    state, detail = not_held(project)["Shape.area"]
    assert state == "ambiguous" and "`Square.area` overrode it" in detail
    project.run("rename", "Shape.area", "size")
    assert not_held(project) == {}
    assert "restore the pin" in project.run("rename", "Shape.area", "--removed", expect=2).stderr


def test_a_function_cannot_have_become_one_that_is_pinned_with_other_answers(project):
    other = "def double(n):\n    return n + n\n"
    project.pin(TRIPLE + other).write(other)
    before = project.pin_files
    assert "is pinned already" in project.run("rename", "triple", "double", expect=2).stderr
    assert project.pin_files == before


def test_the_summary_does_not_call_renamed_what_the_user_called_removed(project):
    project.pin(TRIPLE).commit().write(TRIPLE.replace("triple", "thrice").replace("3", "4"))
    project.run("rename", "triple", "--removed")
    project.run("update", NO_GATE, "--ref", "src/app.py::thrice")
    project.run("update", NO_GATE, "--prune", "--reason", "gone")
    said = project.run("summary").stdout
    assert "Lost protection" in said and "Gained protection" in said and "Renamed" not in said


def test_diff_follows_renames_and_finds_the_bug_among_them(shop):
    rename(shop, Cart="Basket", due="owed", vat="tax", qty="n", models="things")
    edit(shop, "shop/things.py", "- 5 *", "- 6 *")
    outcomes = shop.json("diff", "--seconds", "0.5", expect=1)["outcomes"]
    (changed,) = [each for each in outcomes if each["state"] != "held"]
    assert changed["renamed_to"] == "src/shop/things.py::Basket.owed"
    assert "Basket(" in changed["call"] and len(outcomes) > 5


def test_diff_spells_the_calls_written_in_the_source_alike(project):
    source = """\
        class Job:
            def __init__(self, hours: int = 1):
                self.next_run = hours * 2

        def every(hours: int = 1):
            '''
            >>> every(3).next_run
            6
            '''
            return Job(hours)
        """
    project.write(source).commit()
    rename(project, next_run="due_at")
    edit(project, "app.py", "Job(hours)", "Job(hours=hours)")
    outcomes = project.json("diff", "--seconds", "0.3")["outcomes"]
    assert {each["ref"].partition("::")[2]: each["state"] for each in outcomes}["every"] == "held"
    assert {each["state"] for each in outcomes} == {"held"}


def test_saved_regression_tests_follow(shop):
    edit(shop, "shop/orders.py", " * 2)", " * 3)")
    shop.run("check", "--save-artifacts", expect=1)
    edit(shop, "shop/orders.py", " * 3)", " * 2)")
    rename(shop, Line="Item", qty="n", doubled="twice", orders="buying")
    # As an editor would, which does not look into strings.
    edit(shop, "../tests/test_ladderpin_regressions.py", ".qty", ".n")
    (shop.root / "src").rename(shop.root / "lib")
    shop.run("update", "lib", NO_GATE)
    assert "1 passed" in shop.run("verify", "--ci").stdout
    pytest = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
    assert subprocess.run(pytest, cwd=shop.root, capture_output=True).returncode == 0
