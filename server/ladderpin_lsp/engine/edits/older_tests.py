"""Compares rungs whose tests were edited, skipped or deleted, under those tests as they were."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...model.outcomes import Outcome, Verdict
from ...model.protocol.suite import TestRun
from ...model.tested import OUTDATED
from ...verdicts.compare import judged_again, rungs_of
from ..replay.mixed_suites import Suites
from ..replay.pinned_tests import PinnedTests
from ..replay.runner import Runner
from .versions import Versions

_RUNS = "the pinned tests as the baseline has them"


def expired_tests(outcome: Outcome) -> set[str]:
    """The pinned tests under which it had nothing to compare."""
    tested = outcome.entry.tested if outcome.entry else None
    is_quiet = outcome.verdict is Verdict.HELD and not outcome.detail
    if tested is None or is_quiet or outcome.verdict not in (Verdict.HELD, Verdict.EXPIRED):
        return set()
    names = {rung.test for rung in rungs_of(outcome) if rung.has_expired}
    return {name for name in names if name in tested.tests and tested.tests[name].code != OUTDATED}


def under_older_tests(
    runner: Runner,
    versions: Versions,
    suites: Suites,
    outcomes: Sequence[Outcome],
    explained: Collection[str],
) -> Iterator[Outcome]:
    """Judges again those that it can. A test that ran an `explained` function accuses nobody."""
    expired = [(outcome, names) for outcome in outcomes if (names := expired_tests(outcome))]
    if not (expired and suites.edited_tests):
        return
    runs = _runs(runner, versions, suites, expired)
    edited = {ref for ref, pair in versions.pairs.items() if pair.is_edited_itself}
    for outcome, names in expired:
        assert outcome.entry and outcome.entry.tested and outcome.observation
        pinned, seen = outcome.entry.tested.tests, outcome.observation.tests
        older = {name: runs[name] for name in names if runs[name].code == pinned[name].code}
        if seen is None or not older:
            continue
        others = edited.difference(runner.inventory.facts_of(outcome.current_ref).uses)
        beside_others = {name for name, run in older.items() if others.intersection(run.ran)}
        tests = replace(
            seen,
            runs={**seen.runs, **older},
            is_edited=seen.is_edited or outcome.current_ref in versions.pairs,
            with_other_edits=seen.with_other_edits | beside_others,
        )
        judged = judged_again(outcome, tests)
        accusing = [older[e.test] for e in rungs_of(judged) if e.differs and e.test in older]
        is_explained = all(any(ref in explained for ref in run.ran) for run in accusing)
        if judged.verdict is Verdict.HELD or (
            judged.verdict is Verdict.CHANGED and not is_explained
        ):
            yield replace(judged, replayed=outcome)


def _runs(
    runner: Runner, versions: Versions, suites: Suites, expired: Sequence[tuple[Outcome, set[str]]]
) -> Mapping[str, TestRun]:
    inventory, pairs = runner.inventory, []
    for outcome, names in expired:
        entry, function = outcome.entry, outcome.function
        assert entry and entry.tested and function
        tested = replace(entry.tested, tests={e: entry.tested.tests[e] for e in sorted(names)})
        pairs.append((replace(entry, tested=tested), function))
    kept = inventory.agents.cache.of_imports(inventory.tree.root)
    asked = versions.state, ascii(inventory.config), [(e.tested, f.ref) for e, f in pairs]
    if (runs := kept.get(_RUNS, asked)) is None:
        runs = PinnedTests(inventory, suites.old_tests_on_new_code, pairs).all_confirmed()
        kept.keep(_RUNS, asked, runs)
    return dict(runs)
