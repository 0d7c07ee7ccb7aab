"""A fault in our own code reaches the log with its traceback, and costs as little as it can."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.project import REPOSITORY, TRIPLE

PLACES = {
    "the agent": ("analysis/survey.py", "survey"),
    "a child of its child": ("calling/replay.py", "Replay"),
}

# Reading an answer fails, in the middle of a call, for as long as the file `flag` exists.
FAILS_FOR_ONE_FUNCTION = """
import os
_read = FittedCall.read
def _faulty_read(self, done):
    if self._question.searching and "price" in str(self._script) and _IS_ON:
        return 1 / 0
    return _read(self, done)
FittedCall.read = _faulty_read
_IS_ON = os.path.exists({flag!r})
"""
SHOP = """
    import decimal
    SEEN = []
    def before(n: int):
        return decimal.Decimal(n) + 1
    def price(n: int):
        SEEN.append(n)
        return decimal.Decimal(n) * 3
    def tally(n: int):
        assert not SEEN, "a call that was cut short has left this behind"
        return decimal.Decimal(n + len(SEEN))
"""
PRICE = "src/app.py::price"
REASON = "a fault in ladderpin (ZeroDivisionError) stopped the search for its calls"
SUMMARY = "A fault in ladderpin, and not in your code, stopped the search of 1 function."


class BrokenTool:
    """A copy of the tool, with more code at the end of one file of its agent."""

    def __init__(self, project, folder, file, code):
        self._root = project.root
        self._folder = shutil.copytree(REPOSITORY / "server", folder)
        with (self._folder / "ladderpin_lsp" / "agent" / file).open("a") as source:
            source.write(f"\n\n{code}\n")

    def run(self, *arguments, expect=0, method="fork"):
        done = subprocess.run(
            [sys.executable, "-m", "ladderpin_lsp", *arguments],
            cwd=self._root,
            env={**os.environ, "PYTHONPATH": str(self._folder), "LADDERPIN_START_METHOD": method},
            capture_output=True,
            text=True,
        )
        assert expect is None or done.returncode == expect, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


@pytest.fixture
def flag(tmp_path):
    """Deleting this file mends the fault without changing the tool, so its cache stays valid."""
    path = tmp_path / "the fault is on"
    path.touch()
    return path


@pytest.fixture
def faulty(project, tmp_path, flag):
    """The tool, with a fault in the search of anything that names `price`."""
    code = FAILS_FOR_ONE_FUNCTION.format(flag=str(flag))
    return BrokenTool(project, tmp_path / "broken", "calling/fitted_call.py", code)


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("place", PLACES)
def test_the_traceback_is_logged_and_nothing_is_held(project, tmp_path, place, method):
    project.pin(TRIPLE)
    file, name = PLACES[place]
    tool = BrokenTool(project, tmp_path / "broken", file, f"def {name}(*_):\n    return 1 / 0")
    done = tool.run("check", expect=None, method=method)
    assert "a fault in ladderpin's own code" in done.stderr
    assert file in done.stderr and "ZeroDivisionError" in done.stderr
    assert "0 held, 0 changed, 1 not settled" in done.stdout


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_fault_in_a_search_costs_that_function_alone(project, faulty, method):
    sound = project.pin(SHOP).fitted
    project.restore_pin({})
    done = faulty.run("pin", "src", method=method)
    assert SUMMARY in done.stdout and "ZeroDivisionError: division by zero" in done.stderr
    assert project.not_pinned == {PRICE: REASON}
    assert project.states() == {"app.py::before": "held", "app.py::tally": "held"}
    assert project.fitted == {ref: sound[ref] for ref in ("app.py::before", "app.py::tally")}


@pytest.mark.parametrize("command", [("pin", "src"), ("update",)])
@pytest.mark.parametrize("source", [SHOP, SHOP.replace("decimal.Decimal(n) * 3", "n * 3")])
def test_a_function_is_searched_again_after_a_fault(project, faulty, flag, command, source):
    project.write(source)
    assert faulty.json("pin", "src")["faults"] == {PRICE: REASON}
    assert faulty.json(*command)["faults"] == {PRICE: REASON}
    assert "app.py::price" not in project.fitted
    flag.unlink()
    assert faulty.json(*command)["faults"] == {}
    assert "app.py::price" in project.fitted


def test_the_real_reason_takes_the_place_of_a_fault(project, faulty, flag):
    project.write(SHOP.replace("decimal.Decimal(n) * 3", "n.no.such.thing"))
    faulty.run("pin", "src")
    flag.unlink()
    faulty.run("update")
    assert "no call was found" in project.not_pinned[PRICE]


HARMLESS = ("SEEN.append(n)", "SEEN.extend([n])")
ANOTHER_ARITY = ("price(n: int)", "price(n: int, rate: int)")


@pytest.mark.parametrize(
    ("edit", "command", "code"),
    [
        (HARMLESS, ("pin", "src"), 0),
        (HARMLESS, ("update",), 1),
        (HARMLESS, ("strengthen", "--ref", PRICE), 1),
        (ANOTHER_ARITY, ("pin", "src"), 0),
        (ANOTHER_ARITY, ("update", "--reason", "a new rate"), 1),
    ],
)
def test_a_fault_drops_no_rung(project, faulty, edit, command, code):
    source = SHOP.replace("decimal.Decimal(n) * 3", "n * 3")
    project.pin(source)
    before = project.entries["app.py::price"], project.fitted["app.py::price"]
    project.write(source.replace(*edit))
    output = faulty.run(*command, expect=code).stdout
    assert SUMMARY in output and output.count(REASON) == 1
    assert (project.entries["app.py::price"], project.fitted["app.py::price"]) == before


def test_a_call_that_a_fault_keeps_out_of_the_pin_is_refused(project, faulty):
    project.write(SHOP.replace("decimal.Decimal(n) * 3", "n * 3"))
    faulty.run("pin", "src")
    changes = faulty.json("update", "--ref", PRICE, "--call", "price(77)", expect=1)
    assert changes["refused"] == {PRICE: REASON}


def test_a_change_can_be_accepted_in_spite_of_a_fault(project, faulty, flag):
    project.pin(SHOP)
    project.write(SHOP.replace("* 3", "* 4 if n != 8_191 else None"))
    assert faulty.json("accept", "--all", "--reason", "dearer")["faults"] == {PRICE: REASON}
    assert project.states()["app.py::price"] == "held"
    assert "Decimal('4')" in str(project.fitted["app.py::price"])
    flag.unlink()
    faulty.run("update")
    assert "price(8191) -> None" in project.pin_text


def test_no_method_is_told_that_its_object_cannot_be_built(project, faulty):
    project.write("""
        class Tag:
            def __init__(self, *, price: int): self._cents = price
            def gross(self): return self._cents + 19
            def net(self): return self._cents
        def triple(n): return n * 3
        """)
    faulty.run("pin", "src")
    methods = (f"src/app.py::Tag.{name}" for name in ("__init__", "gross", "net"))
    assert project.not_pinned == dict.fromkeys(methods, REASON)


def test_diff_counts_a_fault_and_compares_the_rest(project, faulty):
    project.commit(SHOP).write(SHOP.replace("* 3", "* 4").replace("+ 1", "+ 2"))
    report = faulty.json("diff", expect=1)
    states = {outcome["ref"]: outcome["state"] for outcome in report["outcomes"]}
    assert states == {"src/app.py::before": "changed", PRICE: "unprobeable"}
    assert list(report["faults"]) == [PRICE] and REASON in report["faults"][PRICE]
    assert SUMMARY in faulty.run("diff", expect=1).stdout


def test_scan_counts_a_fault_and_searches_the_rest(project, faulty):
    project.write(SHOP)
    report = faulty.json("scan", "src")
    assert report["searched"] == ["src/app.py::before", "src/app.py::tally"]
    assert report["faults"] == report["not_searched"] == {PRICE: REASON}
    assert SUMMARY in faulty.run("scan", "src", "-q").stdout


@pytest.mark.parametrize(
    ("file", "name"),
    [("search/seeds/examples.py", "for_module"), ("search/module_index.py", "whole_numbers_in")],
)
def test_a_fault_before_any_search_is_one_for_each_function(project, tmp_path, file, name):
    project.write(TRIPLE + "class Box:\n    def size(self): return 3\n")
    tool = BrokenTool(project, tmp_path / "broken", file, f"def {name}(*_):\n    return 1 / 0")
    faults = tool.json("pin", "src")["faults"]
    assert faults == {"src/app.py::Box.size": REASON, "src/app.py::triple": REASON}
    assert project.states() == {"app.py::triple": "held"}
