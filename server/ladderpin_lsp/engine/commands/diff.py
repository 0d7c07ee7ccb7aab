"""Compares the working tree with a revision, by searching for calls on which they disagree."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...evidence.cards import claim
from ...model.answers.judging import Terms
from ...model.effects import ALL_COPIES, ASKED, COPIES
from ...model.errors import LadderpinError
from ...model.findings import CHANGE, SHRINKING, SUPPORTED, Finding
from ...model.functions import Fingerprint, Function
from ...model.outcomes import Observation, Outcome, Verdict
from ...model.paths import is_support_file
from ...model.pin import DETERMINISTIC, Entry, Fitted
from ...model.protocol.analysis import (
    ChangedFunctions,
    ChangedFunctionsRequest,
    ImportEffects,
    ImportEffectsRequest,
)
from ...model.protocol.common import Tree
from ...model.protocol.run import CallReport, Run
from ...model.protocol.search import FindDifferenceRequest, FindResult
from ...model.refs import PYTHON, name_of, path_of, ref_of
from ...model.renames import Renames
from ...model.text import count
from ...pool.pool import in_parallel
from ...pool.process import AgentLost
from ...verdicts import phrases
from ...verdicts.renames.doubts import with_doubts
from ..findings.confirm import Claim, Confirmer
from ..project.files import is_never_imported, python_files
from ..running.earlier import EarlierCode
from . import diff_broken

SECONDS = 2.0
_AS_FOUND = "none, since the call was short and plain as the search found it"
_Fields = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Pair:
    """Two versions of one function."""

    old_ref: str
    ref: str
    old: Fingerprint
    new: Fingerprint


@dataclass(frozen=True)
class Compared:
    outcomes: tuple[Outcome, ...]
    findings: tuple[Finding, ...]
    plain: Mapping[str, Finding] = field(default_factory=dict)
    """Where a finding was shrunk, the more realistic call that it started from."""
    pairs: Sequence[Pair] = ()
    renames: Renames = field(default_factory=Renames)
    faults: Mapping[str, str] = field(default_factory=dict)
    """The functions whose search was stopped by a fault of ours."""


def diff(confirmer: Confirmer, earlier: EarlierCode, seconds: float) -> Compared:
    project, renames = confirmer.project, earlier.following.renames
    versions = project, replace(project, root=earlier.revision.root)
    paths = {path for each in versions for path in python_files(each, confirmer.tree.ignored)}
    differ = Differ(confirmer, earlier)
    files = differ.files(paths)
    pairs, settled = differ.pairs(paths, files)
    stopped = diff_broken.Imports(confirmer, earlier, files).newly_failing()
    lost = {each.path for each in stopped if each.function}
    pairs = [each for each in pairs if path_of(each.ref) not in lost]
    settled = [diff_broken.moved_into_an_unparsed_file(project.root, e, files) for e in settled]
    settled += stopped
    compared = differ.compare(pairs, seconds)
    outcomes = with_doubts([*settled, *compared.outcomes], renames)
    changed = {each.current_ref for each in outcomes if each.verdict is not Verdict.AMBIGUOUS}
    findings = tuple(each for each in compared.findings if each.ref in changed)
    return Compared(tuple(outcomes), findings, pairs=pairs, renames=renames, faults=compared.faults)


def in_order(compared: Compared) -> Compared:
    order = list(Verdict).index
    outcomes = sorted(compared.outcomes, key=lambda each: (order(each.verdict), each.ref))
    return replace(compared, outcomes=tuple(outcomes))


def changed_functions(
    confirmer: Confirmer,
    old: Tree,
    path: str,
    data: tuple[str, ...] = (),
    touched: tuple[str, ...] = (),
) -> ChangedFunctions:
    request = ChangedFunctionsRequest(old, confirmer.tree, path, data, touched)
    try:
        return confirmer.agents.pool.ask(request, ChangedFunctions, 240, confirmer.task)
    except AgentLost as error:
        return ChangedFunctions(error=f"could not be read: {error}")


class Differ:
    def __init__(self, confirmer: Confirmer, earlier: EarlierCode) -> None:
        self._confirmer = confirmer
        self._earlier = earlier
        self._revision = earlier.revision
        self._old = earlier.tree

    def files(self, paths: Iterable[str]) -> dict[str, ChangedFunctions]:
        """Those, and the ones that their functions have moved to or from."""
        confirmer, following, paths = self._confirmer, self._earlier.following, set(paths)
        moves = [(path_of(e), path_of(following.renames.now(e))) for e in following.old]
        every = paths.union(*(each for each in moves if not paths.isdisjoint(each)))
        imported = (path for path in every if not is_never_imported(confirmer.project.root, path))
        wanted = sorted(path for path in imported if not confirmer.config.excludes_file(path))
        data, touched = (
            tuple(e for e in self._earlier.changed_files if not e.endswith(".py")),
            self._touched(),
        )
        by_file = in_parallel(
            lambda path: changed_functions(confirmer, self._old, path, data, touched),
            wanted,
            confirmer.task,
            "Reading files",
        )
        return dict(zip(wanted, by_file))

    def _touched(self) -> tuple[str, ...]:
        confirmer = self._confirmer
        paths = tuple(
            e for e in self._earlier.changed_files if e.endswith(".py") and not is_support_file(e)
        )
        request = ImportEffectsRequest(self._old, confirmer.tree, paths)
        try:
            return confirmer.agents.pool.ask(request, ImportEffects, 240, confirmer.task).touched
        except AgentLost as error:
            raise LadderpinError(f"the edited files could not be read: {error}") from None

    def pairs(
        self, paths: set[str], files: Mapping[str, ChangedFunctions]
    ) -> tuple[list[Pair], list[Outcome]]:
        """The functions that differ, and the outcomes of those that only one version has."""
        confirmer, following = self._confirmer, self._earlier.following
        config = confirmer.config
        old: dict[str, Fingerprint] = {}
        new: dict[str, Fingerprint] = {}
        settled = []
        for path, found in files.items():
            for fingerprints, into in ((found.old, old), (found.new, new)):
                refs = ((ref_of(path, name), each) for name, each in fingerprints.items())
                into.update((ref, each) for ref, each in refs if not config.leaves_out(ref))
            if found.error:
                settled += diff_broken.unparsed(path, found)
        homes = {ref: following.home_of(ref) for ref in old}
        for ref, home in homes.items():
            if home not in new and home != ref:
                # It is now inherited from a method that is itself unedited.
                whole = changed_functions(confirmer, Tree(os.devnull), path_of(home)).new
                if name_of(home) in whole:
                    new[home] = whole[name_of(home)]
        asked = [ref for ref in old if paths & {path_of(ref), path_of(homes[ref])}]
        settled += [_gone(ref, following.renames) for ref in asked if homes[ref] not in new]
        settled += [
            Outcome(ref, Verdict.UNPINNED, "it is new", function=Function(ref, PYTHON, each.site))
            for ref, each in new.items()
            if ref not in homes.values() and path_of(ref) in paths
        ]
        pairs = [Pair(e, homes[e], old[e], new[homes[e]]) for e in asked if homes[e] in new]
        return [each for each in pairs if each.old.deep != each.new.deep], settled

    def compare(
        self, pairs: Sequence[Pair], seconds: float, fields: _Fields | None = None
    ) -> Compared:
        """`fields` says what to read of each class, where a pin has settled that."""
        confirmer, known = self._confirmer, {**(fields or {}), COPIES: ALL_COPIES}

        def find(pair: Pair) -> FindResult:
            if reads := pair.new.ambient_at_import or pair.old.ambient_at_import:
                return FindResult(failure=f"it is not deterministic: {reads}")
            now = confirmer.search_request(confirmer.tree, path_of(pair.ref))
            before = confirmer.search_request(self._old, path_of(pair.old_ref))
            found = confirmer.find(
                FindDifferenceRequest(
                    name_of(pair.ref),
                    now,
                    seconds,
                    before,
                    self._earlier.names(pair.old_ref, pair.ref),
                    confirmer.config.tolerance,
                    known,
                )
            )
            grown = [
                words
                for kind, words in sorted(pair.new.effect_kinds.items())
                if kind not in (*pair.old.effect_kinds, *found.effects)
            ]
            if grown and not (found.suspects or found.is_a_fault):
                return FindResult(failure=f"it grew a side effect: {grown[0]}")
            return found

        results = in_parallel(find, pairs, confirmer.task, "Comparing")
        asked = {p.ref: {**known, ASKED: found.effects} for p, found in zip(pairs, results)}
        best: dict[str, Finding] = {}
        shown: dict[str, Finding] = {}
        for rank in range(3):
            suspects = [
                (pair, found.suspects[rank])
                for pair, found in zip(pairs, results)
                if len(found.suspects) > rank
                and (pair.ref not in best or best[pair.ref].status != SUPPORTED)
            ]
            claims = [
                self._claim(pair, suspect.shrunk, suspect.call, asked[pair.ref], SHRINKING)
                for pair, suspect in suspects
            ]
            plain = [
                (p, suspect)
                for p, suspect in suspects
                if suspect.plain and suspect.call != suspect.shrunk
            ]
            claims += [
                self._claim(pair, suspect.call, suspect.call, asked[pair.ref], _AS_FOUND)
                for pair, suspect in plain
            ]
            for index, each in enumerate(confirmer.replayed(claims)):
                if index < len(suspects) and (each.status == SUPPORTED or each.ref not in best):
                    best[each.ref] = each
                elif each.status == SUPPORTED:
                    shown[each.ref] = each
                    if best[each.ref].status != SUPPORTED:
                        best[each.ref] = each
        outcomes = []
        for pair, found in zip(pairs, results):
            outcome = _outcome(pair, found, shown.get(pair.ref) or best.get(pair.ref))
            if outcome.verdict is Verdict.UNPROBEABLE:
                outcome = diff_broken.unfinished(
                    confirmer, self._earlier, outcome, found.unfinished
                )
            outcomes.append(outcome)
        findings = tuple(confirmer.with_tests(list(best.values())))
        faults = {p.ref: found.failure for p, found in zip(pairs, results) if found.is_a_fault}
        return Compared(tuple(outcomes), findings, shown, faults=faults)

    def _claim(self, pair: Pair, call: str, first: str, fields: _Fields, method: str) -> Claim:
        site, against = pair.new.site, self._revision.label
        finding = Finding(
            CHANGE,
            pair.ref,
            site.line,
            call,
            CallReport(),
            against=against,
            first=first,
            method=method,
            terms=Terms(tolerance=self._confirmer.config.tolerance),
        )
        old = self._earlier, pair.old_ref
        return Claim(finding, site, pair.old.uses_sets or pair.new.uses_sets, old, fields)


def _outcome(pair: Pair, found: FindResult, finding: Finding | None) -> Outcome:
    function = Function(pair.ref, PYTHON, pair.new.site)
    outcome = Outcome(pair.old_ref, Verdict.UNPROBEABLE, found.failure, function=function)
    if finding and finding.status == SUPPORTED:
        rung = Fitted(calls=(finding.call,), answers=(finding.was,))
        entry = Entry(pair.old_ref, PYTHON, 0, "", (), DETERMINISTIC, fitted=rung)
        seen = Observation(Run(), fitted=Run((finding.now.answer,)))
        return replace(
            outcome,
            verdict=Verdict.CHANGED,
            detail=claim(finding),
            entry=entry,
            observation=seen,
            tolerance=finding.terms.tolerance,
        )
    if finding:
        return replace(outcome, detail=f"{finding.call} seemed to differ, but {finding.doubt}")
    if found.failure:
        return replace(outcome, verdict=Verdict.ARITY) if found.unbound else outcome
    if not found.edited:
        reach = "what differs is a table, a signature or other code outside its body"
    elif found.reached == found.edited:
        reach = "they reached every edited line"
    else:
        reach = f"they reached {found.reached} of {count(found.edited, 'edited line')}"
    detail = f"no difference in {count(found.inputs, 'input')}; {reach}"
    masked = "runs of calls were not compared, since they differ for another method's edit"
    detail = phrases.joined(detail, found.unseen, masked if found.is_masked else "")
    return replace(outcome, verdict=Verdict.HELD, detail=detail)


def _gone(ref: str, renames: Renames) -> Outcome:
    if doubt := renames.doubt_about(ref):
        detail = phrases.doubt(doubt, renames)
        return Outcome(ref, Verdict.AMBIGUOUS, detail, doubt=doubt)
    return Outcome(ref, Verdict.MISSING, "it is gone")
