"""A message is enough to decide on: the exception's details, and the choice of its example."""

import pytest

from support import default_pin
from support.suites import POINTS_PROJECT, edit

PRICES = """\
def other(n: int):
    return n + 1


def third(n: int):
    # A comment, which lifted source does not have.

    return round(n / 3)
"""
NAME_ERROR = "now raises NameError: name 'round_to' is not defined"
FITTED_ONLY = PRICES.replace("third(n: int)", "third(*, n: int)")


def third(project, *flags):
    return project.check(*flags)["app.py::third"]


@pytest.mark.parametrize("source", [PRICES, FITTED_ONLY], ids=["shared", "fitted"])
def test_a_new_exception_has_its_message_and_a_line_that_follows_edits(project, source):
    default_pin.pin(project, source).commit()
    edit(project, "app.py", "round(", "round_to(")
    assert f"{NAME_ERROR} (src/app.py:8)" in project.run("check", expect=1).stdout
    assert f"{NAME_ERROR} (src/app.py:8)" in project.run("diff", expect=1).stdout
    # The cache would outlast this edit, since it is in a function that did not run.
    edit(project, "app.py", "    return n + 1", "    m = n + 1\n    return m")
    outcome = third(project)
    assert f"{NAME_ERROR} (src/app.py:9)" in outcome["detail"]
    message = "name 'round_to' is not defined"
    raised = {"type": "NameError", "message": message, "file": "src/app.py", "line": 9}
    assert [rung["raised"] for rung in outcome["differing"]] == [raised] * len(outcome["differing"])


def test_the_details_stay_out_of_the_pin(project):
    default_pin.pin(project, PRICES)
    refusal = "    if n < 1:\n        raise ValueError('too ' + 'few')\n    return round"
    edit(project, "app.py", "    return round", refusal)
    assert "now raises ValueError: too few (src/app.py:9)" in third(project)["detail"]
    project.run("accept", "--all", "--reason", "it needs one")
    pinned = project.pin_text
    assert "raises ValueError" in pinned and "too few" not in pinned and "app.py:9" not in pinned
    edit(project, "app.py", "'few'", "'small'")
    assert third(project)["state"] == "held"


def test_the_shared_ladder_alone_finds_the_line_in_a_helper(project):
    source = "def _half(n):\n\n    return n // 2\n\ndef third(n):\n    return _half(n) + 1\n"
    project.pin(source)
    edit(project, "app.py", "n // 2", "n // 0")
    detail = third(project, "--shared-only")["detail"]
    assert "now raises ZeroDivisionError: " in detail and "by zero (src/app.py:3)" in detail


def test_a_rung_under_a_test_has_them_too(project):
    default_pin.pin(project, {**POINTS_PROJECT, "app.py": PRICES + POINTS_PROJECT["app.py"]})
    edit(project, "app.py", "card.visits * 3", "round_to(card.visits)")
    words = f"in `test_a_regular`, points(Card(visits=7)) was 21, {NAME_ERROR} (src/app.py:%d)"
    assert words % 14 in project.check()["app.py::points"]["detail"]
    edit(project, "app.py", "    return n + 1", "    m = n + 1\n    return m")
    text = project.run("check", expect=1).stdout
    assert words % 15 in text and "src/app.py:14" not in text
    assert "NameError: name 'round_to' is not defined (src/app.py:15)\n" in text


def test_an_iterator_that_now_ends_in_an_exception(project):
    default_pin.pin(project, "def third(n: int):\n    yield n\n    yield round(n / 3)\n")
    edit(project, "app.py", "round(", "round_to(")
    assert f"{NAME_ERROR} (src/app.py:3)" in third(project)["detail"]


@pytest.mark.parametrize(
    ("raised", "message"),
    [
        ("ValueError(f'{object()} in {__file__}')", "<object object at 0x> in src/app.py"),
        ("ValueError('see ' + os.__file__)", "see …/os.py"),
        ("ValueError('no page at /users/3')", "no page at /users/3"),
        ("KeyError(('a', 1))", "('a', 1)"),
        ("ValueError('one\\n  two' + 'o' * 500)", "one two" + "o" * 152 + "…"),
        ("Endless('as it was given')", "as it was given"),
        ("ValueError(Endless())", ""),
    ],
)
def test_a_message_is_short_portable_and_runs_no_code(project, raised, message):
    endless = (
        "class Endless(Exception):\n    def __str__(self):\n        while True:\n            pass\n"
    )
    source = f"import os\n{endless}def third(*, n: int):\n    return n // 3\n"
    default_pin.pin(project, source, settings='include = ["src/app.py::third"]')
    edit(project, "app.py", "return n // 3", f"raise {raised}")
    outcome = third(project)
    assert (outcome["state"], outcome["raised"]["message"]) == ("changed", message)


@pytest.mark.parametrize("parameters", ["cents: int, name: str", "cents, name"])
def test_the_example_has_the_types_that_the_function_is_for(project, parameters):
    source = f"def money({parameters}):\n    return f'{{cents / 100:.2f}} {{name}}'\n"
    default_pin.pin(project, source)
    edit(project, "app.py", ".2f", ".1f")
    assert "money(3, 'abc') was '0.03 abc', now '0.0 abc'" in project.run("check", expect=1).stdout


LINE = """\
def price(n: int):
    return f'${n}' if n >= 0 else 'refund'


def line(n: int):
    return price(n) + (' each' if n >= 0 else ' due')
"""


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_example_shows_its_own_edit_and_not_a_helper_that_was_accepted(project, is_committed):
    default_pin.pin(project, LINE).commit()
    edit(project, "app.py", "${n}", "€{n}")
    if not is_committed:
        edit(project, "app.py", "due", "owed")
    project.run("accept", "--ref", "src/app.py::price", "--reason", "euros")
    if is_committed:
        edit(project.commit(), "app.py", "due", "owed")
    outcome = project.check()["app.py::line"]
    assert "was 'refund due', now 'refund owed'" in outcome["detail"]
    assert outcome["now_text"] == "'refund owed'"


def test_quiet_says_nothing_of_what_held_even_with_a_note(project):
    default_pin.pin(project, "def third(n: int):\n    return n / 3 + 0.1\n").commit()
    edit(project, "app.py", "n / 3 + 0.1", "(n + 0.3) / 3")
    assert "within rounding" in project.run("check").stdout
    totals = "1 pinned function: 1 held, 0 changed, 0 not settled\n"
    assert project.run("check", "-q").stdout == totals


def test_a_short_call_is_shown_before_a_long_one(project):
    default_pin.pin(project, "def size(*, text: str):\n    return len(text)\n")
    long = f"size(text='{'a' * 90}') -> 90"
    text = project.pin_file().read_text()
    project.pin_file().write_text(text.replace("def size\n", f"def size\n  {long}\n"))
    edit(project, "app.py", "len(text)", "len(text) + 1")
    outcome = project.check()["app.py::size"]
    assert len(outcome["call"]) < 40 and outcome["differing"][1]["now_text"] == "91"


def test_an_exception_that_the_search_found_keeps_its_line_too(project):
    default_pin.pin(project, PRICES).commit()
    edit(
        project,
        "app.py",
        "    return round",
        "    if n == 73_519:\n        round_to(n)\n    return round",
    )
    assert f"third(73519) was 24506, {NAME_ERROR} (src/app.py:9)" in third(project)["detail"]
    edit(project, "app.py", "def other", "# Soon.\ndef other")
    assert f"{NAME_ERROR} (src/app.py:10)" in third(project)["detail"]
