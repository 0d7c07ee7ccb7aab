"""Puts the tests of an earlier revision to the functions on which a search found no difference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

from ...model.functions import Function, FunctionFacts
from ...model.outcomes import Outcome, Verdict
from ...model.pin import DETERMINISTIC, Entry, Pin
from ...model.protocol.common import Tree
from ...model.refs import PYTHON
from ...model.tested import Tested
from ...model.text import count
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ...verdicts.renames.following import renamed
from ..findings.confirm import Confirmer
from ..findings.under_tests import explain_under_tests
from ..pinning.determinism import RUNS
from ..pinning.watched import WatchedSuite
from ..project.files import files_of_tests
from ..project.revision import Revision
from ..running.runner import Runner
from .diff import Compared, Pair

_EARLIER = "earlier"
"""In place of a fingerprint, for code that has been edited since."""
_UNDECIDED = (Verdict.HELD, Verdict.UNPROBEABLE)


def with_tests(
    compared: Compared,
    confirmer: Confirmer,
    revision: Revision,
    runner_for: Callable[[Pin], Runner],
) -> Compared:
    """As if the revision had been pinned, and the working tree were checked against that."""
    undecided = {each.ref for each in compared.outcomes if each.verdict in _UNDECIDED}
    if undecided.isdisjoint(each.old_ref for each in compared.pairs):
        return compared
    runner = runner_for(Pin({}, {}, {}))
    if not (ladders := _at_the_revision(runner, revision, compared.pairs)):
        return compared
    inventory = runner.inventory
    inventory.need_facts(each.ref for each in compared.pairs)
    pairs = [
        (
            _entry(each, ladders[each.old_ref], inventory.facts_of(each.ref)),
            Function(each.ref, PYTHON, each.new.site),
        )
        for each in compared.pairs
        if each.old_ref in ladders
    ]
    unedited = dict.fromkeys(
        inventory.functions.keys() - {each.ref for each in compared.outcomes}, ""
    )
    runner = runner_for(Pin({function.ref: entry for entry, function in pairs}, unedited, {}))
    judged = {each.current_ref: each for each in runner.judged_in_full(pairs)}
    outcomes = [_with_its_tests(each, judged.get(each.current_ref)) for each in compared.outcomes]
    found = [new for old, new in zip(compared.outcomes, outcomes) if new.entry and not old.entry]
    findings = explain_under_tests(confirmer, runner, found, revision.label)
    return replace(compared, outcomes=tuple(outcomes), findings=(*compared.findings, *findings))


def _at_the_revision(
    runner: Runner, revision: Revision, pairs: Sequence[Pair]
) -> dict[str, Tested]:
    if not runner.runs_tests:
        return {}
    inventory, now = runner.inventory, runner.suite
    then = Tree(str(revision.root), stands_for=now.tree.root, world=now.tree.world)
    suite = replace(now, tree=then, files=files_of_tests(revision.root, now.tree.ignored))
    facts = {
        each.old_ref: FunctionFacts(
            effect_kinds=each.old.effect_kinds, uses_sets=each.old.uses_sets or each.new.uses_sets
        )
        for each in pairs
    }
    watched = WatchedSuite(suite, inventory.config, inventory.agents.options.tests)
    return watched.ladders(facts, {}, RUNS, look_for_more=True)


def _entry(pair: Pair, tested: Tested, now: FunctionFacts) -> Entry:
    is_edited = pair.old.code != pair.new.code
    tested = replace(tested, code=_EARLIER if is_edited else now.code, tables=_EARLIER)
    return renamed(Entry(pair.old_ref, PYTHON, 0, "", (), DETERMINISTIC, tested=tested), pair.ref)


def _with_its_tests(searched: Outcome, tested: Outcome | None) -> Outcome:
    if tested is None or searched.verdict not in _UNDECIDED or searched.broken:
        return searched
    if tested.verdict is Verdict.CHANGED:
        return replace(tested, ref=searched.ref)
    if tested.verdict is not Verdict.HELD:
        return searched
    agreed = f"no difference in {count(sum(e.compared for e in rungs_of(tested)), 'rung')} of tests"
    if searched.verdict is Verdict.HELD:
        return replace(searched, detail=phrases.joined(searched.detail, agreed))
    detail = f"{agreed}; no other input was compared: {searched.detail}"
    return replace(searched, verdict=Verdict.HELD, detail=detail)
