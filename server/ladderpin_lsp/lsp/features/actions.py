"""Code lenses and code actions. Both come from one list, so every lens is also an action."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from lsprotocol import types

from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.refs import PYTHON, name_of, path_of
from ...model.text import printable
from ...verdicts.compare import answers_digest
from ..checking.folder import Folder
from ..checking.pin_checker import PinChecker
from ..editor.consent import TRUST_ACTION
from ..editor.positions import Ruler
from . import diagnostics
from .offers import ACCEPT_ALL, PIN, TRUST, Offer, about_finding, add_call, evidence, offers
from .view import View


def _placed(view: View) -> Iterator[tuple[Outcome, types.Range]]:
    for outcome in view.outcomes:
        if outcome.function and (where := view.ruler.name(outcome.function)):
            yield outcome, where
        elif outcome.verdict is Verdict.MISSING:
            yield outcome, view.ruler.span(1)


def lenses(views: list[View]) -> list[types.CodeLens]:
    found = []
    for view in views:
        for outcome, where in _placed(view) if view.checker.folder.settings.code_lens else ():
            # The offer that states the verdict is the last as an action and the first as a lens.
            for index, offer in enumerate(
                o for o in reversed(offers(view.checker, outcome)) if o.lens
            ):
                caveat = f" ({view.caveat})" if view.caveat and index == 0 else ""
                found.append(types.CodeLens(where, offer.as_command(offer.lens + caveat)))
    return found


def actions(
    params: types.CodeActionParams,
    ruler: Ruler,
    views: list[View],
    folder: Folder | None,
    checkers: Mapping[Path, PinChecker],
) -> list[types.CodeAction]:
    only = params.context.only
    if only and not any(kind in ("", types.CodeActionKind.QuickFix) for kind in only):
        return []
    # A light bulb on every line of every pinned function would be noise.
    invoked = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic
    start, end = params.range.start.line, params.range.end.line

    def is_meant(function: Function | None, where: types.Range) -> bool:
        body = function.site.last_line - function.site.line if function and invoked else 0
        return start <= where.end.line + body and where.start.line <= end

    found: list[tuple[Offer, types.Range | None]] = []
    for view in views:
        changed_here: list[Outcome] = []
        for finding, where in view.findings():
            if is_meant(view.report.functions[finding.ref], where):
                found += [(offer, where) for offer in about_finding(view.checker, finding)]
        for outcome, where in _placed(view):
            if is_meant(outcome.function, where):
                if outcome.acceptable:
                    changed_here.append(outcome)
                if invoked or outcome.verdict is not Verdict.HELD or outcome.detail:
                    found += [(offer, where) for offer in offers(view.checker, outcome)]
                if outcome.verdict is Verdict.CHANGED:
                    found += [(offer, where) for offer in evidence(view.checker, outcome.ref)]
        if changed_here:
            found += [(offer, None) for offer in _accept_all(view, changed_here[0].cause)]
        elif invoked:
            found += [(offer, None) for offer in _add_call(view, start)]
    if checker := checkers.get(ruler.document.file):
        for outcome, where in diagnostics.homeless_in_pin(checker, ruler):
            if start <= where.start.line <= end:
                found += [(offer, where) for offer in offers(checker, outcome)]
    if invoked and folder:
        if folder.consent.undecided:
            found.append((Offer(TRUST_ACTION, "", TRUST, {"uri": folder.uri}), None))
        if not any(each.folder is folder for each in checkers.values()):
            found.append(
                (Offer("Pin this project with ladderpin", "", PIN, {"uri": folder.uri}), None)
            )
    ours = [each for each in params.context.diagnostics if each.source == diagnostics.SOURCE]
    return [
        types.CodeAction(
            title=printable(offer.title),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[each for each in ours if each.range == where] or None,
            command=offer.as_command(offer.title),
        )
        for offer, where in found
    ]


def _add_call(view: View, line: int) -> Iterator[Offer]:
    settled = {each.current_ref for each in view.outcomes if each.verdict is Verdict.HELD}
    for ref, function in view.report.functions.items():
        if path_of(ref) == view.path and function.language == PYTHON:
            inside = function.site.line <= line + 1 <= function.site.last_line
            if inside and (ref in settled or ref in view.report.pin.not_pinned):
                yield add_call(view.checker, ref)


def _accept_all(view: View, cause: str) -> Iterator[Offer]:
    result = view.checker.result
    everywhere = result.report.outcomes if result and not view.checker.busy else ()
    behind = [each for each in everywhere if cause and each.cause == cause]
    groups = (
        (f"that come from {name_of(cause)}", behind),
        ("in this file", view.outcomes),
        ("in the project", everywhere),
    )
    offered: list[dict[str, str]] = []
    for which, outcomes in groups:
        changed = [each for each in outcomes if each.acceptable]
        digests = {each.ref: answers_digest(each) for each in changed}
        if len(changed) > 1 and digests not in offered:
            offered.append(digests)
            argument = {
                "pin": view.checker.folder.uri_of(view.checker.pin_path),
                "changes": digests,
                "details": {each.ref: printable(each.detail) for each in changed},
                "prompt": printable(", ".join(name_of(each.current_ref) for each in changed)),
            }
            yield Offer(f"Accept all {len(changed)} changes {which}…", "", ACCEPT_ALL, argument)
