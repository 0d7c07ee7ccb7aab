"""A pin that the first release of format 2 wrote, which every later release has to read."""

import shutil

import pytest

from support import tools
from support.json_shapes import assert_shapes_are_kept
from support.project import PIN, REPOSITORY

DATA = REPOSITORY / "tests" / "data" / "format2"
FAST = "--no-determinism-check"
# The change to `_weeks` was accepted into the pin, and that to its caller was not.
NOT_ACCEPTED = "reminders"
# For each edit, the function that is then `changed`.
EDITS = {
    'title + "\\n"': ('title + ";"', "note"),
    '["opens"] + 1': ('["opens"] + 2', "opening_hour"),
    "'BRANCH'": ("'OFFICE'", "greet"),
    '"PUT"': ('"POST"', "reserve"),
    '"--wide"': ('"--narrow"', "print_label"),
    "name.title()": ("name.upper()", "register"),
    'return "refused"': ('return "unpaid"', "charge"),
    "raise Refused(title)": ("raise ValueError(title)", "Shelf.add"),
    "list(self.titles)": ("self.titles", "Shelf.listing"),
    '"0.50"': ('"0.55"', "fine"),
    "LOAN_DAYS = 21": ("LOAN_DAYS = 22", "due"),
    "copies * 2": ("copies * 3", "ticket"),
    "days + more": ("days - more", "late_by"),
    "min(count, 4)": ("min(count, 5)", "pages"),
    "async def renewals": ("def renewals", "renewals"),
    ".total * 3": (".total * 4", "points"),
}


@pytest.fixture
def old(project):
    shutil.copytree(DATA, project.root, dirs_exist_ok=True)
    return project


def replace(project, before, after):
    files = (project.root / "src").glob("*.py")
    (file,) = (each for each in files if before in each.read_text())
    file.write_text(file.read_text().replace(before, after))


def outcomes(project, *flags):
    found = {ref.partition("::")[2]: each for ref, each in project.check(*flags).items()}
    assert {each["state"] for each in found.values()} <= {"held", "changed"} and len(found) == 20
    return found


def changed(project, *flags):
    return {name for name, each in outcomes(project, *flags).items() if each["state"] == "changed"}


def test_it_checks_as_it_is_with_the_same_verdicts(old):
    found = outcomes(old)
    assert found.pop(NOT_ACCEPTED)["cause"] == "src/loans.py::_weeks"
    assert {(each["state"], each["detail"]) for each in found.values()} == {("held", "")}
    assert (
        found["waiver"]["strength"]["text"]
        == "catches 1 of 3 small edits; line 75 is never reached"
    )
    for before, (after, _) in EDITS.items():
        replace(old, before, after)
    assert changed(old) == {NOT_ACCEPTED, *(name for _, name in EDITS.values())}
    differing = outcomes(old)["points"]["differing"]
    assert "tests/test_loans.py::test_a_regular" in {each["test"] for each in differing}
    assert old.pin_files == {PIN: (DATA / PIN).read_bytes()}


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_each_part_of_the_world_answers_alike_on_another_python(old, version):
    assert changed(old, "--python", tools.pytest_on(version)) == {NOT_ACCEPTED}


def test_its_outline_and_its_digests_of_floats_keep_a_refactor_quiet(old):
    replace(old, "count * step / 7", "count * (step / 7)")
    replace(old, "def late_by", "def overdue_by")
    found = outcomes(old)
    assert [name for name, each in found.items() if each["state"] == "changed"] == [NOT_ACCEPTED]
    assert "within rounding" in found["rates"]["detail"]
    assert found["late_by"]["renamed_to"] == "src/loans.py::overdue_by"


def test_an_accept_and_an_update_leave_all_else_as_it_is(old):
    before = old.stored
    old.run("accept", "--all", "--reason", "whole weeks", FAST)
    assert not old.json("update", FAST)["done"] and changed(old) == set()
    now = old.stored
    differing = {key for key, value in vars(before).items() if value != getattr(now, key)}
    assert old.document["format"] == 3 and differing == {"causes", "entries", "reasons", "created"}
    rewritten = [ref for ref, entry in before.entries.items() if entry != now.entries[ref]]
    assert rewritten == [f"src/loans.py::{NOT_ACCEPTED}"]
    reasons = old.json("show")["reasons"]["src/loans.py::due"]
    assert [each["text"] for each in reasons] == ["longer loans", "three weeks after all"]


def test_an_accept_by_ladderpin_013_expires_the_fitted_rungs(old):
    ref = "src/loans.py::renewals"
    replace(old, "min(count, 3)", "min(count, 2)")
    old.run("accept", PIN, "src", "--ref", ref, "--reason", "two", **tools.reference())
    assert old.states()[ref.removeprefix("src/")] == "expired"
    old.run("update", "--ref", ref, "--reason", "the other tool accepted it", FAST)
    assert old.states()[ref.removeprefix("src/")] == "held"


def test_json_keeps_every_key_and_type(old):
    replace(old.commit(), ".total * 3", ".total * 4")
    assert_shapes_are_kept(old, DATA)
