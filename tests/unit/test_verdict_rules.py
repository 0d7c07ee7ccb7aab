"""Verdicts, refusals and exit codes from plain data, a row for each rule."""

from dataclasses import replace

import pytest

from ladderpin_lsp.cli.output.streams import exit_code
from ladderpin_lsp.model.answers.codes import Answer
from ladderpin_lsp.model.functions import Function, Kind, Site
from ladderpin_lsp.model.outcomes import Observation, Outcome, Report, Verdict
from ladderpin_lsp.model.pin import Entry, Fitted, Pin
from ladderpin_lsp.model.protocol.common import Ladder
from ladderpin_lsp.model.protocol.run import Run
from ladderpin_lsp.model.refusals import UNBOUND, Refusal, RefusalKind
from ladderpin_lsp.verdicts.acceptance import refusal
from ladderpin_lsp.verdicts.compare import answers_digest, judge, rungs_of

REF = "a.py::f"
FUNCTION = Function(REF, "python", Site("f", Kind.FUNCTION, 7, 4, 8))
LADDERS = {"L": Ladder("L", 1, ("[1]", '["a"]'))}
FITTED = Fitted(("f(3)", "f(4)"), ("F:6", "F:8"), {}, "", (), 1, 1)
BOTH = Entry(REF, "python", 1, "L", ("V:2", "E:*"), python="3.11", fitted=FITTED)
SHARED, ONLY_FITTED = replace(BOTH, fitted=None), replace(BOTH, vector=(), ladder="")
OUTDATED = replace(BOTH, fitted=replace(FITTED, expired=True))
HUNG, GONE = Answer(refusal=Refusal("did not finish")), Answer(refusal=UNBOUND)
DEEP = Answer("E:*", "RecursionError")


def run(*answers, **more):
    return Run(tuple(Answer(each) if isinstance(each, str) else each for each in answers), **more)


SAME, SAME_FITTED = run("V:2", "E:*"), run("F:6", "F:8", off_type=(1,))


def judged(entry=BOTH, shared=SAME, fitted=SAME_FITTED, ladder="L", python="3.11", at=FUNCTION):
    return judge(
        entry, at, Observation(shared, ladder, None, python, fitted=fitted), LADDERS, 1e-12
    )


# What was seen, the verdict, words of its detail, and whether it may be accepted.
CASES = {
    "all agree": ({}, "held", "", False),
    "shared alone": ({"entry": SHARED, "fitted": None}, "held", "", False),
    "fitted alone": ({"entry": ONLY_FITTED, "shared": Run(), "ladder": ""}, "held", "", False),
    "fitted not run": ({"fitted": None}, "held", "fitted rungs were not run", False),
    "shared differs": ({"shared": run("V:3", "E:*")}, "changed", "f(1) was 2, now 3", True),
    "fitted differs": ({"fitted": run("F:6", "F:9")}, "changed", "(1 of 4 rungs differ)", True),
    "outside the hints": ({"shared": run("V:2", "V:1")}, "off-type", "hints rule out", True),
    "and inside them": ({"shared": run("V:3", "V:1")}, "changed", "2 of 4", True),
    "hints excuse nothing once a fitted rung is lost": (
        {"shared": run("V:2", "V:1"), "fitted": run("F:6", GONE, off_type=(1,))},
        *("changed", "f('a') raised", True),
    ),
    "differs and hangs": ({"fitted": run("F:7", HUNG)}, "changed", "1 gave no answer", False),
    "differs and cannot be imported": (
        {"shared": run("V:3", "E:*"), "fitted": Run(failure=Refusal("no import"))},
        *("changed", "", False),
    ),
    "differs and shared cannot run": (
        {"shared": Run(failure=Refusal("no")), "fitted": run("F:7", "F:8")},
        *("changed", "", False),
    ),
    "hangs": ({"fitted": run("F:6", HUNG)}, "unprobeable", "f(4) did not finish", False),
    "shared cannot run": ({"shared": Run(failure=Refusal("why"))}, "unprobeable", "why", False),
    "fitted cannot run": ({"fitted": Run(failure=Refusal("why"))}, "unprobeable", "why", False),
    "a new limit": ({"shared": run(DEEP, "E:*")}, "unprobeable", "hit a limit", False),
    "a limit where it raised": (
        {"shared": run("V:2", DEEP), "fitted": None},
        *("held", "", False),
    ),
    "a long answer that names an error": (
        {"shared": run(Answer("V:3", whole="MemoryError"), "E:*")},
        *("changed", "", True),
    ),
    "a type alone proves nothing": (
        {"entry": replace(BOTH, vector=("X:set", "E:*")), "shared": run("X:set", "E:*")},
        *("unprobeable", "cannot compare", False),
    ),
    "a new type does": ({"shared": run("X:set", "E:*")}, "changed", "type set", True),
    "shared does not bind": ({"shared": Run(unbound=True)}, "arity", "1 argument", False),
    "fitted does not bind": ({"fitted": run("F:6", GONE)}, "arity", "f(4) is no longer", False),
    "another ladder": ({"shared": run("V:3", "V:3"), "ladder": "M"}, "expired", "now M", False),
    "another length": ({"shared": run("V:3")}, "expired", "1 rungs", False),
    "another tool's accept": ({"entry": OUTDATED, "fitted": None}, "expired", "tool", False),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(case):
    seen, verdict, words, acceptable = CASES[case]
    outcome = judged(**seen)
    assert outcome.verdict.value == verdict
    assert words in outcome.detail and "Python" not in outcome.detail
    assert (refusal(outcome, None) == "") == acceptable
    assert outcome.stopped_by is None


def test_another_python_is_named_only_beside_a_difference():
    assert "3.11, probed on 3.13" in judged(fitted=run("F:6", "F:9"), python="3.13").detail
    assert "Python" not in judged(fitted=run("F:6", "F:9"), python="").detail
    assert judged(python="3.13").detail == ""


def test_a_failed_import_marks_the_file_unless_there_is_a_change_to_show():
    failed = Run(failure=Refusal("no import", RefusalKind.IMPORT_FAILED))
    assert judged(fitted=failed).stopped_by.line == 7
    assert judged(shared=failed, fitted=None).stopped_by.cause == "no import"
    assert judged(shared=run("V:3", "E:*"), fitted=failed).stopped_by is None


def test_a_move_is_told():
    moved = judged(at=replace(FUNCTION, ref="b.py::f"))
    assert moved.detail == "moved from a.py::f to b.py::f"


def test_rungs_that_were_not_asked_for_are_not_counted():
    outcomes = [
        judged(),
        judged(fitted=None),
        judged(OUTDATED),
        Outcome(REF, Verdict.MISSING, "", BOTH),
    ]
    assert [len(rungs_of(each)) for each in outcomes] == [4, 2, 2, 4]


def test_an_accept_is_of_the_answers_that_were_shown():
    shown, later = judged(fitted=run("F:6", "F:9")), judged(fitted=run("F:6", "F:10"))
    assert refusal(shown, answers_digest(shown)) == ""
    assert "no longer gives" in refusal(later, answers_digest(shown))


@pytest.mark.parametrize("verdict", Verdict)
def test_the_exit_code(verdict):
    report = Report(Pin({}, {}, {}), (Outcome(REF, verdict), Outcome("a.py::g", Verdict.HELD)))
    codes = [exit_code(report, ["changed"], strict) for strict in (False, True)]
    assert codes == {"changed": [1, 1], "held": [0, 0]}.get(verdict.value, [0, 1])
