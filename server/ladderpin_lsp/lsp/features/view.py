"""What one pin has to say about one buffer."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from ...engine.project.locate import relative
from ...model.findings import Finding
from ...model.frozen import frozen
from ...model.outcomes import Outcome, Report
from ...model.refs import path_of
from ..checking.pin_checker import PinChecker
from ..editor.documents import Document
from ..editor.positions import Ruler
from ..editor.settings import ON_TYPE


@frozen
class View:
    checker: PinChecker
    path: str
    report: Report
    outcomes: list[Outcome]
    ruler: Ruler

    @property
    def caveat(self) -> str:
        """Why the verdicts may not be about the text on the screen."""
        document = self.ruler.document
        live = self.checker.folder.settings.run == ON_TYPE and document.path.suffix == ".py"
        if document.unsaved and not live:
            return "as last saved"
        if self.checker.is_being_typed(self.path):
            return "as it last parsed"
        if self.checker.busy and not self.checker.is_early(self.path):
            return "being checked again"
        return ""

    def crashes(self) -> Iterator[tuple[Finding, types.Range]]:
        for each in self.checker.background.crashes:
            function = self.report.functions.get(each.ref)
            if function and path_of(function.ref) == self.path:
                if where := self.ruler.name(function):
                    yield each, where


def view_of(checker: PinChecker, document: Document, encoding: str) -> View | None:
    latest = checker.results()
    path = relative(document.path, latest[-1].project.root) if latest else None
    result = checker.result_for(path) if path else None
    if path is None or result is None:
        return None
    ruler = Ruler(document, encoding, result.report.functions.values())
    return View(checker, path, result.report, result.by_path.get(path, []), ruler)
