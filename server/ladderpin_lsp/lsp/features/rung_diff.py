"""A function's rungs laid out for reading, pinned against current."""

from __future__ import annotations

import difflib

from ...model.answers import codes, judging
from ...model.answers.codes import Answer, is_fitted, raises
from ...model.answers.judging import Terms
from ...model.answers.printer import spell
from ...model.answers.rows import rows_of
from ...model.answers.shared import as_json
from ...model.calls import split_scene
from ...model.earlier_names import in_todays_names
from ...model.entrances import request_in
from ...model.outcomes import Outcome, Rung
from ...model.refs import PYTHON
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ...verdicts.under_tests import PASSES

_WIDTH = 100


def in_reading_order(rungs: list[Rung]) -> list[Rung]:
    """Those that differ, those with no answer, those that return, those that raise.

    A call that several ladders have comes once, unless they disagree about it.
    """
    ordered = sorted(
        rungs,
        key=lambda r: (not r.differs, r.compared, raises(r.pinned), not is_fitted(r.pinned)),
    )
    first: dict[tuple[object, ...], Rung] = {}
    for rung in ordered:
        answer = judging.in_words(Answer(rung.pinned), PYTHON) if not raises(rung.pinned) else ""
        first.setdefault((rung.call, answer, rung.differs, rung.compared), rung)
    return list(first.values())


def answers(rung: Rung, language: str) -> tuple[str, str]:
    """Pinned and current. Where the rung holds, both say only what was compared."""
    pinned, current = (judging.in_words(each, language) for each in _shown(rung))
    return in_todays_names(pinned, rung.fields), in_todays_names(current, rung.fields)


def _shown(rung: Rung) -> tuple[Answer, Answer]:
    pinned = Answer(rung.pinned)
    # What was pinned as a digest is shown as one on both sides, or every such row would differ.
    current = (
        Answer(rung.current.code)
        if codes.is_fitted(rung.pinned) and rung.compared
        else rung.current
    )
    if not rung.compared or rung.differs:
        return pinned, current
    return (current, current) if codes.is_hashed(rung.pinned) else (pinned, pinned)


def _lines(rung: Rung, terms: Terms) -> tuple[list[str], list[str]]:
    """One line for a short answer, and otherwise one for each of its fields and lines."""
    texts = answers(rung, terms.language)
    in_parts = any(each.path for each in rung.differences) or max(map(len, texts)) > _WIDTH
    show = spell if terms.language == PYTHON else as_json
    scene, rest = split_scene(rung.call)
    # The rows that a request needs would push it out of sight, so they follow it.
    call, given = (rest, scene) if request_in(rest) else (rung.call, [])

    def side(answer: Answer, text: str) -> list[str]:
        tree = judging.tree_of(answer) if in_parts and rung.pinned != PASSES else None
        inside = f"  # in {rung.test}" if rung.test else ""
        after = [f"    # given {statement}" for statement in given]
        if tree is None:
            return [f"{call} -> {text}{inside}", *after]
        rows = (in_todays_names(row, rung.fields) for row in rows_of(tree, show))
        return [f"{call} ->{inside}", *(f"    {row}" for row in rows), *after]

    pinned, current = map(side, _shown(rung), texts)
    return pinned, current


def sides(outcome: Outcome) -> tuple[list[str], list[str]]:
    """The pinned lines and the current lines of all its rungs."""
    each = [_lines(rung, outcome.terms) for rung in in_reading_order(rungs_of(outcome))]
    return [line for was, _ in each for line in was], [line for _, now in each for line in now]


def unified(outcome: Outcome) -> list[str]:
    """Only the rungs that differ, or all of them if none does."""
    rungs = in_reading_order(rungs_of(outcome))
    pairs = [_lines(rung, outcome.terms) for rung in rungs]
    lines = []
    for was, now in [each for each in pairs if each[0] != each[1]] or pairs:
        matcher = difflib.SequenceMatcher(None, was, now, autojunk=False)
        for step, i, j, k, end in matcher.get_opcodes():
            if step == "equal":
                lines += [f" {each}" for each in was[i:j]]
            else:
                lines += [*(f"-{each}" for each in was[i:j]), *(f"+{each}" for each in now[k:end])]
    return [
        f"--- pinned  {outcome.ref}",
        f"+++ current {outcome.current_ref}",
        f"@@ {phrases.tally(rungs)} @@",
        *lines,
    ]
