"""Compares the working tree with a revision, by searching for calls on which they disagree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...evidence.cards import claim
from ...model.answers.judging import Terms
from ...model.effects import ASKED
from ...model.findings import CHANGE, SHRINKING, SUPPORTED, Finding
from ...model.functions import BrokenFile, Fingerprint, Function
from ...model.outcomes import Observation, Outcome, Verdict
from ...model.paths import is_support_file
from ...model.pin import DETERMINISTIC, Entry, Fitted
from ...model.protocol.analysis import ChangedFunctions, ChangedFunctionsRequest
from ...model.protocol.common import Tree
from ...model.protocol.run import CallReport, Run
from ...model.protocol.search import FindDifferenceRequest, FindResult
from ...model.refs import PYTHON, name_of, path_of, ref_of
from ...model.text import count
from ...pool.pool import in_parallel
from ...pool.process import AgentLost
from ...verdicts import phrases
from ...verdicts.moves import match_moves
from ..findings.confirm import Claim, Confirmer
from ..project.files import python_files
from ..project.revision import Revision

SECONDS = 2.0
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


def diff(confirmer: Confirmer, revision: Revision, seconds: float) -> Compared:
    project = confirmer.project
    paths = python_files(project) | python_files(replace(project, root=revision.root))
    differ = Differ(confirmer, revision)
    pairs, settled = differ.pairs(paths)
    compared = differ.compare(pairs, seconds)
    return Compared((*settled, *compared.outcomes), compared.findings, pairs=pairs)


def in_order(compared: Compared) -> Compared:
    order = list(Verdict).index
    outcomes = sorted(compared.outcomes, key=lambda each: (order(each.verdict), each.ref))
    return replace(compared, outcomes=tuple(outcomes))


def changed_functions(
    confirmer: Confirmer, old: Tree, path: str, data: tuple[str, ...] = ()
) -> ChangedFunctions:
    request = ChangedFunctionsRequest(old, confirmer.tree, path, data)
    try:
        return confirmer.agents.pool.ask(request, ChangedFunctions, 240, confirmer.task)
    except AgentLost as error:
        return ChangedFunctions(error=f"could not be read: {error}")


class Differ:
    def __init__(self, confirmer: Confirmer, revision: Revision) -> None:
        self._confirmer = confirmer
        self._revision = revision
        self._old = Tree(
            str(revision.root), stands_for=confirmer.tree.root, world=confirmer.tree.world
        )

    def pairs(self, paths: Iterable[str]) -> tuple[list[Pair], list[Outcome]]:
        """The functions that differ, and the outcomes of those that only one version has."""
        confirmer, data = self._confirmer, self._revision.changed_data()
        config = confirmer.config
        wanted = sorted(p for p in paths if not is_support_file(p) and not config.excludes_file(p))

        by_file = in_parallel(
            lambda path: changed_functions(confirmer, self._old, path, data),
            wanted,
            confirmer.task,
            "Reading files",
        )
        old: dict[str, Fingerprint] = {}
        new: dict[str, Fingerprint] = {}
        settled = []
        for path, found in zip(wanted, by_file):
            for fingerprints, into in ((found.old, old), (found.new, new)):
                refs = ((ref_of(path, name), each) for name, each in fingerprints.items())
                into.update((ref, each) for ref, each in refs if not config.leaves_out(ref))
            if found.error:
                broken, detail = BrokenFile(found.error, found.error_line), f"{path} {found.error}"
                settled.append(
                    Outcome(ref_of(path, "*"), Verdict.UNPROBEABLE, detail, broken=broken)
                )
        gone = [ref for ref in old if ref not in new]
        came = [Function(ref, PYTHON, new[ref].site) for ref in new if ref not in old]
        matches = match_moves([Entry(ref, PYTHON, 0, "", ()) for ref in gone], came)
        moves = {ref: match.function.ref for ref, match in matches.items() if match.function}
        settled += [Outcome(r, Verdict.MISSING, "it is gone") for r in gone if r not in moves]
        settled += [
            Outcome(each.ref, Verdict.UNPINNED, "it is new", function=each)
            for each in came
            if each.ref not in moves.values()
        ]
        matched = [(ref, to) for ref in old if (to := moves.get(ref, ref)) in new]
        pairs = [Pair(ref, to, old[ref], new[to]) for ref, to in matched]
        return [each for each in pairs if each.old.deep != each.new.deep], settled

    def compare(
        self, pairs: Sequence[Pair], seconds: float, fields: _Fields | None = None
    ) -> Compared:
        """`fields` says what to read of each class, where a pin has settled that."""
        confirmer, known = self._confirmer, dict(fields or {})

        def find(pair: Pair) -> FindResult:
            if reads := pair.new.ambient_at_import or pair.old.ambient_at_import:
                return FindResult(failure=f"it is not deterministic: {reads}")
            now = confirmer.search_request(confirmer.tree, path_of(pair.ref))
            before = confirmer.search_request(self._old, path_of(pair.old_ref))
            found = confirmer.find(
                FindDifferenceRequest(
                    name_of(pair.ref), now, seconds, before, confirmer.config.tolerance, known
                )
            )
            grown = [
                words
                for kind, words in sorted(pair.new.effect_kinds.items())
                if kind not in (*pair.old.effect_kinds, *found.effects)
            ]
            if grown and not found.suspects:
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
                self._claim(pair, suspect.shrunk, suspect.call, asked[pair.ref])
                for pair, suspect in suspects
            ]
            plain = [
                (p, suspect)
                for p, suspect in suspects
                if suspect.plain and suspect.call != suspect.shrunk
            ]
            claims += [
                self._claim(pair, suspect.call, suspect.call, asked[pair.ref])
                for pair, suspect in plain
            ]
            for index, each in enumerate(confirmer.replayed(claims)):
                if index < len(suspects) and (each.status == SUPPORTED or each.ref not in best):
                    best[each.ref] = each
                elif each.status == SUPPORTED:
                    shown[each.ref] = each
                    if best[each.ref].status != SUPPORTED:
                        best[each.ref] = each
        outcomes = [
            _outcome(pair, found, shown.get(pair.ref) or best.get(pair.ref))
            for pair, found in zip(pairs, results)
        ]
        return Compared(tuple(outcomes), tuple(confirmer.with_tests(list(best.values()))), shown)

    def _claim(self, pair: Pair, call: str, first: str, fields: _Fields) -> Claim:
        site, against = pair.new.site, self._revision.label
        finding = Finding(
            CHANGE,
            pair.ref,
            site.line,
            call,
            CallReport(),
            against=against,
            first=first,
            method=SHRINKING,
            terms=Terms(tolerance=self._confirmer.config.tolerance),
        )
        old = self._old, path_of(pair.old_ref)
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
    detail = phrases.joined(detail, found.unseen)
    return replace(outcome, verdict=Verdict.HELD, detail=detail)
