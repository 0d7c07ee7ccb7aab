"""Puts the tests of an earlier revision to the functions on which a search found no difference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

from ...model.functions import Function, FunctionFacts
from ...model.outcomes import Outcome, Verdict
from ...model.pin import DETERMINISTIC, EARLIER_CODE, Entry, Pin
from ...model.refs import PYTHON
from ...model.tested import Tested
from ...model.text import count
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ...verdicts.renames.doubts import with_doubts
from ...verdicts.renames.following import Following
from ..findings.confirm import Confirmer
from ..findings.under_tests import explain_under_tests
from ..pinning.determinism import RUNS
from ..pinning.watched import WatchedSuite
from ..project.files import files_of_tests
from ..running.earlier import EarlierCode
from ..running.runner import Runner
from .diff import Compared, Pair

_UNDECIDED = (Verdict.HELD, Verdict.UNPROBEABLE)


def with_tests(
    compared: Compared,
    confirmer: Confirmer,
    earlier: EarlierCode,
    runner_for: Callable[[Pin], Runner],
) -> Compared:
    """As if the revision had been pinned, and the working tree were checked against that."""
    undecided = {each.ref for each in compared.outcomes if each.verdict in _UNDECIDED}
    if undecided.isdisjoint(each.old_ref for each in compared.pairs):
        return compared
    runner = runner_for(Pin({}, {}, {}))
    if not (ladders := _at_the_revision(runner, earlier, compared.pairs)):
        return compared
    inventory = runner.inventory
    inventory.need_facts(each.ref for each in compared.pairs)
    pairs = [
        (
            _entry(each, ladders[each.old_ref], inventory.facts_of(each.ref), earlier.following),
            Function(each.ref, PYTHON, each.new.site),
        )
        for each in compared.pairs
        if each.old_ref in ladders
    ]
    unedited = dict.fromkeys(
        inventory.functions.keys() - {each.current_ref for each in compared.outcomes}, ""
    )
    runner = runner_for(Pin({function.ref: entry for entry, function in pairs}, unedited, {}))
    words = earlier.following.earlier_words
    runner.suite = replace(runner.suite, earlier_words=words)
    in_full = with_doubts(runner.judged_in_full(pairs), compared.renames)
    judged = {each.ref: each for each in in_full}
    outcomes = [_with_its_tests(each, judged.get(each.ref)) for each in compared.outcomes]
    found = [new for old, new in zip(compared.outcomes, outcomes) if new.entry and not old.entry]
    findings = explain_under_tests(confirmer, runner, found, earlier.revision.label)
    return replace(compared, outcomes=tuple(outcomes), findings=(*compared.findings, *findings))


def _at_the_revision(
    runner: Runner, earlier: EarlierCode, pairs: Sequence[Pair]
) -> dict[str, Tested]:
    if not runner.runs_tests:
        return {}
    inventory, now = runner.inventory, runner.suite
    files = files_of_tests(earlier.revision.root, now.tree.ignored)
    suite = replace(now, tree=earlier.tree, files=files)
    facts = {
        each.old_ref: FunctionFacts(
            effect_kinds=each.old.effect_kinds, uses_sets=each.old.uses_sets or each.new.uses_sets
        )
        for each in pairs
    }
    watched = WatchedSuite(suite, inventory)
    return watched.ladders(facts, {}, RUNS, look_for_more=True)


def _entry(pair: Pair, tested: Tested, now: FunctionFacts, following: Following) -> Entry:
    is_edited = pair.old.code != pair.new.code and not following.is_only_renamed(pair.old_ref)
    tested = replace(tested, code=EARLIER_CODE if is_edited else now.code, tables=EARLIER_CODE)
    return following.entry(Entry(pair.old_ref, PYTHON, 0, "", (), DETERMINISTIC, tested=tested))


def _with_its_tests(searched: Outcome, tested: Outcome | None) -> Outcome:
    if tested is None or searched.verdict not in _UNDECIDED or searched.stopped_by:
        return searched
    if searched.breakage:
        return searched
    if tested.verdict is Verdict.CHANGED:
        return tested
    if tested.verdict is not Verdict.HELD:
        return searched
    agreed = f"no difference in {count(sum(e.compared for e in rungs_of(tested)), 'rung')} of tests"
    if searched.verdict is Verdict.HELD:
        return replace(searched, detail=phrases.joined(searched.detail, agreed))
    detail = f"{agreed}; no other input was compared: {searched.detail}"
    return replace(searched, verdict=Verdict.HELD, detail=detail)
