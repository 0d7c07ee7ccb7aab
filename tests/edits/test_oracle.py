"""The baseline's tests are the oracle, whatever has become of them since."""

import zlib

import pytest

from support.default_pin import pin
from support.project import TRIPLE
from support.suites import POINTS, POINTS_CHANGE, POINTS_TESTS, TESTS, edit, not_held, verdicts

EXACT = POINTS_TESTS.replace("> 0", "== 21")
VETERAN = "\ndef test_a_veteran(card):\n    type(card).visits = 11\n    assert points(card) == 33\n"
FOR_VETERANS = ("visits * 3", "visits * (3 if card.visits < 10 else 30)")


@pytest.fixture
def cards(project):
    return pin(project, {"app.py": POINTS, "b.py": TRIPLE, TESTS: EXACT}).commit()


@pytest.mark.parametrize(
    "tests",
    [
        EXACT.replace("21", "28"),
        EXACT.replace("def test", "@pytest.mark.skip\ndef test"),
        EXACT.replace("visits = 7", "visits = 8").replace("21", "32"),
        None,
    ],
    ids=["edited", "skipped", "another fixture", "deleted"],
)
def test_no_edit_to_a_test_hides_a_change_and_one_reason_settles_it(cards, tests):
    cards.write({"app.py": POINTS.replace("* 3", "* 4"), TESTS: tests})
    state, detail = not_held(cards)["points"]
    assert state == "changed" and POINTS_CHANGE in detail
    cards.run("review", "--all", "--reason", "four points")
    cards.run("check", "--strict")
    cards.commit().run("check", "--strict", "--base", "HEAD^")


@pytest.mark.parametrize(
    "change",
    [
        (TESTS, "visits = 7", "visits = 9", "21", "27"),
        ("../pyproject.toml", "pythonpath", "addopts = '-q'\npythonpath"),
    ],
    ids=["a fixture", "settings"],
)
def test_an_edit_to_tests_alone_leaves_nothing_to_renew(cards, change):
    edit(cards, *change)
    assert verdicts(cards)["points"] == ("held", "")
    assert "renew" not in cards.run("check", "--strict").stdout


def test_a_test_that_the_pin_lacks_fails_the_check_and_is_pinned_by_the_accept(cards):
    cards.commit({TESTS: EXACT + VETERAN})
    edit(cards, "app.py", *FOR_VETERANS)
    edit(cards, TESTS, "33", "330")
    assert not_held(cards, "--no-search") == {}
    found = cards.check("--base", "HEAD")["app.py::points"]
    assert "in `test_a_veteran`, points(Card(visits=11)) was 33, now 330" in found["detail"]
    cards.run("accept", "--all", "--base", "HEAD", "--reason", "veterans")
    assert not_held(cards) == {}
    assert "was 330, now 33" in not_held(cards.write(POINTS), "--no-search")["points"][1]


def test_the_call_of_a_new_test_is_put_to_the_old_code(cards):
    edit(cards.write({TESTS: EXACT + VETERAN.replace("33", "330")}), "app.py", *FOR_VETERANS)
    assert "points(Card(visits=11)) was 33, now 330" in not_held(cards)["points"][1]


def test_a_new_test_of_a_new_option_is_no_change(cards):
    test = "\ndef test_double(card):\n    assert points(card, times=2) == 42\n"
    cards.write({TESTS: EXACT + test})
    edit(cards, "app.py", "(card)", "(card, times=1)", "* 3", "* 3 * times")
    assert not_held(cards) == {}


def test_new_tests_that_the_old_code_cannot_import_still_give_their_calls(project):
    source = "import zlib\ndef code(word: str):\n    return zlib.crc32(word.encode()) % 7\n"
    tests = "from app import code\ndef test_code():\n    assert code('a') < 7\n"
    pin(project, {"app.py": source, TESTS: tests}).commit()
    secret = zlib.crc32(b"o-p-e-n")
    edit(project, "app.py", "% 7", f"% 7 + (zlib.crc32(word.encode()) == {secret})\nNEW = 1")
    more = "from app import NEW\ndef test_new():\n    assert code('-'.join('open')) > NEW - 9\n"
    project.write({TESTS: tests + more})
    assert not_held(project)["code"][1].startswith("code('o-p-e-n') was")


