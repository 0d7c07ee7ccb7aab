"""A test in which only names changed is not an edited test."""

import json

from support.renames import with_names
from support.suites import TESTS, edit, kept, not_held, pin_with_tests, verdicts

SOURCE = """\
import hashlib

class Card:
    def __init__(self, visits):
        self.visits = visits

    def _signature(self):
        return "unsigned"

def _points(card, *, bonus=0):
    if hashlib.sha256(card._signature().encode()).hexdigest()[:8] != "fc7033a9":
        raise PermissionError
    return Card(card.visits * 3 + bonus)
"""
ITS_TESTS = """\
import app

def test_a_regular(monkeypatch):
    monkeypatch.setattr("app.Card._signature", lambda self: "-".join("regular"))
    assert app._points(app.Card(7), bonus=1).visits > 0
"""
NAMES = {
    "Card": "Pass",
    "visits": "stays",
    "_signature": "_seal",
    "_points": "_score",
    "bonus": "extra",
}


def test_its_rungs_hold_and_still_see_a_bug(project):
    files = {"app.py": SOURCE, TESTS: ITS_TESTS}
    pin_with_tests(project, files, "--no-determinism-check")
    project.commit().write(with_names(files, NAMES))
    assert verdicts(project)["_points"] == ("held", "it was `_points`")
    edit(project, "app.py", "* 3", "* 4")
    message = "_score(Pass(stays=7), extra=1): Pass.stays was 22, now 29"
    assert message in not_held(project)["_points"][1]
    assert message in project.run("diff", "--seconds", "0.2", expect=1).stdout
    project.run("update", "--no-determinism-check")
    assert message in not_held(project)["_score"][1]
    edit(project, "app.py", "* 4", "* 3")
    project.run("update", "--no-determinism-check")
    assert verdicts(project)["_score"] == ("held", "") and "visits" not in json.dumps(kept(project))
