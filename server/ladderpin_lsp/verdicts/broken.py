"""Decides whether code that cannot be run was broken by the project's own edit."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..model.answers import codes
from ..model.breakage import Breakage
from ..model.calls import CALL, GET, Call, Unsupported, parse_script, spell_script
from ..model.frozen import frozen
from ..model.functions import BrokenFile
from ..model.outcomes import Outcome, Rung, Verdict
from ..model.refusals import Refusal
from . import phrases

_TOO_DEEP = "RecursionError"


@frozen
class Evidence:
    """What is known of the code that failed, beside what the pin has of it."""

    is_edited: bool
    may_be_edited: bool = False
    """It read a file of which the pin has no record."""
    imports: Collection[str] | None = None
    """What the project took from outside when it was pinned. None if that is not known."""
    imports_now: Collection[str] = ()
    gone: Collection[str] = ()
    """The files that the pin has a record of, and that are no longer there."""
    is_on_another_platform: bool = False


def is_its_own_doing(breakage: Breakage, evidence: Evidence) -> bool:
    if breakage.may_come_from_the_world:
        return False
    if breakage.wanted:
        return _is_wanted_by_an_edit(breakage, evidence)
    if evidence.is_edited:
        return True
    # A slow machine, a library or another Python can stop code that nobody has touched.
    has_another_suspect = breakage.involves_a_library or evidence.is_on_another_platform
    return evidence.may_be_edited and bool(breakage.error) and not has_another_suspect


def _is_wanted_by_an_edit(breakage: Breakage, evidence: Evidence) -> bool:
    wanted, stem = breakage.wanted, breakage.wanted.replace(".", "/")
    its_files = f"/{stem}.py", f"/{stem}/__init__.py"
    if any(f"/{each}".endswith(its_files) for each in evidence.gone):
        return True
    if evidence.imports is None or _leads_to_one(wanted, evidence.imports):
        return False
    if breakage.is_in_a_statement:
        return True
    # Otherwise it may be a library that lacks one of its own.
    is_named = breakage.is_of_the_project or _leads_to_one(wanted, evidence.imports_now)
    return is_named and evidence.is_edited


def _leads_to_one(wanted: str, names: Collection[str]) -> bool:
    return any(f"{each}.".startswith(f"{wanted}.") for each in names)


def lost_rungs(rungs: Sequence[Rung]) -> list[Rung]:
    """Those whose loss could show broken code. The shared ladder's odd inputs seldom do."""

    def is_lost(rung: Rung) -> bool:
        return bool(rung.current.refusal and rung.current.refusal.breakage)

    own = [each for each in rungs if codes.is_fitted(each.pinned)]
    if own:
        return list(filter(is_lost, own))
    returned = [each for each in rungs if not codes.raises(each.pinned)]
    if all(each.lost for each in returned):
        return list(filter(is_lost, rungs))
    # It allows fewer frames than Python does.
    return [e for e in returned if is_lost(e) and breakage_in(e).error != _TOO_DEEP]


def breakage_in(rung: Rung) -> Breakage:
    assert rung.current.refusal and rung.current.refusal.breakage
    return rung.current.refusal.breakage


def steps_before(method: str, text: str) -> str:
    """Cut a call off before the method's first part in it. Empty if no step comes before that."""
    try:
        script = parse_script(text)
    except Unsupported:
        return ""
    steps = list(itertools.takewhile(lambda step: step.path != method, script.steps))
    if not steps:
        return ""
    last = steps.pop()
    call, access = (last, CALL) if isinstance(last, Call) else (Call(last.path), GET)
    return spell_script(replace(script, steps=tuple(steps), call=call, access=access))


def in_a_file(outcome: Outcome, file: BrokenFile) -> Outcome:
    breakage = Breakage("SyntaxError", file.cause, file.path, file.line)
    return replace(outcome, breakage=breakage)


def on_import(outcome: Outcome, failure: Refusal) -> Outcome:
    assert failure.breakage
    return _broken(outcome, failure.breakage, failure.text)


def in_a_call(outcome: Outcome, call: str, why: Refusal) -> Outcome:
    assert why.breakage
    place = f" at {why.breakage.place}" if why.breakage.path else ""
    return _broken(outcome, why.breakage, f"{phrases.in_brief(call)} {why}{place}")


def _broken(outcome: Outcome, breakage: Breakage, words: str) -> Outcome:
    if not breakage.path:
        breakage = replace(breakage, path=outcome.path, line=outcome.line or 1)
    detail = f"{words}: {breakage.message}" if breakage.message else words
    return replace(outcome, verdict=Verdict.UNPROBEABLE, detail=detail, breakage=breakage)
