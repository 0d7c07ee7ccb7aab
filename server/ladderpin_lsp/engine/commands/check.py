"""Compares a project with its pin."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Callable

from ...model.errors import ProberError
from ...model.functions import Function
from ...model.outcomes import Outcome, Report, Verdict, in_order
from ...model.outline import last_word
from ...model.paths import is_ignored
from ...model.pin import Entry
from ...model.reads import Reads, path_in
from ...model.refs import PYTHON, is_within, name_of, path_of
from ...model.renames import Renames
from ...verdicts import phrases
from ...verdicts.causes import with_causes
from ...verdicts.look_causes import with_causes_of_looks
from ...verdicts.renames.doubts import with_doubts
from ...verdicts.renames.following import renamed
from ..inventory.inventory import Inventory
from ..inventory.placement import Placement
from ..pinning.own_edits import with_own_edits_told_apart
from ..pinning.places_of_edits import with_places_of_edits
from ..replay.addresses import follow_addresses
from ..replay.breakages import with_breakages
from ..replay.lacks import with_lacks
from ..replay.runner import Runner, one_for_each_function
from ..replay.unparsed import with_unparsed_files
from ..replay.what_ran import edits_behind

_MOST_RENAME_TRIALS, _MOST_RENAME_TRIALS_UNDER_TESTS = 400, 8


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
    placement = Placement(runner.inventory, runner.runs_tests)
    follow_addresses(runner, placement)
    report = functools.partial(_report, runner, placement)
    pairs, sharing_a_function = one_for_each_function(placement.pairs)
    urgent = [pair for pair in pairs if path_of(pair[1].ref) in first]
    rest = [pair for pair in pairs if path_of(pair[1].ref) not in first]
    settled = [*_with_twins(runner, placement.outcomes), *runner.judged_in_full(sharing_a_function)]
    judged, tests = runner.judged(urgent), runner.tests_of(pairs)

    def with_tests(outcomes: list[Outcome]) -> list[Outcome]:
        return tests.judged(outcomes) if tests else outcomes

    if early is not None and first:
        has_changed = any(each.verdict is Verdict.CHANGED for each in judged)
        if has_changed and runner.runs_tests and any(entry.tested for entry, _ in urgent):
            so_far = report([*settled, *judged])
            outcomes = tuple(until_tests_run(so_far.outcomes, before))
            early(replace(so_far, outcomes=outcomes, is_before_tests=True))
        early(report([*settled, *with_tests(judged)]))
    return report([*settled, *with_tests([*judged, *runner.judged_beside(tests, rest)])])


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
        each.verdict is Verdict.UNPROBEABLE and not each.function and not each.stopped_by
        for each in pinned
    ):
        raise ProberError(f"nothing can be compared: {pinned[0].ref}: {pinned[0].detail}")


def _report(runner: Runner, placement: Placement, outcomes: Sequence[Outcome]) -> Report:
    inventory = runner.inventory
    renames = inventory.following.renames
    outcomes = with_own_edits_told_apart(runner, outcomes)
    outcomes = with_breakages(inventory, with_unparsed_files(inventory, outcomes))
    outcomes = with_doubts(with_lacks(inventory, outcomes), renames)
    outcomes = with_causes(outcomes, inventory.facts, edits_behind(inventory, outcomes))
    outcomes = with_places_of_edits(inventory, outcomes)
    outcomes = [_with_a_note_on_stand_ins(e, inventory.tree.ignored) for e in outcomes]
    outcomes = with_causes_of_looks(outcomes, inventory.following, inventory.exists)
    unparsed = {
        e.stopped_by.path: e.stopped_by for e in outcomes if e.stopped_by and e.stopped_by.path
    }
    seen = [each.observation for each in outcomes if each.observation]
    reads = {id(read): read for each in seen for read in each.reads}
    facts: dict[str, str] = {}
    for each in reads.values():
        facts.update(each)
    read = {key: digest for key, digest in facts.items() if path_in(key)}
    return Report(
        inventory.pin,
        in_order(outcomes),
        tuple(placement.not_checked),
        dict(inventory.functions),
        {**unparsed, **inventory.broken},
        {key: read[key] for key in read if not (key.endswith(".py") and is_within(key, "."))},
        tuple(path for path in sorted(inventory.tree.committed) if _is_used(path, inventory, read)),
        renames=renames,
        not_pinned=inventory.not_pinned,
        surveys=dict(inventory.surveys),
    )


def _is_used(path: str, inventory: Inventory, read: Reads) -> bool:
    return path in read or path in inventory.surveys or not path.endswith(".py")


def _with_a_note_on_stand_ins(outcome: Outcome, ignored: tuple[str, ...]) -> Outcome:
    run = outcome.observation.fitted if outcome.observation else None
    if outcome.verdict is not Verdict.CHANGED or run is None:
        return outcome
    hidden = (path for path in run.read if path.endswith(".py") and is_ignored(path, ignored))
    note = next((f"git ignores {path}, so its values are stand-ins" for path in hidden), "")
    return replace(outcome, detail=phrases.joined(outcome.detail, note))


def _could_be_renamed(entry: Entry, function: Function) -> bool:
    owners = (name_of(each).rpartition(".")[0] for each in (entry.ref, function.ref))
    if len(set(owners)) > 1:
        return False
    return function.site.arity == entry.arity if entry.vector else function.language == PYTHON


def _is_lost(outcome: Outcome, renames: Renames) -> bool:
    """A function that is gone, that has no namesake, and whose answers could settle it."""
    if outcome.doubt in renames.why_in_doubt:
        return False
    if outcome.verdict is Verdict.AMBIGUOUS and outcome.doubt == outcome.ref:
        return last_word(outcome.ref) not in map(last_word, outcome.candidates)
    return outcome.verdict is Verdict.MISSING


def _with_twins(runner: Runner, outcomes: list[Outcome]) -> list[Outcome]:
    """Point out each new function that alone gives all the answers of one missing function."""
    followed = runner.inventory.following.renames
    missing = [each.entry for each in outcomes if each.entry and _is_lost(each, followed)]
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
        (entry.ref, outcome.current_ref)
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
            outcome = Outcome(outcome.ref, Verdict.MISSING, detail, outcome.entry, renamed_to=to)
        elif old := origins.get(outcome.ref):
            outcome = replace(outcome, detail=f"it looks like {old} under a new name")
        result.append(outcome)
    return result
