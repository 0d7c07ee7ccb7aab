"""Puts down to one file that does not parse all that it keeps from running."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.functions import BrokenFile
from ...model.outcomes import Outcome, Verdict
from ...model.protocol.analysis import SurveyRequest
from ...model.protocol.suite import Status
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ..inventory.inventory import Inventory

_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


def with_unparsed_files(inventory: Inventory, outcomes: Sequence[Outcome]) -> list[Outcome]:
    read = [_read_in_vain(each) for each in outcomes]
    others = sorted(set().union(*read) - inventory.surveys.keys())
    requests = [SurveyRequest(inventory.tree, path, (), shapes=True) for path in others]
    surveys = zip(others, inventory.agents.surveys(requests, inventory.task))
    broken = dict(inventory.broken)
    broken.update(
        (path, BrokenFile(each.error, each.error_line, path, each.is_invalid))
        for path, each in surveys
        if each.error and each.read.get(path)
    )
    return [
        _put_down_to(each, broken[min(found)]) if (found := paths & broken.keys()) else each
        for each, paths in zip(outcomes, read)
    ]


def meets_a_syntax_error(outcome: Outcome) -> bool:
    return bool(_read_in_vain(outcome))


def _read_in_vain(outcome: Outcome) -> set[str]:
    """The source files that were read by a run which a syntax error may have stopped."""
    seen = outcome.observation
    if seen is None or outcome.verdict not in (Verdict.UNPROBEABLE, Verdict.CHANGED):
        return set()
    differing = [each for each in rungs_of(outcome) if each.differs]
    if any(each.current.error not in _SYNTAX_ERRORS for each in differing):
        return set()
    runs = [
        e for e in (seen.run, seen.fitted) if e and (e.import_error in _SYNTAX_ERRORS or differing)
    ]
    tests = [
        e for e in (seen.tests.runs.values() if seen.tests else ()) if e.status is Status.NOT_RUN
    ]
    read = (*(each.read for each in runs), *(each.read for each in tests))
    return {path for each in read for path in each if path.endswith(".py")}


def _put_down_to(outcome: Outcome, broken: BrokenFile) -> Outcome:
    detail = phrases.unparsed(broken)
    return replace(outcome, verdict=Verdict.UNPROBEABLE, detail=detail, stopped_by=broken, cause="")
