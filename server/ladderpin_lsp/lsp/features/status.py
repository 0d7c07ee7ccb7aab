"""The state of the whole workspace, for a client that has a status item and a tree to fill."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import Any

from ...engine.project.locate import real
from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.refs import name_of, path_of
from ...model.text import printable
from ...pinfile.text import line_of
from ...verdicts import phrases
from ..checking.pin_checker import PinChecker, Result
from ..editor.documents import from_disk
from .offers import offers

STATUS = "ladderpin/status"
REVIEW = "ladderpin/review"
Json = dict[str, Any]

_GROUPS = ("Changed", "Not settled", "New", "Not pinned", "Held")


def status(checkers: Collection[PinChecker]) -> Json:
    counts: Counter[Verdict] = Counter()
    notes = []
    for checker in checkers:
        name = f"{checker.folder.path.name}: " if len(checkers) > 1 else ""
        if checker.result:
            report = checker.result.report
            counts += report.counts
            lines = [phrases.denominator(report), *phrases.caveats(report)]
        else:
            lines = [str(checker.error or ("checking" if checker.busy else "not checked yet"))]
        notes += [printable(name + line) for line in lines]
    return {
        "busy": any(checker.busy for checker in checkers),
        "pins": len(checkers),
        "pinsNotChecked": sum(checker.result is None for checker in checkers),
        "held": counts[Verdict.HELD],
        "changed": counts[Verdict.CHANGED],
        "notSettled": phrases.not_settled(counts),
        "notes": notes,
    }


def review(checkers: Collection[PinChecker]) -> list[Json]:
    """Every function, grouped in the order in which to read them."""
    groups: dict[str, list[Json]] = {title: [] for title in _GROUPS}
    for checker in checkers:
        if (result := checker.result) is None:
            continue
        for outcome in result.report.outcomes:
            groups[_group_of(outcome.verdict)].append(_outcome(checker, result, outcome))
        for ref, why in result.report.pin.not_pinned.items():
            if function := result.report.functions.get(ref):
                groups["Not pinned"].append(
                    _item(checker, result, ref, "not-pinned", why, function)
                )
    return [{"title": title, "items": items} for title, items in groups.items() if items]


def _group_of(verdict: Verdict) -> str:
    named = {Verdict.CHANGED: "Changed", Verdict.UNPINNED: "New", Verdict.HELD: "Held"}
    return named.get(verdict, "Not settled")


def _outcome(checker: PinChecker, result: Result, outcome: Outcome) -> Json:
    state, function = outcome.verdict.value, outcome.function
    item = _item(checker, result, outcome.current_ref, state, outcome.detail, function)
    if outcome.broken:
        item["line"] = outcome.line - 1
    elif function is None:
        item["uri"] = checker.folder.uri_of(checker.pin_path)
        text = "\n".join(from_disk(item["uri"], checker.pin_path).lines)
        item["line"] = line_of(text, outcome.ref) - 1
    item["commands"] = [
        {"title": printable(each.title), "command": each.command, "argument": each.argument}
        for each in offers(checker, outcome)
    ]
    return item


def _item(
    checker: PinChecker,
    result: Result,
    ref: str,
    state: str,
    detail: str,
    function: Function | None,
) -> Json:
    return {
        "name": printable(name_of(ref)),
        "file": printable(path_of(ref)),
        "state": state,
        "detail": printable(detail),
        "uri": checker.folder.uri_of(real(result.project.root / path_of(ref))),
        "line": function.site.line - 1 if function else 0,
        "character": function.site.column if function else 0,
        "commands": [],
    }
