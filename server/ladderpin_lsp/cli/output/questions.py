"""One step of a review, for a terminal: the edit, and what the code answered and answers."""

from __future__ import annotations

from ...engine.commands.review import Question
from ...engine.project.locate import Project
from ...model.answers import codes
from ...model.outcomes import Outcome
from ...model.pin import Entry
from ...model.refusals import Refusal
from ...model.text import count, shorten
from ...verdicts import phrases
from . import text

_MOST_LINES_OF_AN_EDIT, _MOST_RUNGS, _WIDTH = 30, 3, 100
_INDENT = " " * 13


def shown(question: Question, project: Project) -> str:
    step, edit = question.step, question.edit
    more = len(edit) - _MOST_LINES_OF_AN_EDIT
    lines = [f"── {question.number} of {question.total}: {step.cause} ({step.topic.value})"]
    lines += [f"  {line}" for line in edit[:_MOST_LINES_OF_AN_EDIT]]
    lines += [f"  … and {count(more, 'more line')}"] if more > 0 else []
    for outcome in step.outcomes:
        lines += text.of_an_outcome(outcome, project)
        lines += [_INDENT + line for line in _what_would_be_recorded(question, outcome)]
    return text.join(lines)


def _what_would_be_recorded(question: Question, outcome: Outcome) -> list[str]:
    if refusal := question.refusals.get(outcome.ref):
        return [f"its new answers cannot be pinned: {refusal}"]
    entry = question.entries.get(outcome.current_ref)
    if isinstance(entry, Refusal):
        return [f"it cannot be pinned: {entry}"]
    return _first_rungs(entry) if entry else []


def _first_rungs(entry: Entry) -> list[str]:
    rungs = list(zip(entry.fitted.calls, entry.fitted.answers)) if entry.fitted else []
    for test in entry.tested.tests.values() if entry.tested else ():
        rungs += [(call.call, call.answer) for call in test.calls]
    rungs.sort(key=lambda rung: codes.raises(rung[1]))
    lines = [
        f"{phrases.in_brief(call)}{codes.ARROW}{shorten(codes.text_of(answer), _WIDTH)}"
        for call, answer in rungs[:_MOST_RUNGS]
    ]
    more = entry.size - len(lines)
    return [*lines, f"and {count(more, 'more rung')}"] if more > 0 and lines else lines
