"""Answers as trees, from the pin to the message."""

import difflib
import json

import jsonschema

from support.project import INVOICE, REPOSITORY

FAST = "--no-determinism-check"
SHARE = "def share(price: float, percent: float):\n    return price * percent / 100\n"
SHARE_ROUNDED = SHARE.replace("price * percent / 100", "price * (percent / 100)")


def test_one_change_has_one_path_everywhere_and_is_a_small_diff(project):
    project.pin(INVOICE, FAST)
    schema = json.loads((REPOSITORY / "vscode-extension/pin.schema.json").read_text())
    jsonschema.validate(project.document, schema)
    before = project.pin_text.splitlines()
    report = project.write(INVOICE.replace("190", "210")).report("--evidence")
    (outcome,), (card,) = report["outcomes"], report["cards"]
    words = ": ['totals']['vat'] was 190, now 210"
    assert words in outcome["detail"] and words in card["claim"]
    expected = [{"path": "['totals']['vat']", "was": "190", "now": "210"}]
    assert outcome["differences"] == card["differences"] == expected
    assert card["regression"]["status"] == "generated"
    project.run("accept", "--all", "--reason", "more tax", FAST)
    lines = difflib.ndiff(before, project.pin_text.splitlines())
    removed = [each for each in lines if each[0] == "-" and "190" not in each]
    assert [each.split()[1] for each in removed] == ["~"]


def test_rounding_holds_on_both_ladders_until_the_setting_forbids_it(project):
    many = "def steps(n: int):\n    return [n * k / 100 for k in range(1, 40)]\n"
    project.pin(SHARE + many)
    assert len(project.entries) == 2
    project.write(SHARE_ROUNDED + many.replace("n * k / 100", "n * (k / 100)"))
    found = project.check("--no-search").values()
    assert [(each["state"], each["detail"]) for each in found] == [("held", "within rounding")] * 2
    project.write({"../pyproject.toml": "[tool.ladderpin]\ntolerance = 0"})
    assert set(project.states().values()) == {"changed"}
    project.write({"../pyproject.toml": "[tool.ladderpin]\ntolerance = -1"})
    assert "`tolerance`" in project.run("check", expect=2).stderr


def test_diff_judges_as_check_does(project):
    fail = "def fail(n: int):\n    if n < 0:\n        raise ValueError\n    return n + 1\n"
    event = "import threading\ndef event(n: int):\n    return threading.Semaphore(abs(n))\n"
    count = (
        "def count(n: int):\n    items = iter(range(n, n + 9))\n    return lambda: next(items)\n"
    )
    project.commit(SHARE + fail + event + count)
    edited = (
        fail.replace("ValueError", "UnicodeError")
        + event.replace("abs(n)", "1")
        + count.replace("9", "10")
    )
    found = project.write(SHARE_ROUNDED + edited).json("diff", "--seconds", "0.5")["outcomes"]
    assert {each["ref"][12:]: each["state"] for each in found} == {
        "share": "held",
        "fail": "held",
        "count": "held",
        "event": "unprobeable",
    }


def test_what_cannot_be_seen_into_is_no_evidence(project):
    source = """
        import threading
        def gate(n: int):
            return threading.Semaphore(abs(n))
        def pair(n: int, *, more=1):
            return n + more, threading.Semaphore(1)
        """
    project.pin(source)
    assert "`Semaphore`" in project.not_pinned["src/app.py::gate"]
    assert project.check()["app.py::pair"]["detail"] == ""
    outcome = project.write(source.replace("(1)", "(2)")).check()["app.py::pair"]
    assert outcome["state"] == "held" and "by its type alone" in outcome["detail"]
    project.write(source.replace("n + more, ", ""))
    done = project.run("accept", "--all", "--reason", "only the gate", FAST, expect=2)
    assert "no entry" in done.stderr


def test_a_returned_function_is_called_contained(project, outside):
    source = f"""
        def writer(n: int):
            return n + 1, lambda text: open('{outside}/ledger', 'w').write(str(text))
        """
    project.pin(source)
    assert "writer(3) -> (4, <function>)" in project.rungs["app.py::writer"]


def test_a_rung_says_where_it_came_from_and_a_given_one_is_not_dropped_unsaid(project):
    source = "def fee(n: int, *, k=1):\n    '''>>> fee(77)'''\n    return n * k\n"
    project.pin(source)
    project.run("update", FAST, "--ref", "src/app.py::fee", "--call", "fee(5, k=99)")
    rungs = project.rungs["app.py::fee"]
    assert {"fee(77) -> 77  # example", "fee(5, k=99) -> 495  # given", "fee(0) -> 0"} <= {*rungs}
    pinned = project.write("def fee(n: int):\n    return n * 2\n").pin_files
    respelled = "respelled fee(5, k=99) as fee(5)"
    assert respelled in project.run("accept", "--all", "--reason", "2", FAST).stdout
    project.restore_pin(pinned)
    assert respelled in project.run("pin", FAST).stdout


def test_fields_are_still_watched_after_an_accept(project):
    source = """
        import dataclasses, typing
        class Money(typing.NamedTuple):
            cents: int
        def money(n: int):
            return Money(n + 1)
        """
    project.pin(source)
    source = source.replace(
        "class Money(typing.NamedTuple)", "@dataclasses.dataclass\n        class Money"
    )
    project.write(source).run("accept", "--all", "--reason", "a class", FAST)
    assert project.states() == {"app.py::money": "held"}
    assert (
        "Money.cents was" in project.write(source.replace("1", "2")).run("check", expect=1).stdout
    )


def test_a_side_effect_is_named_with_its_place_and_what_to_do(project):
    source = SHARE + "def log(n: int, *, k=1):\n    __import__('os').chown('app.log', n, n)\n"
    why = project.pin(source).not_pinned["src/app.py::log"]
    assert "change a file, `app.log` (src/app.py:4); put a fake in its place with `setup`" in why


def test_update_starts_watching_new_members(project):
    source = """
        class Row:
            def __init__(self, n: int):
                self.n = n
        def row(n: int):
            return Row(n)
        """
    project.pin(source)
    stored = "self.n = n\n                self.vat = 19"
    computed = "\n            @property\n            def tip(self):\n                return 19"
    for added in (stored, stored + computed):
        project.write(source.replace("self.n = n", added)).run("update", FAST)
        project.write(source.replace("self.n = n", added[:-2] + "21"))
        assert project.states()["app.py::row"] == "changed"
