"""Verdicts as diagnostics."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from ...engine.project.locate import real
from ...evidence.cards import claim
from ...model.errors import PinError
from ...model.findings import CHANGE, Finding
from ...model.outcomes import Outcome, Rung, Verdict
from ...model.refs import name_of, path_of
from ...model.tested import short_name
from ...model.text import count, printable
from ...pinfile.text import line_of
from ...verdicts import acceptance, phrases
from ...verdicts.compare import rungs_of
from ..checking.pin_checker import PinChecker
from ..editor.positions import Ruler
from . import origins
from .view import View

SOURCE = "ladderpin"
_MOST_TESTS = 3
_Severity = types.DiagnosticSeverity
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
    return f"{name} was not compared with its pin: {outcome.detail}"


def about(finding: Finding) -> str:
    since = " (against HEAD; no pinned rung has this input)" if finding.kind == CHANGE else ""
    return claim(finding) + since


def _make(where: types.Range, text: str, code: str, severity: _Severity) -> types.Diagnostic:
    return types.Diagnostic(
        range=where, message=printable(text), severity=severity, code=code, source=SOURCE
    )


def _of(outcome: Outcome, where: types.Range) -> types.Diagnostic:
    severity = _SEVERITIES[outcome.verdict]
    if outcome.verdict is Verdict.EXPIRED and not acceptance.needs_a_reason(outcome):
        # Only its tests have moved on.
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
    files = {checker.pin_path} if checker.error else set()
    for result in checker.results():
        for outcome in result.report.having(*_SEVERITIES):
            paths = (outcome.path, *map(path_of, outcome.candidates))
            files.update(real(result.project.root / path) for path in paths)
            if is_homeless(outcome):
                files.add(checker.pin_path)
        for each in checker.background.findings:
            files.add(real(result.project.root / path_of(each.shown.ref)))
    return {file for file in files if file == checker.pin_path or file.is_file()}


def is_homeless(outcome: Outcome) -> bool:
    return outcome.function is None and outcome.broken is None


def in_source(view: View) -> Iterator[types.Diagnostic]:
    ruler = view.ruler
    broken = [outcome for outcome in view.outcomes if outcome.broken]
    if broken:
        text = f"{count(len(broken), 'pinned function')} not compared: {broken[0].detail}"
        code = Verdict.UNPROBEABLE.value
        yield _make(ruler.span(broken[0].line), text, code, _Severity.Information)
    for outcome in view.outcomes:
        if outcome.verdict is Verdict.MISSING:
            yield _of(outcome, ruler.span(1))
        elif outcome.verdict in _SEVERITIES and outcome.function and not outcome.broken:
            if where := ruler.name(outcome.function):
                yield _with_its_tests(_of(outcome, where), view, outcome)
    for finding, where in view.findings():
        code = "differs" if finding.kind == CHANGE else "crash"
        yield _make(where, about(finding), code, _Severity.Information)
    for outcome in view.report.having(Verdict.AMBIGUOUS):
        for ref in outcome.candidates:
            if path_of(ref) == view.path and (where := ruler.name(view.report.functions[ref])):
                yield _of(outcome, where)


def homeless_in_pin(checker: PinChecker, ruler: Ruler) -> Iterator[tuple[Outcome, types.Range]]:
    """The entries that have no function to carry their verdict, each with its line."""
    text = "\n".join(ruler.document.lines)
    for outcome in filter(is_homeless, checker.result.report.outcomes if checker.result else ()):
        line = line_of(text, outcome.ref)
        content = ruler.document.lines[line - 1]
        yield outcome, ruler.span(line, len(content) - len(content.lstrip()))


def in_pin(checker: PinChecker, ruler: Ruler) -> Iterator[types.Diagnostic]:
    error = checker.error
    if isinstance(error, PinError):
        text = f"{checker.pin_path.name}: {error.cause}"
        yield _make(ruler.span(error.line), text, "bad-pin", _Severity.Error)
    elif error:
        yield _make(ruler.span(1), f"Nothing was compared: {error}", "not-run", _Severity.Error)
    for outcome, where in homeless_in_pin(checker, ruler):
        yield _of(outcome, where)