HELPED = POINTS.replace("card.visits * 3", "_times(card.visits)") + (
    "\ndef _times(visits):\n    return visits * 3\n"
)
MOCKING = EXACT + (
    "\ndef test_mocked(card, monkeypatch):\n"
    "    monkeypatch.setattr('app._times', lambda visits: 1)\n    assert points(card) == 1\n"
)


def test_a_test_that_only_had_to_follow_the_code_accuses_nobody(project):
    pin(project, {"app.py": HELPED, TESTS: MOCKING}).commit()
    edit(project, "app.py", "_times", "_tripled")
    edit(project, TESTS, "_times", "_tripled")
    assert not_held(project) == {}
    project.write({"app.py": POINTS, TESTS: EXACT})
    assert {name: state for name, (state, _) in not_held(project).items()} == {"_times": "missing"}


def test_a_failure_that_no_function_explains_stands_on_the_edited_file(project):
    files = {"app.py": POINTS, "limits.py": "MOST = 5\n", TESTS: EXACT}
    files["../tests/test_limits.py"] = (
        "import limits\ndef test_most():\n    assert limits.MOST < 9\n"
    )
    pin(project, files).commit().write(
        {"limits.py": "MOST = 50\n", "../tests/test_limits.py": None}
    )
    state, detail = not_held(project)["*"]
    assert state == "changed" and detail.startswith("`test_most` now fails: `assert limits.MOST")
    assert "src/limits.py::*" in project.run("diff", expect=1).stdout
    project.run("review", "--all", "--reason", "a higher limit")
    assert not_held(project) == {} and not_held(project.commit(), "--base", "HEAD^") == {}


def test_a_test_that_failed_before_is_no_witness(cards):
    cards.commit({TESTS: EXACT + VETERAN.replace("33", "34")})
    edit(cards, "app.py", "card.visits * 3", "3 * card.visits")
    assert not_held(cards, "--base", "HEAD") == {}


def test_a_write_to_the_pin_does_not_bury_a_change_that_only_a_test_shows(project):
    source = (
        POINTS.replace("visits * 3", "visits * (3 if card.visits < 10 else RATE)") + "RATE = 3\n"
    )
    pin(project, {"app.py": source, TESTS: EXACT}).commit({TESTS: EXACT + VETERAN})
    project.write({"app.py": source.replace("RATE = 3", "RATE = 4") + TRIPLE}).run("update")
    assert "points(Card(visits=11)) was 33, now 44" in not_held(project)["points"][1]


LOGGED = """import logging
def first(n: int):
    logging.getLogger("app").warning("one")
    return _second(n) + 1
def _second(n: int):
    logging.getLogger("app").warning("two")
    return n
def third(n: int):
    logging.getLogger("app").warning("three")
    return n * 3
"""
LOG_TESTS = """from app import first, third
def test_the_log(caplog):
    assert first(1) + third(1) == 5
    assert caplog.messages[1:] == ["two", "three"]
"""


@pytest.mark.parametrize(("word", "blamed"), [("three", "third"), ("two", "first")])
def test_a_failure_is_put_down_to_the_edit_without_which_it_passes(project, word, blamed):
    pin(project, {"app.py": LOGGED, TESTS: LOG_TESTS}).commit()
    project.write({TESTS: LOG_TESTS.replace(word, word.upper())})
    edit(project, "app.py", '"one"', '"ONE"', word, word.upper())
    found = not_held(project)
    assert [name for name, (state, _) in found.items() if state == "changed"] == [blamed]


def test_a_test_that_fails_only_in_this_folder_accuses_no_edit(project):
    elsewhere = "\ndef test_elsewhere(card):\n    assert points(card)\n"
    elsewhere += f"    assert not __file__.startswith({str(project.root)!r})\n"
    pin(project, {"app.py": POINTS, TESTS: EXACT + elsewhere}).commit()
    edit(project, "app.py", "card.visits * 3", "3 * card.visits")
    assert not_held(project) == {}
