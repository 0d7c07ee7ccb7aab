"""Code lenses and code actions. Both come from one list, so every lens is also an action."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lsprotocol import types

from ...evidence.regressions import TEST_FILE
from ...model.errors import PinError
from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.outline import is_file, last_word
from ...model.refs import PYTHON, name_of, path_of
from ...model.text import printable
from ...verdicts.compare import answers_digest
from ...verdicts.review import steps_of
from ..checking.folder import Folder
from ..checking.pin_checker import PinChecker
from ..editor.consent import TRUST_ACTION
from ..editor.positions import Ruler
from . import command_ids as ids
from . import diagnostics, offers
from .offers import Offer
from .view import View

_DEFINITION = re.compile(r"\s*(async\s+)?def\s")


def _placed(view: View) -> Iterator[tuple[Outcome, types.Range]]:
    for outcome in view.outcomes:
        if outcome.function and (where := view.ruler.name(outcome.function)):
            yield outcome, where
    yield from diagnostics.homeless_in_source(view)


def _not_pinned(view: View) -> Iterator[tuple[Function, types.Range]]:
    for ref in view.report.not_pinned:
        function = view.report.functions.get(ref) if path_of(ref) == view.path else None
        if function and (where := view.ruler.name(function)):
            yield function, where


def _about_the_file(view: View) -> Iterator[tuple[Offer, types.Range]]:
    lines = list(enumerate(view.ruler.document.lines, 1))
    if view.path == TEST_FILE:
        yield offers.verify(view.checker), view.ruler.span(1)
    if view.checker.could_add(view.path):
        if line := next((number for number, text in lines if _DEFINITION.match(text)), 0):
            yield offers.add_file(view.checker, view.ruler.document.uri), view.ruler.span(line)
    renamed = view.report.renames.names.values()
    if here := [each for each in renamed if view.path == (path_of(each) or each)]:
        word = re.compile("" if is_file(here[0]) else rf"\b{re.escape(last_word(here[0]))}\b")
        line = next((number for number, text in lines if word.search(text)), 1)
        yield offers.carry_over(view.checker), view.ruler.span(line)


def lenses(views: list[View]) -> list[types.CodeLens]:
    found = []
    for view in (each for each in views if each.checker.folder.settings.code_lens):
        for outcome, where in _placed(view):
            # The offer that states the verdict is the last as an action and the first as a lens.
            about_it = reversed(offers.offers(view.checker, view.report, outcome))
            for index, offer in enumerate(each for each in about_it if each.lens):
                caveat = f" ({view.caveat})" if view.caveat and index == 0 else ""
                found.append(types.CodeLens(where, offer.as_command(offer.lens + caveat)))
        others = [*_about_the_file(view), *reversed(list(_at_their_edit(view)))]
        if view.report.pin.stopped:
            others += [
                (offers.pin_it(view.checker, view.report, f.ref), e) for f, e in _not_pinned(view)
            ]
        found += [types.CodeLens(where, e.as_command(e.lens)) for e, where in others if e.lens]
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
    found = [each for view in views for each in _in_source(view, params.range, invoked)]
    for checker in (it for it in checkers.values() if it.is_part_of_the_pin(ruler.document.file)):
        found += _in_pin(checker, ruler, params.range)
    if invoked and folder:
        if folder.consent.undecided:
            found.append((Offer(TRUST_ACTION, "", ids.TRUST, {"uri": folder.uri}), None))
        if not any(each.folder is folder for each in checkers.values()):
            title = "Pin this project with ladderpin"
            found.append((Offer(title, "", ids.PIN, {"uri": folder.uri}), None))
    ours = [each for each in params.context.diagnostics if each.source == diagnostics.SOURCE]
    # Several functions with one cause have the same offer.
    distinct = {(each.title, str(each.argument)): (each, where) for each, where in found}
    return [
        types.CodeAction(
            title=printable(offer.title),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[each for each in ours if each.range == where] or None,
            command=offer.as_command(offer.title),
        )
        for offer, where in distinct.values()
    ]


def _in_source(
    view: View, selected: types.Range, invoked: bool
) -> list[tuple[Offer, types.Range | None]]:
    checker, report = view.checker, view.report

    def is_meant(function: Function | None, where: types.Range) -> bool:
        body = function.site.last_line - function.site.line if function and invoked else 0
        return (
            selected.start.line <= where.end.line + body and where.start.line <= selected.end.line
        )

    found: list[tuple[Offer, types.Range | None]] = []
    changed_here: list[Outcome] = []
    for finding, where in view.crashes():
        if is_meant(report.functions[finding.ref], where):
            found += [(offer, where) for offer in offers.evidence(checker, finding.ref, finding.id)]
    for outcome, where in (*_placed(view), *diagnostics.on_candidates(view)):
        if is_meant(outcome.function, where):
            if outcome.acceptable:
                changed_here.append(outcome)
            if invoked or outcome.verdict is not Verdict.HELD or outcome.detail:
                found += [(offer, where) for offer in offers.offers(checker, report, outcome)]
            if outcome.verdict is Verdict.CHANGED:
                found += [(offer, where) for offer in offers.evidence(checker, outcome.ref)]
    at_an_edit = [(offer, where) for offer, where in _at_their_edit(view) if is_meant(None, where)]
    if at_an_edit:
        return list(at_an_edit)
    if changed_here:
        found += [(offer, None) for offer in _accept_all(view, changed_here[0].cause)]
    elif invoked:
        found += [(offer, None) for offer in _add_call(view, selected.start.line)]
    if invoked:
        meant = (function for function, where in _not_pinned(view) if is_meant(function, where))
        found += [(offers.pin_it(checker, report, each.ref), None) for each in meant]
        found += [(offer, None) for offer, _ in _about_the_file(view)]
    return found


def _in_pin(
    checker: PinChecker, ruler: Ruler, selected: types.Range
) -> Iterator[tuple[Offer, types.Range]]:
    if isinstance(checker.error, PinError) and checker.is_in_conflict:
        is_there = ruler.document.file == checker.file_with_the_error
        yield offers.merge(checker), ruler.span(checker.error.line if is_there else 1)
    for outcome, where in diagnostics.homeless_in_pin(checker, ruler):
        if checker.result and selected.start.line <= where.start.line <= selected.end.line:
            yield from ((e, where) for e in offers.offers(checker, checker.result.report, outcome))


def _add_call(view: View, line: int) -> Iterator[Offer]:
    settled = {each.current_ref for each in view.outcomes if each.verdict is Verdict.HELD}
    for ref, function in view.report.functions.items():
        if path_of(ref) == view.path and function.language == PYTHON:
            inside = function.site.line <= line + 1 <= function.site.last_line
            if inside and (ref in settled or ref in view.report.not_pinned):
                yield offers.add_call(view.checker, ref)


def _accept_all(view: View, cause: str) -> Iterator[Offer]:
    result = view.checker.result
    steps = steps_of(result.report) if result and not view.checker.busy else ()
    everywhere = [outcome for step in steps for outcome in step.outcomes]
    behind = [each for each in everywhere if cause and each.cause == cause and each.acceptable]
    groups = (
        (f"that come from {name_of(cause)}", behind),
        ("in this file", [each for each in view.outcomes if each.acceptable]),
        ("in the project", everywhere),
    )
    offered: list[dict[str, str]] = []
    for which, changed in groups:
        digests = {each.ref: answers_digest(each) for each in changed}
        if len(changed) > 1 and digests not in offered:
            offered.append(digests)
            details = {each.ref: printable(each.detail) for each in changed}
            argument = {**_together(view, changed), "details": details}
            yield Offer(f"Accept all {len(changed)} changes {which}…", "", ids.ACCEPT_ALL, argument)


def _together(view: View, changed: list[Outcome]) -> dict[str, object]:
    """With `details` beside it, VS Code first lets the user clear some of the changes."""
    return {
        **offers.pin_of(view.checker),
        "changes": {each.ref: answers_digest(each) for each in changed},
        "prompt": printable(", ".join(name_of(each.current_ref) for each in changed)),
    }


def _at_their_edit(view: View) -> Iterator[tuple[Offer, types.Range]]:
    """One accept covers every route that an edit has changed."""
    for group, where in diagnostics.at_their_edit(view):
        found = offers.offers(view.checker, view.report, group[0])
        if len(group) > 1:
            argument = _together(view, group)
            together = Offer("Accept this change…", "Accept…", ids.ACCEPT_ALL, argument)
            found = [together, *(offer for offer in found if offer.command == ids.SHOW_RUNG)]
        yield from ((offer, where) for offer in found)
