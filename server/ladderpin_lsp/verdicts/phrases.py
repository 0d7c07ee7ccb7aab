"""Calls, answers and verdicts in words. The fronts escape them for wherever they go."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence

from ..model import answers
from ..model.answers import RAISED, Answer, raises
from ..model.functions import Function
from ..model.outcomes import Observation, Report, Rung, Verdict
from ..model.pin import Entry, Fitted
from ..model.protocol.common import Ladder
from ..model.protocol.run import Run
from ..model.refs import PYTHON
from ..model.text import count, shorten

HASHED = "an answer of over 200 characters, pinned only as a hash"
NOTHING_COMPARED = "nothing was compared, so this run says nothing about behaviour"
_ANSWER_WIDTH = 200


def call(name: str, ladder: Ladder | None, index: int, language: str) -> str:
    if ladder is None or index >= len(ladder.inputs):
        return f"{name}(<rung {index}>)"
    spelled = _value(ladder.inputs[index], language)
    return f"{name}({spelled[1:-1]})"


def _value(text: str, language: str) -> str:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return repr(value) if language == PYTHON else json.dumps(value, ensure_ascii=False)


def answer(given: Answer, language: str) -> str:
    code, text = given.code, answers.text_of(given.code)
    if answers.is_fitted(code):
        return answers.whole_text(given)
    if code == RAISED:
        return f"raises {given.error}".rstrip()
    if answers.is_json(code):
        return _value(text, language)
    if answers.is_hashed(code):
        return _value(given.whole, language) if given.whole else f"<{HASHED}: {text[:8]}>"
    if answers.is_not_json(code):
        return f"<a value of type {text}>"
    return code or f"<{given.refusal or 'not compared'}>"


def first_difference(rungs: Sequence[Rung]) -> Rung:
    """An input that the function was meant for, and used to take, says the most."""
    differing = [rung for rung in rungs if rung.differs]
    if any(answers.is_fitted(rung.pinned) for rung in differing):
        return min(differing, key=lambda rung: rung.pinned == RAISED)
    return min(differing, key=lambda rung: rung.off_type)


def was_and_now(pinned: str, current: Answer, language: str) -> str:
    was = shorten(answer(Answer(pinned), language), _ANSWER_WIDTH)
    was = was.replace("raises", "raised", 1) if raises(pinned) else f"was {was}"
    return f"{was}, now {shorten(answer(current, language), _ANSWER_WIDTH)}"


def difference(rungs: Sequence[Rung], language: str) -> str:
    first = first_difference(rungs)
    return f"{first.call} {was_and_now(first.pinned, first.current, language)} ({tally(rungs)})"


def tally(rungs: Sequence[Rung]) -> str:
    differing, lost = sum(r.differs for r in rungs), sum(not r.compared for r in rungs)
    if differing:
        return f"{differing} of {len(rungs)} rungs differ" + f", {lost} gave no answer" * bool(lost)
    return (
        f"{lost} of {len(rungs)} rungs gave no answer" if lost else f"all {len(rungs)} rungs agree"
    )


def no_answer(rungs: Sequence[Rung]) -> str:
    first = min((r for r in rungs if not r.compared), key=lambda r: not r.lost)
    return f"{first.call} {first.current.refusal} ({tally(rungs)})"


def reach(fitted: Fitted | None) -> str:
    return (
        f"reach {fitted.reached} of its {count(fitted.lines, 'line')}"
        if fitted and fitted.lines
        else ""
    )


def unreached(fitted: Fitted | None, run: Run | None) -> str:
    new = (
        (run.lines - run.reached) - (fitted.lines - fitted.reached)
        if fitted and run and run.lines
        else 0
    )
    return f"an edit added {count(new, 'line')} that no rung reaches" if new > 0 else ""


def unbound(entry: Entry, function: Function) -> str:
    return (
        f"the pinned calls pass {count(entry.arity, 'argument')}, which "
        f"`{function.site.name}` no longer accepts"
    )


def expired(entry: Entry, observation: Observation) -> str:
    if entry.ladder == observation.ladder:
        return (
            f"it has {count(len(entry.vector), 'pinned answer')}, "
            f"but its ladder has {len(observation.run.answers)} rungs"
        )
    return f"it was pinned on ladder {entry.ladder}, and the ladder is now {observation.ladder}"


def not_settled(counts: Counter[Verdict]) -> int:
    """The looks among pinned functions."""
    return sum(n for verdict, n in counts.items() if verdict.is_look) - counts[Verdict.UNPINNED]


def denominator(report: Report) -> str:
    counts = report.counts
    line = (
        f"{count(len(report.pin.entries), 'pinned function')}: {counts[Verdict.HELD]} held, "
        f"{counts[Verdict.CHANGED]} changed, {not_settled(counts)} not settled"
    )
    if report.not_checked:
        line += f", {len(report.not_checked)} not checked (left out by the paths or flags)"
    if counts[Verdict.UNPINNED]:
        line += f"; {counts[Verdict.UNPINNED]} new and not pinned"
    return line


def caveats(report: Report) -> list[str]:
    """What a clean result would otherwise hide."""
    notes = []
    if not report.compared_anything:
        notes.append(NOTHING_COMPARED)
    if report.pin.unchecked:
        notes.append(unchecked(report.pin.unchecked))
    return notes


def unchecked(number: int) -> str:
    return f"determinism is unchecked for {count(number, 'pinned function')}, which is not a pass"
