"""Compares a project with its pin."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Callable

from ...model.errors import ProberError
from ...model.functions import Function, Kind
from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import Entry
from ...model.refs import PYTHON, name_of, path_of
from ...verdicts.causes import with_causes
from ...verdicts.moves import Match, match_moves, renamed
from ..running.inventory import Inventory
from ..running.runner import Runner

_MOST_RENAME_TRIALS, _MOST_RENAME_TRIALS_UNDER_TESTS = 400, 8
_RANK = {verdict: rank for rank, verdict in enumerate(Verdict)}


def check(
    runner: Runner,
    first: Collection[str] = (),
    early: Callable[[Report], None] | None = None,
    before: Sequence[Outcome] = (),
) -> Report:
    """`early` gets a report that is complete for the files in `first` before others are probed.

    If a call that is written down shows a change, it first gets one that does not wait for tests.
    `before` is the last outcomes of those files.
    """
    placement = _Placement(runner.inventory, runner.runs_tests)
    urgent = [pair for pair in placement.pairs if path_of(pair[1].ref) in first]
    rest = [pair for pair in placement.pairs if path_of(pair[1].ref) not in first]
    unpaired, judged = _with_renames(runner, placement.outcomes), runner.judged(urgent)
    with_tests = runner.with_tests(placement.pairs)
    if early is not None and first:
        has_changed = any(each.verdict is Verdict.CHANGED for each in judged)
        if has_changed and runner.runs_tests and any(entry.tested for entry, _ in urgent):
            report = placement.report([*unpaired, *judged])
            outcomes = tuple(until_tests_run(report.outcomes, before))
            early(replace(report, outcomes=outcomes, is_before_tests=True))
        early(placement.report([*unpaired, *with_tests(judged)]))
    return placement.report([*unpaired, *with_tests([*judged, *runner.judged(rest)])])


def until_tests_run(outcomes: Iterable[Outcome], before: Iterable[Outcome]) -> Iterator[Outcome]:
    """A warning that comes from a test must not blink off and on with every save."""
    last = {each.ref: each for each in before}
    for each in outcomes:
        if not each.waits_for_its_tests:
            yield each
        elif each.ref in last:
            yield replace(last[each.ref], function=each.function)


def require_prober(report: Report) -> None:
    """Fail if every function that the run should have compared is in a language it cannot probe."""
    pinned = [outcome for outcome in report.outcomes if outcome.entry]
    if pinned and all(
        each.verdict is Verdict.UNPROBEABLE and not each.function and not each.broken
        for each in pinned
    ):
        raise ProberError(f"nothing can be compared: {pinned[0].ref}: {pinned[0].detail}")


class _Placement:
    """Pairs each entry with its function, and settles the entries that have none."""

    def __init__(self, inventory: Inventory, runs_tests: bool) -> None:
        self._inventory = inventory
        self.pairs: list[tuple[Entry, Function]] = []
        self.outcomes: list[Outcome] = []
        self._not_checked: list[str] = []
        pin, functions = inventory.pin, inventory.functions
        gone, elsewhere = [], []
        for ref, entry in pin.entries.items():
            path, function = path_of(ref), functions.get(ref)
            lacks_its_tests = entry.has_only_tests and function is not None and not runs_tests
            if lacks_its_tests or (not entry.vector and inventory.agents.options.shared_only):
                self._not_checked.append(ref)
            elif function is not None and function.site.kind is not Kind.IMPORT:
                self.pairs.append((entry, function))
            elif inventory.sees(path):
                gone.append(entry)
            elif not inventory.project.covers(path):
                elsewhere.append(entry)
            else:
                self.outcomes.append(self._unseen(entry))
        new = [
            function
            for ref, function in sorted(functions.items())
            if ref not in pin.entries
            and ref not in pin.not_pinned
            and (pin.lists_methods or function.site.kind is Kind.FUNCTION)
        ]
        vanished = [r for r in pin.not_pinned if r not in functions and inventory.sees(path_of(r))]
        matches = match_moves(gone, new, vanished, elsewhere)
        for entry in (*gone, *elsewhere):
            self._place(entry, matches[entry.ref])
        taken = {function.ref for _, function in self.pairs}
        self.outcomes += [
            Outcome(each.ref, Verdict.UNPINNED, "it is new, and not in the pin", function=each)
            for each in new
            if each.ref not in taken
        ]

    def _unseen(self, entry: Entry) -> Outcome:
        path = path_of(entry.ref)
        broken = self._inventory.broken.get(path)
        needs = (
            f"it is pinned from {entry.language}, which needs an assay command for that language"
        )
        detail = f"{path} {broken.cause} (line {broken.line})" if broken else needs
        return Outcome(entry.ref, Verdict.UNPROBEABLE, detail, entry, broken=broken)

    def _place(self, entry: Entry, match: Match) -> None:
        function = match.function
        if imported := self._inventory.functions.get(entry.ref):
            # Callers get whatever the old file now imports, so only that can be the move.
            behind = [each for each in match.candidates if each.ref == imported.site.leads_to]
            function = behind[0] if behind and not match.rivals else imported
        candidates = tuple(each.ref for each in match.candidates)
        if function is not None:
            self.pairs.append((entry, function))
        elif candidates:
            detail = f"it may have moved to {_some(candidates, 'or')}"
            if len(candidates) == 1:
                detail += f", but so may {_some(match.rivals, 'and')}"
            self.outcomes.append(
                Outcome(entry.ref, Verdict.AMBIGUOUS, detail, entry, candidates=candidates)
            )
        elif self._inventory.sees(path_of(entry.ref)):
            self.outcomes.append(Outcome(entry.ref, Verdict.MISSING, "it is gone", entry))
        else:
            self._not_checked.append(entry.ref)

    def report(self, outcomes: Iterable[Outcome]) -> Report:
        inventory = self._inventory
        outcomes = with_causes(list(outcomes), inventory.facts)
        seen = [each.observation for each in outcomes if each.observation]
        runs = [run for each in seen for run in (each.run, each.fitted) if run]
        tests = [run for each in seen if each.tests for run in each.tests.runs.values()]
        reads = {id(each): each for each in (*(e.read for e in runs), *(e.read for e in tests))}
        read = {path for each in reads.values() for path in each}
        ordered = sorted(outcomes, key=lambda each: (_RANK[each.verdict], each.ref))
        return Report(
            inventory.pin,
            tuple(ordered),
            tuple(self._not_checked),
            dict(inventory.functions),
            dict(inventory.broken),
            frozenset(path for path in read if not path.endswith(".py")),
        )


def _some(refs: tuple[str, ...], joint: str) -> str:
    return f" {joint} ".join([*refs[:3], f"{len(refs) - 3} more"] if len(refs) > 4 else refs)


def _could_be_renamed(entry: Entry, function: Function) -> bool:
    owners = (name_of(each).rpartition(".")[0] for each in (entry.ref, function.ref))
    if len(set(owners)) > 1:
        return False
    return function.site.arity == entry.arity if entry.vector else function.language == PYTHON


def _with_renames(runner: Runner, outcomes: list[Outcome]) -> list[Outcome]:
    """Point out each new function that alone gives all the answers of one missing function."""
    missing = [each.entry for each in outcomes if each.verdict is Verdict.MISSING and each.entry]
    new = [each.function for each in outcomes if each.verdict is Verdict.UNPINNED and each.function]
    trials = [
        (entry, function)
        for entry in missing
        for function in new
        if _could_be_renamed(entry, function)
    ][:_MOST_RENAME_TRIALS]
    pairs = [(renamed(entry, function.ref), function) for entry, function in trials]
    judged = runner.judged(pairs)
    needs_tests = [n for n, (entry, _) in enumerate(pairs) if entry.has_only_tests]
    for index in needs_tests[:_MOST_RENAME_TRIALS_UNDER_TESTS]:
        (judged[index],) = runner.judged_in_full([pairs[index]])
    twins = [
        (entry.ref, outcome.ref)
        for (entry, _), outcome in zip(trials, judged)
        if outcome.verdict is Verdict.HELD
    ]
    times = Counter(ref for pair in twins for ref in pair)
    renames = {old: new_ref for old, new_ref in twins if times[old] == times[new_ref] == 1}
    origins = {new_ref: old for old, new_ref in renames.items()}
    result = []
    for outcome in outcomes:
        if to := renames.get(outcome.ref):
            detail = f"it looks renamed to {to}, which gives all its answers"
            outcome = replace(outcome, detail=detail, renamed_to=to)
        elif old := origins.get(outcome.ref):
            outcome = replace(outcome, detail=f"it looks like {old} under a new name")
        result.append(outcome)
    return result
