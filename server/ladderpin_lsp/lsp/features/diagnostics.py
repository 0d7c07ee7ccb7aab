"""Verdicts as diagnostics."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lsprotocol import types

from ...engine.project.locate import real
from ...evidence.cards import claim
from ...model.breakage import Breakage
from ...model.entrances import request_in
from ...model.errors import PinError
from ...model.functions import BrokenFile
from ...model.outcomes import Outcome, Report, Rung, Verdict
from ...model.refs import name_of, path_of
from ...model.tested import short_name
from ...model.text import count, printable
from ...pinfile import store
from ...pinfile.text import line_of
from ...verdicts import acceptance, phrases
from ...verdicts.compare import rungs_of
from ..checking.pin_checker import PinChecker
from ..editor.positions import Ruler
from . import origins
from .view import View

SOURCE = "ladderpin"
_MOST_TESTS, _MOST_VIEWS = 3, 8
_Severity = types.DiagnosticSeverity
_AT_THE_TOP = (Verdict.CHANGED, Verdict.MISSING, Verdict.AMBIGUOUS)
_SEVERITIES = {
    Verdict.CHANGED: _Severity.Warning,
    Verdict.UNPROBEABLE: _Severity.Warning,
    Verdict.OFF_TYPE: _Severity.Hint,
    Verdict.EXPIRED: _Severity.Warning,
    Verdict.ARITY: _Severity.Information,
    Verdict.AMBIGUOUS: _Severity.Information,
    Verdict.MISSING: _Severity.Information,
}


def message(outcome: Outcome) -> str:
    if outcome.acceptable:
        return outcome.detail
    name = name_of(outcome.current_ref) if outcome.function else outcome.ref
    if outcome.is_refactored:
        return f"{name} no longer fits its pin: {outcome.detail}"
    if outcome.breakage:
        return f"{name} is broken: {outcome.detail}"
    return f"{name} was not compared with its pin: {outcome.detail}"


def _shared_cause(outcome: Outcome) -> tuple[Verdict, str] | None:
    if outcome.verdict is Verdict.AMBIGUOUS and outcome.doubt:
        return outcome.verdict, outcome.doubt
    has_one = outcome.verdict in (Verdict.MISSING, Verdict.ARITY) and not outcome.renamed_to
    return (outcome.verdict, outcome.cause) if has_one and outcome.cause else None


def with_the_same_cause(report: Report, outcome: Outcome) -> list[Outcome]:
    """Those that one decision settles along with it."""
    if (cause := _shared_cause(outcome)) is None:
        return [outcome]
    return [each for each in report.having(outcome.verdict) if _shared_cause(each) == cause]


def one_for_each_cause(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """Of those that have no function to be shown on. All others come through."""
    seen = set()
    for outcome in outcomes:
        cause = _shared_cause(outcome) if outcome.function is None else None
        if cause is None or cause not in seen:
            seen.add(cause)
            yield outcome


def about_all(group: Sequence[Outcome]) -> str:
    first = group[0]
    if len(group) == 1:
        return message(first)
    why = first.detail if first.doubt else f"`{name_of(first.cause)}` is gone"
    return f"{len(group)} pinned functions were not compared: {why}"


def stopped_by(report: Report, broken: BrokenFile) -> list[Outcome]:
    return [each for each in report.having(Verdict.UNPROBEABLE) if each.stopped_by == broken]


def about_a_file(report: Report, broken: BrokenFile) -> str:
    if stopped := stopped_by(report, broken):
        return f"{count(len(stopped), 'pinned function')} not compared: this file {broken.cause}"
    return f"nothing in this file is pinned, since it {broken.cause}"


def _make(where: types.Range, text: str, code: str, severity: _Severity) -> types.Diagnostic:
    return types.Diagnostic(
        range=where, message=printable(text), severity=severity, code=code, source=SOURCE
    )


def _of(outcome: Outcome, where: types.Range) -> types.Diagnostic:
    severity = _SEVERITIES[outcome.verdict]
    if outcome.verdict is Verdict.EXPIRED and not acceptance.needs_a_reason(outcome):
        # Only its tests have moved on, or it was refactored along with its callers.
        severity = _Severity.Information
    return _make(where, message(outcome), outcome.verdict.value, severity)


def _with_its_tests(diagnostic: types.Diagnostic, view: View, outcome: Outcome) -> types.Diagnostic:
    rungs = rungs_of(outcome) if outcome.verdict is Verdict.CHANGED else []
    by_test = {each.test: each for each in rungs if each.test and each.differs}
    diagnostic.related_information = [
        types.DiagnosticRelatedInformation(place, _about_its_test(rung, outcome))
        for test, rung in list(by_test.items())[:_MOST_TESTS]
        if (place := origins.location(view, test))
    ] or None
    return diagnostic


def _about_its_test(rung: Rung, outcome: Outcome) -> str:
    words = phrases.moved(rung)
    return printable(short_name(rung.test) if words in outcome.detail else words)


def files_to_mark(checker: PinChecker) -> set[Path]:
    files = {checker.file_with_the_error} if checker.error else set()
    for result in checker.results():
        for outcome in result.report.having(*_SEVERITIES):
            paths = {
                outcome.path,
                (outcome.breakage or outcome).path,
                outcome.path_of_its_cause if outcome.line_of_its_cause else outcome.path,
                *map(path_of, outcome.candidates),
            }
            files.update(real(result.project.root / path) for path in paths)
            if is_homeless(outcome):
                files.add(store.file_with(checker.pin_path, outcome.ref))
        found = (path_of(each.ref) for each in checker.background.crashes)
        files.update(real(result.project.root / path) for path in (*found, *result.report.broken))
    return {file for file in files if file == checker.pin_path or file.is_file()}


def is_homeless(outcome: Outcome) -> bool:
    return outcome.function is None and outcome.stopped_by is None


def _of_all(report: Report, outcome: Outcome, where: types.Range) -> types.Diagnostic:
    text = about_all(with_the_same_cause(report, outcome))
    return _make(where, text, outcome.verdict.value, _SEVERITIES[outcome.verdict])


def _broken_imports(report: Report) -> dict[Breakage, list[Outcome]]:
    found: dict[Breakage, list[Outcome]] = {}
    for outcome in report.broken_outcomes:
        if outcome.breakage and outcome.stopped_by and not outcome.stopped_by.path:
            found.setdefault(outcome.breakage, []).append(outcome)
    return found


def in_source(view: View) -> Iterator[types.Diagnostic]:
    ruler, report, code = view.ruler, view.report, Verdict.UNPROBEABLE.value
    if file := report.broken.get(view.path):
        yield _make(ruler.span(file.line), about_a_file(report, file), code, _Severity.Information)
    for breakage, group in _broken_imports(report).items():
        if breakage.path == view.path:
            text = f"this breaks {count(len(group), 'pinned function')}: {group[0].detail}"
            yield _make(ruler.span(breakage.line), text, code, _Severity.Warning)
    stopped = (each for each in view.outcomes if each.stopped_by and not each.stopped_by.path)
    if failed := [e for e in stopped if not (e.breakage and e.breakage.path == view.path)]:
        text = f"{count(len(failed), 'pinned function')} not compared: {failed[0].detail}"
        yield _make(ruler.span(failed[0].line), text, code, _Severity.Information)
    for outcome in view.outcomes:
        if outcome.verdict in _SEVERITIES and outcome.function and not outcome.stopped_by:
            if not outcome.line_of_its_cause and (where := ruler.name(outcome.function)):
                yield _with_its_tests(_of(outcome, where), view, outcome)
    for group, where in at_their_edit(view):
        warning = _make(where, _about_its_routes(group), group[0].verdict.value, _Severity.Warning)
        warning.related_information = [
            types.DiagnosticRelatedInformation(
                origins.of_a_function(view, outcome.function), name_of(outcome.current_ref)
            )
            for outcome in group[:_MOST_VIEWS]
            if outcome.function
        ] or None
        yield warning
    for outcome, where in (*homeless_in_source(view), *on_candidates(view)):
        yield _of_all(report, outcome, where)
    for finding, where in view.crashes():
        yield _make(where, claim(finding), "crash", _Severity.Information)


def at_their_edit(view: View) -> Iterator[tuple[list[Outcome], types.Range]]:
    """Gives the changes that come from each edit in this file to something that is no function."""
    groups: dict[str, list[Outcome]] = {}
    for outcome in view.report.acceptable:
        if outcome.line_of_its_cause and outcome.path_of_its_cause == view.path:
            groups.setdefault(outcome.cause, []).append(outcome)
    for group in groups.values():
        group.sort(key=lambda outcome: not _route_of(outcome))
        yield group, view.ruler.span(group[0].line_of_its_cause)


def _route_of(outcome: Outcome) -> str:
    requests = (request_in(rung.call) for rung in rungs_of(outcome) if rung.differs)
    return next(filter(None, requests), "")


def _about_its_routes(group: Sequence[Outcome]) -> str:
    routes = dict.fromkeys(_route_of(e) or f"`{name_of(e.current_ref)}`" for e in group)
    return f"this changes {phrases.some(list(routes), 'and')}: {group[0].detail}"


def homeless_in_source(view: View) -> Iterator[tuple[Outcome, types.Range]]:
    """Those that are gone from this file, or are about all of it, at its top."""
    gone = (each for each in view.outcomes if is_homeless(each) and not each.candidates)
    looks = (each for each in gone if each.verdict in _AT_THE_TOP and not each.line_of_its_cause)
    return ((each, view.ruler.span(1)) for each in one_for_each_cause(looks))


def on_candidates(view: View) -> Iterator[tuple[Outcome, types.Range]]:
    with_some = (each for each in view.report.having(Verdict.AMBIGUOUS) if each.candidates)
    for outcome in one_for_each_cause(with_some):
        for ref in (each for each in outcome.candidates if path_of(each) == view.path):
            if where := view.ruler.name(view.report.functions[ref]):
                yield outcome, where


def homeless_in_pin(checker: PinChecker, ruler: Ruler) -> Iterator[tuple[Outcome, types.Range]]:
    """The entries that have no function to carry their verdict, each with its line."""
    text = "\n".join(ruler.document.lines)
    outcomes = checker.result.report.outcomes if checker.result else ()
    for outcome in one_for_each_cause(e for e in outcomes if e.entry and is_homeless(e)):
        if store.file_with(checker.pin_path, outcome.ref) != ruler.document.file:
            continue
        line = line_of(text, outcome.ref)
        content = ruler.document.lines[line - 1]
        yield outcome, ruler.span(line, len(content) - len(content.lstrip()))


def in_pin(checker: PinChecker, ruler: Ruler) -> Iterator[types.Diagnostic]:
    file = ruler.document.file
    error = checker.error if file == checker.file_with_the_error else None
    if isinstance(error, PinError):
        cause = phrases.IN_CONFLICT if checker.is_in_conflict else error.cause
        text = f"{file.name}: {cause}"
        yield _make(ruler.span(error.line), text, "bad-pin", _Severity.Error)
    elif error:
        yield _make(ruler.span(1), f"Nothing was compared: {error}", "not-run", _Severity.Error)
    for outcome, where in homeless_in_pin(checker, ruler):
        assert checker.result
        yield _of_all(checker.result.report, outcome, where)
