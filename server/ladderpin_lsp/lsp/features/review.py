"""Every function of the workspace, grouped for a client that has a tree to fill."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ...engine.project.locate import real
from ...evidence.cards import claim
from ...model.errors import PinError
from ...model.functions import BrokenFile, Function
from ...model.outcomes import BROKEN, Outcome, Verdict
from ...model.refs import name_of, path_of
from ...model.strength import Strength
from ...model.text import count, printable
from ...pinfile import store
from ...verdicts import phrases, strength
from ...verdicts.compare import answers_digest
from ...verdicts.review import topic_of
from ..checking.pin_checker import PinChecker
from ..checking.result import Result
from . import diagnostics, offers
from .offers import Offer

REVIEW = "ladderpin/review"
Json = dict[str, Any]

_CHANGED, _CRASHES, _NOT_SETTLED = "Changed", "Crashes", "Not settled"
_RENAMED, _NEW, _NOT_PINNED, _HELD = "Renamed", "New", "Not pinned", "Held"
_BROKEN = "Broken"
_IN_ORDER = (
    _BROKEN,
    _CHANGED,
    _CRASHES,
    _NOT_SETTLED,
    _RENAMED,
    _NEW,
    _NOT_PINNED,
    _HELD,
)
_BY_VERDICT = {Verdict.CHANGED: _CHANGED, Verdict.UNPINNED: _NEW}


def review(checkers: Collection[PinChecker]) -> list[Json]:
    groups: dict[str, list[Json]] = {title: [] for title in _IN_ORDER}
    has_several = len({each.result.project.root for each in checkers if each.result}) > 1
    of_each_pin = [Rows(each, each.result, has_several) for each in checkers if each.result]
    for title, item in (row for rows in of_each_pin for row in rows.but_for_the_held()):
        groups[title].append(item)
    groups[_NOT_SETTLED][:0] = (
        _to_merge(checker) for checker in checkers if checker.is_in_conflict
    )
    held = sorted((row for rows in of_each_pin for row in rows.held()), key=lambda e: e[0].rank)
    groups[_HELD] = [item for _, item in held]
    return [{"title": title, "items": items} for title, items in groups.items() if items]


def _to_merge(checker: PinChecker) -> Json:
    line = checker.error.line if isinstance(checker.error, PinError) else 0
    item = {
        "name": printable(checker.pin_path.name),
        "file": printable(checker.file_with_the_error.name),
        "state": "conflict",
        "label": "conflict",
        "detail": phrases.IN_CONFLICT,
        "uri": checker.folder.uri_of(checker.file_with_the_error),
        "line": max(line - 1, 0),
        "character": 0,
    }
    return _with_offers(item, [offers.merge(checker)])


class Rows:
    def __init__(self, checker: PinChecker, result: Result, names_its_root: bool = False) -> None:
        self._checker = checker
        self._root = result.project.root
        self._where = {"root": printable(self._root.name)} if names_its_root else {}
        self._report = result.report

    def but_for_the_held(self) -> Iterator[tuple[str, Json]]:
        checker, report = self._checker, self._report
        for outcome in diagnostics.one_for_each_cause(report.outcomes):
            is_in_a_broken_file = outcome.stopped_by and outcome.stopped_by.path
            if outcome.verdict is not Verdict.HELD and not is_in_a_broken_file:
                title = _BY_VERDICT.get(outcome.verdict, _NOT_SETTLED)
                yield _BROKEN if outcome.breakage else title, self.of(outcome)
        for broken in report.broken.values():
            yield self._of_a_file(broken)
        for finding in checker.background.crashes:
            item = self._item(finding.ref, "crash", claim(finding))
            yield _CRASHES, _with_offers(item, offers.evidence(checker, finding.ref, finding.id))
        if report.renames.names:
            first = next(iter(report.renames.names.values()))
            item = self._item(first, "renamed", phrases.old_and_new(report.renames))
            item["name"] = count(len(report.renames.names), "rename")
            yield _RENAMED, _with_offers(item, [offers.carry_over(checker)])
        for ref, why in report.not_pinned.items():
            if ref in report.functions:
                item = self._item(ref, "not-pinned", why)
                yield _NOT_PINNED, _with_offers(item, [offers.pin_it(checker, report, ref)])

    def of(self, outcome: Outcome) -> Json:
        item = self._item(outcome.current_ref, outcome.verdict.value, outcome.detail)
        item["label"] = outcome.label
        if (at := outcome.breakage or outcome.stopped_by) and at.path:
            item.update(uri=self._uri(at.path), line=at.line - 1, character=0)
        elif outcome.function is None and outcome.entry:
            file, line = store.place_of(self._checker.pin_path, outcome.ref)
            item.update(uri=self._checker.folder.uri_of(file), line=line - 1)
            if len(group := diagnostics.with_the_same_cause(self._report, outcome)) > 1:
                item["name"] = printable(name_of(outcome.doubt or outcome.cause))
                item["detail"] = printable(diagnostics.about_all(group))
        if outcome.verdict is not Verdict.HELD and topic_of(outcome, self._report):
            digest = answers_digest(outcome)
            item["accept"] = {**offers.pin_of(self._checker), "ref": outcome.ref, "digest": digest}
        return _with_offers(item, offers.offers(self._checker, self._report, outcome))

    def held(self) -> Iterator[tuple[Strength, Json]]:
        for outcome in self._report.having(Verdict.HELD):
            item, its_strength = self.of(outcome), strength.of_outcome(outcome)
            item["detail"] = printable(strength.with_its_detail(outcome))
            item["strength"] = strength.as_json(its_strength)
            yield its_strength, item

    def _of_a_file(self, broken: BrokenFile) -> tuple[str, Json]:
        stopped = diagnostics.stopped_by(self._report, broken)
        is_pinned = bool(stopped)
        state = Verdict.UNPROBEABLE.value if is_pinned else "not-pinned"
        item = self._item(broken.path, state, diagnostics.about_a_file(self._report, broken))
        item.update(name=item["name"].rpartition("/")[2], line=broken.line - 1)
        if any(each.breakage for each in stopped):
            return _BROKEN, {**item, "label": BROKEN}
        return _NOT_SETTLED if is_pinned else _NOT_PINNED, item

    def _uri(self, path: str) -> str:
        return self._checker.folder.uri_of(real(self._root / path))

    def _item(self, name: str, state: str, detail: str) -> Json:
        function: Function | None = self._report.functions.get(name)
        path = path_of(name) or name
        return {
            "name": printable(name_of(name)),
            "file": printable(path),
            **self._where,
            "state": state,
            "label": state,
            "detail": printable(detail),
            "uri": self._uri(path),
            "line": function.site.line - 1 if function else 0,
            "character": function.site.column if function else 0,
            "commands": [],
        }


def _with_offers(item: Json, found: Iterable[Offer]) -> Json:
    return {**item, "commands": [each.as_json() for each in found]}
