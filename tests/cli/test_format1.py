"""Pins and saved tests that commit 97c844d wrote, which every later release has to read."""

import shutil

import pytest

from support import tools
from support.json_shapes import assert_shapes_are_kept
from support.project import PIN, REPOSITORY

DATA = REPOSITORY / "tests" / "data" / "format1"
SOURCE = (DATA / "src" / "ledger.py").read_text()
FAST = "--no-determinism-check"
# For each edit, what that release called `changed`.
EDITS = {
    "price * percent / 100": ("price * (percent / 100)", {"share"}),
    "30 days": ("14 days", {"receipt"}),
    "-= amount": ("+= amount", {"Account.withdraw"}),
    "timedelta(30)": ("timedelta(31)", {"due"}),
    "scores.sort()": ("scores.reverse()", {"rank"}),
    "] = value": ("] = -value", {"remember"}),
    "raise LookupError": ("raise KeyError", {"countdown"}),
    "yield n * 2": ("yield n * 3", {"doubled"}),
    "at {": ("now {", {"Counter.__init__", "Counter.__str__"}),
    "range(len(text))": ("range(1)", {"oddments"}),
    "CLOSED = 2": ("CLOSED = 3", set()),
    "x + n": ("x - n", set()),
    "async def half": ("def half", set()),
}


@pytest.fixture
def old(project):
    shutil.copytree(DATA, project.root, dirs_exist_ok=True)
    return project


def edit(project, *texts):
    source = SOURCE
    for text in texts:
        assert text in source
        source = source.replace(text, EDITS[text][0])
    return project.write({"ledger.py": source})


def changed(project):
    states = project.states()
    assert set(states.values()) <= {"held", "changed"} and len(states) == 18
    return {ref.partition("::")[2] for ref, state in states.items() if state == "changed"}


def test_it_checks_as_it_is_with_the_same_verdicts(old):
    assert changed(old) == set()
    assert changed(edit(old, *EDITS)) == set().union(*(each for _, each in EDITS.values()))
    assert old.pin_files == {PIN: (DATA / PIN).read_bytes()}


def test_the_example_s_pin_holds(project):
    shutil.copytree(REPOSITORY / "examples" / "shop", project.root, dirs_exist_ok=True)
    shutil.copy(DATA / "shop.pin.json", project.pin_path)
    assert project.report()["summary"] == {"held": 9}


def test_its_saved_tests_verify_and_new_ones_can_be_written(old):
    assert len(old.json("verify", "--ci")["results"]) == 2
    edit(old, "-= amount", "timedelta(30)", "scores.sort()", "yield n * 2")
    assert [each["passed"] for each in old.json("verify", "--ci", expect=1)["results"]] == [
        True,
        False,
    ]
    cards = old.report("--save-artifacts")["cards"]
    assert [each["regression"]["status"] for each in cards] == ["saved"] * 4
    edit(old).run("verify", "--ci")


def test_update_moves_it_over_with_its_reasons_and_calls(old):
    before = old.json("show")
    assert list(old.json("update")["left"]) == ["src/ledger.py::guard"]
    after = old.json("show")
    assert old.document["format"] == 3
    assert [ref for ref, each in old.fitted.items() if each.to_upgrade] == ["ledger.py::guard"]
    assert after["reasons"] == before["reasons"] != {}
    for was, now in zip(before["entries"], after["entries"]):
        assert {*was["fitted"]["calls"]} <= {*now["fitted"]["calls"]}
    assert "fee(4242) -> 424  # carried" in old.rungs["ledger.py::fee"]
    assert changed(old) == set() and not old.json("update", FAST)["done"]
    old.run("export", "-o", "shared.json")
    assert old.report("shared.json", "src", **tools.reference())["summary"] == {
        "held": len(old.entries)
    }
    assert {"adder", "half", "Account.status"} <= changed(edit(old, *EDITS))


@pytest.mark.parametrize("command", ["update", "pin"])
def test_moving_it_over_swallows_no_change_that_format_1_missed(old, command):
    edit(old.commit(), "CLOSED = 2", "x + n", "async def half")
    assert "the earlier release missed" in old.run(command, FAST).stdout
    assert changed(old) == {"Account.status", "Account.withdraw", "adder", "half"}
    assert changed(edit(old)) == set()


def test_a_change_stays_in_format_1_until_it_is_accepted(old):
    said = edit(old, "30 days", "x + n").json("update", FAST)
    assert "src/ledger.py::receipt" in said["left"] and changed(old) == {"receipt"}
    (adder,) = (each for each in said["done"] if each["ref"].endswith("adder"))
    assert "were not compared" in adder["detail"]
    old.run("accept", "--all", "--reason", "sooner", FAST)
    assert not old.fitted["ledger.py::receipt"].to_upgrade and changed(old) == set()


def test_an_accept_leaves_the_other_functions_as_they_are(old):
    before = old.fitted
    edit(old, "30 days").run("accept", "--all", "--reason", "sooner", FAST)
    now = old.fitted
    assert [ref for ref in now if now[ref] != before[ref]] == ["ledger.py::receipt"]
    assert changed(edit(old, "30 days", "price * percent / 100")) == {"share"}


def test_json_keeps_every_key_and_type(old):
    edit(old.commit(), "-= amount", "30 days")
    assert_shapes_are_kept(old, DATA)


def test_a_field_added_before_the_move_is_no_change(old):
    source = SOURCE.replace("    balance: int\n", "    balance: int\n    moves: int = 0\n")
    old.commit().write({"ledger.py": source.replace("-= amount", "-= amount; self.moves += 1")})
    assert "missed" not in old.run("update", FAST).stdout
    assert changed(old) == set()
