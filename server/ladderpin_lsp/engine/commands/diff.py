"""Compares the working tree with a revision, with no pin to start from."""

from __future__ import annotations

from dataclasses import replace

from ...model.findings import Finding
from ...model.frozen import frozen
from ...model.outcomes import Outcome, Report, Verdict, in_order
from ...model.paths import is_prose_or_tooling
from ...model.pin import Pin
from ...model.refs import path_of
from ...verdicts.renames.doubts import with_doubts
from ..edits import broken
from ..edits.search import EditSearch
from ..edits.versions import Versions
from ..findings.confirm import Confirmer
from ..replay.earlier import EarlierCode
from ..replay.runner import Runner


@frozen
class Compared:
    report: Report
    findings: tuple[Finding, ...]


def diff(
    runner: Runner,
    confirmer: Confirmer,
    earlier: EarlierCode,
    budget: float,
) -> Compared:
    """`runner` has an empty pin."""
    versions, root = Versions.of_every_file(confirmer, earlier), confirmer.project.root
    stopped = broken.Imports(confirmer, earlier, versions.files).newly_failing()
    lost = {outcome.path for outcome in stopped if outcome.function}
    versions.pairs = {ref: e for ref, e in versions.pairs.items() if path_of(ref) not in lost}
    known = [broken.moved_into_an_unparsed_file(root, e, versions.files) for e in versions.others]
    search = EditSearch(runner, versions, {e.current_ref: e for e in (*known, *stopped)})
    edits = {edit for pair in versions.pairs.values() for edit in pair.edits}
    edits |= versions.edits_outside_functions
    edits.update(path for path in versions.edited_data if not is_prose_or_tooling(path))
    search.run(edits, (), budget)
    outcomes, renames = dict(search.outcomes), earlier.following.renames
    for ref, result in search.results.items():
        pair = versions.pairs.get(ref)
        if pair and ref not in outcomes:
            outcome = Outcome(pair.old_ref, result.verdict, result.detail)
            outcomes[ref] = replace(outcome, function=pair.function)
    judged = in_order(with_doubts(list(outcomes.values()), renames))
    not_compared = (Verdict.UNPROBEABLE, Verdict.ARITY)
    report = Report(
        Pin({}, {}, {}),
        judged,
        renames=renames,
        unsearched={
            outcome.current_ref: outcome.detail
            for outcome in judged
            if outcome.verdict in not_compared and not outcome.breakage
        },
        faults={ref: e.detail for ref, e in sorted(search.results.items()) if e.is_a_fault},
    )
    told = {
        e.current_ref for e in judged if not (e.verdict is Verdict.AMBIGUOUS or e.is_refactored)
    }
    cards = [e.card for ref, e in sorted(search.results.items()) if e.card and ref in told]
    return Compared(report, tuple(confirmer.with_tests(cards)))
