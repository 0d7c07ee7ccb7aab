"""`ladderpin review`: shows each cause in a terminal, and asks what to do about it."""

from __future__ import annotations

import argparse
import sys

from ..engine.commands.review import Choice, Decision, Question
from ..engine.session import require_reason
from ..model.text import printable
from ..verdicts import phrases
from ..verdicts.review import Topic
from .output import json as as_json
from .output import questions
from .output import text as as_text
from .output.streams import CLEAN, FAILED, emit
from .pin_commands import runs_of, session_on_the_pin

_ACCEPTING = {
    Topic.DOUBT: "it was removed",
    Topic.UNDONE: "take the accept back",
    Topic.CHANGE: "accept",
    Topic.OUTDATED: "pin it again",
    Topic.CANNOT_RUN: "stop pinning it",
    Topic.GONE: "stop pinning it",
    Topic.NEW: "pin it",
}


def run_review(arguments: argparse.Namespace) -> int:
    reason = require_reason(arguments.reason) if arguments.all else ""
    asker = _Asker(arguments.reason or "")
    with session_on_the_pin(arguments) as session:

        def decide(question: Question) -> Decision:
            session.task.make_room()
            shown = questions.shown(question, session.project)
            # With `--json`, standard output holds the one object.
            print(shown, end="\n\n", file=sys.stderr if arguments.json else sys.stdout, flush=True)
            return Decision(Choice.ACCEPT, reason) if arguments.all else asker.ask(question)

        changes, report = session.review(decide, runs_of(arguments))
    code = FAILED if changes.refused or changes.left else CLEAN
    if arguments.json:
        emit(as_json.changes(arguments.pin, changes, code))
    else:
        emit(as_text.changes(arguments.pin, changes, "review"))
        emit(phrases.denominator(report))
    return code


class _Asker:
    def __init__(self, reason: str) -> None:
        self._last_reason = reason.strip()

    def ask(self, question: Question) -> Decision:
        """The end of the input counts as a wish to quit."""
        try:
            while (decision := self._ask_once(question)) is None:
                pass
        except EOFError:
            decision = Decision(Choice.QUIT)
        print()
        return decision

    def _ask_once(self, question: Question) -> Decision | None:
        step = question.step
        names = dict(enumerate(step.candidates, 1))
        choices = [f"[{number}] it is now {name}" for number, name in names.items()]
        choices += [f"[a] {_ACCEPTING[step.topic]}", "[s] skip", "[q] quit"]
        key = input(printable("  ".join(choices) + ": ")).strip().lower()
        if key.isdecimal() and int(key) in names:
            return Decision(Choice.RENAME, names[int(key)])
        if key in ("s", "q"):
            return Decision(Choice.SKIP if key == "s" else Choice.QUIT)
        if key != "a":
            return None
        if not step.topic.needs_a_reason:
            return Decision(Choice.ACCEPT)
        last = f" [{self._last_reason}]" if self._last_reason else ""
        self._last_reason = input(printable(f"Reason{last}: ")).strip() or self._last_reason
        return Decision(Choice.ACCEPT, self._last_reason) if self._last_reason else None


COMMANDS = {"review": run_review}
